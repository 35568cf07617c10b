// Buttons, fields and forms.

import { fill, h } from "../dom.js";
import { drafts, restoreDraft, saveDraft } from "./drafts.js";
import { icon } from "./icons.js";
import { failure } from "./layout.js";
import { toast } from "./toast.js";

/** Browsers keep what is typed for autofill, and may send it away to check its spelling. */
export const PRIVATE = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** Runs one task at a time. The element is not disabled meanwhile, which would take the focus from it. */
async function busy(element, task, onError) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await task();
  } catch (error) {
    onError(error);
  } finally {
    element.ariaBusy = null;
  }
}

/** `look` adds classes. One with `.changes` is hidden from those who may only read. */
export function button(label, action, { symbol, look = "", ...attributes } = {}) {
  const onclick = () => busy(element, action, (error) => toast(error.message, { isError: true }));
  const element = h(`button.button${look}`, { type: "button", onclick, ...attributes }, symbol && icon(symbol), label);
  return element;
}

export const iconButton = (symbol, label, action, attributes) =>
  button(null, action, { symbol, look: ".bare", "aria-label": label, title: label, ...attributes });

export const submit = (label, look = ".primary") => h(`button.button${look}`, { type: "submit" }, label);

export const input = (attributes) => h("input", { ...PRIVATE, ...attributes });

export const dateInput = (attributes) => input({ type: "date", min: "1000-01-01", max: "8999-12-31", ...attributes });

/** `choices` are pairs of a value and its label. */
export const select = (choices, chosen, attributes = {}) =>
  h(
    "select",
    attributes,
    choices.map(([value, label]) => h("option", { value, selected: value === (chosen ?? "") }, label)),
  );

export function field(label, control) {
  control.ariaLabel = label;
  return h("label.field", h("span", label), control);
}

export const checkbox = (label, attributes) => h("label.check", h("input", { type: "checkbox", ...attributes }), label);

/** `action` gets the values by name. If it fails, the reason is shown and what was typed stays. */
export const form = (action, ...children) => draftForm(undefined, action, ...children);

/** A form that outlasts its element: built again under the same name, it has what was typed, and why it failed. */
export function draftForm(name, action, ...children) {
  const problem = h(".problem", drafts.get(name)?.error && failure(drafts.get(name).error));
  const oninput = () => name && saveDraft(name, element);
  async function send() {
    const values = Object.fromEntries(new FormData(element));
    oninput();
    await action(values, element);
    drafts.delete(name);
  }
  function onError(error) {
    if (drafts.has(name)) drafts.get(name).error = error;
    const rebuilt = name && document.querySelector(`form[data-draft="${CSS.escape(name)}"] > .problem`);
    fill((!problem.isConnected && rebuilt) || problem, failure(error));
  }
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    delete drafts.get(name)?.error;
    busy(element, send, onError);
  };
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && element.requestSubmit();
  const attributes = { onsubmit, onkeydown, oninput, autocomplete: "off", "data-draft": name };
  const element = h("form.form", attributes, children, problem);
  restoreDraft(name, element);
  return element;
}
