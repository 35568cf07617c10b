// The menu: a column on a wide screen, and a bar that unfolds on a narrow one.

import { api, caller, signOut } from "./api.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { showShortcuts } from "./keys.js";
import { palette } from "./palette.js";
import { button, iconButton, select } from "./parts/controls.js";
import { icon } from "./parts/icons.js";
import { badge } from "./parts/layout.js";
import { region } from "./parts/region.js";
import { projectChoices } from "./projects.js";
import { current, go, href } from "./route.js";
import { setTheme, theme, THEMES } from "./theme.js";
import { VIEWS } from "./views/index.js";

export function navigation() {
  const projects = region(projectChoices, switcher);
  const conflicts = region(
    () => api.conflicts().catch(() => []),
    ({ length }) => length > 0 && h("span.count", number(length), h("span.unseen", " in conflict")),
  );
  const links = VIEWS.map(({ name, title, symbol }) =>
    h("a", { onclick: () => unfold(false) }, icon(symbol), title, name === "review" && conflicts),
  );
  const groups = [...new Set(VIEWS.map((view) => view.group))].map((group) => [
    h("p", group),
    links.filter((_, place) => VIEWS[place].group === group),
  ]);
  const unfold = (isOpen) => (toggle.ariaExpanded = String(isOpen));
  const toggle = iconButton("menu", "Menu", () => unfold(toggle.ariaExpanded !== "true"), { "aria-expanded": "false" });
  const shortcut = h("kbd", /Mac|iP/.test(navigator.platform) ? "⌘K" : "Ctrl K");
  const element = h(
    "header.menu",
    button("Skip to content", () => document.querySelector("h1").focus(), { look: ".skip" }),
    h(".brand", h("span.wordmark", "stet"), caller.role !== "owner" && badge("Read only")),
    h(".switcher", projects),
    button([h("span", "Search"), shortcut], palette, { symbol: "search", look: ".finder" }),
    h(".toggle", toggle),
    h("nav", { "aria-label": "Views" }, groups),
    h(
      ".settings",
      h(".themes", Object.entries(THEMES).map(themeButton)),
      iconButton("keyboard", "Keyboard shortcuts", showShortcuts),
      iconButton("leave", "Sign out", signOut),
    ),
  );

  let project = current().params.project;
  function update() {
    const { view, params } = current();
    links.forEach((link, place) => {
      link.href = href(VIEWS[place].name);
      link.ariaCurrent = VIEWS[place].name === view ? "page" : null;
    });
    if (project !== (project = params.project)) for (const part of [projects, conflicts]) part.reload();
  }
  return { element, update };
}

const themeButton = ([name, label]) =>
  iconButton(name, label, () => setTheme(name), { "data-sets-theme": name, "aria-pressed": String(name === theme()) });

function switcher(choices) {
  const chosen = choices.findIndex(({ project }) => project === current().params.project);
  const onchange = ({ target }) => go(href(current().view, { project: choices[target.value].project }));
  return select(
    choices.map(({ label }, place) => [place, label]),
    chosen,
    { "aria-label": "Project", onchange },
  );
}
