// Whether the files that memories came from still say the same.

import { api } from "../api.js";
import { h } from "../dom.js";
import { number, percent } from "../format.js";
import { correct } from "../parts/actions.js";
import { button } from "../parts/controls.js";
import { forget } from "../parts/erase.js";
import { card, empty, heading, list, notice } from "../parts/layout.js";
import { row } from "../parts/memory.js";
import { region } from "../parts/region.js";

const STATES = {
  FRESH: ["Fresh", "its file still says it"],
  DRIFTED: ["Drifted", "its file changed"],
  ORPHANED: ["Orphaned", "its file is gone"],
  UNCHECKABLE: ["Uncheckable", "no file to read"],
};

const NOTHING_READ =
  "No file was read. These memories name none, or they are on a team's server, which cannot see yours.";

export function sources() {
  const report = region(api.sources, findings);
  return [
    heading("Sources", "Each memory, held against the file that it came from.", button("Check again", report.reload)),
    report,
  ];
}

function findings({ total, counts, drifted, orphaned }) {
  const tile = ([state, [label, meaning]]) =>
    h(
      ".tile",
      h("span", label),
      h("strong", number(counts[state])),
      h("small", `${percent(counts[state], total)} · ${meaning}`),
    );
  const section = (title, records, ...nothing) =>
    card(title, null, records.length ? list(records, stale) : empty("ok", ...nothing));
  return h(
    ".stack",
    h(".tiles", Object.entries(STATES).map(tile)),
    total > 0 && counts.UNCHECKABLE === total && notice("plain", "file", NOTHING_READ),
    section(
      "Drifted",
      drifted,
      "Nothing has drifted",
      "Every passage that can be read again still says what was remembered.",
    ),
    section("Orphaned", orphaned, "No file is missing", "A memory appears here when its file is moved or deleted."),
  );
}

const stale = (memory) =>
  row(memory, {
    actions: [
      button("Correct", () => correct([memory]), { symbol: "edit", look: ".small.changes" }),
      button("Forget", () => forget([memory]), { symbol: "erase", look: ".small.changes" }),
    ],
  });
