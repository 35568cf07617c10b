#!/usr/bin/env node
/** The command `stet-mcp`. */

import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { Bridge } from "./bridge.js";
import { Stet } from "./client.js";
import { Connection } from "./connection.js";
import { InvalidInputError } from "./errors.js";
import { Workspace } from "./workspace.js";

const USAGE = `Usage: stet-mcp [URL] [--project NAME | --global] [--tenant NAME]

Serve MCP on standard input and output from the Stet server at URL, by default STET_DB.
The token is read from STET_TOKEN.

  --project NAME  Use this project, in place of the repository at hand.
  --global        Use the global scope.
  --tenant NAME   Act for one of the token's users, as TENANT/@USER.`;

function main(): void {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      project: { type: "string" },
      global: { type: "boolean" },
      tenant: { type: "string" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) return console.log(USAGE);
  const { project, tenant } = values;
  if (positionals.length > 1 || (values.global && project !== undefined)) {
    throw new InvalidInputError("Give one address, and either --project or --global. See --help.");
  }
  const [url] = positionals;
  const fixed = values.global || project !== undefined ? { project } : undefined;
  const workspace = new Workspace(new Stet({ url, tenant }), fixed);
  const write = (message: object) => process.stdout.write(`${JSON.stringify(message)}\n`);
  const bridge = new Bridge(new Connection({ url }), workspace, tenant, write);

  process.stdout.on("error", () => process.exit(0)); // the client has gone
  // Node leaves once the input is closed and the last request is answered.
  createInterface({ input: process.stdin }).on("line", (line) => void bridge.receive(line));
}

try {
  main();
} catch (error) {
  console.error(`stet-mcp: ${(error as Error).message}`);
  process.exitCode = 2;
}
