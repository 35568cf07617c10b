// Changing memories, one or many at a time.

import { api } from "../api.js";
import { h } from "../dom.js";
import { capital, KINDS, memories } from "../format.js";
import { projectChoices } from "../projects.js";
import { current } from "../route.js";
import { button, draftForm, field, input, PRIVATE, select, submit } from "./controls.js";
import { dialog } from "./dialog.js";
import { drafts } from "./drafts.js";
import { changing, done } from "./toast.js";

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

/** One after another. If one fails, those before it have happened, and the error says so. */
async function each(items, change) {
  const results = [];
  try {
    for (const item of items) results.push(await change(item));
  } catch (error) {
    throw results.length ? new Error(`${results.length} of ${items.length} were done. ${error.message}`) : error;
  }
  return results;
}

export function pin(chosen, pinned) {
  const changed = chosen.filter((memory) => memory.pinned !== pinned);
  const message = `${pinned ? "Pinned" : "Unpinned"} ${memories(changed.length)}.`;
  return changing(message, () => each(changed, (memory) => api.pin(memory, { pinned })));
}

export const close = (commitment, closed = true) =>
  changing(closed ? "Marked as done." : "Opened again.", () => api.close(commitment, { closed }));

export const unlink = (memory, other) =>
  changing("The link is removed.", () =>
    api.unlink(memory.project ?? other.project, { id: memory.id, other: other.id }),
  );

/** Undoes what each of these current memories replaced. Gives the ids of what holds in their place. */
export async function revert(chosen) {
  const [ids, refusals] = [[], []];
  for (const memory of chosen) {
    try {
      const write = await api.revert(memory, { shown: [memory.id] });
      if (write.outcome === "duplicate") refusals.push(`${capital(write.reason)}. Its history has every version.`);
      else ids.push(write.id);
    } catch (error) {
      refusals.push(error.message);
    }
  }
  const reverted = ids.length ? `Reverted ${memories(ids.length)}.` : "";
  const rest = ids.length && refusals.length ? ` ${refusals.length} stayed: ` : "";
  await done(reverted + rest + (refusals[0] ?? ""), { isError: !ids.length });
  return ids;
}

/** Lets an old version hold again, in place of the one that `versions` show as current, or beside it. */
export async function restore(version, versions, keep_both = false) {
  const shown = versions.filter(({ status }) => status === "current").map(({ id }) => id);
  const ids = [];
  await changing(keep_both ? "Both stand." : "That version holds again.", async () => {
    const write = await api.revert(version, { to: version.id, shown, keep_both });
    if (write.outcome === "duplicate") throw new Error(`${capital(write.reason)}.`);
    ids.push(write.id);
  });
  return ids;
}

const editor = (label, name, text = "") =>
  field(label, h("textarea", { name, required: true, dir: "auto", ...PRIVATE }, text));

const draftOf = (chosen) => `correct ${chosen.map(({ id }) => id).join(" ")}`;
export const isBeingCorrected = (memory) => drafts.has(draftOf([memory]));

/** `finish` gets the id of each new version, or none if the user gave up. */
export function correctionForm(chosen, finish) {
  const saved = new Set(); // so that a retry sends only the rest
  async function saveOne(old, text) {
    const write = await api.correct(old, { text });
    if (write.outcome === "skipped") throw new Error(`That was not stored, as ${write.reason}.`);
    saved.add(old.id);
    return write;
  }
  function end(ids) {
    drafts.delete(draftOf(chosen));
    finish(ids);
  }
  async function save(values) {
    // A textarea gives every line ending as \n.
    const changed = chosen.filter(({ id, text }) => values[id] !== text.replace(/\r\n?/g, "\n"));
    const [rest, savedBefore] = [changed.filter(({ id }) => !saved.has(id)), saved.size];
    const writes = await each(rest, (old) => saveOne(old, values[old.id])).catch(async (error) => {
      if (saved.size > savedBefore) await done(`Corrected ${memories(saved.size - savedBefore)}.`);
      throw error;
    });
    const made = writes.filter((write) => write.outcome === "replaced");
    end(made.map((write) => write.id));
    await done(made.length ? `Corrected ${memories(made.length)}.${masking(writes)}` : "Nothing was changed.");
  }
  const label = (place) => (chosen.length > 1 ? `Memory ${place + 1}` : "What is right");
  return draftForm(
    draftOf(chosen),
    save,
    chosen.map((memory, place) => editor(label(place), memory.id, memory.text)),
    h("p.hint", "The old words stay in the history, and are no longer served as current."),
    h(
      ".buttons",
      submit("Save correction"),
      button("Cancel", () => end([])),
    ),
  );
}

export function correct(chosen) {
  const holding = chosen.filter((memory) => memory.status === "current");
  if (!holding.length) throw new Error("Only a current memory can be corrected. Choose the version that holds.");
  dialog(`Correct ${memories(holding.length)}`, (close) => correctionForm(holding, close));
}

export async function remember() {
  const kinds = [["", "Let Stet decide"], ...Object.keys(KINDS).map((kind) => [kind, capital(kind)])];
  const { project } = current().params;
  const places = project === undefined ? await placesToWrite() : undefined;
  dialog("Remember something", (close) => {
    function end() {
      drafts.delete("remember");
      close();
    }
    async function save({ text, kind, key, place }) {
      // A person who types an earlier value here means to go back to it.
      const details = { kind: kind || undefined, key: key.trim() || undefined, reaffirm: true };
      const write = await api.remember(places ? JSON.parse(place) : project, { text, ...details });
      if (write.outcome === "skipped") throw new Error(`That was not stored, as ${write.reason}.`);
      end();
      await done(`${OUTCOMES[write.outcome]}${write.reason ? `: ${write.reason}` : ""}.${masking([write])}`);
    }
    return draftForm(
      "remember",
      save,
      editor("What to remember", "text"),
      places && field("Where", select(places, "", { name: "place", required: true })),
      h(".fields", field("Kind", select(kinds, "", { name: "kind" })), field("Key (optional)", input({ name: "key" }))),
      h(".buttons", submit("Remember"), button("Cancel", end)),
    );
  });
}

/** The values are JSON, since the empty one stands for no choice and not for the global scope. */
async function placesToWrite() {
  const scopes = (await projectChoices()).filter(({ project }) => project !== undefined);
  const choice = ({ project, label }) => [JSON.stringify(project), project ? label : "Global: every project sees it"];
  return [["", "Choose a project"], ...scopes.map(choice)];
}
