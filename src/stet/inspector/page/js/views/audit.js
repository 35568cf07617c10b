// The hash chain of every change, and whether the store still agrees with it.

import { api, caller } from "../api.js";
import { download, fill, h } from "../dom.js";
import { capital, counted, memories, moment, number } from "../format.js";
import { button } from "../parts/controls.js";
import { card, empty, failure, heading, outcome } from "../parts/layout.js";
import { region } from "../parts/region.js";
import { here } from "../route.js";

const PAGE = 25;
const VERIFIED_AT_ONCE = 20_000; // entries. A longer chain takes seconds, so it waits to be asked
const OPS = {
  store: "Stored",
  state: "Changed",
  erase: "Erased",
  link: "Linked",
  unlink: "Unlinked",
  check: "Guard check",
  revert: "Reverted",
  drop: "Dropped",
  regrade: "Upgraded",
  project: "Project set",
};

export function audit(params) {
  const title = heading(
    "Audit",
    "Every change, in every project, is a link in one hash chain. It holds no memory's words.",
  );
  if (caller.projects)
    return [
      title,
      h(".card", empty("deny", "The chain covers every project", "This sign-in is limited to some of them.")),
    ];

  const length = async () => (await api.entries({ limit: 1 }))[0]?.seq ?? 0;
  const state = h("div", { "aria-live": "polite" });
  const verify = async (head) => fill(state, verification(await api.verify({ head }), head));
  async function begin() {
    const entries = await length();
    const waiting = outcome(
      "plain",
      "audit",
      "Not verified yet",
      h("p", `Verifying reads all ${number(entries)} entries.`),
    );
    await (entries > VERIFIED_AT_ONCE ? fill(state, waiting) : verify());
  }
  async function page() {
    const total = await length();
    const last = Math.min(Math.max(Number.parseInt(params.to) || total, 1), total);
    const after = Math.max(last - PAGE, 0);
    return { total, entries: total ? (await api.entries({ after, limit: last - after })).reverse() : [] };
  }
  async function against({ target }) {
    try {
      await verify(JSON.parse(await target.files[0].text()));
    } catch (error) {
      fill(
        state,
        failure(
          error instanceof SyntaxError ? new Error("That file is not JSON. Choose a receipt or a signed head.") : error,
        ),
      );
    }
    target.value = "";
  }
  const chooser = h("input", { type: "file", accept: ".json", hidden: true, onchange: against });
  const save = async () => {
    const head = await api.head();
    download(`stet-head-${head.seq}.json`, head);
  };
  return [
    title,
    region(begin, () => state),
    h(
      ".buttons",
      button("Verify now", () => verify(), { symbol: "check" }),
      button("Check a receipt", () => chooser.click(), { symbol: "file" }),
      button("Download signed head", save, { symbol: "download" }),
      chooser,
    ),
    card("Chain", null, region(page, chain)),
  ];
}

function verification({ ok, entries, records, erased, problem, is_foreign }, head) {
  if (is_foreign) return outcome("warn", "ask", "That file is from another store", h("p", problem));
  if (!ok) return outcome("bad", "warning", "The chain does not verify", h("p", problem));
  const counts = `${counted(entries, "entry accounts", "entries account")} for ${memories(records)}, ${erased ? number(erased) : "none"} of them erased.`;
  return outcome(
    "good",
    "ok",
    "The chain is intact",
    h("p", counts, head && ` It includes entry ${number(head.seq)}, as your file says.`),
    h("p.hint", `Verified at ${new Date().toLocaleTimeString()}`),
  );
}

function chain({ total, entries }) {
  if (!total) return empty("audit", "The chain is empty", "Its first link is written with the first memory.");
  const [last, first] = [entries[0].seq, entries.at(-1).seq];
  const turn = (label, to, isPossible) =>
    isPossible ? h("a.button", { href: here({ to }) }, label) : h("button.button", { disabled: true }, label);
  return [
    h(
      "table.chain",
      h(
        "thead",
        h(
          "tr",
          ["Entry", "Change", "Details", "Through", "When", "Hash"].map((name) => h("th", name)),
        ),
      ),
      h("tbody", entries.map(entry)),
    ),
    h(
      ".pager",
      h("span", `${number(first)}–${number(last)} of ${number(total)}`),
      turn("Newer", last + PAGE, last < total),
      turn("Older", first - 1, first > 1),
    ),
  ];
}

function entry({ seq, op, data, channel, at, hash }) {
  const { id, relation, reason, decision, use, status, pinned, closed } = JSON.parse(data);
  const told = [
    relation,
    reason,
    decision,
    use,
    op !== "erase" && status,
    pinned && "pinned",
    closed && "closed",
  ].filter(Boolean);
  const name =
    id &&
    (op === "erase" ? h("code", id) : h("a.link", { href: here({ memory: id, project: undefined }) }, h("code", id)));
  const cells = [
    number(seq),
    OPS[op] ?? capital(op),
    [name, name && " ", told.join(" · ")],
    channel,
    moment(at),
    h("code", { title: hash }, hash.slice(0, 10)),
  ];
  return h(
    "tr",
    cells.map((cell) => h("td", cell)),
  );
}
