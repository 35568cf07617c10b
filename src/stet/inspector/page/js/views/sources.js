// Whether the files that memories came from still say the same.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { number, percent } from "../format.js";
import { correct } from "../parts/actions.js";
import { button } from "../parts/controls.js";
import { forget } from "../parts/erase.js";
import { card, empty, failure, heading, list } from "../parts/layout.js";
import { row } from "../parts/memory.js";
import { region } from "../parts/region.js";
import { excerpt } from "../parts/text.js";
import { changing } from "../parts/toast.js";

const STATES = {
  FRESH: ["Fresh", "its file still says it"],
  DRIFTED: ["Drifted", "its file changed"],
  ORPHANED: ["Orphaned", "its file is gone"],
  UNCHECKABLE: ["Uncheckable", "no file to read"],
};

const NOTHING_READ = "These memories name none, or they are on a team's server, which cannot see yours.";

export function sources() {
  const report = region(api.sources, findings);
  return [
    heading("Sources", "Each memory, held against the file that it came from.", button("Check again", report.reload)),
    report,
  ];
}

function findings({ total, counts, drifted, orphaned, missing_paths }) {
  const tile = ([state, [label, meaning]]) =>
    h(
      ".tile",
      h("span", label),
      h("strong", number(counts[state])),
      h("small", `${percent(counts[state], total)} · ${meaning}`),
    );
  const tiles = h(".tiles", Object.entries(STATES).map(tile));
  const missing = missing_paths.length > 0 && card("Naming a path that has gone", null, list(missing_paths, gone));
  if (counts.UNCHECKABLE === total)
    return h(".stack", tiles, h(".card", empty("file", "No file was read", NOTHING_READ)), missing);
  const section = (title, records, render, ...nothing) =>
    card(title, null, records.length ? list(records, render) : empty("ok", ...nothing));
  return h(
    ".stack",
    tiles,
    section(
      "Drifted",
      drifted,
      changed,
      "Nothing has drifted",
      "Every passage that can be read again still says what was remembered.",
    ),
    section(
      "Orphaned",
      orphaned,
      gone,
      "No file is missing",
      "A memory appears here when its file is moved or deleted.",
    ),
    missing,
  );
}

const act = (label, symbol, action) => button(label, action, { symbol, look: ".small.changes" });
const correcting = (memory) => memory.status === "current" && act("Correct", "edit", () => correct([memory]));

const gone = (memory) => row(memory, { actions: [correcting(memory), act("Forget", "erase", () => forget([memory]))] });

function changed(memory) {
  const says = h("div");
  const show = (text) =>
    text === null
      ? fill(says, h("p.hint", "Its file no longer says anything like it."))
      : fill(says, h("p.hint", "Its file now says:"), h("blockquote.words", { dir: "auto" }, excerpt({ text })));
  api.presentText(memory).then(show, (error) => fill(says, failure(error)));
  const isNote = memory.form === "passage";
  const reread = () => api.reread(memory);
  // An erased passage keeps out what stands in its place, so the note's new text must be taken in before.
  const first = isNote ? { prepare: reread, note: "The note is read again first, so what it says now is kept." } : {};
  return row(memory, {
    below: says,
    actions: [
      isNote && act("Read again", "file", () => changing("The note was read again.", reread)),
      correcting(memory),
      act("Forget", "erase", () => forget([memory], first)),
    ],
  });
}
