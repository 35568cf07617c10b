/** Pass an MCP client's requests to a Stet server, which keeps no sessions and answers each with one JSON object. */

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { type Connection, parseObject } from "./connection.js";
import type { Scope } from "./types.js";
import type { Workspace } from "./workspace.js";

type Id = string | number;
type Json = Record<string, any>;

const VERSION_FIELD = "io.modelcontextprotocol/protocolVersion";
const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const INTERNAL_ERROR = -32603;
const ROOTS_WAIT_MS = 5000;

export class Bridge {
  /** The client's requests that are under way. */
  readonly #running = new Map<Id, AbortController>();
  /** Our requests to the client that await its answer. */
  readonly #asked = new Map<Id, (result: Json | undefined) => void>();
  readonly #readOnlyTools = new Set<string>();
  #agreedVersion: string | undefined;
  #clientHasRoots = false;

  constructor(
    private readonly connection: Connection,
    private readonly workspace: Workspace,
    private readonly tenant: string | undefined,
    private readonly write: (message: Json) => void,
  ) {}

  /** Handle one line from the client. Every request gets a reply, unless the client cancels it. */
  async receive(line: string): Promise<void> {
    if (!line.trim()) return;
    const message = parseObject(line);
    if (!message) {
      this.write(errorReply(null, PARSE_ERROR, "The line is not a JSON object. Send one message a line."));
    } else if ("result" in message || "error" in message) {
      this.#asked.get(message.id)?.(message.result);
    } else if (typeof message.method !== "string" || !/^[!-~]+$/.test(message.method)) {
      this.write(errorReply(message.id ?? null, INVALID_REQUEST, "The message names no method."));
    } else if ("id" in message) {
      await this.#answer(message);
    } else if (message.method === "notifications/cancelled") {
      this.#running.get(message.params?.requestId)?.abort();
    } // other notifications mean nothing to a server without sessions
  }

  async #answer(request: Json): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    this.#running.set(request.id, controller);
    let reply: Json;
    try {
      const isToolCall = request.method === "tools/call";
      reply = await (isToolCall ? this.#callTool(request, signal) : this.#forward(request, undefined, signal));
      this.#learnFrom(request, reply);
    } catch (error) {
      reply = failureReply(request, (error as Error).message);
    }
    this.#running.delete(request.id);
    if (!signal.aborted) this.write({ ...reply, id: request.id });
  }

  /** Forward a tool call. Its `folder` is a path on this machine, so the project is found here. */
  async #callTool(request: Json, signal: AbortSignal): Promise<Json> {
    const { folder, ...args } = request.params?.arguments ?? {};
    const { project, note } = await this.workspace.place(folder, () => this.#listRoots());
    const reply = await this.#forward({ ...request, params: { ...request.params, arguments: args } }, project, signal);
    if (note) reply.result?.content?.push({ type: "text", text: note });
    return reply;
  }

  #forward(request: Json, project: Scope["project"], signal: AbortSignal): Promise<Json> {
    const headers: Record<string, string> = {
      Accept: "application/json, text/event-stream",
      "Mcp-Method": request.method,
    };
    const version = request.params?._meta?.[VERSION_FIELD] ?? this.#agreedVersion;
    if (version) headers["Mcp-Protocol-Version"] = headerValue(String(version));
    const name = request.params?.name ?? request.params?.uri;
    if (typeof name === "string") headers["Mcp-Name"] = headerValue(name);
    return this.connection.send({
      method: "POST",
      path: "/mcp",
      scope: { project, tenant: this.tenant },
      body: JSON.stringify(request),
      headers,
      signal,
      isRepeatable: request.method !== "tools/call" || this.#readOnlyTools.has(name), // tools take no idempotency key
    });
  }

  #learnFrom(request: Json, { result }: Json): void {
    if (request.method === "initialize" && result) {
      this.#agreedVersion = result.protocolVersion;
      this.#clientHasRoots = Boolean(request.params?.capabilities?.roots);
    }
    if (request.method === "tools/list" && result) {
      for (const tool of result.tools) {
        if (tool.annotations?.readOnlyHint) this.#readOnlyTools.add(tool.name);
      }
    }
  }

  /** Return the folders that the client has open, if it tells. */
  async #listRoots(): Promise<string[]> {
    if (!this.#clientHasRoots) return [];
    const id = randomUUID();
    let timer: NodeJS.Timeout | undefined;
    const result = await new Promise<Json | undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), ROOTS_WAIT_MS);
      this.#asked.set(id, resolve);
      this.write({ jsonrpc: "2.0", id, method: "roots/list" });
    });
    clearTimeout(timer);
    this.#asked.delete(id);
    return (result?.roots ?? []).flatMap(localFolder);
  }
}

/** Return a root's path in a list, which is empty if the root is not on this machine. */
function localFolder({ uri }: Json): string[] {
  try {
    return [fileURLToPath(uri)].filter(existsSync);
  } catch {
    return [];
  }
}

/** Return a value as MCP puts it in a header: in Base64, unless it is plain ASCII. */
function headerValue(value: string): string {
  return /^[!-~]*$/.test(value) ? value : `=?base64?${Buffer.from(value).toString("base64")}?=`;
}

function errorReply(id: Id | null, code: number, message: string): Json {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

/** Return the reply to a request that failed. That of a tool call is a result, so that the model reads the cause. */
function failureReply(request: Json, message: string): Json {
  if (request.method !== "tools/call") return errorReply(request.id, INTERNAL_ERROR, message);
  const result: Json = { content: [{ type: "text", text: message }], isError: true };
  if (request.params?._meta?.[VERSION_FIELD]) result.resultType = "complete";
  return { jsonrpc: "2.0", id: request.id, result };
}
