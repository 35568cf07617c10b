/** Idempotency keys. A write whose outcome is unknown keeps its key, so that the caller's own retry is safe too. */

import { createHash, randomUUID } from "node:crypto";
import { StetError, StoreError } from "./errors.js";

const KEPT_MS = 600_000; // after which the same words are a new write

/** Of the whole process, since a retry may go through another client, or to another server on the same store. */
let unsettled: { digest: string; key: string; until: number }[] = [];

/** Run a write with the key that the same request last failed with, or else with a new one. */
export async function withKey<T>(request: string, write: (key: string) => Promise<T>): Promise<T> {
  const digest = createHash("sha256").update(request).digest("hex");
  const earlier = unsettled.find((entry) => entry.digest === digest && entry.until > Date.now());
  unsettled = unsettled.filter((entry) => entry !== earlier && entry.until > Date.now());
  const key = earlier?.key ?? randomUUID();
  try {
    return await write(key);
  } catch (error) {
    const wasRefused = error instanceof StetError && !(error instanceof StoreError);
    if (!wasRefused) unsettled.push({ digest, key, until: Date.now() + KEPT_MS });
    throw error;
  }
}
