// What someone sees who is not signed in.

import { h } from "../dom.js";
import { button } from "../parts/controls.js";
import { unsavedTexts } from "../parts/drafts.js";
import { failure } from "../parts/layout.js";

export const gate = (error) =>
  h(
    "main.gate",
    h("span.wordmark", "stet"),
    h("h1", "Sign in from your terminal"),
    error && failure(error),
    h("p", "This command opens a link that signs this browser in. The link works once, and for five minutes."),
    h("pre", "stet inspect"),
    h("p.hint", "If it is running already, press Enter there for a new link."),
    unsavedTexts().length > 0 && [
      h("p", "What you were typing is kept while this tab stays open, and comes back once you are signed in."),
      button("Copy what you typed", () => navigator.clipboard.writeText(unsavedTexts().join("\n\n"))),
    ],
  );
