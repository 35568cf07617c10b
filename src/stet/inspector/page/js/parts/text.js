// A memory's own words: cut short, with the query marked, or set against an earlier version.

import { h } from "../dom.js";

const LONGEST = 420;
const MOST_WORDS = 300;
const FRONT_MATTER = /^(---|\+\+\+)\n.*?\n\1\n\s*(?=\S)/s;

/** For a list: without front matter and blank lines, and of a long text only the part that matched best. */
export const excerpt = (memory) => cut(memory).replace(/\n\s*\n/g, "\n");

/** The part of a text that leads up to a span of it and follows it, with the span marked. */
export function around(memory, span) {
  if (!span) return excerpt(memory);
  const points = Array.from(memory.text);
  const [start, end] = [Math.max(span[0] - LONGEST / 3, 0), span[1] + LONGEST / 3];
  const part = (from, to) => points.slice(from, to).join("");
  return [start > 0 && "… ", part(start, span[0]), h("mark", part(...span)), part(span[1], end), points[end] && " …"];
}

/** The server counts code points, and JavaScript does not. */
function cut({ text, span, form }) {
  const settings = (form === "passage" && text.match(FRONT_MATTER)?.[0]) || "";
  if (text.length - settings.length <= LONGEST) return text.slice(settings.length);
  const start = Math.max(span?.[0] ?? 0, Array.from(settings).length);
  const points = Array.from(text.slice(0, 2 * (start + LONGEST + 1)));
  return `${start ? "… " : ""}${points.slice(start, start + LONGEST).join("")}${points[start + LONGEST] ? " …" : ""}`;
}

/** Marks the words that begin as a longer word of the query does, which is near enough to what the stemmer finds. */
export function marked(text, query) {
  const words = query?.match(/[\p{L}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => word.length > 3 || words.length < 3 || /\d/.test(word));
  if (!telling.length) return text;
  const stems = telling.map((word) => word.slice(0, Math.max(4, word.length - 2)));
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])((?:${stems.join("|")})[\\p{L}\\p{N}]*)`, "iu");
  return text.split(pattern).map((part, place) => (place % 2 ? h("mark", part) : part));
}

/** Both texts whole, with the words that only one has struck out or underlined, if they have much in common. */
export function compared(before, after, [gone, come] = ["del", "ins"]) {
  const [old, now] = [before, after].map((text) => text.split(/(?<=\s)(?=\S)/));
  if (Math.max(old.length, now.length) > MOST_WORDS) return [before, after].map((text) => excerpt({ text }));
  const [keptOld, keptNow] = shared(old.map(bare), now.map(bare));
  if (keptOld.size < Math.min(old.length, now.length) / 2) return [before, after];
  return [runs(old, keptOld, gone), runs(now, keptNow, come)];
}

const bare = (word) => word.trim().replace(/[.,;:!?]$/, "");

/** The places, in each list, of their longest common subsequence. */
function shared(a, b) {
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      longest[i][j] = a[i] === b[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
  const [inA, inB] = [new Set(), new Set()];
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    if (a[i] === b[j]) {
      inA.add(i++);
      inB.add(j++);
    } else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return [inA, inB];
}

function runs(words, kept, tag) {
  const parts = [];
  words.forEach((word, place) => {
    if (place && kept.has(place) === kept.has(place - 1)) parts.at(-1).text += word;
    else parts.push({ text: word, isKept: kept.has(place) });
  });
  return parts.map(({ text, isKept }) => (isKept ? text : [h(tag, text.trimEnd()), text.slice(text.trimEnd().length)]));
}
