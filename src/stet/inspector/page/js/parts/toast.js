// Says what a change did, and offers to undo it.

import { fill, h } from "../dom.js";
import { icon } from "./icons.js";
import { prose } from "./layout.js";
import { refresh } from "./region.js";

const SHOWN_FOR = 8000;
export const toasts = h(".toasts", { role: "status" });
let timer;

export function toast(message, { undo, isError } = {}) {
  async function takeBack() {
    fill(toasts).ariaBusy = "true";
    try {
      await undo();
      await done("Undone.");
    } catch (error) {
      toast(error.message, { isError: true });
    }
    toasts.ariaBusy = null;
  }
  const action = undo && h("button", { onclick: takeBack, "data-key": "u" }, "Undo");
  fill(toasts, h(".toast", icon(isError ? "warning" : "check"), h("span", prose(message)), action));
  clearTimeout(timer);
  timer = setTimeout(dismiss, SHOWN_FOR);
}

function dismiss() {
  if (toasts.matches(":hover, :focus-within")) timer = setTimeout(dismiss, SHOWN_FOR);
  else fill(toasts);
}

/** After a change: say so, and show the memory as it is now. */
export function done(message, undo) {
  toast(message, { undo });
  return refresh();
}
