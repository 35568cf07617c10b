// One belief through time, beside the whole memory as it was on any date.

import { api, mayChange } from "../api.js";
import { debounced, h } from "../dom.js";
import {
  asOf,
  capital,
  dateOf,
  day,
  daysBetween,
  daysFrom,
  isDate,
  memories,
  moment,
  projectName,
  startOf,
  today,
} from "../format.js";
import { restore } from "../parts/actions.js";
import { button, dateInput, form, input, submit } from "../parts/controls.js";
import { badge, card, empty, heading } from "../parts/layout.js";
import { link, row } from "../parts/memory.js";
import { region } from "../parts/region.js";
import { compared, excerpt } from "../parts/text.js";
import { current, go, here, href, note } from "../route.js";

const SHOWN = 12;
const MOST_VERSIONS = 200;
const SUGGESTED = 6;
const chosenTime = () => asOf(current().params.as_of);

export function history({ belief }) {
  const timeline = region(() => beliefs(belief), timelines);
  const whole = region(() => api.browse({ as_of: chosenTime(), limit: SHOWN }), asItWas);
  const travel = () => Promise.all([timeline.reload(), whole.reload()]);
  const finder = form(
    ({ name }) => go(here({ belief: name.trim() })),
    h(
      ".inline",
      input({ name: "name", required: true, placeholder: "Key or id", "aria-label": "Key or id" }),
      submit("Show", ""),
    ),
  );
  return [
    heading("History", "How a belief changed, and all that was remembered on any day."),
    region(api.summary, ({ earliest }) => earliest && dateControl(dateOf(earliest), travel)),
    h(".grid.top", card("Timeline", finder, timeline), card("The whole memory", null, whole)),
  ];
}

function dateControl(earliest, travel) {
  const first = earliest < today() ? earliest : daysFrom(today(), -1);
  const span = daysBetween(first, today());
  const settle = debounced(() => {
    if (!element.isConnected) return;
    note({ as_of: picker.value === today() ? undefined : picker.value });
    travel();
  }, 60);
  function show(date) {
    slider.value = daysBetween(first, date);
    slider.ariaValueText = day(startOf(date));
    slider.style.setProperty("--share", slider.value / span);
    if (picker.value !== date) picker.value = date;
  }
  function choose(date) {
    if (!isDate(date) || !picker.validity.valid) return;
    show(date);
    settle();
  }
  const slider = h("input", {
    type: "range",
    max: span,
    "aria-label": "Day",
    oninput: () => choose(daysFrom(first, +slider.value)),
  });
  const picker = dateInput({ "aria-label": "Date", oninput: () => choose(picker.value) });
  const element = h(
    ".card.dates-control",
    h(".track", slider, h("span", day(startOf(first))), h("span", "Today")),
    picker,
    button("Today", () => choose(today())),
  );
  show(dateOf(Date.parse(chosenTime()) || Date.now()));
  return element;
}

/** The belief that was asked for, once for each project that has it, or else the one that was last corrected. */
async function beliefs(key_or_id) {
  const latest = await api.timelines({ limit: SUGGESTED });
  return { latest, chosen: key_or_id ? await api.timelines({ key_or_id }) : latest.slice(0, 1) };
}

function timelines({ latest, chosen }) {
  if (!chosen.length)
    return empty(
      "history",
      "Nothing has been corrected yet",
      "Once a memory is replaced, each of its versions appears here.",
    );
  const isAmongAll = current().params.project === undefined;
  const chip = (all) => {
    const { id, key, text, project } = all.findLast(({ status }) => status === "current") ?? all.at(-1);
    const isChosen = chosen.flat().some((version) => version.id === id);
    return h(
      "a.chip",
      { href: href("history", { belief: id }), "aria-current": isChosen && "true" },
      isAmongAll && `${projectName(project)}: `,
      key ?? text.slice(0, 80),
    );
  };
  const title = (all) => (isAmongAll || chosen.length > 1) && h("h3.padded", projectName(all.at(-1).project));
  return [latest.length > 1 && h(".chips", latest.map(chip)), chosen.map((all) => [title(all), versions(all)])];
}

function versions(all) {
  const then = Date.parse(chosenTime());
  const held = then && all.findLast(({ at, until }) => Date.parse(at) <= then && !(Date.parse(until) <= then));
  const mayRestore = (version) =>
    mayChange(version) &&
    (version.form === "statement" || version.status === "outdated") &&
    !all.some(({ status, text }) => status === "current" && text === version.text);
  const entry = (version, place) => {
    const words = place ? compared(all[place - 1].text, version.text)[1] : excerpt(version);
    const holds = version.status === "current";
    return h(
      holds ? "li.holds" : "li",
      h(
        ".meta",
        h(
          "a.link",
          { href: here({ belief: version.id, as_of: version.at }), title: "Show the whole memory as it was then" },
          moment(version.at),
        ),
        holds ? badge("Holds now", "good", "check") : badge(capital(version.status)),
        version === held && badge("Held on this date", "accent", "history"),
      ),
      link(version, words),
      mayRestore(version) && button("Restore", () => restore(version, all), { symbol: "undo", look: ".small" }),
    );
  };
  const places = [...all.keys()].slice(-MOST_VERSIONS).reverse();
  return [
    h(
      "ol.timeline",
      places.map((place) => entry(all[place], place)),
    ),
    all.length > MOST_VERSIONS && h("p.hint.padded", `These are the last ${MOST_VERSIONS} versions.`),
  ];
}

function asItWas(page) {
  const { as_of } = current().params;
  const then = as_of ? `on ${isDate(as_of) ? day(startOf(as_of)) : moment(as_of)}` : "today";
  if (!page.total) return empty("history", `Nothing was remembered ${then}`, "Move the date forward.");
  return [
    h(
      ".toolbar",
      h(".status", h("b", `${memories(page.total)} ${then}`)),
      h("a.link", { href: href("memories", { as_of }) }, "Search them"),
    ),
    h(
      "ul.rows",
      page.memories.map((memory) => row(memory)),
    ),
  ];
}
