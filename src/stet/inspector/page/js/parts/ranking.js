// Why a hit stands where it does.

import { h } from "../dom.js";
import { capital } from "../format.js";

const SIGNALS = {
  words: "Shared words",
  meaning: "Similar meaning",
  neighbours: "Neighbouring turns",
  conversation: "Its conversation or file",
  feedback: "Likeness to the best hits",
  speaker: "Who said it",
  wording: "How it is worded",
  time: "When it was said",
  standing: "Importance",
};
const nameOf = (signal) => SIGNALS[signal] ?? capital(signal);

export function ranking({ explanation, score }) {
  if (!explanation) return null;
  const { "later word": isMovedUp, ...signals } = explanation;
  const parts = Object.entries(signals).filter(([, weight]) => Math.abs(weight) >= 0.005);
  parts.sort((a, b) => b[1] - a[1]);
  const [most, least] = [Math.max(0, parts[0]?.[1]), Math.min(0, parts.at(-1)?.[1])];
  const leading = parts.filter(([, weight]) => weight > 0).slice(0, 2);
  const gist = leading.map(([signal]) => nameOf(signal).toLowerCase()).join(", ") || "a weak match";
  const bar = ([signal, weight]) =>
    h(
      "li",
      h("span", nameOf(signal)),
      h(weight < 0 ? "i.against" : "i", {
        "--from": (Math.min(weight, 0) - least) / (most - least),
        "--share": Math.abs(weight) / (most - least),
      }),
      h("b", `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(2)}`),
    );
  const whose = isMovedUp === undefined ? "" : "It takes the score of the memory that it corrects. ";
  return h(
    "details.ranking",
    h("summary", `Why here: ${gist}${isMovedUp === undefined ? "" : ", in what it corrects"}`),
    h("ul", parts.map(bar)),
    h("p.hint", `${whose}Score ${score.toFixed(2)}. Each bar is what a signal adds, against the average candidate.`),
  );
}
