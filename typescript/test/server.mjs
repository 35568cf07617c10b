// A real `stet serve` in a scratch home, and a proxy that injects faults in front of it.

import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { createServer, request as httpRequest } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** Start the `stet` that is on the PATH, on a free port of loopback. */
export async function startServer(settings = {}) {
  const home = await realpath(await mkdtemp(join(tmpdir(), "stet-")));
  const token = randomUUID();
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("STET_"));
  const env = { ...Object.fromEntries(inherited), STET_HOME: join(home, "stet"), STET_TOKEN: token, ...settings };
  const child = spawn("stet", ["serve", "--port", "0"], { cwd: home, env, stdio: ["ignore", "ignore", "pipe"] });
  const url = await new Promise((resolve, reject) => {
    let log = "";
    child.on("error", reject).on("exit", () => reject(new Error(`\`stet serve\` ended:\n${log}`)));
    child.stderr.on("data", (data) => {
      log += data;
      const address = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(log);
      if (address) resolve(address[1]);
    });
  });
  return {
    url,
    token,
    home,
    /** Run a command of Stet's, and return its JSON. */
    async cli(words, cwd = home) {
      const { stdout } = await promisify(execFile)("stet", ["--json", ...words], { cwd, env });
      return JSON.parse(stdout);
    },
    async stop() {
      child.kill();
      await once(child, "exit");
      await rm(home, { recursive: true, force: true });
    },
  };
}

/**
 * Start a proxy to a server, for the length of a test. Each request takes the next of `faults`, if there is one:
 * "lose reply" lets the server do the work and then hangs up, "stall" never answers, and a number is a status.
 */
export async function startProxy(test, target) {
  const proxy = { faults: [], requests: [] };
  const server = createServer((request, response) => {
    proxy.requests.push(request);
    const fault = proxy.faults.shift();
    if (fault === "stall") return;
    if (typeof fault === "number") return response.writeHead(fault, { Location: "/elsewhere" }).end("<html>");
    const onward = httpRequest(target + request.url, { method: request.method, headers: request.headers }, (reply) => {
      if (fault === "lose reply") reply.resume().on("end", () => request.socket.destroy());
      else reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    request.pipe(onward);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}` });
}
