// The browser's own dialog, which holds the focus, closes on Escape, and gives the focus back.

import { h } from "../dom.js";
import { iconButton } from "./controls.js";

export function show(element) {
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}

/** `content` gets the function that closes it. */
export function dialog(title, content) {
  const close = () => element.close();
  const header = h("header", h("h2", title), iconButton("close", "Close", close));
  const element = h("dialog.dialog", { "aria-label": title }, header, content(close));
  return show(element);
}
