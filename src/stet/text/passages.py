"""Cutting a note along its own structure, into passages that can be ranked and cited."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, MutableSequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, pairwise, takewhile
from typing import TYPE_CHECKING

from stet.text.sentences import sentence_spans

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Span = tuple[int, int]
_Cut = tuple[int, int, str | None]  # a span and its heading

_TARGET = 1000  # blocks are packed up to this many characters
_HUGE = 3000  # a block stays whole up to this many
_LEAD_IN = 200  # anything shorter, such as a heading or "Run this:", stays with what follows it
_SHORT_SECTION, _WITH_A_SHORT_SECTION = 300, 1400
_LONGEST_TITLE = 200
# Each line, cell and section takes kilobytes to parse or to store, so beyond these a note's structure is not followed.
_MOST_LINES_AND_CELLS, _MOST_HEADINGS = 150_000, 20_000

_NEWLINE = re.compile(r"\r\n?|\n")
_FRONT_MATTER_ENDS = {"---": ("---", "..."), "+++": ("+++",)}
_SETTING = re.compile(r"[\w-]+ ?[:=]")
_LINK = re.compile(r"\[[^][]*\]\([^()]*\)")
_LABEL = re.compile(r".{0,48}(?<![.!?。！？])")  # a date, an author or a status, and no sentence
_MOST_LABELS = 4


@dataclass(frozen=True, slots=True)
class Passage:
    """One stretch of a note, with its heading and its lines."""

    text: str
    """The source lines, verbatim. Only a giant line is ever given in parts."""
    heading: str | None
    """The path to the section that holds all of it, as in "Title > Section"."""
    lines: tuple[int, int]
    """The first and the last, counted from 1."""
    start: int = 0
    """Where it begins in the note, in characters."""


@dataclass(slots=True)
class _Outline:
    """Where a note may be cut, by line index."""

    headings: dict[int, tuple[int, str]] = field(default_factory=dict)
    """The level and title of each line that opens a section."""
    blocks: MutableSequence[int] = field(default_factory=list)
    """Paragraphs, fences, tables and list items."""
    inner: MutableSequence[int] = field(default_factory=list)
    """The blocks within list items."""
    front_matter: int = 0
    """How many lines it takes."""


@dataclass(frozen=True, slots=True)
class _Section:
    """The lines under one heading, up to the next."""

    heading: str | None
    first: int
    stop: int
    has_subsection: bool
    is_stub: bool
    """Nothing but a title, front matter or labels: it would match a question well and answer nothing."""


def passages(text: str, *, markdown: bool) -> list[Passage]:
    """Return the passages of a note, in order.

    They follow its sections, so an edit leaves most of them as they were.
    """
    note = _Note(text)
    is_parsed = markdown and len(note.starts) + text.count("|") <= _MOST_LINES_AND_CELLS
    outline = _markdown_outline(list(note.lines())) if is_parsed else _plain_outline(note)
    if len(outline.headings) > _MOST_HEADINGS:
        outline.headings.clear()
    return [
        Passage(text[start:end], heading, (bisect_right(note.starts, start), bisect_right(note.starts, end - 1)), start)
        for start, end, heading in _join_short_sections(_by_section(note, outline))
    ]


def smallest_spans(text: str) -> Iterator[tuple[int, int, int]]:
    """Yield the start, end and line of each stretch that no passage is cut within: a line, or part of a giant one."""
    note = _Note(text)
    for start, end in note.pieces(0, len(note.starts), []):
        yield start, end, bisect_right(note.starts, start)


def _by_section(note: "_Note", outline: _Outline) -> Iterator[_Cut]:
    """Yield the span and the heading of each passage, section by section."""
    for group in _join_stubs(_sections(outline, note)):
        *stubs, section = group
        spans = _pack(note.pieces(section.first, section.stop, [outline.blocks, outline.inner]))
        headings = [section.heading] * len(spans)
        if stubs:
            *apart, opening = _pack(note.pieces(stubs[0].first, section.first, [outline.blocks, outline.inner]))
            fits = spans[0][1] - opening[0] <= _HUGE + _LEAD_IN
            spans = [*apart, (opening[0], spans[0][1]), *spans[1:]] if fits else [*apart, opening, *spans]
            title = next((part.heading for part in group if part.heading), None)
            headings = [title] * (len(apart) + 1) + headings[fits:]
        yield from ((*span, heading) for span, heading in zip(spans, headings, strict=True))


def _join_short_sections(cuts: Iterable[_Cut]) -> list[_Cut]:
    """Return the passages with each brief section joined to the one before it.

    A brief section, such as "Decision: we will", is asked for in the words of the longer one that leads up to it.
    """
    joined: list[_Cut] = []
    for start, end, heading in cuts:
        if joined and end - start <= _SHORT_SECTION:
            first, last, before = joined[-1]
            shared = _shared_path(before, heading)
            if shared and before != heading and last - first >= _LEAD_IN and end - first <= _WITH_A_SHORT_SECTION:
                joined[-1] = first, end, shared
                continue
        joined.append((start, end, heading))
    return joined


def _shared_path(one: str | None, other: str | None) -> str:
    """Return the headings with which two paths both begin."""
    pairs = zip((one or "").split(" > "), (other or "").split(" > "), strict=False)
    return " > ".join(title for title, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


class _Note:
    """A note's text, addressed by line."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.starts = array("q", chain([0], (newline.end() for newline in _NEWLINE.finditer(text))))

    def line(self, index: int) -> str:
        """Return a line without its ending. Lines are not kept, since there may be millions."""
        end = self.starts[index + 1] if index + 1 < len(self.starts) else len(self._text)
        return self._text[self.starts[index] : end].rstrip("\r\n")

    def lines(self, first: int = 0, stop: int | None = None) -> Iterator[str]:
        """Return the lines from `first` up to `stop`, one at a time."""
        return map(self.line, range(first, len(self.starts) if stop is None else stop))

    def _first_filled(self, indexes: Iterable[int]) -> int:
        """Return the first of these lines that is not blank, or -1."""
        return next((index for index in indexes if self.line(index).strip()), -1)

    def pieces(self, first: int, stop: int, cuts: list[MutableSequence[int]]) -> Iterator[Span]:
        """Yield the character spans between the coarsest cuts.

        A huge one is cut at the next finer, and at last by line.
        """
        if cuts:
            between = cuts[0][bisect_right(cuts[0], first) : bisect_left(cuts[0], stop)]
            edges: Iterable[int] = chain([first], between, [stop])
        else:
            edges = range(first, stop + 1)
        for above, below in pairwise(edges):
            top = self._first_filled(range(above, below))
            if top < 0:
                continue
            bottom = self._first_filled(reversed(range(top, below)))
            start, end = self.starts[top], self.starts[bottom] + len(self.line(bottom))
            if end - start <= _HUGE:
                yield start, end
            elif top < bottom:
                yield from self.pieces(top, bottom + 1, cuts[1:])
            else:
                yield from ((start + left, start + right) for left, right in _parts_of_line(self.line(top)))


