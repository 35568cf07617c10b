// Where the user is, as `#/view?name=value`. A fragment is never sent to the server, so it reaches no log.

export function current() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: view || "overview", params: Object.fromEntries(new URLSearchParams(query)) };
}

/** A link to a view, in the project that is being looked at. An empty project is the global scope. */
export function href(view, params = {}) {
  const given = Object.entries({ project: current().params.project, ...params });
  const kept = given.filter(([name, value]) => value || (name === "project" && value === ""));
  return `#/${view}${kept.length ? `?${new URLSearchParams(kept)}` : ""}`;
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
  dispatchEvent(new Event("noted"));
}
