// The controls over the list of memories. Each is kept in the address under its name.

import { debounced, h } from "../dom.js";
import { asOf, endOf, FORMS, isDate, KINDS, startOf } from "../format.js";
import { button, dateInput, field, input, select } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { note } from "../route.js";

const STATUSES = { current: "Current", pinned: "Pinned", outdated: "Outdated", superseded: "Superseded only" };
const ORDERS = { newest: "Newest first", oldest: "Oldest first", importance: "Most important" };
const FOLDED = ["source", "tag", "since", "until", "as_of"];

export const isNarrowed = (params) => ["kind", "form", "status", ...FOLDED].some((name) => params[name]);

export function filters(params, changed) {
  const choice = (name, label, any, choices) =>
    select([["", any], ...Object.entries(choices)], params[name], { name, "aria-label": label });
  const text = (name, placeholder) => input({ name, placeholder, value: params[name] });
  const date = (name) => dateInput({ name, value: params[name]?.slice(0, 10) });
  const more = h(
    ".fields",
    { hidden: !FOLDED.some((name) => params[name]) },
    field("Source", text("source", "File or chat")),
    field("Tag", text("tag", "Any")),
    field("Said from", date("since")),
    field("Said until", date("until")),
    field("As it was on", date("as_of")),
  );
  const unfold = () => (toggle.ariaExpanded = String(!(more.hidden = !more.hidden)));
  const toggle = button("More filters", unfold, { symbol: "filter", "aria-expanded": String(!more.hidden) });
  const search = input({
    type: "search",
    name: "q",
    value: params.q,
    placeholder: "Search by words or meaning",
    "aria-label": "Search memories",
  });

  const order = choice("order", "Sort order", "", ORDERS);
  function nameOrders() {
    const [usual, newest] = order.options;
    usual.text = search.value.trim() ? "Best match" : newest.text;
    newest.hidden = usual.text === newest.text && !newest.selected;
  }
  nameOrders();

  const edits = {};
  const apply = debounced(() => {
    if (!element.isConnected) return;
    note({ ...edits, page: undefined });
    changed();
  });
  function oninput({ target }) {
    if (!target.validity.valid) return;
    edits[target.name] = target.value;
    nameOrders();
    apply();
  }
  function onkeydown(event) {
    if (event.target !== search || event.isComposing || !["ArrowDown", "Enter"].includes(event.key)) return;
    event.preventDefault();
    document.querySelector("main .row a.words")?.focus();
  }
  const element = h(
    ".filters",
    { role: "search", oninput, onkeydown },
    h(".search", icon("search"), search, h("kbd", "/")),
    h(
      ".choices",
      choice("kind", "Kind", "Any kind", KINDS),
      choice("form", "Form", "Any form", FORMS),
      choice("status", "Status", "Any status", STATUSES),
      order,
      toggle,
    ),
    more,
  );
  return element;
}

/** The address as the arguments of `browse`. */
export const argumentsOf = ({ q, kind, form, status, order, source, tag, since, until, as_of }) => ({
  query: q,
  kind,
  form,
  order,
  ...(status === "pinned" ? { pinned: true } : { status }),
  source: source?.trim() || undefined,
  tags: tag?.trim() ? [tag.trim()] : undefined,
  since: isDate(since) ? startOf(since) : undefined,
  until: isDate(until) ? endOf(until) : undefined,
  as_of: asOf(as_of),
});
