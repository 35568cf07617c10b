// Search and browse, and change what is found.

import { api, mayChange } from "../api.js";
import { fill, h } from "../dom.js";
import { asOf, counted, moment, memories as count, number } from "../format.js";
import { correct, pin, remember, revert } from "../parts/actions.js";
import { button, iconButton } from "../parts/controls.js";
import { forget } from "../parts/erase.js";
import { badge, card, empty, heading, notice, prose } from "../parts/layout.js";
import { row } from "../parts/memory.js";
import { ranking } from "../parts/ranking.js";
import { region } from "../parts/region.js";
import { current, href, note } from "../route.js";
import { argumentsOf, filters, isNarrowed } from "./filters.js";

const PAGE = 50;
const MOST_FOUND = 100;
const CONFIDENCE = {
  high: ["Confident", "good", "check"],
  low: ["Unsure", "warn", "ask"],
  none: ["Weak matches", "plain", "ask"],
};

export function memories(params) {
  const selected = new Set();
  const announcer = h(".unseen", { role: "status" });

  async function load() {
    const { params } = current();
    const page = Math.max(Number.parseInt(params.page) || 1, 1);
    const found = await api.browse({ ...argumentsOf(params), offset: (page - 1) * PAGE, limit: PAGE });
    if (found.memories.length || page === 1) return { ...found, page, params };
    note({ page: undefined });
    return load();
  }
  async function turnTo(page) {
    note({ page: page > 1 ? page : undefined });
    await results.reload();
    scrollTo(0, 0);
  }
  const results = region(load, (found) => {
    fill(announcer, count(found.total));
    const { as_of } = found.params;
    return h(
      ".stack",
      as_of && notice("accent", "history", `This is the memory as it was on ${moment(asOf(as_of))}.`),
      found.degraded && notice("warn", "warning", prose(found.degraded)),
      h(".card", found.total ? [table(found, selected), pager(found, turnTo)] : nothing(found.params)),
      found.nearest.length > 0 && nearest(found.nearest),
    );
  });
  const add = button("Remember", remember, { symbol: "plus", look: ".changes" });
  return [
    heading("Memories", "Word for word, with where each came from.", add),
    filters(params, results.reload),
    announcer,
    results,
  ];
}

const nearest = (memories) =>
  card(
    "Nearest",
    h("span.hint", "These do not plainly match"),
    h(
      "ul.rows",
      memories.map((memory) => row(memory, { actions: single(memory) })),
    ),
  );

function nothing(params) {
  if (!params.q && !isNarrowed(params))
    return empty(
      "chat",
      "No memories yet",
      "Connect your agents with `stet init`, or bring in notes with `stet import`.",
    );
  const clear = h("a.button", { href: href("memories") }, "Clear the search");
  return empty("search", "Nothing matches", "Try other words, fewer filters or another project.", clear);
}

/** `selected` outlives the table, so that one change after another can be made to the same memories. */
function table({ memories, total, query, confidence, params }, selected) {
  for (const id of selected) if (!memories.some((memory) => memory.id === id)) selected.delete(id);
  const boxes = memories.map((memory) =>
    h("input.changes", {
      type: "checkbox",
      "aria-label": `Select: ${memory.text.slice(0, 60)}`,
      "data-key": "x",
      onchange: ({ target }) => choose([memory], target.checked),
    }),
  );
  const changeable = memories.filter(mayChange);
  const onchange = ({ target }) => choose(changeable, target.checked);
  const all = h("input.changes", { type: "checkbox", "aria-label": "Select all on this page", onchange });
  const status = h(".status");

  function choose(some, isChosen) {
    for (const { id } of some) selected[isChosen ? "add" : "delete"](id);
    const chosen = memories.filter(({ id }) => selected.has(id));
    boxes.forEach((box, place) => (box.checked = selected.has(memories[place].id)));
    all.checked = chosen.length > 0 && chosen.length === changeable.length;
    all.indeterminate = chosen.length > 0 && !all.checked;
    if (chosen.length) return fill(status, h("b", `${chosen.length} selected`), bulk(chosen));
    const matches = `${total === MOST_FOUND ? "The best " : ""}${counted(total, "match", "matches")}`;
    fill(
      status,
      h("b", query ? matches : count(total)),
      query && query !== params.q && h("span", `for “${query}”`),
      confidence && badge(...CONFIDENCE[confidence]),
    );
  }
  choose([]);
  const line = (memory, place) =>
    row(memory, { query, before: boxes[place], below: ranking(memory), actions: single(memory) });
  return [h(".toolbar", all, status), h("ul.rows", memories.map(line))];
}

function single(memory) {
  const act = (symbol, label, action, key) => iconButton(symbol, label, action, { "data-key": key, tabindex: -1 });
  return h(
    ".quick.changes",
    memory.status === "current" && [
      act("edit", "Correct", () => correct([memory]), "e"),
      act("pin", memory.pinned ? "Unpin" : "Pin", () => pin([memory], !memory.pinned), "p"),
      act("undo", "Revert", () => revert([memory]), "r"),
    ],
    act("erase", "Forget", () => forget([memory]), "Delete"),
  );
}

function bulk(chosen) {
  const arePinned = chosen.every((memory) => memory.pinned);
  return h(
    ".buttons",
    button("Correct", () => correct(chosen), { symbol: "edit" }),
    button(arePinned ? "Unpin" : "Pin", () => pin(chosen, !arePinned), { symbol: "pin" }),
    button("Revert", () => revert(chosen), { symbol: "undo" }),
    button("Forget", () => forget(chosen), { symbol: "erase" }),
  );
}

const pager = ({ page, total }, turnTo) =>
  total > PAGE &&
  h(
    ".pager",
    h("span", `${number((page - 1) * PAGE + 1)}–${number(Math.min(page * PAGE, total))} of ${number(total)}`),
    button("Previous", () => turnTo(page - 1), { disabled: page === 1 }),
    button("Next", () => turnTo(page + 1), { disabled: page * PAGE >= total }),
  );
