// The frames that views are made of.

import { h } from "../dom.js";
import { icon } from "./icons.js";

/** One of Stet's own messages, in which `backticks` mark commands. */
export const prose = (text) => text.split("`").map((part, place) => (place % 2 ? h("code", part) : part));

export const heading = (title, lead, ...actions) =>
  h("header.heading", h("h1", { tabindex: -1 }, title), actions, h("p", lead));

export const card = (title, aside, ...body) =>
  h("section.card", { "aria-label": title }, h("header", h("h2", title), aside), body);

export const badge = (label, tone = "plain", symbol) => h(`span.badge.${tone}`, symbol && icon(symbol), label);

export const empty = (symbol, title, advice, ...actions) =>
  h(".empty", icon(symbol), h("strong", title), h("p", prose(advice)), actions);

export const notice = (tone, symbol, ...body) => h(`.notice.${tone}`, icon(symbol), h("div", body));

export const failure = (error) => h("div", { role: "alert" }, notice("bad", "warning", prose(error.message)));

/** A large statement of how something came out. */
export const outcome = (tone, symbol, title, ...body) =>
  h(`.outcome.${tone}`, icon(symbol), h("div", h("strong", title), body));

/** Names with their values. Those that have none are left out. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    Object.entries(pairs).map(([name, value]) => value && [h("dt", name), h("dd", value)]),
  );

/** A list that begins with its first items, so that thousands cost no more than a few. */
export function list(items, render, step = 25) {
  const shown = h("ul.rows", items.slice(0, step).map(render));
  const more = h("button.more", { type: "button", onclick: extend }, "Show more");
  function extend() {
    const added = items.slice(shown.children.length, shown.children.length + step).map(render);
    shown.append(...added);
    added[0].querySelector("a, button")?.focus();
    if (shown.children.length === items.length) more.remove();
  }
  return [shown, items.length > step && more];
}
