"""Cuts an agent's instructions into rules: each list item and each paragraph, with the code that follows it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import get_args

from markdown_it.token import Token

from stet.errors import InvalidInputError
from stet.ingest import rule_paths
from stet.ingest.front_matter import FrontMatter, front_matter
from stet.ingest.inputs import CLIENTS, Input, parts_of_path
from stet.ingest.readers import columns, shared_statements, transcripts
from stet.ingest.repository import Repository, storable
from stet.ingest.rule_paths import is_rule_file as is_rule_file
from stet.ingest.source_records import Fault, SourceRecord
from stet.model.records import Kind
from stet.text import lexicon
from stet.text.passages import block_parser
from stet.text.secrets import cleaned
from stet.text.sentences import sentences

LARGEST = 1_000_000  # bytes
_CITED = 100_000  # characters. To follow a rule in its file takes a pass over all of that
_ENTRY = re.compile(r"^§ *$", re.MULTILINE)  # Hermes puts this line between its entries
_MARKER = re.compile(r"^\s*(?:(?:[-*+•]|\d{1,9}[.)])\s+)+(?:\[[ xX]\]\s+)?|^#{1,6} +")
_COMMENT = re.compile(r"^ {0,3}<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_NO_RULE = re.compile(r"(?:@\S++\s*|</?[\w-]+>\s*)+|[\W_]*")  # includes of other files, bare tags, ornaments
_BOLD_TITLE = re.compile(r"(\*\*?)[^*.!\n]{1,40}\1")
_SHORT = re.compile(r"(?:[^\s.!?。]+ ){0,4}[^\s.!?。]+")
_TURNING, _ORDERING, _POINTING = (
    re.compile(lexicon.load("rule_files")[name], re.IGNORECASE | re.VERBOSE)
    for name in ("turning", "ordering", "pointing")
)
_EVERY_FILE = frozenset({"*", "**", "**/*", "*.*", "**/*.*"})
_LONGEST_LEAD, _LONGEST_CAPTION = 200, 80  # characters
_CLAUDES_MEMORY = re.compile(r"/\.claude/projects/[^/]+/memory/[^/]+\.md$")
_PASTED = re.compile(r"^[\s\d.)#*+•-]+")  # marks as a word processor writes them
_WRAPPED_AT = 60
_DEEPEST = 20  # lists. Not far below that, the parser passes over the rest of the file


def _is_claudes(name: str) -> bool:
    """Return whether a file is one of the memories that Claude Code keeps for a project."""
    return "memory" in name and bool(_CLAUDES_MEMORY.search("/".join(parts_of_path(name))))


def read(input: Input) -> Iterator[SourceRecord | Fault]:
    """Yield the rules of a file. It is masked before the cut, which might part a credential."""
    is_shared = rule_paths.is_shared(input.name)
    text, masked = cleaned(input.text(shared_statements.LARGEST if is_shared else LARGEST), keep_lines=True)
    settings, folder = _settings_of(text), home_of(input.path)
    meta = columns.extras({"globs": ", ".join(_globs(settings))})
    at, tags = settings.date, settings.tags
    body = "\n" * settings.length + "\n".join(text.split("\n")[settings.length :])
    try:
        for rule in _shared_in(body, settings) if is_shared else rules_in(body):
            lines = rule.lines if input.path and len(text) <= _CITED else None
            labels = {**(meta or {}), **(rule.meta or {})} or None
            yield replace(rule, at=at, tags=tags, meta=labels, folder=folder, lines=lines, masked=masked)
    except InvalidInputError as error:
        yield Fault(None, str(error))


def _settings_of(text: str) -> FrontMatter:
    """Return a file's settings. Cursor's editor often puts an empty block of its own above the one that was written."""
    first = front_matter(text)
    second = front_matter("\n".join(text.split("\n")[first.length :]))
    if not first.length or second.settings.keys().isdisjoint(("globs", "alwaysapply")):
        return first
    given = {name: values for name, values in first.settings.items() if any(values)}
    return FrontMatter(first.length + second.length, second.settings | given)


def _shared_in(body: str, settings: FrontMatter) -> Iterator[SourceRecord]:
    """Yield the one statement of a file that `stet share` wrote, or the rules of one that was written by hand.

    Its key goes into `meta`, where it can tell a disagreement and cannot replace the user's own value.
    """
    kind = next((kind for kind in get_args(Kind) if [kind] == settings.listed("kind")), None)
    if kind is None:
        yield from rules_in(body)
    elif text := body.strip():
        first = body[: body.index(text)].count("\n") + 1
        meta = columns.extras({"key": " ".join(settings.settings.get("key", ())).strip()})
        yield SourceRecord(
            text=text, kind=kind, meta=meta, lines=(first, first + text.count("\n")), line=first, together=True
        )


def _globs(settings: FrontMatter) -> list[str]:
    """Return the patterns of the files that the rules are for, or none if they are for all."""
    globs = [glob for name in ("globs", "paths", "applyto") for glob in settings.listed(name)]
    is_always = [value.lower() for value in settings.listed("alwaysapply")] == ["true"]
    return [] if is_always or _EVERY_FILE.intersection(globs) else globs


def folder_of(path: Path) -> str:
    """Return the folder that a rule file governs, from the top of its repository. It is "" for the whole, or none."""
    repository = Repository.enclosing(path.parent)
    if not (repository and path.is_relative_to(repository.workspace)):
        return ""
    return rule_paths.governed(storable(path.relative_to(repository.workspace)))


def rules_in(text: str) -> Iterator[SourceRecord]:
    """Yield the rules of a text that has been masked."""
    if _ENTRY.search(text):
        yield from (SourceRecord(text=entry.strip(), together=True) for entry in _ENTRY.split(text) if entry.strip())
        return
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    lines = [
        _PASTED.sub(lambda found: found[0].replace("\xa0", " ").replace("•", "-"), line.rstrip())
        for line in text.split("\n")
    ]
    for block in _blocks(lines):
        for first, stop in _separate(lines, block):
            marker = _MARKER.match(lines[first])
            indent = len(marker[0]) if marker else 0
            rest = (line.removeprefix(" " * indent) for line in lines[first + 1 : stop])
            rule = "\n".join([lines[first][indent:], *rest]).strip()
            if not _NO_RULE.fullmatch(rule):
                last = first + rule.count("\n") + 1
                yield SourceRecord(
                    text=block.lead + rule,
                    heading=block.heading,
                    lines=(first + 1, last),
                    line=first + 1,
                    together=True,
                )


@dataclass(slots=True)
class _Block:
    first: int
    stop: int
    heading: str | None
    lead: str
    """What introduces its list. "Never:" turns the meaning of each item round, so each is stored with it."""
    is_prose: bool


class _Outline:
    """Goes through a file's tokens, keeping track of the headings and leads that each block stands under."""

    def __init__(self, lines: list[str]) -> None:
        self.blocks: list[_Block] = []
        self._lines = lines
        self._titles: list[tuple[int, str]] = []
        self._lists = [("", "")]
        """For each open list, its lead and its caption: a sentence before it that may or may not be about it."""
        self._is_open = False
        """Whether what comes next goes on from the last block."""

    def take(self, token: Token, following: Token) -> None:
        """Take in the next Markdown token: a heading, the start or end of a list, or content."""
        is_bold = token.type == "paragraph_open" and token.level == 0 and _BOLD_TITLE.fullmatch(following.content)
        is_title = is_bold and ":" not in following.content and not _ORDERING.search(following.content)
        if token.type == "heading_open" or is_title:
            self._title(token, following.content, 7 if is_bold else int(token.tag[1]))
        elif token.type.endswith("_list_open"):
            if len(self._lists) > _DEEPEST:
                line = (token.map or (0, 0))[0] + 1
                raise InvalidInputError(f"Line {line} is nested more than {_DEEPEST} lists deep. Flatten it.")
            self._lists.append(self._opening_of(token))
        elif token.type.endswith("_list_close"):
            self._lists.pop()
            self._is_open = False
        elif token.type in ("list_item_open", "hr"):
            self._is_open = False
        elif token.type in ("paragraph_open", "fence", "code_block", "table_open", "html_block"):
            self._content(token)

    def _title(self, token: Token, text: str, level: int) -> None:
        self._titles = [title for title in self._titles if title[0] < level]
        if _ORDERING.match(text) and token.map:
            self.blocks.append(_Block(token.map[0], token.map[0] + 1, _trail(self._titles), "", is_prose=False))
        self._titles.append((level, text.strip("*")[:200]))
        self._is_open = False

    def _opening_of(self, token: Token) -> tuple[str, str]:
        """Return the lead and the caption of a list that begins here."""
        lead, caption = self._lists[-1]
        before = "\n".join(self._lines[self.blocks[-1].first : self.blocks[-1].stop]) if self._is_open else ""
        text = _MARKER.sub("", before).strip()
        last = sentences(text.rpartition("\n\n")[2])[-1].strip() if text and not text.endswith("```") else ""
        if _is_lead(text) or (last == text and _introduces(last)):
            return self.blocks.pop().lead + _as_lead(text), caption
        if _introduces(last):
            return lead + _as_lead(last), caption
        is_words = not _NO_RULE.fullmatch(last) and not last.endswith("|")
        if is_words and len(last) <= _LONGEST_CAPTION and not (token.level == 0 and _ORDERING.match(last)):
            caption = " ".join(last.split())
        if token.level == 0 and self._titles and _TURNING.search(self._titles[-1][1]):
            return _as_lead(self._titles[-1][1]), caption
        return lead, caption

    def _content(self, token: Token) -> None:
        first, stop = token.map or (0, 0)
        is_prose = token.type in ("paragraph_open", "html_block")
        if self._is_open and (not is_prose or token.level > 0):
            self.blocks[-1].stop, self.blocks[-1].is_prose = stop, False
        else:
            lead, caption = self._lists[-1]
            heading = _trail([*self._titles, (0, caption)])
            self.blocks.append(_Block(first, stop, heading, lead, is_prose and token.level == 0))
        self._is_open = True