def _parts_of_line(line: str) -> Iterator[Span]:
    """Yield the spans of a giant line: whole sentences if they are short enough, else whole words, else what fits."""
    for start, stop in sentence_spans(line):
        while start < stop:
            end = stop
            if stop - start > _TARGET:
                end = line.rfind(" ", start + _LEAD_IN, start + _TARGET) + 1 or start + _TARGET
            part = line[start:end]
            if part.strip():
                yield end - len(part.lstrip()), start + len(part.rstrip())
            start = end


def _pack(pieces: Iterable[Span]) -> list[Span]:
    """Return consecutive pieces joined into spans of about the target size."""
    packed: list[Span] = []
    for start, end in pieces:
        if packed:
            first, last = packed[-1]
            if end - first <= (_HUGE + _LEAD_IN if last - first < _LEAD_IN else _TARGET):
                start = packed.pop()[0]
        packed.append((start, end))
    return packed


def _join_stubs(sections: Iterable[_Section]) -> Iterator[list[_Section]]:
    """Yield each section with the stubs that lead up to it, such as a title, its date and "Status: accepted"."""
    group: list[_Section] = []
    for section in sections:
        title = next((stub.heading for stub in group if stub.heading), None)
        if title and not (section.heading or "").startswith(f"{title} > "):
            yield group
            group = []
        group.append(section)
        if not section.is_stub or not group[0].has_subsection:
            yield group
            group = []
    if group:
        yield group


