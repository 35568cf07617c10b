"""Removing what must never be stored: credentials, and spans that a person marked private."""

import re
from collections.abc import Iterator
from functools import cache

from stet.text import lexicon
from stet.text.secrets.named import CUES, Found, named_credentials
from stet.text.secrets.private import private_spans

PRIVATE = "private text"
"""Stands among the kinds that were masked, when a private span was left out."""

_TOKENS = lexicon.load("secrets")["tokens"]
_ASCII_CUES = tuple(cue for cue in CUES if cue.isascii())
_LINE_BREAK = re.compile(r"\r\n?|\n")

_SHORTEST_TOKEN = b"x" * 20
_AS_RUNS = bytes(ord("x") if re.match(rb"[\w.:+/=\\%~-]", bytes([byte])) else 32 for byte in range(256))
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

# Between the lines of a key: white space, escapes, and what quoting, commenting, diffing or numbering them adds.
_GAP = r"""(?:\\++[rnt]?|\d{1,5}(?=[\t→:|])|[\s"'`>#,|*+→:-]){0,80}+"""
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}"
_PRIVATE_KEY = re.compile(
    rf"-{{4,5}} ?BEGIN {_KEY_LABEL}(?:{_GAP}{_KEY_HEADER}){{0,4}}+(?:"
    rf"(?:{_GAP}(?!END ){_BASE64}++(?:\.\.\.)?(?= ?[^ A-Za-z]| {_BASE64}{{16}})|{_GAP}{_BASE64}{{16,}}+){{1,400}}+"
    rf"{_GAP}(?:{_BASE64}{{1,15}} -*)?END {_KEY_LABEL}"
    rf"|(?:{_GAP}{_BASE64}{{16,}}+)++(?:(?:\r?\n|\\+n){_BASE64}{{1,15}}(?![^\r\n\"']))?)"
)


def cleaned(text: str, *, keep_lines: bool = False, keep_secrets: bool = False) -> tuple[str, tuple[str, ...]]:
    """Return the text as it may be stored, and the kinds of thing that were taken out of it."""
    public = drop_private(text, keep_lines=keep_lines)
    kept, kinds = (public, ()) if keep_secrets else mask(public)
    return kept, kinds if public == text else (*kinds, PRIVATE)


def mask(text: str) -> tuple[str, tuple[str, ...]]:
    """Return the text with a marker for each credential, and the distinct kinds found. No line changes its number."""
    kinds: list[str] = []
    while found := _credentials(text):  # again, since a marker changes what its neighbours look like
        parts, done = [], 0
        for start, end, kind in found:
            parts += [text[done:start], f"[masked: {kind}]", _line_breaks(text[start:end])]
            kinds.append(kind)
            done = end
        text = "".join([*parts, text[done:]])
    return text, tuple(dict.fromkeys(kinds))


def drop_private(text: str, *, keep_lines: bool = False) -> str:
    """Return the text without its <private>…</private> spans."""
    if "<" not in text:
        return text
    parts, done = [], 0
    for start, end in private_spans(text):
        parts += [text[done:start], _line_breaks(text[start:end]) if keep_lines else ""]
        done = end
    return "".join([*parts, text[done:]])


def _line_breaks(text: str) -> str:
    """Return as many line breaks as a text has."""
    return "\n" * len(_LINE_BREAK.findall(text))


def _credentials(text: str) -> list[Found]:
    """Return them in order and apart. Those that overlap become one, named by the first finder that saw its start."""
    lower = text.replace("İ", "i").lower()  # the one letter that grows in lower case
    found = [*_private_keys(text), *_tokens(text)] if len(text) >= len(_SHORTEST_TOKEN) else []
    if any(map(lower.__contains__, _ASCII_CUES if text.isascii() else CUES)):
        found += named_credentials(text, lower)
    merged: list[Found] = []
    for span in sorted(found, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def _private_keys(text: str) -> Iterator[Found]:
    """Yield each private key in PEM or a similar armour."""
    if "PRIVATE KEY" in text:
        yield from (Found(*key.span(), "private key") for key in _PRIVATE_KEY.finditer(text))


def _tokens(text: str) -> Iterator[Found]:
    """Yield the tokens of a known shape. Only long unbroken runs are searched, and most texts have none."""
    runs, end = text.encode("ascii", "replace").translate(_AS_RUNS) + b" ", 0
    while (start := runs.find(_SHORTEST_TOKEN, end)) >= 0:
        end = runs.index(b" ", start)
        for token in _token_pattern().finditer(text, start, end):
            yield Found(*token.span(), list(_TOKENS)[(token.lastindex or 1) - 1])


@cache
def _token_pattern() -> re.Pattern[str]:
    """Return one pattern with a group for each known shape of token."""
    return re.compile(f"{_WORD_START}(?:{'|'.join(f'({shape})' for shape in _TOKENS.values())})", re.ASCII)
