// One memory, as every list shows it.

import { mayChange } from "../api.js";
import { h } from "../dom.js";
import { ago, capital, moment, projectName, shortSource } from "../format.js";
import { current, go, here } from "../route.js";
import { icon } from "./icons.js";
import { badge } from "./layout.js";
import { compared, excerpt, marked } from "./text.js";

const ROLES = { user: "User", assistant: "Assistant", tool: "Tool" };
const ORIGINS = { DRIFTED: "Source changed", ORPHANED: "Source gone" };

export const when = (time) => h("time", { datetime: time, title: moment(time) }, ago(time));
export const speakerOf = (memory) => memory.speaker ?? ROLES[memory.role];
export const isRule = (memory) => ["approval", "prohibition"].includes(memory.form);

export function citation({ source, conversation, lines }) {
  const place = lines ? `:${[...new Set(lines)].join("–")}` : "";
  return (source ?? conversation) && `${source ?? conversation}${place}`;
}

/** The files that a rule from a rule file is for, if not all. */
const reachOf = ({ meta }) => meta.rule_file && [meta.globs ?? meta.rule_folder ?? []].flat().join(", ");

export const badges = (memory) => [
  memory.pinned && badge("Pinned", "accent", "pin"),
  memory.provenance === "noticed" && badge("Noticed", "plain", "chat"),
  memory.status === "outdated" && badge("Outdated", "warn", "history"),
  memory.status === "superseded" && badge(isRule(memory) ? "Revoked" : "Superseded", "plain", "history"),
  memory.closed && badge(isRule(memory) ? "Used" : "Done", "good", "check"),
  memory.conflicts?.length > 0 && badge("In conflict", "warn", "warning"),
  memory.followed_by?.length > 0 && badge("Probably corrected", "warn", "history"),
  memory.overridden_by && badge("Overridden in this project", "warn", "history"),
  memory.meta.rule_file?.startsWith?.(".stet/") && badge("The repository's word", "plain", "file"),
  reachOf(memory) && badge(`Only for ${reachOf(memory)}`),
  memory.missing_paths?.map(({ path, renamed_to }) =>
    badge(renamed_to ? `${path} is now ${renamed_to}` : `${path} is gone`, "warn", "warning"),
  ),
  ORIGINS[memory.origin] && badge(ORIGINS[memory.origin], "warn", "warning"),
];

export function meta(memory, ...more) {
  const cited = citation(memory);
  const what = { statement: capital(memory.kind), turn: speakerOf(memory), passage: "Note" };
  const symbol = memory.form === "turn" || memory.conversation ? "chat" : "file";
  return h(
    mayChange(memory) ? ".meta" : ".meta.unchangeable",
    h("b", what[memory.form] ?? capital(memory.form)),
    when(memory.at),
    current().params.project !== (memory.project ?? "") && h("span", icon("folder"), projectName(memory.project)),
    memory.key && h("span", icon("key"), h("bdi", memory.key)),
    cited && h("span", { title: cited }, icon(symbol), h("bdi", shortSource(cited))),
    badges(memory),
    more,
  );
}

/** The address is worked out at the click, because a search may have changed it since the link was drawn. */
export function link(memory, content = excerpt(memory)) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(here({ memory: memory.id }));
  };
  const isOpen = current().params.memory === memory.id;
  const attributes = { href: here({ memory: memory.id }), onclick, "data-memory": memory.id };
  return h("a.words", { ...attributes, "aria-current": isOpen && "true", dir: "auto" }, content);
}

export const row = (memory, { query, before, below, notes, actions } = {}) =>
  h(
    "li.row",
    before,
    h(".body", link(memory, marked(excerpt(memory), query)), meta(memory, notes), below),
    actions && h(".actions", actions),
  );

/** What was said, over what took its place. */
export function revision(previous, memory) {
  const [old, now] = compared(previous.text, memory.text);
  return h(".revision", h("span", "Was"), h(".was", link(previous, old)), h("span", "Now"), link(memory, now));
}
