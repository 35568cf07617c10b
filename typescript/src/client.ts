/** The client: a method for each operation of the server. */

import { Connection, type Request } from "./connection.js";
import { InvalidInputError, StetError } from "./errors.js";
import { type Operations, ROUTES } from "./generated/operations.js";
import { withKey } from "./keys.js";
import type { CallOptions, Route, Scope, ServerOptions } from "./types.js";

export interface StetOptions extends ServerOptions, Scope {}

// The constructor adds the methods that this declares.
export interface Stet extends Operations {}

/** The memories on a Stet server. It connects at the first call, and needs no closing. */
export class Stet {
  readonly #options: StetOptions;
  readonly #connection: Connection;

  constructor(options: StetOptions = {}) {
    if (typeof options !== "object") throw new InvalidInputError("Give the options as an object: { url, token }.");
    this.#options = { ...options };
    this.#connection = new Connection(options);
    const members = this as Record<string, any>;
    for (const route of ROUTES) {
      if (route.group) members[route.group] ??= {};
      const owner = route.group ? members[route.group] : members;
      owner[route.name] =
        route.method === "GET"
          ? (options?: CallOptions) => this.#call(route, undefined, options)
          : (args: object = {}, options?: CallOptions) => this.#call(route, args, options);
    }
  }

  /** Return a client for another project, or with no argument for the global scope. */
  forProject(project?: Scope["project"]): Stet {
    return new Stet({ ...this.#options, project });
  }

  /** Return a client for one of the tenant's users, as "TENANT/@USER". */
  forTenant(tenant: string): Stet {
    if (typeof tenant !== "string") throw new InvalidInputError('The tenant is missing. Give "TENANT/@USER".');
    return new Stet({ ...this.#options, tenant });
  }

  /** Return a client with an agent's rights: it cannot approve, or speak as the user. */
  forAgent(): Stet {
    return new Stet({ ...this.#options, asAgent: true });
  }

  async #call(route: Route, args: object | undefined, options: CallOptions = {}): Promise<unknown> {
    const { idempotencyKey, signal, onChanges } = options;
    const { method, path } = route;
    const { project, tenant, asAgent } = this.#options;
    const scope = { project, tenant, asAgent };
    const body = encode(args);
    // A route that takes no key either reads, or does only what is left when it is asked again.
    const request: Request = { method, path, scope, body, signal, onChanges, isRepeatable: true };
    let reply;
    if (!route.takesKey) {
      reply = await this.#connection.send(request);
    } else if (idempotencyKey === undefined) {
      reply = await withKey(JSON.stringify([path, scope, body]), (key) => this.#write(request, key));
    } else {
      reply = await this.#write(request, idempotencyKey);
    }
    return route.isWrapped ? reply.result : reply;
  }

  async #write(request: Request, key: string) {
    if (!/^[ -~]+$/.test(key)) throw new InvalidInputError("idempotencyKey cannot be used. Give printable ASCII.");
    try {
      return await this.#connection.send({ ...request, headers: { "Idempotency-Key": key } });
    } catch (error) {
      if (error instanceof StetError) error.idempotencyKey = key;
      throw error;
    }
  }
}

/** Return the arguments as JSON. NaN and an invalid `Date` are refused, since JSON would turn them into null. */
function encode(args: object | undefined): string | undefined {
  function refuseInvalid(this: Record<string, unknown>, name: string, value: unknown): unknown {
    const original = this[name];
    const isNumeric = typeof original === "number" || original instanceof Date;
    if (isNumeric && !Number.isFinite(Number(original))) throw new RangeError(`\`${name}\` is ${original}`);
    return value;
  }
  try {
    return JSON.stringify(args, refuseInvalid);
  } catch (cause) {
    const why = (cause as Error).message.split("\n")[0];
    throw new InvalidInputError(`An argument cannot be sent (${why}). Give plain JSON values and dates.`, { cause });
  }
}
