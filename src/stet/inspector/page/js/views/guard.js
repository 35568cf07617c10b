// Try an action against the guard, and keep its approvals and prohibitions.

import { api, caller } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, capital, moment } from "../format.js";
import { button, checkbox, draftForm, field, form, input, select, submit } from "../parts/controls.js";
import { badge, card, empty, heading, list, outcome } from "../parts/layout.js";
import { row } from "../parts/memory.js";
import { region } from "../parts/region.js";
import { changing, done } from "../parts/toast.js";
import { projectChoices } from "../projects.js";

const HOUR = 3600;
const USES = { destructive: "Destructive action", external: "External action", answer: "Answer", planning: "Planning" };
const LIFETIMES = [
  [HOUR / 4, "15 minutes"],
  [HOUR, "1 hour"],
  [24 * HOUR, "1 day"],
  [168 * HOUR, "1 week"],
  [720 * HOUR, "30 days"],
];
const VERDICTS = { allow: ["good", "ok", "Allow"], ask: ["warn", "ask", "Ask"], deny: ["bad", "deny", "Deny"] };

export function guard({ project }) {
  // An action happens in one project, so among all of them it is tried in the first, until the user says which.
  const place = select([["", "No project"]], "", { onchange: () => moved() });
  const where = () => project ?? place.value;
  const offer = (choices) => {
    place.prepend(...choices.filter((c) => c.project).map((c) => new Option(c.label, c.project)));
    place.selectedIndex = 0;
    moved();
  };
  if (project === undefined) projectChoices().then(offer);

  let asked;
  const verdict = region(
    async () => {
      const [request, project] = [asked, where()];
      return request && { ...request, project, ...(await api.check(project, { ...request, dry_run: true })) };
    },
    (found) => found && verdictOf(found),
  );
  /** A verdict, and the offer to approve, stand only beside the very action that they are for. */
  function withdraw() {
    asked = undefined;
    fill(verdict);
    verdict.reload();
  }
  const typed = {};
  const surroundings = region(
    () => Promise.all([api.environment(where()), api.rules()]),
    ([seen, rules]) => environmentFields(seen, rules, typed),
  );
  function moved() {
    for (const name in typed) delete typed[name];
    withdraw();
    surroundings.reload();
  }
  const trial = form(
    ({ action, use, ...environment }) => {
      asked = { action, use, environment };
      return verdict.reload();
    },
    h(
      ".fields.wide-first",
      field(
        "Action",
        input({ name: "action", required: true, placeholder: "git push --force origin main", class: "code" }),
      ),
      field("Use", select(Object.entries(USES), "destructive", { name: "use" })),
      submit("Check"),
    ),
    surroundings,
  );
  trial.addEventListener("input", withdraw);
  const rules = (form, ...nothing) =>
    region(api.rules, (all) => {
      const some = all.filter((rule) => rule.form === form).reverse();
      return some.length ? list(some, rule) : empty(...nothing);
    });
  return [
    heading(
      "Guard",
      "A memory can inform an action. Only a person can approve one.",
      project === undefined && field("Acting in", place),
    ),
    caller.role !== "reader" &&
      card(
        "Try an action",
        h("span.hint", "Uses up no approval"),
        h(".padded.stack", trial, h("div", { "aria-live": "polite" }, verdict)),
      ),
    h(
      ".grid.top",
      card(
        "Approvals",
        null,
        approvalForm(where),
        rules("approval", "ok", "No approvals", "The guard asks before every destructive or external action."),
      ),
      card(
        "Prohibitions",
        null,
        prohibitionForm(where),
        rules(
          "prohibition",
          "deny",
          "No prohibitions",
          "A pattern denies what it matches. A rule in plain words makes the guard ask.",
        ),
      ),
    ),
  ];
}

/** The branch, and all else that a rule is bound to, filled in as `stet check` would see it in the project's folder. */
function environmentFields(seen, rules, typed) {
  const offered = new Set(["branch", ...rules.flatMap(({ binding }) => Object.keys(binding))]);
  const oninput = ({ target }) => (typed[target.name] = target.value);
  const control = (name, type) => input({ name, type, value: typed[name] ?? seen[name], placeholder: "Unknown" });
  return h(
    ".fields",
    { oninput },
    [...offered].map((name) => field(capital(name.replace("_", " ")), control(name))),
    Object.keys(seen).map((name) => !offered.has(name) && control(name, "hidden")),
  );
}

function verdictOf({ action, project, decision, reason, evidence, lacks_approval }) {
  const approve = () =>
    changing("Approved once, within the hour.", () => api.approve(project, { action, exact: true, once: true }));
  const offer = lacks_approval && button("Approve once", approve, { symbol: "check", look: ".small.changes" });
  return h(
    ".stack",
    outcome(...VERDICTS[decision], h("p", reason), offer),
    evidence.length > 0 &&
      h(
        "div",
        h("h3", "Evidence"),
        h(
          "ul.rows.boxed",
          evidence.map((memory) => row(memory)),
        ),
      ),
  );
}

function ruleForm(lay, message, text, lifetime, options, label) {
  async function save({ expires_in, once, everywhere, ...words }, element) {
    await lay({ ...words, expires_in: +expires_in || undefined, once: once && true, everywhere: everywhere && true });
    element.reset();
    await done(message);
  }
  const everywhere = !caller.projects && checkbox("In every project", { name: "everywhere" });
  return h(
    ".padded.ruled.changes",
    draftForm(
      label,
      save,
      h(".fields.wide-first", text, field("For", lifetime)),
      h(".buttons.spread", options, everywhere, submit(label, "")),
    ),
  );
}

const approvalForm = (where) =>
  ruleForm(
    (terms) => api.approve(where(), terms),
    "Approved.",
    field(
      "Action to approve",
      input({ name: "action", required: true, placeholder: "deploy staging *", class: "code" }),
    ),
    select(LIFETIMES, HOUR, { name: "expires_in" }),
    checkbox("Only once", { name: "once" }),
    "Approve",
  );

const prohibitionForm = (where) =>
  ruleForm(
    (terms) => api.forbid(where(), terms),
    "Forbidden.",
    field(
      "Pattern or rule to forbid",
      input({ name: "rule", required: true, placeholder: "terraform destroy*", class: "code" }),
    ),
    select([["", "Ever"], ...LIFETIMES], "", { name: "expires_in" }),
    null,
    "Forbid",
  );

const rule = (record) =>
  row(record, {
    notes: [
      record.expires_at && h("span", { title: moment(record.expires_at) }, `Expires ${ago(record.expires_at)}`),
      Object.entries(record.binding).map(([name, value]) => badge(`Only where ${name} is ${value}`)),
      record.meta.once && badge("Once"),
      record.meta.everywhere && badge("Every project"),
    ],
    actions: button("Revoke", () => changing("Revoked.", () => api.revoke(record)), { look: ".small.changes" }),
  });
