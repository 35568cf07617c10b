// Says what a change did, and offers to undo it.

import { api, takeChanges } from "../api.js";
import { fill, h } from "../dom.js";
import { arrive, current, here } from "../route.js";
import { icon } from "./icons.js";
import { prose } from "./layout.js";
import { refresh } from "./region.js";

const SHOWN_FOR = 8000;
export const toasts = h(".toasts", { role: "status" });
let timer;
/** The last that was done in this tab, as the server named it. It can be undone after its message has gone. */
let last;

export function toast(message, { mayUndo, isError } = {}) {
  const action = mayUndo && h("button", { onclick: undoLast }, "Undo");
  fill(toasts, h(".toast", icon(isError ? "warning" : "check"), h("span", prose(message)), action));
  clearTimeout(timer);
  timer = setTimeout(dismiss, SHOWN_FOR);
}

export async function undoLast() {
  if (toasts.ariaBusy) return;
  if (!last) return toast("There is nothing to undo in this tab.", { isError: true });
  fill(toasts).ariaBusy = "true";
  try {
    await last.firstUndo?.();
    last.firstUndo = undefined;
    if (last.changes.length) await takeBack(last.changes);
    last = undefined;
    toast("Undone.");
  } catch (error) {
    toast(error.message, { isError: true, mayUndo: error.isUnanswered });
  }
  await refresh();
  toasts.ariaBusy = null;
}

/** If the version that is open is thereby retired, the one that holds again takes its place. */
async function takeBack(changes) {
  const { id, related } = await api.undo(changes[0].project, { changes: changes.flatMap(({ entries }) => entries) });
  takeChanges();
  const open = current().params.memory;
  if (id && id !== open && related.includes(open)) await arrive(here({ memory: id }));
}

export function forgetChanges() {
  takeChanges();
  last = undefined;
}

function dismiss() {
  if (toasts.matches(":hover, :focus-within")) timer = setTimeout(dismiss, SHOWN_FOR);
  else fill(toasts);
}

/** After a change: say so, offer to undo all that was written since the last message, and show the memory as it is.
 * `firstUndo` takes back what was done outside the store, such as to a file. */
export function done(message, { isError, firstUndo } = {}) {
  const changes = takeChanges();
  const mayUndo = changes.length > 0 || Boolean(firstUndo);
  if (mayUndo) last = { changes, firstUndo };
  toast(message, { mayUndo, isError });
  return refresh();
}

/** Makes a change and says so. If it is refused, the page was probably behind, so it is brought up to date. */
export async function changing(message, change) {
  try {
    await change();
  } catch (error) {
    return done(error.message, { isError: true });
  }
  await done(message);
}
