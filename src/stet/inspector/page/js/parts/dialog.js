// The browser's own dialog, which holds the focus, closes on Escape, and gives the focus back.

import { h } from "../dom.js";
import { iconButton } from "./controls.js";

export function show(element) {
  element.addEventListener("close", () => {
    element.remove();
    // What opened it may be gone, as after an erasure.
    if (document.activeElement === document.body) document.querySelector("h1")?.focus({ preventScroll: true });
  });
  document.body.append(element);
  element.showModal();
  element.querySelector("textarea, [data-focus]")?.focus();
  return element;
}

/** `content` gets the function that closes it. */
export function dialog(title, content) {
  const close = () => element.close();
  const header = h("header", h("h2", title), iconButton("close", "Close", close));
  const element = h("dialog.dialog", { "aria-label": title }, header, content(close));
  element.reopen = () => dialog(title, content);
  return show(element);
}
