// Changing memories, one or many at a time.

import { api } from "../api.js";
import { h } from "../dom.js";
import { capital, KINDS, memories } from "../format.js";
import { arrive, current, here } from "../route.js";
import { button, field, form, input, PRIVATE, select, submit } from "./controls.js";
import { dialog } from "./dialog.js";
import { refresh } from "./region.js";
import { done } from "./toast.js";

const OUTCOMES = {
  stored: "Stored",
  replaced: "Stored, in place of an earlier memory",
  duplicate: "That was stored already",
  echo: "Not taken as current",
  conflict: "Stored, in conflict with another memory",
  skipped: "Skipped",
};
function masking(writes) {
  const kinds = new Set(writes.flatMap((write) => write.masked));
  const leftOut = kinds.delete("private text") ? " Private text was left out." : "";
  return (kinds.size ? " A credential was masked." : "") + leftOut;
}

/** One after another. If one fails, those before it have happened, and the page shows that. */
async function each(items, change) {
  const results = [];
  try {
    for (const item of items) results.push(await change(item));
  } catch (error) {
    refresh();
    throw results.length ? new Error(`${results.length} of ${items.length} were done. ${error.message}`) : error;
  }
  return results;
}

export async function pin(chosen, pinned) {
  const changed = chosen.filter((memory) => memory.pinned !== pinned);
  const set = (pinned) => each(changed, (memory) => api.pin(memory, { pinned }));
  await set(pinned);
  await done(`${pinned ? "Pinned" : "Unpinned"} ${memories(changed.length)}.`, () => set(!pinned));
}

export async function close(commitment, closed = true) {
  await api.close(commitment, { closed });
  await done(closed ? "Marked as done." : "Opened again.", () => api.close(commitment, { closed: !closed }));
}

/** The version before this one that says something else. */
export const previousOf = (memory, versions) =>
  versions
    .slice(
      0,
      Math.max(
        versions.findIndex(({ id }) => id === memory.id),
        0,
      ),
    )
    .findLast(({ text }) => text !== memory.text);

/** What holds goes back to its previous version. What was retired holds again. Gives the new versions' ids. */
export async function revert(chosen) {
  const writes = await each(chosen, async (memory) => {
    const isCurrent = memory.status === "current";
    const wanted = isCurrent ? previousOf(memory, await api.history({ key_or_id: memory.id })) : memory;
    return wanted && api.revert(memory, wanted.status === "superseded" ? { to: wanted.id } : {});
  });
  const ids = writes.filter((write) => write && write.outcome !== "duplicate").map((write) => write.id);
  const rest = chosen.length - ids.length;
  await done(`Reverted ${memories(ids.length)}.${rest ? ` ${rest} had nothing to go back to.` : ""}`);
  return ids;
}

const editor = (label, name, text = "") =>
  field(label, h("textarea", { name, required: true, dir: "auto", ...PRIVATE }, text));

/** Raw text has no versions to go back through, so its mark is taken off and the correction itself is erased. */
async function takeBack({ old, id }) {
  if (old.form === "statement") return api.revert(old, { to: old.id });
  await api.revert(old);
  if (current().params.memory === id) await arrive(here({ memory: old.id }));
  const plan = await api.plan({ ids: [id] });
  if (plan.targets.length === 1) await api.erase({ plan });
}

/** `finish` gets the id of each new version, or none if the user gave up. */
export function correctionForm(chosen, finish) {
  async function save(values) {
    // A textarea gives every line ending as \n.
    const changed = chosen.filter(({ id, text }) => values[id] !== text.replace(/\r\n?/g, "\n"));
    const writes = await each(changed, async (old) => ({ old, ...(await api.correct(old, { text: values[old.id] })) }));
    const made = writes.filter((write) => write.outcome === "replaced");
    const undo = () => each(made, takeBack);
    finish(made.map((write) => write.id));
    await (made.length
      ? done(`Corrected ${memories(made.length)}.${masking(writes)}`, undo)
      : done("Nothing was changed."));
  }
  const label = (place) => (chosen.length > 1 ? `Memory ${place + 1}` : "What is right");
  return form(
    save,
    chosen.map((memory, place) => editor(label(place), memory.id, memory.text)),
    h("p.hint", "The old words stay in the history, and are no longer served as current."),
    h(
      ".buttons",
      submit("Save correction"),
      button("Cancel", () => finish([])),
    ),
  );
}

export function correct(chosen) {
  const holding = chosen.filter((memory) => memory.status === "current");
  if (!holding.length) throw new Error("Only a current memory can be corrected. Choose the version that holds.");
  dialog(`Correct ${memories(holding.length)}`, (close) => correctionForm(holding, close));
}

export function remember() {
  const kinds = [["", "Let Stet decide"], ...Object.keys(KINDS).map((kind) => [kind, capital(kind)])];
  dialog("Remember something", (close) =>
    form(
      async ({ text, kind, key }) => {
        // A person who types an earlier value here means to go back to it.
        const details = { kind: kind || undefined, key: key.trim() || undefined, reaffirm: true };
        const write = await api.remember({ text, ...details });
        close();
        await done(`${OUTCOMES[write.outcome]}${write.reason ? `: ${write.reason}` : ""}.${masking([write])}`);
      },
      editor("What to remember", "text"),
      h(".fields", field("Kind", select(kinds, "", { name: "kind" })), field("Key (optional)", input({ name: "key" }))),
      h(".buttons", submit("Remember"), button("Cancel", close)),
    ),
  );
}