def _blocks(lines: list[str]) -> list[_Block]:
    outline, tokens = _Outline(lines), block_parser().parse("\n".join(lines))
    for token, following in pairwise([*tokens, *tokens[-1:]]):
        outline.take(token, following)
    return outline.blocks


def _trail(titles: list[tuple[int, str]]) -> str | None:
    return " > ".join(title for _, title in titles if title) or None


def _is_lead(text: str) -> bool:
    """Return whether the text before a list only introduces it, with a colon or as a title that has no marks."""
    if len(text) <= _LONGEST_LEAD and (text.rstrip("*_").endswith(":") or _BOLD_TITLE.fullmatch(text)):
        return True
    if not _SHORT.fullmatch(text):
        return False
    first, *others = text.split()
    is_capitalized = first.istitle() and all(word.istitle() or word in ("and", "&", "of") for word in others)
    return is_capitalized or bool(_TURNING.search(text) and not _ORDERING.search(text))


def _introduces(sentence: str) -> bool:
    """Tell whether the last sentence before a list is about that list, whatever mark it ends in."""
    return sentence.rstrip("*_").endswith((":", "：")) or bool(_POINTING.search(sentence.strip("*_ ")))


def _as_lead(text: str) -> str:
    return f"{text} " if text.rstrip("*_").endswith(tuple(":：.!。")) else f"{text}: "


def _separate(lines: list[str], block: _Block) -> list[tuple[int, int]]:
    """Return the line ranges of a block's rules.

    People also write one rule a line with no marks, which is told here from a wrapped paragraph.
    """
    solid = [line.strip() for line in lines[block.first : block.stop]]
    is_listed = block.is_prose and all(
        not below[:1].islower()
        and (above.endswith(tuple(".!?。>")) or (len(above) < _WRAPPED_AT and above[-1:] not in ",:"))
        for above, below in pairwise(solid)
    )
    return [(line, line + 1) for line in range(block.first, block.stop)] if is_listed else [(block.first, block.stop)]


def home_of(path: Path | None) -> str | None:
    """Return the folder that tells a rule file's project. One in a client's own folder is for every project."""
    if path and _is_claudes(str(path)):
        return transcripts.working_folder(path.parents[1])
    if path and any(path.is_relative_to(Path.home().resolve() / name) for name in CLIENTS):
        return path.anchor
    return str(path.parent) if path and Repository.enclosing(path.parent) else None
