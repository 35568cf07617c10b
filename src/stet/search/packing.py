"""Packing memories into lines for a prompt: dated, cited, shown once, and within a budget of tokens."""

import re
from collections.abc import Collection, Sequence
from datetime import tzinfo
from pathlib import PurePath

from stet.model.embedding import Span
from stet.model.records import Record
from stet.model.results import Hit
from stet.text import text_cache
from stet.text.budget import clip, tokens_in
from stet.text.labels import same_words
from stet.text.sentences import sentence_spans

_LONGEST_LATER = 90  # tokens
_SMALLEST_EXCERPT = 24  # tokens
_LONGEST_LABEL = 80  # characters
_PROMPT_SHOWN = 40  # characters
_SHORTEST_REPEAT = 12  # characters. A shorter sentence, such as "Yes.", means something else each time
_COMPARED = 4000  # characters of a text in which repeats are looked for
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_BLANK_LINES = re.compile(r"\n\s*\n")


def line(record: Record, tokens: int, zone: tzinfo | None = None, *, with_source: bool = True) -> str:
    """Return the record as a line of at most `tokens` tokens, or "" if it cannot be shown in so few.

    A long text is cut at its match. Its further lines are indented, so that it cannot pose as another memory.
    """
    frame = _Frame(record, zone, with_source)
    return frame.fitted(record.text, tokens) or frame.clipped(tokens)[0]


def status_labels(record: Record) -> list[str]:
    """Return what a reader must know before relying on the record."""
    found: list[str] = [record.status] if record.status != "current" else []
    found += [f"only for {_label(record.reach)}"] if record.reach else []
    if record.is_shared:
        found.append("the repository's word")
    elif record.form == "statement" and record.provenance != "user":
        is_by_agent = record.channel == "agent" and not record.is_noticed
        found.append(f"agent's {record.provenance}" if is_by_agent else record.provenance)
    found += ["does not hold yet"] if record.is_yet_to_hold else []
    found += ["closed"] if record.closed else []
    if isinstance(record, Hit):
        found += [f"corrected by {record.correction.id}"] if record.correction else []
        found += ["probably a correction"] if record.follows and not record.followed_by else []
        found += [f"probably corrected by {id}" for id in record.followed_by[-1:]]
        found += [f"conflicts with {id}" for id in record.conflicts]
        is_named = record.later in (*record.followed_by[-1:], *record.conflicts)
        found += [f"see the later {record.later}"] if record.later and not is_named else []
        found += [f"source {record.origin.lower()}"] if record.origin else []
        for missing in record.missing_paths:
            fate = f"was renamed to {_label(missing.renamed_to)}" if missing.renamed_to else "is gone"
            found.append(f"{_label(missing.path)} {fate}")
    return found


class Packer:
    """Takes records, the most wanted first, for as long as they fit. A citation is an id and a date."""

    def __init__(self, budget: int, zone: tzinfo | None = None) -> None:
        self.left, self._zone = budget, zone
        self.lines: list[str] = []
        self.ids: list[str] = []
        """Of the records that were taken, in order."""
        self._shown: dict[object, set[str]] = {}
        """By speaker, the texts and sentences that have been shown."""

    def holds(self, record: Record) -> bool:
        """Tell whether a record has been added."""
        return record.id in self.ids

    def has_said(self, record: Record) -> bool:
        """Return whether all of the record's words have been shown, so that `add` would refuse it as a repeat."""
        shown = self._shown.get(_voice(record), set())
        whole = [(0, len(record.text))]
        return same_words(record.text[:_COMPARED]) in shown or not _without(record.text, whole, shown)

    def add(self, record: Record, most: int, *, title: str | None = None, at: int | None = None) -> bool:
        """Add a line of at most `most` tokens, under `title` and at line `at`, and return whether that was done.

        It is not done for a repeat, for what does not fit, or for what would stand without its correction.
        """
        if self.holds(record) or _lacks_correction(record, self.ids):
            return False
        heading = [title] if title and title not in self.lines else []
        room = min(most, self.left - sum(tokens_in(f"{part}\n") for part in heading))
        shown = self._shown.setdefault(_voice(record), set())
        text, quoted = _unseen(_Frame(self._without_shown_prompt(record), self._zone, with_source=False), shown, room)
        if not text:
            return False
        place = len(self.lines) if at is None else at
        self.lines[place:place] = [*heading, text]
        self.left -= sum(tokens_in(f"{part}\n") for part in (*heading, text))
        self.ids.append(record.id)
        shown.add(same_words(record.text[:_COMPARED]))
        if record.form != "passage":  # under another heading, a note's sentence is about something else
            shown.update(_wordings(record.text, quoted).values())
        return True

    def _without_shown_prompt(self, record: Record) -> Record:
        """Return a reply without the opening of its prompt, if a line has those words already."""
        if not (isinstance(record, Hit) and record.in_reply_to):
            return record
        opening = record.in_reply_to[: sentence_spans(record.in_reply_to)[0][1]]
        is_shown = any(same_words(opening) in shown for shown in self._shown.values())
        return record._replace(in_reply_to=None) if is_shown else record

    def text(self) -> str:
        """Return the lines as one text."""
        return "\n".join(self.lines)


