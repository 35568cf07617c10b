// Numbers, times and names in words.

const DAY = 86_400_000;
const UNITS = { year: 365 * DAY, month: 30 * DAY, day: DAY, hour: 3_600_000, minute: 60_000 };
const relative = new Intl.RelativeTimeFormat("en");
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const shortDays = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });
const longDays = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const clocks = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const two = (value) => String(value).padStart(2, "0");

export const number = (value) => value.toLocaleString();
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const memories = (count) => counted(count, "memory", "memories");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const day = (time) => days.format(new Date(time));
export const shortDay = (time) => shortDays.format(new Date(time));
export const longDay = (time) => longDays.format(new Date(time));
export const clock = (time) => clocks.format(new Date(time));
export const moment = (time) => moments.format(new Date(time));

/** Never rounded to all or to nothing. */
export function percent(part, whole) {
  const share = part && part < whole ? Math.min(Math.max(Math.round((100 * part) / whole), 1), 99) : part ? 100 : 0;
  return `${share}%`;
}

export function ago(time) {
  const distance = new Date(time) - Date.now();
  const [unit, size] = Object.entries(UNITS).find(([, size]) => Math.abs(distance) >= size) ?? [];
  return unit ? relative.format(Math.round(distance / size), unit) : "just now";
}

/** The local date, as a date input has it. */
export function dateOf(time) {
  const date = new Date(time);
  return `${String(date.getFullYear()).padStart(4, "0")}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
}

export const isDate = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(+startOf(text));
export const startOf = (date) => new Date(`${date}T00:00`);
export const endOf = (date) => new Date(`${date}T23:59:59.999`);
export const daysBetween = (first, last) => Math.round((startOf(last) - startOf(first)) / DAY);

export function daysFrom(date, count) {
  const moved = startOf(date);
  moved.setDate(moved.getDate() + count);
  return dateOf(moved);
}

export const today = () => dateOf(Date.now());

/** A date stands for its end. An exact time is passed on as it is, since a Date would drop its microseconds. */
export const asOf = (text) => (isDate(text) ? endOf(text).toISOString() : text || undefined);

/** The present with its UTC offset, which tells the server where the days begin. */
export function localNow() {
  const offset = -new Date().getTimezoneOffset();
  const clock = new Date(Date.now() + offset * 60_000).toISOString().slice(0, -1);
  return `${clock}${offset < 0 ? "-" : "+"}${two(Math.floor(Math.abs(offset) / 60))}:${two(Math.abs(offset) % 60)}`;
}

/** Of a path, the file and its folder. */
export const shortSource = (source) => source.replace(/^(?:\/|[A-Z]:\\).*[/\\]([^/\\]+[/\\][^/\\]+)$/, "$1");
export const projectName = (project) => project || "Global";

const OCCASIONS = [
  [/^sessionStart/i, "At the start of a session"],
  [/prompt|^BeforeAgent/i, "With a prompt"],
  [/^(pre|before)(Tool|Shell)/i, "Before a step"],
  [/^(post|after)(Tool|FileEdit)/i, "After a step"],
];

/** When a hook put memories before an agent. Each client has its own names for these events. */
export const occasion = (event) => OCCASIONS.find(([names]) => names.test(event))?.[1] ?? event;

export const FORMS = { statement: "Statements", turn: "Conversation turns", passage: "Note passages" };
export const KINDS = {
  constraint: "Constraints",
  convention: "Conventions",
  preference: "Preferences",
  decision: "Decisions",
  commitment: "Commitments",
  plan: "Plans",
  bug: "Bugs",
  pattern: "Patterns",
  fact: "Facts",
  entity: "Entities",
  event: "Events",
  note: "Notes",
};
