// Charts in plain elements. Each figure is also there as text.

import { h } from "../dom.js";
import { number, shortDay, startOf } from "../format.js";

/** Each row is `{ label, count, href, title }`. */
export function bars(rows) {
  const most = Math.max(1, ...rows.map((row) => row.count));
  const bar = ({ label, count, href, title }) =>
    h(href ? "a" : "div", { href, title }, h("bdi", label), h("i", { "--share": count / most }), h("b", number(count)));
  return h(
    "ul.bars",
    rows.map((row) => h("li", bar(row))),
  );
}

/** One column a day. The arrow keys move along them, so that the chart is one stop for Tab. */
export function activity(days, hrefOf) {
  const most = Math.max(1, ...days.map((day) => day.added + day.retired));
  const step = 10 ** Math.floor(Math.log10(most));
  const top = Math.ceil(most / step / 2) * step * 2;
  const column = ({ date, added, retired }, place) => {
    const label = `${shortDay(startOf(date))}: ${number(added)} added, ${number(retired)} retired`;
    return h(
      "a",
      { href: hrefOf(date), "aria-label": label, tabindex: place === days.length - 1 ? 0 : -1 },
      retired > 0 && h("i.retired", { "--share": retired / top }),
      added > 0 && h("i.added", { "--share": added / top }),
    );
  };
  const onkeydown = ({ key, target }) =>
    ({ ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling })[key]?.focus();
  const dates = [0, 10, 20, days.length - 1].map((place) => shortDay(startOf(days[place].date)));
  return h(
    ".activity",
    h(
      ".scale",
      { "aria-hidden": "true" },
      [top, top / 2, 0].map((value) => h("span", number(value))),
    ),
    h(".columns", { onkeydown }, days.map(column)),
    h(
      ".dates",
      { "aria-hidden": "true" },
      dates.map((date) => h("span", date)),
    ),
  );
}

export function legend(days) {
  const entry = (name) => h("span", h(`i.${name}`), `${number(days.reduce((sum, day) => sum + day[name], 0))} ${name}`);
  return h(".legend", entry("added"), entry("retired"));
}
