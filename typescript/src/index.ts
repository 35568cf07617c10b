export { Stet, type StetOptions } from "./client.js";
export * from "./errors.js";
export { checkoutOf } from "./repository.js";
export type { CallOptions, Checkout, Schemas } from "./types.js";
