/** Find the project of a tool call, in the order that `stet mcp` uses. */

import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Stet } from "./client.js";
import { InvalidInputError, NotFoundError } from "./errors.js";
import { checkoutOf, checkoutRoot } from "./repository.js";
import type { Checkout, Scope } from "./types.js";

const NO_PROJECT =
  "No project is open, so this used only the global memories, which all projects share. " +
  "For a repository's own, pass its absolute path as folder in each call.";

export interface Place {
  project: Scope["project"];
  /** What the reply must say about the project. */
  note?: string;
}

export class Workspace {
  readonly #mem: Stet;
  readonly #fixed: Place | undefined;
  readonly #checkouts = new Map<string, Checkout>();

  /** `fixed` is the project of every call, if the command line names one. */
  constructor(mem: Stet, fixed: Place | undefined) {
    this.#mem = mem;
    this.#fixed = fixed;
  }

  /** Return the project of the call's `folder`, or else of STET_WORKSPACE, the working folder or the client's roots. */
  async place(folder: unknown, listRoots: () => Promise<string[]>): Promise<Place> {
    if (this.#fixed && folder) {
      throw new InvalidInputError("This server's project is fixed, and nothing was done. Leave out folder.");
    }
    if (this.#fixed) return this.#fixed;
    if (folder && folder !== ".") return this.#named(String(folder).trim());
    // A client that does not know its own variable leaves `${workspaceFolder}`, which is no absolute path.
    const given = expandHome(process.env.STET_WORKSPACE ?? "");
    if (isAbsolute(given)) return this.#at(given);
    const startedIn = checkoutRoot(process.cwd());
    if (startedIn && startedIn !== realpathSync(homedir())) return this.#at(startedIn);
    const [first, ...others] = new Set((await listRoots()).map(checkoutRoot).filter((root) => root !== undefined));
    const place = await this.#at(first ?? process.cwd());
    if (others.length === 0) return place;
    return { ...place, note: `Several repositories are open. This used ${first}; for another, pass it as folder.` };
  }

  async #named(folder: string): Promise<Place> {
    const path = expandHome(folder);
    if (isAbsolute(path)) return this.#at(path);
    const projects = await this.#mem.projects.list();
    if (projects.some(({ name }) => name === folder)) return { project: folder };
    throw new NotFoundError(
      `There is no folder or project ${JSON.stringify(folder.slice(0, 200))}, and nothing was done. ` +
        "Give the repository's absolute path, or the name of a project that has memories.",
    );
  }

  async #at(folder: string): Promise<Place> {
    const checkout = this.#checkouts.get(folder) ?? (await checkoutOf(folder));
    if (!checkout) {
      const { projects } = await this.#mem.whoami();
      return projects?.length === 1 ? { project: projects[0] } : { project: undefined, note: NO_PROJECT };
    }
    const [, firstCommit] = checkout;
    if (firstCommit) this.#checkouts.set(folder, checkout); // finding it walks the whole history
    return { project: checkout };
  }
}

function expandHome(path: string): string {
  return path.startsWith("~/") ? join(homedir(), path.slice(2)) : path;
}
