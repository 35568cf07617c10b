"""An agent's instructions, cut into rules: each list item and each paragraph, with the code that follows it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from stet.errors import InvalidInputError
from stet.ingest import columns, transcripts
from stet.ingest.front_matter import front_matter
from stet.ingest.inputs import CLIENTS, RULE_FILES, Input, parts_of_path
from stet.ingest.items import Fault, Item
from stet.ingest.repository import Repository
from stet.text import lexicon
from stet.text.passages import block_parser
from stet.text.secrets import cleaned

LARGEST = 1_000_000  # bytes
_CITED = 100_000  # characters. To follow a rule in its file takes a pass over all of that
_ENTRY = re.compile(r"^§ *$", re.MULTILINE)  # Hermes puts this line between its entries
_MARKER = re.compile(r"^\s*(?:(?:[-*+•]|\d{1,9}[.)])\s+)+(?:\[[ xX]\]\s+)?|^#{1,6} +")
_COMMENT = re.compile(r"^ {0,3}<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_NO_RULE = re.compile(r"(?:@\S++\s*|</?[\w-]+>\s*)+|[\W_]*")  # includes of other files, bare tags, ornaments
_BOLD_TITLE = re.compile(r"(\*\*?)[^*.!\n]{1,40}\1")
_SHORT = re.compile(r"(?:[^\s.!?。]+ ){0,4}[^\s.!?。]+")
_TURNING, _ORDERING = (
    re.compile(lexicon.load("rule_files")[name], re.IGNORECASE | re.VERBOSE) for name in ("turning", "ordering")
)
_CLAUDES_MEMORY = re.compile(r"/\.claude/projects/[^/]+/memory/[^/]+\.md$")
_PASTED = re.compile(r"^[\s\d.)#*+•-]+")  # marks as a word processor writes them
_WRAPPED_AT = 60
_DEEPEST = 20  # lists. Not far below that, the parser passes over the rest of the file


def is_rule_file(name: str) -> bool:
    *folders, own = parts_of_path(name.lower())
    is_in_rules = "rules" in folders and folders[folders.index("rules") - 1] in (".cursor", ".claude")
    return own in RULE_FILES or own.endswith(".mdc") or (is_in_rules and own.endswith(".md")) or _is_claudes(name)


def _is_claudes(name: str) -> bool:
    """Whether it is one of the memories that Claude Code keeps for a project."""
    return "memory" in name and bool(_CLAUDES_MEMORY.search("/".join(parts_of_path(name))))


def read(input: Input) -> Iterator[Item | Fault]:
    """Yield the rules of a file. It is masked before the cut, which might part a credential."""
    text, masked = cleaned(input.text(LARGEST), keep_lines=True)
    settings, folder = front_matter(text), _home_of(input.path)
    meta = columns.extras({"globs": ", ".join(settings.listed("globs") + settings.listed("paths"))})
    at, tags = settings.date, settings.tags
    body = "\n" * settings.length + "\n".join(text.split("\n")[settings.length :])
    try:
        for rule in rules_in(body):
            lines = rule.lines if input.path and len(text) <= _CITED else None
            yield replace(rule, at=at, tags=tags, meta=meta, folder=folder, lines=lines, masked=masked)
    except InvalidInputError as error:
        yield Fault(None, str(error))


def rules_in(text: str) -> Iterator[Item]:
    """Yield the rules of a text that has been masked."""
    if _ENTRY.search(text):
        yield from (Item(text=entry.strip(), together=True) for entry in _ENTRY.split(text) if entry.strip())
        return
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    lines = [
        _PASTED.sub(lambda found: found[0].replace("\xa0", " ").replace("•", "-"), line.rstrip())
        for line in text.split("\n")
    ]
    for block in _blocks(lines):
        for first, stop in _separate(lines, block):
            indent = len(marker[0]) if (marker := _MARKER.match(lines[first])) else 0
            rest = (line.removeprefix(" " * indent) for line in lines[first + 1 : stop])
            if not _NO_RULE.fullmatch(rule := "\n".join([lines[first][indent:], *rest]).strip()):
                last = first + rule.count("\n") + 1
                yield Item(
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


def _blocks(lines: list[str]) -> list[_Block]:
    blocks, titles, leads = list[_Block](), list[tuple[int, str]](), [""]
    tokens, is_open = block_parser().parse("\n".join(lines)), False  # open: what comes next goes on from the last block
    for token, following in pairwise([*tokens, *tokens[-1:]]):
        first, stop = token.map or (0, 0)
        is_bold = token.type == "paragraph_open" and token.level == 0 and _BOLD_TITLE.fullmatch(following.content)
        is_title = is_bold and ":" not in following.content and not _ORDERING.search(following.content)
        if token.type == "heading_open" or is_title:
            level, is_open = 7 if is_bold else int(token.tag[1]), False
            titles = [title for title in titles if title[0] < level]
            if _ORDERING.match(following.content):
                blocks.append(_Block(first, first + 1, _trail(titles), "", is_prose=False))
            titles.append((level, following.content.strip("*")[:200]))
        elif token.type.endswith("_list_open"):
            if len(leads) > _DEEPEST:
                raise InvalidInputError(f"Line {first + 1} is nested more than {_DEEPEST} lists deep. Flatten it.")
            last = _MARKER.sub("", "\n".join(lines[blocks[-1].first : blocks[-1].stop])).strip() if is_open else ""
            if _is_lead(last):
                leads.append(blocks.pop().lead + _as_lead(last))
            elif token.level == 0 and titles and _TURNING.search(titles[-1][1]):
                leads.append(_as_lead(titles[-1][1]))
            else:
                leads.append(leads[-1])
        elif token.type.endswith("_list_close") or token.type in ("list_item_open", "hr"):
            leads, is_open = leads[:-1] if token.type.endswith("_list_close") else leads, False
        elif token.type in ("paragraph_open", "fence", "code_block", "table_open", "html_block"):
            is_prose = token.type in ("paragraph_open", "html_block")
            if is_open and (not is_prose or token.level > 0):
                blocks[-1].stop, blocks[-1].is_prose = stop, False
            else:
                blocks.append(_Block(first, stop, _trail(titles), leads[-1], is_prose and token.level == 0))
            is_open = True
    return blocks


def _trail(titles: list[tuple[int, str]]) -> str | None:
    return " > ".join(title for _, title in titles if title) or None


def _is_lead(text: str) -> bool:
    """Whether what stands before a list only introduces it, with a colon or as a title that has no marks."""
    if len(text) <= 200 and (text.rstrip("*_").endswith(":") or _BOLD_TITLE.fullmatch(text)):
        return True
    if not _SHORT.fullmatch(text):
        return False
    first, *others = text.split()
    is_capitalized = first.istitle() and all(word.istitle() or word in ("and", "&", "of") for word in others)
    return is_capitalized or bool(_TURNING.search(text) and not _ORDERING.search(text))


def _as_lead(text: str) -> str:
    return f"{text} " if text.rstrip("*_").endswith(":") else f"{text}: "


def _separate(lines: list[str], block: _Block) -> list[tuple[int, int]]:
    """People also write one rule a line, with no marks at all. That is told from a paragraph that was wrapped."""
    solid = [line.strip() for line in lines[block.first : block.stop]]
    is_listed = block.is_prose and all(
        not below[:1].islower()
        and (above.endswith(tuple(".!?。>")) or (len(above) < _WRAPPED_AT and above[-1:] not in ",:"))
        for above, below in pairwise(solid)
    )
    return [(line, line + 1) for line in range(block.first, block.stop)] if is_listed else [(block.first, block.stop)]


def _home_of(path: Path | None) -> str | None:
    """Rules in a client's own folder are for every project, and those in a repository are for that one."""
    if path and _is_claudes(str(path)):
        return transcripts.working_folder(path.parents[1])
    if path and any(path.is_relative_to(Path.home().resolve() / name) for name in CLIENTS):
        return path.anchor
    return str(path.parent) if path and Repository.enclosing(path.parent) else None
