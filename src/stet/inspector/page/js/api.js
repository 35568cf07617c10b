// Every request to the server.
//
// The token is kept in localStorage, which belongs to one origin. A cookie would be sent to every port of the host.

import { current } from "./route.js";

const TOKEN = "stet.token";
const ALL_PROJECTS = "*";

/** Who is signed in: `{ tenant, role, projects }`. */
export let caller;

/** Why nobody is signed in any longer, if somebody was. */
export let endOfSession;

/** Whether the server would let this sign-in change a memory. One for some projects may not change a global one. */
export const mayChange = ({ project }) => caller.role === "owner" && (caller.projects?.includes(project) ?? true);

class ApiError extends Error {
  constructor(message, { type, isUnanswered } = {}) {
    super(message);
    Object.assign(this, { type, isUnanswered });
  }
}

/** The result, and the entries of the audit chain that name what was changed. */
async function exchange(method, path, body, more) {
  const token = localStorage.getItem(TOKEN);
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }), ...more };
  const options = { method, headers, body: JSON.stringify(body), cache: "no-store", credentials: "omit" };
  const unanswered = () => {
    const advice = more ? " The change may have been made. Trying again is safe, and tells you." : "";
    throw new ApiError(`Stet is not answering. If \`stet inspect\` has stopped, run it again.${advice}`, {
      isUnanswered: true,
    });
  };
  const response = await fetch(path, options).catch(unanswered);
  const reply = await response.json().catch(response.ok ? unanswered : () => ({}));
  const entries = response.headers.get("Stet-Changes")?.split(",").map(Number);
  if (response.ok) return { result: "result" in reply ? reply.result : reply, entries };
  if (response.status === 401) {
    const why = reasonForRefusal(reply.error?.message);
    if (token === localStorage.getItem(TOKEN)) dropToken(why);
    throw why;
  }
  const message = reply.error?.message ?? `The server answered ${response.status}. Try again.`;
  throw new ApiError(message, { type: reply.error?.type, isUnanswered: response.status >= 500 });
}

/** The server forgets a session that has run out, so the page tells that case by its own clock. */
function reasonForRefusal(message) {
  const hasExpired = Date.parse(caller?.expires_at) <= Date.now();
  return new ApiError(hasExpired ? "Your session has ended, because its time ran out." : message);
}

const request = async (...parts) => (await exchange(...parts)).result;

/** An empty or missing project is the global scope. */
const address = (path, project) => `v1/${path}${project ? `?${new URLSearchParams({ project })}` : ""}`;
const post = (path, body, project) => request("POST", address(path, project), body ?? {});

/** A write that got no answer, and its idempotency key. If the next write is the same, it is the retry. */
let unsettled;
const changes = [];

/** What has been written since this was last called, as `undo` takes it. */
export const takeChanges = () => changes.splice(0);

async function write(path, body, project) {
  const asked = JSON.stringify([path, body, project]);
  const key = unsettled?.asked === asked ? unsettled.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  unsettled = undefined;
  try {
    const { result, entries } = await exchange("POST", address(path, project), body, { "Idempotency-Key": key });
    if (entries) changes.push({ project, entries });
    return result;
  } catch (error) {
    if (error.isUnanswered) unsettled = { asked, key };
    throw error;
  }
}

const chosen = () => current().params.project;
const read = (path) => (body) => post(path, body, chosen() ?? ALL_PROJECTS);
const here = (path) => (body) => post(path, body, chosen());
/** A memory is changed in its own project, whichever is being looked at. */
const change = (path, id) => (memory, body) => write(path, { [id]: memory.id, ...body }, memory.project);
const inProject = (path) => (project, body) => post(path, body, project);
const writeIn = (path) => (project, body) => write(path, body, project);

export const api = {
  projects: inProject("projects/list"),
  status: here("upkeep/status"),
  machines: here("machines/status"),

  summary: read("review/summary"),
  browse: read("review/browse"),
  read: read("review/read"),
  timelines: read("review/timelines"),
  state: read("review/state"),
  changes: read("review/changes"),
  conflicts: read("review/conflicts"),
  commitments: read("review/commitments"),
  replacements: read("review/replacements"),
  conversations: read("review/browse_conversations"),
  transcript: read("review/transcript"),
  queue: read("review/queue"),
  injections: read("review/injections"),
  sources: read("sources/check"),
  presentText: ({ id, project }) => post("sources/present_text", { key_or_id: id }, project ?? chosen()),
  rules: read("guard/rules"),

  remember: writeIn("memories"),
  correct: change("review/correct", "key_or_id"),
  pin: change("review/pin", "key_or_id"),
  revert: change("revert", "key_or_id"),
  close: change("review/close", "key_or_id"),
  resolve: change("review/resolve", "id"),
  keep: change("review/keep", "id"),
  drop: change("review/drop", "id"),
  move: writeIn("review/move"),
  share: writeIn("review/share"),
  unshare: writeIn("review/unshare"),
  reread: change("sources/reread", "id"),
  unlink: writeIn("review/unlink"),
  undo: writeIn("review/undo"),
  revoke: change("guard/revoke", "id"),

  environment: inProject("guard/environment"),
  check: inProject("guard/check"),
  approve: writeIn("guard/approve"),
  forbid: writeIn("guard/forbid"),

  plan: (criteria) => post("erasure/plan", { everywhere: chosen() === undefined, ...criteria }, chosen()),
  erase: (body) => write("erasure/apply", body, chosen()),
  receipts: here("erasure/receipts"),
  finish: here("erasure/finish"),
  entries: here("audit/entries"),
  verify: here("audit/verify"),
  head: here("audit/head"),
};

/** Sets `caller`, if this browser holds a token that is still good. */
export async function identify() {
  caller = undefined;
  if (localStorage.getItem(TOKEN)) caller = await request("GET", "v1/whoami");
}

export async function signIn(code) {
  localStorage.setItem(TOKEN, (await request("POST", "inspector/session", { code })).token);
}

export async function signOut() {
  await request("DELETE", "v1/session").catch(() => {});
  dispatchEvent(new Event("signed-out"));
  dropToken();
}

function dropToken(why) {
  endOfSession = why;
  localStorage.removeItem(TOKEN);
  dispatchEvent(new Event("credentials"));
}

// Signing in or out in one tab does the same in the others, each at its own address.
addEventListener("storage", ({ key, newValue }) => {
  if (key !== TOKEN) return;
  endOfSession = newValue ? undefined : new ApiError("Your session has ended in another tab.");
  dispatchEvent(new Event("credentials"));
});
