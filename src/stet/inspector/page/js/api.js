// Every request to the server.
//
// The token is kept in localStorage, which belongs to one origin. A cookie would be sent to every port of the host.

import { current } from "./route.js";

const TOKEN = "stet.token";
const ALL_PROJECTS = "*";

/** Who is signed in: `{ tenant, role, projects }`. */
export let caller;

class ApiError extends Error {
  constructor(message, type) {
    super(message);
    this.type = type;
  }
}

async function request(method, path, body) {
  const token = localStorage.getItem(TOKEN);
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const options = { method, headers, body: JSON.stringify(body), cache: "no-store", credentials: "omit" };
  const response = await fetch(path, options).catch(() => {
    throw new ApiError("Stet is not answering. If `stet inspect` has stopped, run it again.");
  });
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return "result" in reply ? reply.result : reply;
  if (response.status === 401) {
    if (token === localStorage.getItem(TOKEN)) dropToken();
    throw new ApiError("Your session has ended.");
  }
  throw new ApiError(reply.error?.message ?? `The server answered ${response.status}. Try again.`, reply.error?.type);
}

/** An empty or missing project is the global scope. */
const post = (path, body, project) =>
  request("POST", `v1/${path}${project ? `?${new URLSearchParams({ project })}` : ""}`, body ?? {});
const chosen = () => current().params.project;
const read = (path) => (body) => post(path, body, chosen() ?? ALL_PROJECTS);
const here = (path) => (body) => post(path, body, chosen());
/** A memory is changed in its own project, whichever is being looked at. */
const change = (path, id) => (memory, body) => post(path, { [id]: memory.id, ...body }, memory.project);
const inProject = (path) => (project, body) => post(path, body, project);

export const api = {
  projects: inProject("projects/list"),
  status: here("upkeep/status"),

  summary: read("review/summary"),
  browse: read("review/browse"),
  read: read("review/read"),
  history: read("history"),
  state: read("review/state"),
  changes: read("review/changes"),
  conflicts: read("review/conflicts"),
  commitments: read("review/commitments"),
  replacements: read("review/replacements"),
  injections: read("review/injections"),
  sources: read("sources/check"),
  rules: read("guard/rules"),

  remember: here("memories"),
  correct: change("review/correct", "key_or_id"),
  pin: change("review/pin", "key_or_id"),
  revert: change("revert", "key_or_id"),
  close: change("review/close", "key_or_id"),
  resolve: change("review/resolve", "id"),
  revoke: change("guard/revoke", "id"),

  check: inProject("guard/check"),
  approve: inProject("guard/approve"),
  forbid: inProject("guard/forbid"),

  plan: (criteria) => post("erasure/plan", { everywhere: chosen() === undefined, ...criteria }, chosen()),
  erase: here("erasure/apply"),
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
  dropToken();
}

function dropToken() {
  localStorage.removeItem(TOKEN);
  dispatchEvent(new Event("credentials"));
}

// Signing in or out in one tab does the same in the others, each at its own address.
addEventListener("storage", ({ key }) => key === TOKEN && dispatchEvent(new Event("credentials")));
