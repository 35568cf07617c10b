// Keyboard shortcuts. A control takes a key by naming it in `data-key`.

import { caller } from "./api.js";
import { h } from "./dom.js";
import { palette } from "./palette.js";
import { closePanel, panel } from "./panel.js";
import { dialog } from "./parts/dialog.js";
import { undoLast } from "./parts/toast.js";
import { current, go, href } from "./route.js";
import { VIEWS } from "./views/index.js";

const SHORTCUTS = [
  ["Search, or go anywhere", "Ctrl/⌘", "K"],
  ["Search the memories", "/"],
  ["Next and previous memory", "J", "K"],
  ["Select it", "X"],
  ["Correct it", "E"],
  ["Pin or unpin it", "P"],
  ["Revert it", "R"],
  ["Forget it", "Delete"],
  ["Keep a noticed statement", "Y"],
  ["Drop it", "D"],
  ["Move it", "M"],
  ["Share it", "S"],
  ["Undo the last change", "U"],
  ["Close what is open", "Esc"],
];
const TYPING = "textarea, select, input:not([type=checkbox])";
let isGoing = false;

export function showShortcuts() {
  const views = VIEWS.map(({ title, key }) => [title, "G", key.toUpperCase()]);
  const line = ([what, ...keys]) =>
    h(
      "li",
      h("span", what),
      keys.map((key) => h("kbd", key)),
    );
  dialog("Keyboard shortcuts", () => h(".shortcuts", h("ul", SHORTCUTS.map(line)), h("ul", views.map(line))));
}

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (caller && !document.querySelector("dialog[open]") && act(event)) event.preventDefault();
  });
}

/** Whether the key meant anything. */
function act({ key, target, ctrlKey, metaKey, altKey, repeat }) {
  // A key that is held down may move along a list, but must not settle one row after another.
  if (repeat && !["j", "k"].includes(key)) return false;
  const action =
    ctrlKey || metaKey ? key === "k" && palette : !altKey && !target.matches(TYPING) && actionFor(key, target);
  if (action) action();
  return Boolean(action);
}

function actionFor(key, target) {
  const wasGoing = isGoing;
  isGoing = key === "g" && !wasGoing;
  const view = wasGoing && VIEWS.find((view) => view.key === key);
  if (view) return () => go(href(view.name));
  const general = { "/": search, "?": showShortcuts, j: () => step(1), k: () => step(-1), u: undoLast };
  if (key === "Escape") return !panel.hidden && closePanel;
  if (key in general) return general[key];
  const selector = `[data-key="${CSS.escape(key === "Backspace" ? "Delete" : key)}"]`;
  const places = [document.querySelector("main .toolbar .buttons"), target.closest(".row"), panel];
  const control = places.map((place) => place?.querySelector(selector)).find((found) => found?.offsetParent);
  return control && (() => control.click());
}

function search() {
  const focus = () => document.querySelector("input[type=search]").focus();
  if (current().view === "memories" && document.querySelector("main").offsetParent) return focus();
  addEventListener("hashchange", focus, { once: true });
  go(href("memories"));
}

function step(by) {
  const rows = [...document.querySelectorAll("main .row:has(a.words)")];
  const at = document.activeElement.closest(".row") ?? document.querySelector("main .row:has([aria-current])");
  rows[at ? rows.indexOf(at) + by : 0]?.querySelector("a.words").focus();
}
