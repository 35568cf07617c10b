// The installed package against one real server. `.ci/typescript` runs this.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { after, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import * as stet from "stet-memory";
import { startProxy, startServer } from "./server.mjs";

const COMMAND = resolve("node_modules/.bin/stet-mcp");
const server = await startServer();
after(() => server.stop());

const open = (options) => new stet.Stet({ url: server.url, token: server.token, ...options });
const found = async (mem, query) => (await mem.recall({ query, mode: "keyword" })).hits.map((hit) => hit.text);

/** Make a repository with one commit, and return its folder. */
function repository(name, remote) {
  const folder = join(server.home, name);
  mkdirSync(folder);
  const env = { PATH: process.env.PATH, HOME: server.home };
  const git = (...words) => execFileSync("git", words, { cwd: folder, env, stdio: "ignore" });
  git("init");
  git("-c", "user.name=Ana", "-c", "user.email=ana@example.com", "commit", "--allow-empty", "-m", name);
  if (remote) git("remote", "add", "origin", remote);
  return folder;
}

describe("the client", () => {
  test("remembers, corrects, recalls by meaning and erases", async () => {
    const mem = open({ project: "día & noche" });
    await mem.remember({ text: "Invoices are archived monthly", key: "invoices", at: new Date("2025-03-01") });
    assert.equal((await mem.remember({ text: "Invoices are archived quarterly", key: "invoices" })).outcome, "replaced");
    const { hits, degraded } = await mem.recall({ query: "bills in storage" });
    assert.deepEqual([hits[0].text, hits[0].project, degraded], ["Invoices are archived quarterly", "día & noche", null]);
    assert.match(await mem.context({ query: "invoices" }), /quarterly/);
    assert.deepEqual(await found(mem.forProject("other"), "invoices"), []);
    await mem.erasure.apply({ plan: await mem.erasure.plan({ containing: "Invoices" }) });
    assert.deepEqual(await found(mem, "invoices"), []);
  });

  test("undoes a write", async () => {
    const mem = open({ project: "undo" });
    await mem.remember({ text: "The gate is red", key: "gate" });
    const changes = [];
    await mem.remember({ text: "The gate is green", key: "gate" }, { onChanges: (made) => changes.push(...made) });
    await mem.review.undo({ changes });
    assert.deepEqual(await found(mem, "gate"), ["The gate is red"]);
  });

  test("keeps a tenant's users apart", async () => {
    await open().forTenant("default/@zoë").remember({ text: "The locker code is 4412" });
    assert.equal((await found(open().forTenant("default/@zoë"), "locker")).length, 1);
    assert.deepEqual(await found(open().forTenant("default/@bo"), "locker"), []);
  });

  test("throws errors of the library's types", async () => {
    const mem = open();
    await assert.rejects(mem.remember({ text: "" }), stet.InvalidInputError);
    await assert.rejects(mem.remember({ text: "x", expires_at: new Date("soon") }), /expires_at/);
    await assert.rejects(mem.review.read({ key_or_id: "missing" }), stet.NotFoundError);
    await assert.rejects(mem.forAgent().guard.approve({ action: "deploy" }), stet.NotPermittedError);
    await assert.rejects(open({ token: "wrong" }).whoami(), { name: "NotPermittedError", status: 401, retryable: false });
    assert.throws(() => open({ token: "" }), /STET_TOKEN/);
    const hidesPassword = (error) => error instanceof stet.InvalidInputError && !error.message.includes("hunter2");
    assert.throws(() => open({ url: "http://ana:hunter2@127.0.0.1" }), hidesPassword);
  });

  test("makes a write once, though replies are lost", async (t) => {
    const proxy = await startProxy(t, server.url);
    proxy.faults.push("lose reply", 502);
    const write = await open({ url: proxy.url, project: "retries" }).remember({ text: "Lunch is at noon" });
    assert.deepEqual([write.outcome, proxy.requests.length], ["stored", 3]); // a second write would be a duplicate
  });

  test("makes a write once, when the caller repeats it", async (t) => {
    const proxy = await startProxy(t, server.url);
    const mem = open({ url: proxy.url, project: "repeats", retries: 0 });
    const fact = { text: "The kettle is broken" };
    proxy.faults.push("lose reply");
    const error = await mem.remember(fact).catch((error) => error);
    assert.ok(error instanceof stet.StoreBusyError && error.retryable);
    assert.equal((await mem.remember(fact)).outcome, "stored");
    assert.equal((await mem.remember(fact, { idempotencyKey: error.idempotencyKey })).outcome, "stored");
    assert.equal((await mem.remember(fact)).outcome, "duplicate");
  });

  test("follows no redirect, and gives up on a timeout or an abort", async (t) => {
    const proxy = await startProxy(t, server.url);
    proxy.faults.push(307, "stall", "stall");
    await assert.rejects(open({ url: proxy.url }).whoami(), /redirects/);
    assert.equal(proxy.requests.length, 1);
    await assert.rejects(open({ url: proxy.url, timeoutMs: 50 }).whoami(), /did not answer within/);
    await assert.rejects(open({ url: proxy.url }).whoami({ signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
  });
});

describe("stet-mcp", () => {
  const environment = (extra) => ({ PATH: process.env.PATH, HOME: server.home, STET_TOKEN: server.token, ...extra });

  /** Connect the SDK's client through the command. `call` returns the text of a tool's reply. */
  async function connect(t, { args = [server.url], cwd = server.home, env, options, handlers = {} } = {}) {
    const client = new Client({ name: "test", version: "1" }, options);
    for (const [method, handler] of Object.entries(handlers)) client.setRequestHandler(method, handler);
    await client.connect(new StdioClientTransport({ command: COMMAND, args, cwd, env: environment(env) }));
    t.after(() => client.close());
    async function call(name, args) {
      const { content } = await client.callTool({ name, arguments: args });
      return content.map((part) => part.text).join("\n");
    }
    return { client, call };
  }

  /** Pipe lines through the command, and return its replies. */
  async function pipe(lines, env) {
    const child = spawn(COMMAND, [server.url, "--global"], { env: environment(env) });
    child.stdin.end(lines.join("\n"));
    const [output, errors, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { replies: output.split("\n").filter(Boolean).map(JSON.parse), errors, status };
  }

  test("shares a project with a Python user's clone", async (t) => {
    const { call } = await connect(t, { cwd: repository("mío", "https://ana:pw@git.example.com/Team/Apollo.git") });
    await call("remember", { text: "The build cache lives on volume seven" });
    const theirs = repository("theirs", "git@git.example.com:team/apollo");
    const { hits } = await server.cli(["--db", server.url, "recall", "build cache"], theirs);
    assert.deepEqual([hits[0].text, hits[0].project], ["The build cache lives on volume seven", "apollo"]);
  });

  test("finds the project from a folder, the workspace or the roots, and says when there is none", async (t) => {
    const folder = repository("zeus");
    const query = "deploy window";
    const { call } = await connect(t, { env: { STET_WORKSPACE: "${workspaceFolder}" } });
    await call("remember", { text: "The deploy window is Thursday", folder });
    assert.match(await call("recall", { query, folder: "zeus" }), /Thursday/);
    assert.match(await call("recall", { query, folder: "zues" }), /no folder or project/);
    const outside = await call("recall", { query });
    assert.ok(outside.includes("No project is open") && !outside.includes("Thursday"));

    const inWorkspace = await connect(t, { env: { STET_WORKSPACE: folder } });
    assert.match(await inWorkspace.call("recall", { query }), /Thursday/);
    const handlers = { "roots/list": () => ({ roots: [{ uri: pathToFileURL(folder).href }] }) };
    const withRoots = await connect(t, { options: { capabilities: { roots: {} } }, handlers });
    assert.match(await withRoots.call("recall", { query }), /Thursday/);
  });

  test("carries the approval dialog of protocol 2026-07-28", async (t) => {
    const questions = [];
    const decline = ({ params }) => {
      questions.push(params.message);
      return { action: "decline" };
    };
    const { call } = await connect(t, {
      args: [`${server.url}/mcp`, "--project", "dialog"],
      options: { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: "2026-07-28" } } },
      handlers: { "elicitation/create": decline },
    });
    await call("check_action", { action: "drop the orders table" });
    assert.match(questions.join(), /orders table/);
    assert.match(await call("status", { folder: "zeus" }), /project is fixed/);
  });

  test("repeats a read whose reply was lost, and never a write", async (t) => {
    const proxy = await startProxy(t, server.url);
    const { client, call } = await connect(t, { args: [proxy.url, "--project", "lost"] });
    await client.listTools();
    proxy.faults.push(429, "lose reply");
    assert.match(await call("remember", { text: "The printer is upstairs" }), /may have been carried out/);
    proxy.faults.push("lose reply");
    assert.match(await call("recall", { query: "printer" }), /upstairs/);
  });

  test("answers a script's last request, and explains bad lines and tokens", async () => {
    const list = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
    const { replies, status } = await pipe(["not json", "", list]);
    assert.deepEqual([replies[0].error.code, replies[1].result.tools.length > 0, status], [-32700, true, 0]);
    assert.match((await pipe([list], { STET_TOKEN: "wrong" })).replies[0].error.message, /token/);
    const missing = await pipe([], { STET_TOKEN: "" });
    assert.ok(missing.status === 2 && missing.errors.includes("STET_TOKEN"));
  });
});
