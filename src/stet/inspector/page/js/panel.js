// The memory that is open, beside any view: its words, its source, what surrounds it, and what can be done to it.

import { api, mayChange } from "./api.js";
import { fill, h } from "./dom.js";
import { capital, counted, moment, projectName } from "./format.js";
import { close, correctionForm, isBeingCorrected, pin, restore, revert, unlink } from "./parts/actions.js";
import { button, iconButton } from "./parts/controls.js";
import { forget } from "./parts/erase.js";
import { empty, facts } from "./parts/layout.js";
import { badges, citation, isRule, link, speakerOf, when } from "./parts/memory.js";
import { region } from "./parts/region.js";
import { excerpt } from "./parts/text.js";
import { go, here, href } from "./route.js";

const PROVENANCE = {
  user: "The user's own word",
  action: "An agent's action",
  observation: "An observation",
  noticed: "Noticed in the user's words, and not confirmed",
  plan: "A plan, which may not have come true",
};
const CHANNELS = {
  library: "The library, a hook or this page",
  cli: "The command line",
  agent: "An agent",
  import: "An import",
};
/** The links that Stet guesses, which mark a memory as probably corrected. */
const GUESSES = ["follows", "followed by"];
const MOST_VERSIONS = 4;

export const panel = h("aside.panel", { "aria-label": "Memory", hidden: true });
let opened;

export const closePanel = () => go(here({ memory: undefined }));

export function showMemory(id) {
  const links = [...document.querySelectorAll("main [data-memory]")];
  for (const each of links) each.ariaCurrent = each.dataset.memory === id ? "true" : null;
  panel.hidden = !id;
  if (id) {
    const title = h("h2", { tabindex: -1 }, "Memory");
    const load = () => api.read({ key_or_id: id }).catch(unlessMissing);
    fill(panel, h("header", title, iconButton("close", "Close memory", closePanel)), region(load, details));
    title.focus();
  } else {
    fill(panel);
    links.find((each) => each.dataset.memory === opened)?.focus();
  }
  opened = id;
}

function unlessMissing(error) {
  if (error.type !== "NotFoundError") throw error;
}

function details(reading) {
  if (!reading) return empty("search", "This memory is not here", "It was erased, or it belongs to another project.");
  const { memory, history, before, after, links } = reading;
  const others = links.filter(
    (tie) => GUESSES.includes(tie.relation) || !history.some(({ id }) => id === tie.memory.id),
  );
  const top = h(".stack");
  const edit = () =>
    fill(top, correctionForm([memory], edited))
      .querySelector("textarea")
      .focus();
  const edited = (ids) => (ids.length ? follow(ids) : show().querySelector("button")?.focus());
  const show = () =>
    fill(top, h("blockquote.words", { dir: "auto" }, memory.text), h(".meta", badges(memory)), actions(reading, edit));
  if (isBeingCorrected(memory)) fill(top, correctionForm([memory], edited));
  else show();
  return [
    top,
    before.length + after.length > 0 && surroundings(reading),
    history.length > 1 && versions(memory, history),
    others.length > 0 &&
      section(
        "Linked memories",
        h(
          "ul.brief",
          others.map((tie) => connection(memory, tie)),
        ),
      ),
    section("Details", particulars(memory)),
  ];
}

/** To the version that a change has made. */
const follow = ([id]) => id && go(here({ memory: id }));

const section = (title, ...body) => h("section", h("h3", title), body);

function actions({ memory, history }, edit) {
  if (!mayChange(memory)) return;
  const isCurrent = memory.status === "current";
  const hasOthers = history.some(({ text }) => text !== memory.text);
  const mayRestore = !isCurrent && (memory.form === "statement" || memory.status === "outdated");
  const hasRival = history.some(({ status, text }) => status === "current" && text !== memory.text);
  const act = (label, symbol, action, key) => button(label, action, { symbol, "data-key": key });
  return h(
    ".buttons",
    !isRule(memory) && [
      isCurrent && act("Correct", "edit", edit, "e"),
      isCurrent && act(memory.pinned ? "Unpin" : "Pin", "pin", () => pin([memory], !memory.pinned), "p"),
      isCurrent && hasOthers && act("Revert", "undo", () => revert([memory]).then(follow), "r"),
      mayRestore && act("Restore", "undo", () => restore(memory, history).then(follow), "r"),
      mayRestore && hasRival && act("Keep both", null, () => restore(memory, history, true).then(follow)),
      isCurrent &&
        memory.kind === "commitment" &&
        act(memory.closed ? "Reopen" : "Done", "check", () => close(memory, !memory.closed)),
    ],
    act("Forget", "erase", () => forget([memory]), "Delete"),
  );
}

function surroundings({ memory, before, after }) {
  const isTurn = memory.form === "turn";
  const item = (other) =>
    h(
      other === memory ? "li.this" : "li",
      h("span", isTurn ? speakerOf(other) : `Line ${other.lines?.[0] ?? "?"}`, other === memory && " · this memory"),
      other === memory ? h("p.words", { dir: "auto" }, excerpt(other)) : link(other),
    );
  return section(
    isTurn ? "In its conversation" : "In its file",
    h("ol.brief", [...before, memory, ...after].map(item)),
    isTurn &&
      memory.role !== "tool" &&
      h("a.link", { href: href("conversations", { turn: memory.id }) }, "See the conversation"),
  );
}

function versions(memory, history) {
  const item = (version) =>
    h(
      version.id === memory.id ? "li.this" : "li",
      h("span", capital(version.status), " · ", when(version.at)),
      link(version),
    );
  return section(
    "History",
    h("ol.brief", history.slice(-MOST_VERSIONS).reverse().map(item)),
    h("a.link", { href: href("history", { belief: memory.id }) }, `Timeline of ${counted(history.length, "version")}`),
  );
}

const connection = (open, { relation, reason, memory }) =>
  h(
    "li",
    h("span", capital(relation), reason && `: ${reason}`),
    link(memory),
    GUESSES.includes(relation) &&
      [open, memory].every(mayChange) &&
      button("Not a correction", () => unlink(open, memory), { look: ".small" }),
  );

function particulars(memory) {
  const source = memory.source ?? memory.conversation;
  const pairs = (values) =>
    Object.entries(values)
      .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
      .join("\n");
  return facts({
    Kind: `${capital(memory.kind)} (${memory.form})`,
    Source: source ? h("a.link", { href: href("memories", { source }) }, citation(memory)) : "None named",
    Heading: memory.heading,
    Reference: memory.ref,
    Trust: PROVENANCE[memory.provenance],
    Said: moment(memory.at),
    Stored: moment(memory.recorded_at),
    Through: CHANNELS[memory.channel],
    "Held until": memory.until && moment(memory.until),
    Expires: memory.expires_at && moment(memory.expires_at),
    Project: projectName(memory.project),
    Key: memory.key,
    Tags: memory.tags.join(", "),
    About: memory.subjects.join(", "),
    "Holds in": pairs(memory.binding),
    Metadata: pairs(memory.meta),
    Importance: memory.importance.toFixed(2),
    Id: h("code", memory.id),
  });
}
