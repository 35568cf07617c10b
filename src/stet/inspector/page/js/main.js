// Signs in, then keeps the page in step with its address.

import { caller, endOfSession, identify, signIn } from "./api.js";
import { fill, h } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { panel, showMemory } from "./panel.js";
import { drafts } from "./parts/drafts.js";
import { empty, heading } from "./parts/layout.js";
import { forgetChanges, toasts } from "./parts/toast.js";
import { current, here, href } from "./route.js";
import { navigation } from "./shell.js";
import { gate } from "./views/gate.js";
import { VIEWS } from "./views/index.js";

const main = h("main");
let menu, shown, tenant;
/** The dialog that was being filled in when the session ended. */
let interrupted;

async function start() {
  let refusal;
  interrupted = document.querySelector("dialog:has([data-draft])")?.reopen ?? interrupted;
  const { view, params } = current();
  if (view === "sign-in") {
    history.replaceState(null, "", href("overview"));
    await signIn(params.code ?? "").catch((error) => (refusal = error));
  }
  await identify().catch((error) => (refusal ??= error));
  if (!caller) return lock(refusal ?? endOfSession);
  if (tenant !== caller.tenant) dropWork();
  tenant = caller.tenant;
  document.body.dataset.role = caller.role;
  confine();
  menu = navigation();
  shown = undefined;
  fill(document.body, menu.element, main, panel, toasts);
  show();
  interrupted?.();
  interrupted = undefined;
}

/** What was begun is not for whoever signs in next. */
function dropWork() {
  drafts.clear();
  forgetChanges();
  interrupted = undefined;
}

/** A token that is limited to some projects cannot look at all of them. */
function confine() {
  if (caller.projects && !current().params.project)
    history.replaceState(null, "", here({ project: caller.projects[0] }));
}

/** Nothing of the memory stays on a page that is signed out. */
function lock(error) {
  document.title = "Sign in · Stet";
  for (const part of [main, panel, toasts]) fill(part);
  fill(document.body, gate(error));
}

/** All that the address says, but for the memory that is open beside the view. */
function place() {
  const { view, params } = current();
  return JSON.stringify([
    view,
    Object.entries(params)
      .filter(([name]) => name !== "memory")
      .sort(),
  ]);
}

function show() {
  const { view: name, params } = current();
  if (name === "sign-in" || !caller) return start();
  confine();
  if (place() !== shown) {
    const view = VIEWS.find((view) => view.name === name);
    document.title = `${view?.title ?? "Not found"} · Stet`;
    fill(main, h(".view", view ? view.build(params) : notFound()));
    menu.update();
    scrollTo(0, 0);
    if (shown) main.querySelector("h1").focus();
    shown = place();
  }
  showMemory(params.memory);
}

const notFound = () => [
  heading("Not found", "This link leads to no view."),
  h(
    ".card",
    empty(
      "search",
      "Nothing is here",
      "The link may be mistyped.",
      h("a.button", { href: href("overview") }, "Go to the overview"),
    ),
  ),
];

addEventListener("hashchange", show);
addEventListener("noted", () => (shown = place()));
addEventListener("signed-out", dropWork);
addEventListener("credentials", start);
listenForKeys();
start();
