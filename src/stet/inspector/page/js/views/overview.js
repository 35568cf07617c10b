// The memory at a glance.

import { api } from "../api.js";
import { h } from "../dom.js";
import { counted, FORMS, KINDS, localNow, number, percent, projectName, shortSource } from "../format.js";
import { remember } from "../parts/actions.js";
import { activity, bars, legend } from "../parts/charts.js";
import { button } from "../parts/controls.js";
import { card, empty, heading, notice, prose } from "../parts/layout.js";
import { region } from "../parts/region.js";
import { href } from "../route.js";
import { machines } from "./machines.js";

const AGES = {
  day: "Under a day",
  week: "1 to 7 days",
  month: "7 to 30 days",
  year: "1 to 12 months",
  older: "Over a year",
};
const MOST_COMMITMENTS = 100;

export function overview({ project }) {
  const where =
    project === undefined
      ? "across all projects"
      : project
        ? `in ${project} and the global scope`
        : "in the global scope";
  const load = () =>
    Promise.all([api.summary({ now: localNow() }), api.conflicts(), api.commitments({ limit: MOST_COMMITMENTS })]);
  return [
    heading("Overview", `What your agents remember, ${where}.`),
    region(
      () => api.status().catch(() => ({})),
      ({ degraded }) => degraded && notice("warn", "warning", prose(degraded)),
    ),
    region(() => api.queue({ limit: 1 }), toReview),
    region(load, ([summary, ...waiting]) => (summary.earliest ? figures(summary, ...waiting) : welcome(project))),
    machines(),
  ];
}

const toReview = ({ total }) =>
  total > 0 &&
  h(
    "a.waiting",
    { href: href("review") },
    notice("accent", "review", h("b", `Review ${counted(total, "statement")}`), " that nobody has confirmed yet."),
  );

const welcome = (project) =>
  h(
    ".card",
    empty(
      "chat",
      "Nothing is remembered here yet",
      "Connect your agents with `stet init`, bring in notes and chats with `stet import`, or add the first memory now.",
      h(
        ".buttons",
        button("Remember something", remember, { symbol: "plus", look: ".primary.changes" }),
        project !== undefined && h("a.button", { href: href("overview", { project: undefined }) }, "See all projects"),
      ),
    ),
  );

const tile = (label, value, detail, address) =>
  h("a.tile", { href: address }, h("span", label), h("strong", value), h("small", detail));

function figures(summary, conflicts, commitments) {
  const { memories, traced, pinned, superseded } = summary;
  const open = `${number(commitments.length)}${commitments.length === MOST_COMMITMENTS ? "+" : ""}`;
  const rows = (counts, describe) => Object.entries(counts).map(([name, count]) => ({ count, ...describe(name) }));
  const browse = (filter) => href("memories", filter);
  const sources = rows(summary.sources, (source) => ({
    label: shortSource(source),
    title: source,
    href: browse({ source }),
  }));
  const others = traced - sources.reduce((sum, { count }) => sum + count, 0);
  const unnamed = rows({ "Other sources": others, "No source named": memories - traced }, (label) => ({ label }));
  return h(
    ".stack",
    h(
      ".tiles",
      tile("Memories", number(memories), `${number(pinned)} pinned · ${number(superseded)} superseded`, browse()),
      tile("Traced to a source", percent(traced, memories), `${number(traced)} name a file or a chat`, href("sources")),
      tile(
        "Conflicts",
        number(conflicts.length),
        conflicts.length ? "Waiting for your word" : "None to settle",
        href("review"),
      ),
      tile("Open commitments", open, "Not yet done", href("review")),
    ),
    card(
      "Last 30 days",
      legend(summary.activity),
      summary.activity.some(({ added, retired }) => added + retired > 0)
        ? activity(summary.activity, (date) => browse({ since: date, until: date }))
        : h("p.hint.padded", "Nothing was said or retired in these days."),
    ),
    h(
      ".grid",
      card("By kind", null, bars(rows(summary.kinds, (kind) => ({ label: KINDS[kind], href: browse({ kind }) })))),
      card("By source", null, bars([...sources, ...unnamed.filter(({ count }) => count)])),
    ),
    h(
      ".grid.three",
      card(
        "By project",
        null,
        bars(
          rows(summary.projects, (project) => ({ label: projectName(project), href: href("overview", { project }) })),
        ),
      ),
      card("By age", null, bars(rows(summary.ages, (age) => ({ label: AGES[age] })))),
      card("By form", null, bars(rows(summary.forms, (form) => ({ label: FORMS[form], href: browse({ form }) })))),
    ),
  );
}
