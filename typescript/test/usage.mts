// Compiled against the packed file, and not run. A line under @ts-expect-error must be refused.

import { type Schemas, Stet, StetError } from "stet-memory";

const mem = new Stet({ url: "https://memory.example.com", token: process.env.STET_TOKEN });
await mem.remember({ text: "Releases go out on Tuesdays", kind: "convention", at: new Date() });
await mem.add({ items: [{ text: "Hello", speaker: "Ana" }] });
const hits: Schemas["Hit"][] = (await mem.recall({ query: "releases" })).hits;
export const tags: string[] = hits.flatMap((hit) => hit.tags);
export const prompt: string = await mem.context({ query: "releases", budget: 400 });
await mem.erasure.apply({ plan: await mem.erasure.plan({ containing: "Tuesdays" }) });
export const mayRetry = (error: unknown): boolean => error instanceof StetError && error.retryable;

// @ts-expect-error
await mem.remember({ kind: "fact" });
// @ts-expect-error
await mem.remember({ text: "x", kind: "rumour" });
// @ts-expect-error
await mem.recall();
