// One conversation as its exchanges, with what was noticed and injected in each.

import { api } from "../api.js";
import { h } from "../dom.js";
import { counted, memories, moment, occasion, projectName } from "../format.js";
import { icon } from "../parts/icons.js";
import { empty, heading } from "../parts/layout.js";
import { badges, link, row, speakerOf } from "../parts/memory.js";
import { offsetIn, pager } from "../parts/pager.js";
import { region } from "../parts/region.js";
import { current, href, note } from "../route.js";

const PAGE = 20;
const LONG = { characters: 700, lines: 10 };

/** The branch, agent and project of a conversation. */
export const labels = ({ conversation: { branch, agent }, project }) => [
  branch && h("span", { title: branch }, icon("branch"), h("bdi", branch)),
  agent && h("span", icon("chat"), agent),
  current().params.project !== (project ?? "") && h("span", icon("folder"), projectName(project)),
];

/** `turn` is the id of any turn of the conversation, and the page that has it is the first to be shown. */
export function transcript(turn) {
  const unfolded = new Set(); // outlives a reload, which follows every change
  let isFirstLoad = true;
  function load() {
    const { from } = current().params;
    return api.transcript({ id: turn, offset: from && offsetIn(from), limit: PAGE }).catch(unlessMissing);
  }
  async function turnTo(offset) {
    note({ from: String(offset) });
    await pages.reload();
    scrollTo(0, 0);
  }
  const pages = region(load, (found) => {
    if (!found) return h(".card", empty("search", "This conversation is not here", MISSING));
    const { entry, offset, opening, exchanges } = found;
    if (isFirstLoad && turn !== entry.first_turn) queueMicrotask(() => bringIntoView(pages, turn));
    isFirstLoad = false;
    const fold = folding(unfolded);
    return h(
      ".stack",
      summary(entry),
      opening.length > 0 && h(".card.exchange", injected(opening, "opening", fold)),
      exchanges.map((exchange, place) => card(exchange, offset + place + 1, fold)),
      pager({ offset, size: PAGE, total: entry.exchanges }, turnTo, ["Earlier", "Later"]),
    );
  });
  const back = h("a.button", { href: href("conversations") }, icon("left"), "All conversations");
  return [heading("Conversation", "Each exchange, with what Stet noticed in it and told the agent.", back), pages];
}

const MISSING = "The turn that this link names was erased, or it belongs to another project.";

function unlessMissing(error) {
  if (error.type !== "NotFoundError") throw error;
}

function bringIntoView(pages, turn) {
  const wanted = pages.querySelector(`[data-memory="${CSS.escape(turn)}"]`);
  wanted?.closest(".exchange").classList.add("wanted");
  wanted?.closest(".exchange").scrollIntoView();
  wanted?.focus({ preventScroll: true });
}

const summary = (entry) =>
  h(
    ".meta",
    labels(entry),
    h("span", [...new Set([entry.conversation.began_at, entry.conversation.ended_at].map(moment))].join(" – ")),
    h("span", counted(entry.exchanges, "exchange")),
  );

/** Gives the function that makes a fold, which stays as the user left it. */
function folding(unfolded) {
  return (name, label, ...body) => {
    const ontoggle = ({ target }) => unfolded[target.open ? "add" : "delete"](name);
    return h("details.fold", { open: unfolded.has(name), ontoggle }, h("summary", label), body);
  };
}

function card({ prompts, narration, replies, work, noticed, injections }, number, fold) {
  const steps = [...narration, ...work].sort((one, other) => new Date(one.at) - new Date(other.at));
  const kinds = [
    narration.length && counted(narration.length, "remark"),
    work.length && counted(work.length, "record of a tool", "records of tools"),
  ];
  return h(
    "section.card.exchange",
    { "aria-label": `Exchange ${number}` },
    prompts.map((prompt) => said(prompt, fold)),
    noticed.length > 0 && h(".noticed", h("h2", "Noticed here"), h("ul.rows", noticed.map(plainRow))),
    injected(injections, number, fold),
    steps.length > 0 &&
      fold(`steps ${number}`, `While it worked: ${kinds.filter(Boolean).join(", ")}`, h("ol.brief", steps.map(step))),
    replies.map((reply) => said(reply, fold)),
    !replies.length && h("p.hint.said", "No final reply is stored."),
  );
}

const plainRow = (memory) => row(memory);
const step = (turn) => h("li", h("span", speakerOf(turn)), link(turn));

/** A turn, whole. Of a long one only the opening shows, until the rest is asked for. */
function said(turn, fold) {
  const isLong = turn.text.length > LONG.characters || turn.text.split("\n").length > LONG.lines;
  const opener = link(turn, [h("b", speakerOf(turn)), " ", h("time", { datetime: turn.at }, moment(turn.at))]);
  return h(
    `.row.said.${turn.role}`,
    h(
      ".body",
      h(".meta", opener, badges(turn)),
      h(isLong ? "p.words.long" : "p.words", { dir: "auto" }, turn.text),
      isLong && fold(turn.id, "The whole text"),
    ),
  );
}

function injected(injections, name, fold) {
  const told = ({ event, ids, memories: given }) => [
    h("p.hint", occasion(event)),
    h("ul.rows", given.map(plainRow)),
    ids.length > given.length && h("p.hint", `${memories(ids.length - given.length)} since erased.`),
  ];
  const count = injections.reduce((sum, { ids }) => sum + ids.length, 0);
  const label = `Injected${name === "opening" ? " at the start" : ""}: ${memories(count)}`;
  return count > 0 && fold(`injected ${name}`, label, injections.map(told));
}
