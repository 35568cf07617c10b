// Where the user is, as `#/view?name=value`. A fragment is never sent to the server, so it reaches no log.
// The browser's history does keep it, out of an erasure's reach. So words are never written into it: a random handle
// stands for them, which only this tab can read.

const WORDED = ["q", "tag", "source", "belief", "branch"];
const HANDLE = /^held-[0-9a-f]{16}$/;
const ID = /^(?=.*\d)[0-9a-z]{12}$/;
const handles = new Map();
const words = new Map();

function handleFor(name, value) {
  if (!WORDED.includes(name) || (name === "belief" && ID.test(value))) return value;
  if (!handles.has(value)) {
    const bytes = [...crypto.getRandomValues(new Uint8Array(8))];
    handles.set(value, `held-${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}`);
    words.set(handles.get(value), value);
  }
  return handles.get(value);
}

const wordsFor = (value) => (HANDLE.test(value) ? (words.get(value) ?? history.state?.[value]) : value);
const written = () => [...new URLSearchParams(location.hash.replace(/^[^?]*/, ""))];

/** Keeps this address's words with the tab's own entry for it, so that they outlast a reload. */
function holdWords() {
  const held = written().filter(([, value]) => HANDLE.test(value));
  history.replaceState(Object.fromEntries(held.map(([, handle]) => [handle, wordsFor(handle)])), "");
}

addEventListener("hashchange", holdWords);

export function current() {
  const [, view] = location.hash.match(/^#?\/?([^?]*)/s);
  const params = written().map(([name, value]) => [name, wordsFor(value)]);
  return { view: view || "overview", params: Object.fromEntries(params.filter(([, value]) => value !== undefined)) };
}

/** A link to a view, in the project that is being looked at. An empty project is the global scope. */
export function href(view, params = {}) {
  const given = Object.entries({ project: current().params.project, ...params });
  const kept = given.filter(([name, value]) => value || (name === "project" && value === ""));
  const query = new URLSearchParams(kept.map(([name, value]) => [name, handleFor(name, value)]));
  return `#/${view}${kept.length ? `?${query}` : ""}`;
}

/** A link to this view, with some parameters changed. */
export function here(changes) {
  const { view, params } = current();
  return href(view, { ...params, ...changes });
}

export function go(address) {
  location.hash = address;
}

/** Goes to another address than the present one, and waits until the page has followed. */
export function arrive(address) {
  go(address);
  return new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
}

/** Keeps the address in step with a control, without building the view again. */
export function note(changes) {
  history.replaceState(null, "", here(changes));
  holdWords();
  dispatchEvent(new Event("noted"));
}
