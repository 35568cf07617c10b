/** Describe a git clone as the Python client does, so that both reach the same project. */

import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { NotFoundError, StetError } from "./errors.js";
import type { Checkout } from "./types.js";

/** Return the root of the checkout that holds a folder, or undefined if it is in none. */
export function checkoutRoot(folder: string): string | undefined {
  if (!existsSync(folder)) throw new NotFoundError(`There is no folder ${folder}. Give a repository's absolute path.`);
  for (let at = realpathSync(folder); ; at = dirname(at)) {
    if (existsSync(join(at, ".git"))) return at;
    if (at === dirname(at)) return undefined;
  }
}

/**
 * Return the clone that holds a folder, to give as `project`, or undefined if the folder is in none.
 * A worktree or a submodule counts as the repository that it belongs to.
 */
export async function checkoutOf(folder: string): Promise<Checkout | undefined> {
  const root = checkoutRoot(folder);
  if (root === undefined) return undefined;
  const [common, outer, first, url] = await Promise.all([
    git(root, "rev-parse", "--git-common-dir"),
    git(root, "rev-parse", "--show-superproject-working-tree"),
    git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"),
    git(root, "config", "--local", "--get", "remote.origin.url"),
  ]);
  if (!common) {
    throw new StetError(`git cannot read ${root}. Check that \`git status\` works there, or name the project.`);
  }
  if (outer) return checkoutOf(outer);
  const gitFolder = resolve(root, common);
  const main = basename(gitFolder) === ".git" ? dirname(gitFolder) : gitFolder;
  const withoutCredentials = url.replace(/^(?:\w+:\/\/)?(?:[^@/]*@)?/, "").replace(/(?:\.git)?\/*$/, "");
  return [basename(main), first, withoutCredentials.replaceAll(":", "/").toLowerCase()];
}

/** Return what git prints, or "" if it fails, as it does with no commit or no remote. */
async function git(folder: string, ...words: string[]): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)("git", ["-C", folder, ...words], { timeout: 30_000 });
    return stdout.trim();
  } catch {
    return "";
  }
}
