// The scopes that the caller may look at.

import { api, caller } from "./api.js";
import { current } from "./route.js";

/** A `project` that is undefined stands for all of them, and an empty one for the global scope. */
export async function projectChoices() {
  const named = (project, label = project) => ({ project, label });
  if (caller.projects) return caller.projects.map((name) => named(name));
  const stored = await api.projects().catch(() => []);
  const here = current().params.project;
  return [
    named(undefined, "All projects"),
    ...stored.map(({ name, enabled }) => named(name, enabled ? name : `${name} (off)`)),
    ...(here && !stored.some(({ name }) => name === here) ? [named(here)] : []),
    named("", "Global only"),
  ];
}
