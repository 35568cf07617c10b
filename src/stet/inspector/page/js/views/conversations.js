// The timeline of conversations, by day and then by branch and agent.

import { api } from "../api.js";
import { h } from "../dom.js";
import { clock, counted, dateOf, longDay, moment, shortDay } from "../format.js";
import { select } from "../parts/controls.js";
import { badge, card, empty, heading } from "../parts/layout.js";
import { offsetIn, pager } from "../parts/pager.js";
import { region } from "../parts/region.js";
import { current, href, note } from "../route.js";
import { labels, transcript } from "./transcript.js";

const PAGE = 30;

export function conversations({ turn }) {
  if (turn) return transcript(turn);
  async function load() {
    const { agent, branch, from } = current().params;
    const offset = offsetIn(from);
    const found = await api.conversations({ agent, branch, offset, limit: PAGE });
    if (found.entries.length || !offset) return { ...found, offset };
    note({ from: undefined });
    return load();
  }
  async function show(changes) {
    note(changes);
    await timeline.reload();
    scrollTo(0, 0);
  }
  const timeline = region(load, ({ entries, total, offset, agents, branches }) =>
    h(
      ".stack",
      h(
        ".narrowing",
        choice("branch", "Branch", "All branches", branches, show),
        choice("agent", "Agent", "All agents", agents, show),
        total > 0 && h("span.hint", { role: "status" }, counted(total, "conversation")),
      ),
      total ? grouped(entries, ({ conversation }) => dateOf(conversation.ended_at)).map(oneDay) : nothing(),
      pager({ offset, size: PAGE, total }, (from) => show({ from }), ["Newer", "Older"]),
    ),
  );
  return [heading("Conversations", "What was said to your agents, by day, branch and agent."), timeline];
}

function choice(name, label, all, known, show) {
  const chosen = current().params[name];
  const values = [...new Set([...known, chosen])].filter(Boolean);
  const onchange = ({ target }) => show({ [name]: target.value, from: undefined });
  const choices = [["", all], ...values.map((value) => [value, value])];
  return values.length > 0 && select(choices, chosen, { "aria-label": label, onchange });
}

function nothing() {
  const { agent, branch } = current().params;
  const all = h("a.button", { href: href("conversations") }, "Show all");
  const advice = "Connect your agents with `stet init`, or bring in earlier chats with `stet import`.";
  return h(
    ".card",
    agent || branch
      ? empty("search", "No conversation matches", "Try another branch or agent.", all)
      : empty("chat", "No conversations yet", advice),
  );
}

/** The groups of items with the same key, in the order in which each first appears. */
const grouped = (items, keyOf) => [...Map.groupBy(items, keyOf).values()];

function oneDay(entries) {
  const lanes = grouped(entries, ({ project, conversation: { branch, agent } }) =>
    JSON.stringify([project, branch, agent]),
  );
  const lane = (some) => h(".lane", h(".meta", labels(some[0])), h("ul.rows", some.map(line)));
  const count = h("span.hint", counted(entries.length, "conversation"));
  return card(longDay(entries[0].conversation.ended_at), count, lanes.map(lane));
}

function line({ conversation: { began_at, ended_at, first_request }, first_turn, exchanges, noticed }) {
  const began = dateOf(began_at) === dateOf(ended_at) ? clock(began_at) : `${shortDay(began_at)}, ${clock(began_at)}`;
  const period = [...new Set([began, clock(ended_at)])].join(" – ");
  return h(
    "li.row",
    h(
      ".body",
      h("a.words", { href: href("conversations", { turn: first_turn }), dir: "auto" }, first_request),
      h(
        ".meta",
        h("time", { datetime: began_at, title: moment(began_at) }, period),
        h("span", counted(exchanges, "exchange")),
        noticed > 0 && badge(`${noticed} noticed`, "accent", "chat"),
      ),
    ),
  );
}