class _Frame:
    """What stands around a record's words in its line: the date and who spoke, and the citation."""

    def __init__(self, record: Record, zone: tzinfo | None, with_source: bool) -> None:
        self.record = record
        who = _attribution(record, with_source)
        self._opening = f"- {record.at.astimezone(zone):%Y-%m-%d} {who + ': ' if who else ''}"
        source = _label(record.citation) if with_source and record.citation else None
        self._cited = ", ".join(filter(None, (record.id, source, *status_labels(record))))

    def fitted(self, words: str, tokens: int) -> str:
        """Return the line for these of the record's words, or "" if it takes too many tokens."""
        if len(words) > 4 * tokens:
            return ""
        cited = self._cited if words == self.record.text else f"{self._cited}, cut"
        if self.record.form == "turn":
            words = _BLANK_LINES.sub("\n", words).strip()
        words = _LINE_BREAK.sub("\n  ", words)
        whole = f'{self._opening}"{words}" [{cited}]' if self.record.is_noticed else f"{self._opening}{words} [{cited}]"
        return whole if tokens_in(whole) < tokens else ""

    def clipped(self, tokens: int, span: Span | None = None) -> tuple[str, list[Span]]:
        """Return the line for as much as fits from the start of `span` or of the match, and the span that it quotes."""
        record = self.record
        span = span or (record.span if isinstance(record, Hit) else None)
        start = span[0] if span else 0
        room = tokens - tokens_in(f'{self._opening}"" [{self._cited}, cut]\n')
        for size in (room, room * 9 // 10, room * 2 // 3):  # indenting takes tokens too
            words = clip(record.text, size, span)
            text = self.fitted(words, tokens) if size >= _SMALLEST_EXCERPT else ""
            if text:
                return text, [(start, start + len(words.strip("…")))]
        return "", []


def _voice(record: Record) -> object:
    """Return what two records must share to repeat each other. Rules for other files or sections do not."""
    section = record.heading.partition(" > ")[2] if record.heading and record.is_from_rule_file else None
    if record.reach or section:
        return record.reach, section
    if record.form == "statement" and not record.is_from_rule_file and (record.heading or record.whose):
        return record.speaker, record.heading, record.whose
    return record.speaker


def _lacks_correction(record: Record, ids: Collection[str]) -> bool:
    """Tell whether a record is outdated, and its correction is not among these ids."""
    return isinstance(record, Hit) and record.correction is not None and record.correction.id not in ids


def _unseen(frame: _Frame, shown: Collection[str], tokens: int) -> tuple[str, list[Span]]:
    """Return the line for what has not been shown of a record, or "", and the spans that it quotes.

    Only a turn loses single sentences. A statement or a note is shown whole, or is a repeat.
    """
    record = frame.record
    if same_words(record.text[:_COMPARED]) in shown:
        return "", []
    if isinstance(record, Hit) and record.passages:
        return _best_passages(frame, record.passages, shown, tokens)
    whole = [(0, len(record.text))]
    fresh = _without(record.text, whole, shown)
    if not fresh:
        return "", []
    spans = fresh if record.form == "turn" else whole
    if text := frame.fitted(_excerpt(record.text, spans), tokens):
        return text, spans
    match = record.span if isinstance(record, Hit) and record.span else whole[0]
    unseen_match = _without(record.text, [match], shown) if record.form == "turn" else [match]
    return frame.clipped(tokens, unseen_match[0]) if unseen_match else ("", [])


def _best_passages(
    frame: _Frame, passages: Sequence[Span], shown: Collection[str], tokens: int
) -> tuple[str, list[Span]]:
    """Return the line for as many of a reply's passages as fit, which come best first, and the spans that it quotes."""
    text, taken, best_line = frame.record.text, list[Span](), ""
    for passage in passages:
        fresh = _without(text, [passage], shown)
        longer_line = fresh and frame.fitted(_excerpt(text, taken + fresh), tokens)
        if longer_line:
            best_line, taken = longer_line, taken + fresh
        elif fresh and not taken:
            return frame.clipped(tokens, fresh[0])
    return best_line, taken


@text_cache(512)
def _sentence_wording(sentence: str) -> str:
    """Return `same_words` of a sentence, which is asked for several times while one line is packed."""
    return same_words(sentence)


def _wordings(text: str, spans: Sequence[Span]) -> dict[Span, str]:
    """Return the sentences within the spans that are long enough to be told again as repeats."""
    found = {}
    for start, end in spans:
        for first, last in sentence_spans(text[start : min(end, start + _COMPARED)]):
            wording = _sentence_wording(text[start + first : start + last])
            if len(wording.encode()) >= _SHORTEST_REPEAT:
                found[start + first, start + last] = wording
    return found


def _without(text: str, spans: Sequence[Span], shown: Collection[str]) -> list[Span]:
    """Return what is left of the spans without the sentences that have been shown."""
    left = []
    for start, end in spans:
        repeats = [span for span, wording in _wordings(text, [(start, end)]).items() if wording in shown]
        starts, ends = [start, *(last for _, last in repeats)], [*(first for first, _ in repeats), end]
        left += [(first, last) for first, last in zip(starts, ends, strict=True) if text[first:last].strip()]
    return left if left or any(text[start:end].strip() for start, end in spans) else list(spans)


def _excerpt(text: str, spans: Sequence[Span]) -> str:
    """Return the spans in the order of the text, with "…" wherever something is left out."""
    parts, reached = [], 0
    for start, end in sorted(spans):
        if text[reached:start].strip():
            parts.append("… ")
        parts.append(text[max(start, reached) : end])
        reached = max(reached, end)
    joined = "".join(parts)
    return joined.rstrip() + " …" if text[reached:].strip() else joined


def _attribution(record: Record, with_source: bool) -> str:
    """Return who spoke and in reply to what, or under which heading or in which note the text stands."""
    if record.is_noticed:
        return "user said"
    who = record.speaker or _trail(record) or (record.role if record.form == "turn" else "")
    if record.form == "statement":
        about = f"about {', '.join(record.whose)}" if record.whose else None
        who = ", ".join(filter(None, (_trail(record), about, record.speaker)))
    if not who and record.lines and record.source and not (with_source or record.is_shared):
        who = PurePath(record.source).name
    if not (isinstance(record, Hit) and record.in_reply_to):
        return _label(who)
    prompt = " ".join(record.in_reply_to.replace('"', "'").split())
    if len(prompt) > _PROMPT_SHOWN:
        opening = prompt[:_PROMPT_SHOWN]
        prompt = f"{opening.rpartition(' ')[0] or opening}…"
    return f'{_label(who)}, to "{prompt}"'


def _trail(record: Record) -> str | None:
    """Return a record's headings. A rule's long trail loses its outer ones, and the last if that leads its text."""
    if not (record.heading and record.is_from_rule_file):
        return record.heading
    titles = record.heading.split(" > ")
    if len(titles) > 1 and record.text.startswith(titles[-1]):
        titles.pop()
    while len(titles) > 1 and len(" > ".join(titles)) > _LONGEST_LABEL:
        del titles[0]
    return " > ".join(titles)


def _label(label: str) -> str:
    """Return the label on one line. The end of a path or of a trail of headings tells most."""
    flat = " ".join(label.split())
    return flat if len(flat) <= _LONGEST_LABEL else f"…{flat[-_LONGEST_LABEL:]}"


def pack_with_newer(
    packer: Packer, hits: Sequence[Hit], most: int, *, title: str | None = None, known: Collection[str] = ()
) -> None:
    """Add a hit, which stands last, behind the newer statements that lead to it, each within `most` tokens.

    What the reader knows is left out. If there is no room for a newer one, there is none for what came before it.
    """
    for hit in hits:
        if hit.id in known or packer.holds(hit):
            continue
        room = most if hit is hits[-1] else min(most, _LONGEST_LATER)
        if not packer.add(hit, room, title=title) and not packer.has_said(hit):
            return
