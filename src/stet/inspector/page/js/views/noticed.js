// The statements that wait for review, each in its turn. A key settles the one in hand, or all that are selected.

import { api, mayChange } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, number } from "../format.js";
import { correct } from "../parts/actions.js";
import { button } from "../parts/controls.js";
import { badge, card, empty } from "../parts/layout.js";
import { link, meta } from "../parts/memory.js";
import { pager } from "../parts/pager.js";
import { region } from "../parts/region.js";
import { done } from "../parts/toast.js";
import { current, href } from "../route.js";

const PAGE = 10;
const NOTHING = "When something that you type looks as if it will last, it waits here for your word.";

export function noticed() {
  const selected = new Set();
  let offset = 0;
  let inHand = 0; // the place of the row that keys act on. When that row goes, the next one has its place

  async function load() {
    const found = await api.queue({ offset, limit: PAGE });
    if (found.waiting.length || !offset) return found;
    offset = Math.max(Math.ceil(found.total / PAGE) - 1, 0) * PAGE;
    return load();
  }
  async function turnTo(wanted) {
    [offset, inHand] = [wanted, 0];
    await queue.reload();
    scrollTo(0, 0);
  }
  const queue = region(load, ({ waiting, total }) => {
    if (!total) return empty("ok", "Nothing waits for review", NOTHING);
    const focused = document.activeElement;
    if (queue.contains(focused) || focused.matches("body, h1")) queueMicrotask(takeUp);
    return [table(waiting, total, selected), pager({ offset, size: PAGE, total }, turnTo)];
  });
  const rows = () => [...queue.querySelectorAll(".row")];
  const takeUp = () => (rows()[inHand] ?? rows().at(-1))?.querySelector("a.words").focus({ preventScroll: true });
  queue.addEventListener("focusin", ({ target }) => {
    if (target.closest(".row")) inHand = rows().indexOf(target.closest(".row"));
  });
  queue.classList.add("queue");
  return card("Noticed statements", h("span.hint", "Unconfirmed, they are served only as quotations."), queue);
}

/** `selected` outlives the table, which is drawn again after every change. */
function table(waiting, total, selected) {
  const open = waiting.filter(({ statement }) => mayChange(statement));
  const box = (label, some, attributes) =>
    h("input.changes", {
      type: "checkbox",
      "aria-label": label,
      onchange: ({ target }) => choose(some, target.checked),
      ...attributes,
    });
  const boxes = waiting.map((one) => box(`Select: ${one.statement.text.slice(0, 60)}`, [one], { "data-key": "x" }));
  const all = box("Select all on this page", open);
  const status = h(".status");

  function choose(some, isChosen) {
    for (const { statement } of some) selected[isChosen ? "add" : "delete"](statement.id);
    const chosen = open.filter(({ statement }) => selected.has(statement.id));
    boxes.forEach((each, place) => (each.checked = chosen.includes(waiting[place])));
    all.checked = chosen.length > 0 && chosen.length === open.length;
    all.indeterminate = chosen.length > 0 && !all.checked;
    const counts = h("b", chosen.length ? `${chosen.length} selected` : `${number(total)} to review`);
    fill(status, counts, chosen.length > 0 && decisions(chosen));
  }
  for (const id of selected) if (!open.some(({ statement }) => statement.id === id)) selected.delete(id);
  choose([]);
  const line = (one, place) => h("li.row", boxes[place], h(".body", inItsTurn(one), about(one), decisions([one])));
  return [h(".toolbar", all, status), h("ul.rows", waiting.map(line))];
}

const oneParagraph = (text) => text.replace(/\s+/g, " ");

const inItsTurn = ({ statement, before, after }) =>
  link(statement, [
    before && h("span", oneParagraph(before)),
    h(before || after ? "mark" : "span.whole", statement.text),
    after && h("span", oneParagraph(after)),
  ]);

const about = ({ statement, turn }) =>
  meta(
    { ...statement, source: undefined, conversation: undefined },
    statement.provenance !== "noticed" && badge("Quoted by an agent", "accent", "chat"),
    turn && h("a.link", { href: href("conversations", { turn }) }, "See the conversation"),
  );

/** Only what can be done to every one of them is offered. */
function decisions(chosen) {
  const offer = (label, key, action) =>
    button([label, h("kbd", { "aria-hidden": "true" }, key.toUpperCase())], action, {
      look: ".small",
      "data-key": key,
      "aria-keyshortcuts": key,
    });
  const [{ move_to }] = chosen;
  const place = move_to === "global" ? "global" : current().params.project;
  const mayMove = move_to && chosen.every((one) => one.move_to === move_to) && mayChange({ project: null });
  const move = ({ statement }) => api.keep(statement, { everywhere: true });
  return h(
    ".buttons.changes",
    offer("Keep", "y", () => settle(chosen, "Kept", ({ statement }) => api.keep(statement))),
    offer("Drop", "d", () => settle(chosen, "Dropped", ({ statement }) => api.drop(statement))),
    offer("Edit", "e", () => correct(chosen.map(({ statement }) => statement))),
    mayMove &&
      offer(`Move to ${place}`, "m", () =>
        settle(chosen, "Kept and moved", move_to === "global" ? move : moveTo(place), ` to ${place}`),
      ),
    chosen.every(({ share_in }) => share_in) && offer("Share", "s", () => share(chosen)),
  );
}

const moveTo = (project) => async (one) => api.move(project, { key_or_id: (await api.keep(one.statement)).id });

/** Decides on each in turn, and says how many were settled. A refusal of one does not stop the others.
 * `undoing` gives what an undo must do outside the store, if anything. */
async function settle(chosen, verb, decide, ending = "", undoing = () => undefined) {
  const refusals = [];
  for (const one of chosen) await decide(one).catch((error) => refusals.push(error.message));
  const count = chosen.length - refusals.length;
  const settled = count ? `${verb} ${counted(count, "statement")}${ending}. ` : "";
  const refused = count && refusals.length ? `${refusals.length} failed: ` : "";
  await done(`${settled}${refused}${refusals[0] ?? ""}`.trim(), { isError: refusals.length > 0, firstUndo: undoing() });
}

/** The files are outside the store, so an undo takes them back before the store's own changes. */
function share(chosen) {
  const written = [];
  async function keepAndShare({ statement, share_in }) {
    const { id } = await api.keep(statement);
    const { changed } = await api.share(share_in, { key_or_id: id }).catch((error) => {
      throw new Error(`It was kept, but not shared. ${error.message}`);
    });
    if (changed) written.push([share_in, { key_or_id: id }]);
  }
  async function unshare() {
    for (const file of written) await api.unshare(...file);
  }
  const undoing = () => (written.length ? unshare : undefined);
  return settle(chosen, "Kept and shared", keepAndShare, " in `.stet/`, for you to commit", undoing);
}
