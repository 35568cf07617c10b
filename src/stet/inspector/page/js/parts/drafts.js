// What has been typed into forms and not saved. It is held in this tab's memory only, never in the browser's storage.

/** By a form's name: `{ values, longTexts, error }`. */
export const drafts = new Map();

/** The texts that would take real work to type again. */
export const unsavedTexts = () =>
  [...drafts.values()].flatMap(({ longTexts }) => longTexts ?? []).filter((text) => text.trim());

const controlsOf = (form) => [...form.elements].filter((control) => control.name);
const propertyOf = (control) => (control.type === "checkbox" ? "checked" : "value");

export function saveDraft(name, form) {
  const values = Object.fromEntries(controlsOf(form).map((control) => [control.name, control[propertyOf(control)]]));
  const longTexts = [...form.querySelectorAll("textarea")]
    .filter(({ value, defaultValue }) => value !== defaultValue)
    .map(({ value }) => value);
  drafts.set(name, { ...drafts.get(name), values, longTexts });
}

export function restoreDraft(name, form) {
  const { values = {} } = drafts.get(name) ?? {};
  for (const control of controlsOf(form))
    if (control.name in values) control[propertyOf(control)] = values[control.name];
}

addEventListener("beforeunload", (event) => unsavedTexts().length && event.preventDefault());
