import type { components } from "./generated/schema.js";

/** Every type of the server's by name, such as `Schemas["Hit"]` or `Schemas["recall.arguments"]`. */
export type Schemas = components["schemas"];

/** A git clone, by which the server finds its project. What is not known is "". */
export type Checkout = readonly [folder: string, firstCommit: string, remote: string];

/** Whose memories a request is about. The server holds it against the token. */
export interface Scope {
  /** A project's name, a clone, or "*" to read all. Left out: the global scope, or the token's only project. */
  project?: string | Checkout | undefined;
  /** The token's tenant, or one of its users as "TENANT/@USER". */
  tenant?: string | undefined;
  /** Act with an agent's rights, though the token is an owner's. */
  asAgent?: boolean | undefined;
}

export interface ServerOptions {
  /** The server's address. By default, `STET_DB`. */
  url?: string | undefined;
  /** From `stet token create`. By default, `STET_TOKEN`. */
  token?: string | undefined;
  /** How often a lost connection or a busy server is tried again. By default, 5. */
  retries?: number | undefined;
  /** The longest that one try may take. By default, five minutes. */
  timeoutMs?: number | undefined;
}

export interface CallOptions {
  /** Your own key for a write, which makes it safe to repeat from another process, for a day. */
  idempotencyKey?: string | undefined;
  /** Ends the wait, and the call rejects with the signal's reason. A write may have been made all the same. */
  signal?: AbortSignal | undefined;
  /** Called with the numbers of the changes that a write made, which `review.undo` takes. */
  onChanges?: ((changes: number[]) => void) | undefined;
}

/** How a method of the client maps to a request. */
export interface Route {
  group?: string;
  name: string;
  method: "GET" | "POST";
  path: string;
  takesKey: boolean;
  /** The reply is `{"result": …}`. */
  isWrapped: boolean;
}
