/** The errors of the Python library, under the same names. A message gives the cause, and then what to do. */

interface Details {
  status?: number;
  cause?: unknown;
}

/** The base of all that the client throws. */
export class StetError extends Error {
  /** The HTTP status, if the server answered. */
  readonly status: number | undefined;
  /** Whether the same call may succeed later. */
  readonly retryable: boolean = false;
  /** The key that a failed write was sent with. Send it again with this key, and it is made at most once. */
  idempotencyKey: string | undefined;

  constructor(message: string, { status, cause }: Details = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.name = new.target.name;
    this.status = status;
  }
}

/** An argument or a setting cannot be used. Nothing was changed. */
export class InvalidInputError extends StetError {}
/** No such memory, key or project is visible from this scope. */
export class NotFoundError extends StetError {}
/** The token is not known, or does not allow this. */
export class NotPermittedError extends StetError {}
/** The store has changed since an erasure was planned. */
export class StalePlanError extends StetError {}
/** The server's embedder or reranker cannot be loaded or run. */
export class ModelError extends StetError {}
/** The server lacks an optional dependency. */
export class MissingExtraError extends StetError {}
/** The store cannot be opened, read or written. */
export class StoreError extends StetError {}
/** The server is busy, or could not be reached. */
export class StoreBusyError extends StoreError {
  override readonly retryable = true;
}
/** The server's store is damaged, needs another key, or was written by a newer Stet. */
export class StoreFormatError extends StoreError {}
