// A part of the page that loads its own data, and loads it again when the memory changes.

import { fill, h } from "../dom.js";
import { failure } from "./layout.js";

const FOCUSABLE = "a[href], button, input, select, textarea, summary";

export function region(load, render) {
  const element = h(".region", { tabindex: -1 }, h(".skeleton", h("i"), h("i"), h("i")));
  let latest = 0;
  element.reload = async () => {
    const turn = ++latest;
    element.ariaBusy = "true";
    let content;
    try {
      const data = await load();
      if (turn === latest) content = render(data);
    } catch (error) {
      content = h(".failed", failure(error), h("button.button", { onclick: element.reload }, "Try again"));
    }
    if (turn !== latest) return;
    keepingFocus(element, () => fill(element, content));
    element.ariaBusy = "false";
  };
  element.reload();
  return element;
}

export const refresh = () => Promise.all([...document.querySelectorAll(".region")].map((part) => part.reload()));

/** Someone at the keyboard goes on from where they were: the same control, or the one that took its place. */
function keepingFocus(element, change) {
  const place = [...element.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  change();
  if (place < 0) return;
  const controls = [...element.querySelectorAll(FOCUSABLE)];
  (controls[place] ?? controls.at(-1) ?? element).focus({ preventScroll: true });
}
