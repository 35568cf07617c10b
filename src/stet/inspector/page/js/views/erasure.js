// Erase by text, meaning, subject, source or age. What is typed here never enters the address or the history.

import { api, caller } from "../api.js";
import { fill, h } from "../dom.js";
import { memories, moment, startOf } from "../format.js";
import { button, dateInput, draftForm, field, input, submit } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { preview, receiptOf } from "../parts/erase.js";
import { card, empty, heading } from "../parts/layout.js";
import { paged } from "../parts/paged.js";

export function erasure() {
  const title = heading("Erasure", "Remove memories for good, with a signed receipt that holds none of their words.");
  if (caller.role !== "owner")
    return [
      title,
      h(".card", empty("deny", "This sign-in can only read", "Run `stet inspect` with an owner's token to erase.")),
    ];

  const result = h(".padded");
  const clear = () =>
    fill(
      result,
      empty("erase", "Nothing is erased until you confirm", "You will first see every memory that would go."),
    );
  async function plan({ before, ...texts }, element) {
    const criteria = Object.fromEntries(Object.entries(texts).filter(([, text]) => text.trim()));
    if (before) criteria.before = startOf(before);
    if (!Object.keys(criteria).length) throw new Error("Nothing is filled in. Give at least one condition.");
    fill(result, preview(await api.plan(criteria), { cancel: clear, erased: () => element.reset() }));
    result.scrollIntoView({ block: "nearest" });
  }
  const clearPreview = () => result.querySelector(".receipt") || clear();
  const text = (label, name, placeholder) => field(label, input({ name, placeholder }));
  const conditions = draftForm(
    "erasure",
    plan,
    text("Containing this text", "containing", "A number, a name, a phrase"),
    text("About this, in any words", "matching", "Where I live"),
    text("Labelled with this subject", "subject", "A person or a thing"),
    text("From this source", "source", "A file, a folder or a chat"),
    field("Said before", dateInput({ name: "before" })),
    h("p.hint", "A memory must meet every condition that you fill in."),
    h(".buttons", submit("Preview")),
  );
  clear();
  return [
    title,
    h(
      ".grid.top.narrow-first",
      card("What to erase", null, h(".padded", { oninput: clearPreview }, conditions)),
      card("Preview and receipt", null, result),
    ),
    card("Receipts", null, paged(api.receipts, receipts)),
  ];
}

function receipts(found) {
  if (!found.length) return h("p.hint.padded", "The receipt of each erasure is kept here.");
  const line = (receipt) =>
    h(
      "li.row",
      h(".body", h("b", `${memories(receipt.ids.length)}, on ${moment(receipt.at)}`)),
      h(
        ".actions",
        button("Show receipt", () => dialog("Receipt", () => receiptOf(receipt)), { look: ".small" }),
      ),
    );
  return h("ul.rows", found.map(line));
}
