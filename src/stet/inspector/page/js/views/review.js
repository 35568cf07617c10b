// What waits for a person: noticed statements, conflicts, commitments, and the replacements that Stet made on its own.

import { api } from "../api.js";
import { h } from "../dom.js";
import { capital } from "../format.js";
import { close } from "../parts/actions.js";
import { button } from "../parts/controls.js";
import { card, empty, heading, list } from "../parts/layout.js";
import { link, meta, revision, row } from "../parts/memory.js";
import { region } from "../parts/region.js";
import { compared } from "../parts/text.js";
import { changing } from "../parts/toast.js";
import { noticed } from "./noticed.js";

const MOST = { limit: 200 };
const STEP = 10;

export function review() {
  const section = (title, load, render, ...nothing) =>
    card(
      title,
      null,
      region(load, (items) => (items.length ? list(items, render, STEP) : empty("ok", ...nothing))),
    );
  return [
    heading("Review", "Confirm what was noticed, settle what disagrees, and check what Stet replaced."),
    noticed(),
    section(
      "Conflicts",
      api.conflicts,
      conflict,
      "No conflicts",
      "When two memories disagree and neither is plainly later, they wait here.",
    ),
    section(
      "Open commitments",
      () => api.commitments(MOST),
      commitment,
      "Nothing is open",
      "Promises and to-dos stay here until they are done.",
    ),
    section(
      "Automatic replacements",
      () => api.replacements(MOST),
      replacement,
      "Nothing was replaced",
      "When a new statement retires an old one, you can undo it here.",
    ),
  ];
}

const choice = (label, symbol, change, message) =>
  button(label, () => changing(message, change), { symbol, look: ".small.changes" });

function conflict({ earlier, later, reason }) {
  const words = compared(earlier.text, later.text, ["mark", "mark"]);
  const side = (memory, place) =>
    h(
      ".side",
      link(memory, words[place]),
      meta(memory),
      choice(
        "Keep this",
        "check",
        () => api.resolve(memory, { other: (place ? earlier : later).id }),
        "Kept. The other is retired.",
      ),
    );
  const both = choice(
    "Keep both",
    null,
    () => api.resolve(later, { other: earlier.id, keep_both: true }),
    "Both stand.",
  );
  return h(
    "li.row",
    h(".body", h(".verdict-line", h("p.hint", `${capital(reason)}.`), both), h(".sides", [earlier, later].map(side))),
  );
}

const commitment = (memory) =>
  row(memory, { actions: button("Done", () => close(memory), { symbol: "check", look: ".small.changes" }) });

function replacement({ memory, previous, reason }) {
  const goBack = (keep_both) => api.revert(memory, { to: previous.id, shown: [memory.id], keep_both });
  return h(
    "li.row",
    h(".body", revision(previous, memory), meta(memory), h("p.hint", `Replaced because ${reason}.`)),
    h(
      ".actions",
      choice("Undo", "undo", () => goBack(false), "The earlier memory holds again, and the newer is retired."),
      choice("Keep both", null, () => goBack(true), "Both stand."),
    ),
  );
}
