"""Telling what was said in a message from what its host, or Stet itself, put into it."""

import re

from stet.text import lexicon

_WORDS = lexicon.load("wrappers")
_OPENING = re.compile(rf"(?<!`)<({'|'.join(_WORDS['tags'])})(?: [^<>\n]{{0,500}})?>")
_KEPT = re.compile(rf"</?(?:{'|'.join(_WORDS['kept'])})>")
_PREFACE = re.compile(rf"(?:{'|'.join(_WORDS['prefaces'])}).*?(?:{'|'.join(_WORDS['beginnings'])})", re.DOTALL)
_NOTES = re.compile(rf"(?:(?:{'|'.join(map(re.escape, _WORDS['notes']))}).*?\](?:\n\n|\Z))+", re.DOTALL)
_HOSTS_OWN = tuple(_WORDS["openings"])


def unwrapped(*parts: str) -> str:
    """Return the words of a message without injected context and the host's notices, or "" if that is all it has."""
    kept = ((_KEPT.sub("", _without_elements(part)) if "<" in part else part).strip() for part in parts)
    said = "\n\n".join(part for part in kept if part and not part.startswith(_HOSTS_OWN))
    if preface := _PREFACE.match(said) or _NOTES.match(said):
        said = said[preface.end() :].lstrip()
    if said.startswith(_HOSTS_OWN):
        return ""
    for ending in _WORDS["endings"]:
        said = said.partition(ending)[0]
    return said.rstrip()


def host_spans(message: str) -> list[tuple[int, int]]:
    """Return the stretches of a message that `unwrapped` leaves out as the host's. They may overlap."""
    if _without_elements(message).lstrip().startswith(_HOSTS_OWN):
        return [(0, len(message))]
    spans = _elements(message)
    if preface := _PREFACE.match(message) or _NOTES.match(message):
        spans.append(preface.span())
    return spans + [(message.find(ending), len(message)) for ending in _WORDS["endings"] if ending in message]


def _without_elements(message: str) -> str:
    """Return a message without the host's elements."""
    parts, start = [], 0
    for first, last in _elements(message):
        parts.append(message[start:first])
        start = last
    return "".join([*parts, message[start:]])


def _elements(message: str) -> list[tuple[int, int]]:
    """Return the spans of the host's elements.

    One that is never closed was cut short if it opens a line, and is only mentioned if it does not.
    """
    spans, start, unclosed = [], 0, set[str]()
    for opening in _OPENING.finditer(message):
        if opening.start() < start:
            continue
        closing = f"</{opening[1]}>"
        end = -1 if closing in unclosed else message.find(closing, opening.end())
        if end < 0:
            unclosed.add(closing)
            if opening.start() > start and message[opening.start() - 1] != "\n":
                continue
        start = len(message) if end < 0 else end + len(closing)
        spans.append((opening.start(), start))
    return spans
