/** Requests to one server, with retries. No redirect is followed, so the token goes nowhere else. */

import { setTimeout as sleep } from "node:timers/promises";
import * as errors from "./errors.js";
import { InvalidInputError, NotPermittedError, StetError, StoreBusyError, StoreError } from "./errors.js";
import type { CallOptions, Scope, ServerOptions } from "./types.js";

const GATEWAY_TROUBLE = [429, 502, 503, 504];
const NEVER_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 20_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Request {
  method: "GET" | "POST";
  path: string;
  scope: Scope;
  body?: string | undefined;
  headers?: Record<string, string>;
  signal?: AbortSignal | undefined;
  onChanges?: CallOptions["onChanges"];
  /** It does no harm if it arrives twice. Any other request is sent again only if it was surely not carried out. */
  isRepeatable: boolean;
}

type Json = Record<string, any>;

interface Success {
  reply: Json;
  changes: number[];
}

/** A try that failed, and what is known about trying again. */
interface Failure {
  error: StetError;
  wasNotCarriedOut?: boolean;
  isFinal?: boolean;
  retryAfterMs?: number;
}

export class Connection {
  readonly url: string;
  readonly #token: string;
  readonly #retries: number;
  readonly #timeoutMs: number;

  constructor({ url, token, retries = 5, timeoutMs = 300_000 }: ServerOptions) {
    this.url = baseUrl(url ?? process.env.STET_DB ?? "");
    this.#token = (token ?? process.env.STET_TOKEN ?? "").trim();
    if (!/^[!-~]+$/.test(this.#token)) {
      throw new NotPermittedError(`${this.url} wants a token. Set STET_TOKEN to one from \`stet token create\`.`);
    }
    if (!Number.isInteger(retries) || retries < 0 || !(timeoutMs > 0)) {
      throw new InvalidInputError("retries or timeoutMs cannot be used. Give a count from 0, and a time above 0.");
    }
    this.#retries = retries;
    this.#timeoutMs = Math.min(Math.ceil(timeoutMs), LONGEST_TIMER_MS);
  }

  /** Return the JSON of a successful reply or of any JSON-RPC reply. Throw a `StetError` for every other outcome. */
  async send(request: Request): Promise<Json> {
    for (let tries = 0; ; tries++) {
      const outcome = await this.#try(request);
      if ("reply" in outcome) {
        request.onChanges?.(outcome.changes);
        return outcome.reply;
      }
      const isSafe = request.isRepeatable || outcome.wasNotCarriedOut;
      if (outcome.error.retryable && !isSafe) {
        const message = `${outcome.error.message} The call may have been carried out, so check before repeating it.`;
        throw new StoreError(message, { cause: outcome.error });
      }
      if (!outcome.error.retryable || outcome.isFinal || tries >= this.#retries) throw outcome.error;
      const backoff = FIRST_PAUSE_MS * 2 ** tries * (0.5 + Math.random() / 2);
      const pause = Math.min(Math.max(backoff, outcome.retryAfterMs ?? 0), LONGEST_PAUSE_MS);
      await sleep(pause, undefined, { signal: request.signal }).catch(() => request.signal?.throwIfAborted());
    }
  }

  async #try({ method, path, scope, body, headers, signal }: Request): Promise<Success | Failure> {
    const query = typeof scope.project === "string" ? `?${new URLSearchParams({ project: scope.project })}` : "";
    const timeout = AbortSignal.timeout(this.#timeoutMs);
    const settings: RequestInit = {
      method,
      body,
      headers: {
        Authorization: `Bearer ${this.#token}`,
        "Content-Type": "application/json",
        ...scopeHeaders(scope),
        ...headers,
      },
      redirect: "manual",
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    };
    try {
      const response = await fetch(this.url + path + query, settings);
      return this.#read(response, await response.text());
    } catch (cause) {
      signal?.throwIfAborted();
      if (!timeout.aborted) return this.#unreachable(cause);
      const message = `${this.url} did not answer within ${this.#timeoutMs} ms. Try again, or raise timeoutMs.`;
      return { error: new StoreBusyError(message, { cause }), isFinal: true };
    }
  }

  #read(response: Response, text: string): Success | Failure {
    const { status } = response;
    const reply = parseObject(text);
    if (reply && (status === 200 || reply.jsonrpc)) {
      return { reply, changes: response.headers.get("Stet-Changes")?.split(",").map(Number) ?? [] };
    }
    return {
      error: this.#errorOf(status, reply?.error),
      wasNotCarriedOut: status === 429,
      retryAfterMs: 1000 * (Number(response.headers.get("Retry-After")) || 0),
    };
  }

  #errorOf(status: number, report: Json | undefined): StetError {
    if (typeof report?.message === "string" && typeof report.retryable === "boolean") {
      const known = Object.values(errors).find((kind) => kind.name === report.type);
      const Kind = known ?? (report.retryable ? StoreBusyError : StetError);
      return new Kind(report.message, { status });
    }
    if (GATEWAY_TROUBLE.includes(status)) {
      return new StoreBusyError(`The proxy at ${this.url} answered ${status}. Try again shortly.`, { status });
    }
    if (status >= 300 && status < 400) {
      return new StoreError(`${this.url} redirects, and a token is never sent on. Give its final address.`, { status });
    }
    return new StoreError(`${this.url} answered ${status}, and not as Stet does. Check the address.`, { status });
  }

  #unreachable(cause: unknown): Failure {
    const inner = ((cause as Error).cause ?? cause) as Error & { code?: string };
    const why = String(inner.code ?? inner.message);
    if (/CERT|SSL|UNABLE_TO_VERIFY/.test(why)) {
      const remedy = "Check the address, or name your certificate authority in NODE_EXTRA_CA_CERTS.";
      return { error: new StoreError(`${this.url} has no trusted certificate (${why}). ${remedy}`, { cause }) };
    }
    const message = `${this.url} does not answer (${why}). Check that \`stet serve\` runs there.`;
    return { error: new StoreBusyError(message, { cause }), wasNotCarriedOut: NEVER_CONNECTED.includes(why) };
  }
}

/** Return the address without a closing slash or "/mcp". An error does not quote it, as it may hold a password. */
function baseUrl(address: string): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new InvalidInputError(
      "The server's address is missing or cannot be used. Give one like https://host:port, with no password or query.",
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, "").replace(/\/mcp$/, "");
}

function scopeHeaders({ project, tenant, asAgent }: Scope): Record<string, string> {
  const headers: Record<string, string> = {};
  if (asAgent) headers["Stet-Channel"] = "agent";
  if (tenant !== undefined) headers["Stet-Tenant"] = encodeURIComponent(tenant);
  if (project && typeof project !== "string") {
    const escape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
    headers["Stet-Repository"] = JSON.stringify(project).replace(/[^ -~]/g, escape);
  }
  return headers;
}

/** Return the JSON object in a text, or undefined if it holds anything else. */
export function parseObject(text: string): Json | undefined {
  try {
    const value = JSON.parse(text);
    return value && typeof value === "object" && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
