// The views, in the order of the menu. `key` follows G as a shortcut.

import { audit } from "./audit.js";
import { conversations } from "./conversations.js";
import { erasure } from "./erasure.js";
import { guard } from "./guard.js";
import { history } from "./history.js";
import { injections } from "./injections.js";
import { memories } from "./memories.js";
import { overview } from "./overview.js";
import { review } from "./review.js";
import { sources } from "./sources.js";
import { state } from "./state.js";

export const VIEWS = [
  { name: "overview", title: "Overview", group: "Memory", symbol: "overview", key: "o", build: overview },
  { name: "memories", title: "Memories", group: "Memory", symbol: "search", key: "m", build: memories },
  { name: "history", title: "History", group: "Memory", symbol: "history", key: "h", build: history },
  { name: "state", title: "Project state", group: "Memory", symbol: "state", key: "p", build: state },
  { name: "conversations", title: "Conversations", group: "At work", symbol: "chat", key: "c", build: conversations },
  { name: "review", title: "Review", group: "At work", symbol: "review", key: "r", build: review },
  { name: "injections", title: "Injections", group: "At work", symbol: "injections", key: "i", build: injections },
  { name: "guard", title: "Guard", group: "Governance", symbol: "guard", key: "g", build: guard },
  { name: "sources", title: "Sources", group: "Governance", symbol: "file", key: "s", build: sources },
  { name: "erasure", title: "Erasure", group: "Governance", symbol: "erase", key: "e", build: erasure },
  { name: "audit", title: "Audit", group: "Governance", symbol: "audit", key: "a", build: audit },
];