def _sections(outline: _Outline, note: _Note) -> Iterator[_Section]:
    """Yield a note's sections, each with its path of headings."""
    edges = [*outline.headings, len(note.starts)]
    if any(map(str.strip, note.lines(0, edges[0]))):
        is_stub = outline.front_matter > 0 and _only_labels(note.lines(outline.front_matter, edges[0]))
        yield _Section(None, 0, edges[0], bool(outline.headings), is_stub)
    path: list[tuple[int, str]] = []
    for first, stop in pairwise(edges):
        level, title = outline.headings[first]
        path = [*(above for above in path if above[0] < level), (level, title[:_LONGEST_TITLE])]
        has_subsection = stop in outline.headings and outline.headings[stop][0] > level
        has_body = bisect_left(outline.blocks, stop) - bisect_left(outline.blocks, first) > 1
        # A heading with nothing but subsections answers nothing by itself, and is found through their paths.
        if has_body or not has_subsection or len(title) > _LONGEST_TITLE:
            heading = " > ".join(name for _, name in path if name) or None
            yield _Section(heading, first, stop, has_subsection, _only_labels(note.lines(first + 1, stop)))


def _only_labels(lines: Iterable[str]) -> bool:
    """Tell whether these lines are at most a few labels, such as a date and an author."""
    filled = [line.strip() for line in lines if line.strip()]
    if len(filled) > _MOST_LABELS:
        return False
    return all(len(line) <= _LEAD_IN and _LABEL.fullmatch(_LINK.sub("", line)) for line in filled)


def _plain_outline(note: _Note) -> _Outline:
    """Return the outline of plain text, in which a block begins after each blank line."""
    return _Outline(blocks=array("q", (index + 1 for index, line in enumerate(note.lines()) if not line.strip())))


def _markdown_outline(lines: list[str]) -> _Outline:
    """Return the headings and the blocks of a Markdown note."""
    skipped = front_matter_length(lines)
    outline = _Outline(front_matter=skipped)
    tokens = block_parser().parse("\n" * skipped + "\n".join(lines[skipped:]).removeprefix("\ufeff"))
    for index, token in enumerate(tokens):
        if token.map is None or token.type in ("inline", "bullet_list_open", "ordered_list_open"):
            continue
        is_block = token.level == (1 if token.type == "list_item_open" else 0)
        (outline.blocks if is_block else outline.inner).append(token.map[0])
        # Prose or a quotation with a rule right under it is a heading only by accident.
        if is_block and token.type == "heading_open":
            title = tokens[index + 1].content
            if token.markup.startswith("#") or not ("\n" in title or title.startswith(">")):
                outline.headings[token.map[0]] = (int(token.tag[1]), " ".join(title.split()))
    return outline


def front_matter_length(lines: list[str]) -> int:
    """Return how many lines a note's front matter takes, or 0.

    A note may also open with a rule, which a blank line and prose follow.
    """
    ends = _FRONT_MATTER_ENDS.get(lines[0].strip("\ufeff \t"))
    if not ends or len(lines) < 2:
        return 0
    if not lines[1].strip() and not _SETTING.match(next((line for line in lines[1:] if line.strip()), "")):
        return 0
    return next((index + 1 for index in range(1, len(lines)) if lines[index].rstrip() in ends), 0)


@cache
def block_parser() -> "MarkdownIt":
    """Return the Markdown parser, which reads only the structure of blocks."""
    from markdown_it import MarkdownIt

    # Only the outer structure is wanted. Quotations and link definitions can take quadratic time, and read as
    # paragraphs they are cut in the same places.
    parser = MarkdownIt("commonmark", {"maxNesting": 50}).enable("table")
    return parser.disable(["inline", "text_join", "blockquote", "reference"])
