// The machines that sync with this store.

import { api, caller } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../parts/icons.js";
import { badge, card, notice, prose } from "../parts/layout.js";
import { when } from "../parts/memory.js";
import { region } from "../parts/region.js";

/** Syncing concerns the whole store, so a token for some projects is not told of it. */
export const machines = () => !caller.projects && region(api.machines, (status) => status.folder && synced(status));

const synced = ({ folder, machines, left_out, problems }) =>
  card(
    "Machines",
    h(".meta", h("span", { title: folder }, icon("folder"), h("bdi", folder))),
    problems.length > 0 &&
      h(
        ".stack.padded.ruled",
        problems.map((problem) => notice("warn", "warning", prose(problem))),
      ),
    h("ul.rows", machines.map(machine)),
    left_out.length > 0 && h("p.hint.padded", `Not synced from this machine: ${left_out.join(", ")}.`),
  );

const machine = ({ id, name, last_seen, is_this, retired, erasures_pending }) =>
  h(
    "li.row",
    h(
      ".body",
      h("b.words", name),
      h(
        ".meta",
        h("code", id),
        h("span", "Last synced ", when(last_seen)),
        is_this && badge("This machine", "accent", "system"),
        retired && badge("Retired"),
        erasures_pending && badge("Has yet to apply an erasure", "warn", "warning"),
      ),
    ),
  );
