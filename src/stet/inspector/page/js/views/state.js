// Where a project stands, and what has changed.

import { api } from "../api.js";
import { h } from "../dom.js";
import { capital, day, daysFrom, isDate, KINDS, startOf, today } from "../format.js";
import { dateInput } from "../parts/controls.js";
import { badge, card, empty, heading, list } from "../parts/layout.js";
import { meta, revision, row } from "../parts/memory.js";
import { region } from "../parts/region.js";
import { current, href, note } from "../route.js";

const EACH_KIND = 6;
const MOST_CHANGES = 500;
const CHANGES = {
  added: ["Added", "accent", "plus"],
  replaced: ["Replaced", "warn", "edit"],
  closed: ["Done", "good", "check"],
};

function since() {
  const { since } = current().params;
  return isDate(since) ? since : daysFrom(today(), -7);
}

export function state() {
  const changes = region(() => api.changes({ since: startOf(since()), limit: MOST_CHANGES }), changed);
  const oninput = ({ target }) => {
    if (!isDate(target.value) || !target.validity.valid) return;
    note({ since: target.value });
    changes.reload();
  };
  const picker = h("label.inline", "since", dateInput({ value: since(), oninput, "aria-label": "Changed since" }));
  return [
    heading("Project state", "The statements that hold, and what has changed."),
    h(
      ".grid.top",
      region(() => api.state({ limit: EACH_KIND + 1 }), standing),
      card("Changes", picker, changes),
    ),
  ];
}

function standing(byKind) {
  const kinds = Object.keys(KINDS).filter((kind) => byKind[kind]);
  if (!kinds.length)
    return h(
      ".card",
      empty(
        "state",
        "No statement holds here",
        "Decisions, rules and facts appear here once you or an agent state them.",
      ),
    );
  const section = (kind) =>
    card(
      KINDS[kind],
      byKind[kind].length > EACH_KIND &&
        h("a.link", { href: href("memories", { kind, form: "statement" }) }, "See all"),
      h(
        "ul.rows",
        byKind[kind].slice(0, EACH_KIND).map((memory) => row(memory)),
      ),
    );
  return h(".stack", kinds.map(section));
}

function changed(changes) {
  if (!changes.length)
    return empty("check", "Nothing has changed", `No statement came or went since ${day(startOf(since()))}.`);
  const line = ({ what, memory, previous, reason }) => {
    const label = badge(...CHANGES[what]);
    if (!previous) return row({ ...memory, closed: false }, { notes: label });
    return h("li.row", h(".body", revision(previous, memory), meta(memory, label), h("p.hint", `${capital(reason)}.`)));
  };
  return [
    list(changes, line),
    changes.length === MOST_CHANGES && h("p.hint.padded", `Only the last ${MOST_CHANGES} are listed.`),
  ];
}
