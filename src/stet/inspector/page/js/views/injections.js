// What the hooks put before an agent lately.

import { api } from "../api.js";
import { h } from "../dom.js";
import { memories, occasion, projectName } from "../format.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { empty, heading, list } from "../parts/layout.js";
import { row, when } from "../parts/memory.js";
import { paged } from "../parts/paged.js";

const STEP = 10;

export function injections() {
  const feed = paged(api.injections, (found) =>
    found.length
      ? h(".feed", h("ul.rows", found.map(injection)))
      : h(
          ".card",
          empty(
            "injections",
            "Nothing was injected lately",
            "Run `stet init` to connect an agent. What it is reminded of will appear here.",
          ),
        ),
  );
  return [heading("Injections", "What your agents were reminded of, and when.", button("Refresh", feed.reload)), feed];
}

function injection({ at, client, event, project, ids, memories: given }) {
  const erased = ids.length - given.length;
  return h(
    "li.card",
    h(
      "header",
      h("h2", occasion(event)),
      h(".meta", h("b", client), when(at), h("span", icon("folder"), projectName(project))),
    ),
    list(given, (memory) => row(memory), STEP),
    erased > 0 && h("p.hint.padded", `${memories(erased)} in it ${erased === 1 ? "has" : "have"} since been erased.`),
  );
}
