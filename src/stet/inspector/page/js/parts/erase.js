// Erasure: the preview, the deed and the receipt.

import { api, takeChanges } from "../api.js";
import { download, fill, h } from "../dom.js";
import { capital, counted, memories, moment, number } from "../format.js";
import { arrive, current, here } from "../route.js";
import { button, checkbox, form, submit } from "./controls.js";
import { dialog } from "./dialog.js";
import { empty, facts, list, notice, outcome } from "./layout.js";
import { meta } from "./memory.js";
import { refresh } from "./region.js";
import { around } from "./text.js";

/** Shows all that a plan would erase. Once it is applied, the receipt takes its place.
 * `prepare` runs on confirming, before anything is erased, and `note` tells of it. */
export function preview(plan, { cancel, erased, prepare, note }) {
  const words = (memory) => h("p.words", { dir: "auto" }, around(memory, plan.spans[memory.id]));
  const doomed = (memory) => h("li.row", h(".body", words(memory), meta(memory)));
  const boxed = (label, records) =>
    h(".boxed", { tabindex: 0, role: "group", "aria-label": label }, list(records, doomed));
  const { copies, elsewhere } = plan;
  const targets = plan.targets.filter(({ id }) => !plan.paired.includes(id));
  const paired = plan.targets.filter(({ id }) => plan.paired.includes(id));
  const beyond = elsewhere > 0 && notice("warn", "warning", `${number(elsewhere)} more in other projects will stay.`);
  if (!targets.length && !copies.length)
    return h(".stack", empty("search", "Nothing matches", "No memory here meets all of these conditions."), beyond);

  const confirm = submit("", ".danger");
  const ticked = { paired: true, copies: false };
  const tick = (name) => (event) => {
    ticked[name] = event.target.checked;
    count();
  };
  function count() {
    const total = targets.length + (ticked.paired ? paired.length : 0) + (ticked.copies ? copies.length : 0);
    fill(confirm, `Erase ${memories(total)} for good`).disabled = !total;
  }
  async function requestFor(values) {
    const isAlone = paired.length > 0 && !("paired" in values);
    if (!isAlone && !prepare) return { plan, copies: "copies" in values };
    await prepare?.().finally(takeChanges); // no later Undo is to take this back
    return {
      plan: await planOfJust(plan, [...targets, ...(isAlone ? [] : paired), ...("copies" in values ? copies : [])]),
    };
  }
  const requests = {}; // a retry must send the very same one, to get the receipt of an erasure whose reply was lost
  async function apply(values) {
    const receipt = await api.erase((requests[Object.keys(values).join()] ??= await requestFor(values)));
    fill(element, receiptOf(receipt)).querySelector("button").focus();
    erased?.();
    takeChanges();
    if (receipt.ids.includes(current().params.memory)) await arrive(here({ memory: undefined }));
    await refresh();
  }
  const alsoCopies = `Also erase ${counted(copies.length, "other memory that seems", "other memories that seem")} to say the same`;
  const alsoPaired = `Also erase ${counted(paired.length, "memory that holds", "memories that hold")} the same words`;
  const element = h(
    "div",
    form(
      apply,
      h(
        "p",
        h("strong", `${memories(targets.length)} will be erased`),
        ", counting earlier versions and all that was derived. This cannot be undone.",
      ),
      targets.length > 0 && boxed("To be erased", targets),
      paired.length > 0 && [
        checkbox(alsoPaired, { name: "paired", checked: true, onchange: tick("paired") }),
        boxed("With the same words", paired),
      ],
      copies.length > 0 && [
        checkbox(alsoCopies, { name: "copies", onchange: tick("copies") }),
        boxed("Copies", copies),
      ],
      plan.is_cut_short && notice("warn", "warning", "Only the closest matches are shown. Others will stay."),
      beyond,
      note && h("p.hint", note),
      h(".buttons", confirm, button("Cancel", cancel, { "data-focus": true })),
    ),
  );
  count();
  return element;
}

/** Plans to erase just these of a plan's memories, without the turns or statements that were paired with them. */
async function planOfJust({ request }, chosen) {
  const ids = chosen.map((memory) => memory.id);
  const plan = await api.plan({ ids, alone: true, everywhere: request.everywhere });
  if (plan.targets.length !== ids.length) throw new Error("The store has changed, and nothing was erased. Try again.");
  return plan;
}

export function receiptOf(receipt) {
  const isScrubbed = receipt.state === "scrubbed";
  const isLogical = receipt.beyond_reach.some((place) => place.includes("logical")); // as on PostgreSQL, for good
  const again = async () => element.replaceWith(receiptOf(await api.finish({ receipt })));
  const save = () => download(`stet-receipt-${receipt.seq}.json`, receipt);
  const state = isScrubbed
    ? "Scrubbed: the bytes are gone from the store's files."
    : "Removed: nothing can recall them, but old bytes may remain in the store's files.";
  const element = h(
    ".stack.receipt",
    outcome("good", "ok", `Erased ${memories(receipt.ids.length)}`, h("p", state)),
    facts({
      When: moment(receipt.at),
      "Audit entry": number(receipt.seq),
      Hash: h("code", receipt.hash),
      "Beyond reach": h(
        "ul.bullets",
        receipt.beyond_reach.map((place) => h("li", capital(place))),
      ),
    }),
    h(
      ".buttons",
      button("Download receipt", save, { symbol: "download", look: ".primary" }),
      !isScrubbed && !isLogical && button("Check again", again),
    ),
  );
  return element;
}

export async function forget(chosen, options) {
  const plan = await api.plan({ ids: chosen.map((memory) => memory.id) });
  dialog("Forget", (cancel) => preview(plan, { cancel, ...options }));
}
