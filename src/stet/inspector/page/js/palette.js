// Ctrl-K: go to a view, a project or a memory by typing.

import { api, caller } from "./api.js";
import { debounced, fill, h } from "./dom.js";
import { remember } from "./parts/actions.js";
import { input } from "./parts/controls.js";
import { show } from "./parts/dialog.js";
import { icon } from "./parts/icons.js";
import { excerpt } from "./parts/text.js";
import { undoLast } from "./parts/toast.js";
import { projectChoices } from "./projects.js";
import { current, go, here, href } from "./route.js";
import { setTheme, THEMES } from "./theme.js";
import { VIEWS } from "./views/index.js";

const MOST_MEMORIES = 5;
const item = (symbol, label, sort, run) => ({ symbol, label, sort, run });

export function palette() {
  const commands = [
    ...VIEWS.map(({ name, title, symbol }) => item(symbol, title, "View", () => go(href(name)))),
    ...(caller.role === "owner"
      ? [
          item("plus", "Remember something", "Action", remember),
          item("undo", "Undo the last change", "Action", undoLast),
        ]
      : []),
    ...Object.entries(THEMES).map(([name, label]) => item(name, label, "Theme", () => setTheme(name))),
  ];
  let [items, found, active] = [[], [], 0];

  function draw() {
    const typed = box.value.trim();
    const search = item("search", `Search for “${typed}”`, "Search", () => go(href("memories", { q: typed })));
    const matching = commands.filter(({ label }) => label.toLowerCase().includes(typed.toLowerCase()));
    items = typed ? [...matching, search, ...found] : matching;
    active = Math.min(active, items.length - 1);
    fill(options, items.map(option));
    box.setAttribute("aria-activedescendant", `option-${active}`);
    options.children[active].scrollIntoView({ block: "nearest" });
  }
  const option = ({ symbol, label, sort }, place) =>
    h(
      "li",
      {
        id: `option-${place}`,
        role: "option",
        "aria-selected": String(place === active),
        onclick: () => choose(place),
      },
      icon(symbol),
      h("bdi", label),
      h("span", sort),
    );
  function choose(place) {
    element.close();
    items[place].run();
  }
  const lookUp = debounced(async () => {
    const query = box.value;
    const page = query.trim() && (await api.browse({ query, limit: MOST_MEMORIES }).catch(() => null));
    if (query !== box.value) return;
    const open = (memory) => item("chat", excerpt(memory), "Memory", () => go(here({ memory: memory.id })));
    found = page ? page.memories.map(open) : [];
    draw();
  });
  function oninput() {
    active = 0;
    draw();
    lookUp();
  }
  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: items.length - 1 }[event.key];
    if (event.isComposing || !(step !== undefined || event.key === "Enter")) return;
    event.preventDefault();
    if (step === undefined) return choose(active);
    active = (active + step) % items.length;
    draw();
  }

  const label = "Search, or go to a view or a project";
  const roles = { role: "combobox", "aria-expanded": "true", "aria-controls": "options", "aria-label": label };
  const box = input({ ...roles, placeholder: label, oninput, onkeydown });
  const options = h("ul", { id: "options", role: "listbox", "aria-label": "Results" });
  const onclick = ({ target }) => target === element && element.close();
  const element = show(
    h("dialog.palette", { "aria-label": "Command palette", onclick }, h("div", icon("search"), box), options),
  );
  draw();
  projectChoices().then((choices) => {
    const turnTo = ({ project, label }) =>
      item("folder", label, "Project", () => go(href(current().view, { project })));
    commands.push(...choices.map(turnTo));
    draw();
  });
}
