"""Whether an action is what a person's pattern names. Approvals are read narrowly, and prohibitions widely."""

import re
from collections.abc import Iterator

from stet.text.words import fold, without_invisible

_BLANKS = re.compile(r"[ \t]+")
_PLAIN_RUN = re.compile(r"[\w./-]*")
_SEPARATOR = re.compile(r"[;&|\n\r(){}`]+|\$\(")
_QUOTING = re.compile(r"\\\n|['\"\\]")
_SHORT_FLAGS = re.compile(r"-[a-z]{2,4}")


def approves(pattern: str, action: str, *, exact: bool = False) -> bool:
    """A `*` stands for letters, digits, `.`, `/`, `-` and `_`, within one argument, and never for `..` or an option."""
    wanted, given = _arguments(pattern), _arguments(action)
    if wanted == given:
        return True
    return not exact and len(wanted) == len(given) and all(map(_fits, wanted, given))


def forbids(pattern: str, action: str) -> bool:
    """Anywhere in the action, in any case or quoting, with `*` for anything, and with the words in any order."""
    wanted, given = _loosely(pattern), _loosely(action)
    if _gaps(f"* {wanted} *", f" {given} ") is not None:
        return True
    terms = list(_terms(wanted))
    for command in _SEPARATOR.split(_unquoted(action)):
        present = set(_terms(command))
        if terms and all(any(_gaps(term, word) is not None for word in present) for term in terms):
            return True
    return False


def _arguments(text: str) -> list[str]:
    """Only spacing outside quotes and a sentence's capital do not count."""
    text = text.strip(" \t\n")
    parts = text.split(" ") if "'" in text or '"' in text else _BLANKS.split(text)
    return [parts[0].lower() if parts[0].istitle() and parts[0].isalpha() else parts[0], *parts[1:]]


def _fits(wanted: str, given: str) -> bool:
    if "*" not in wanted or wanted == given:
        return wanted == given
    gaps = _gaps(wanted, given)
    if gaps is None or given.count("..") != wanted.count("..") or not all(map(_PLAIN_RUN.fullmatch, gaps)):
        return False
    for before, gap in zip(wanted.split("*"), gaps, strict=False):
        if before.endswith("/") and not gap.strip("./"):  # the folder itself, and not something in it
            return False
    return not (wanted.lstrip("'\"").startswith("*") and (gaps[0][:1] in "-/" or not gaps[0].strip(".")))


def _gaps(pattern: str, text: str) -> list[str] | None:
    """What each `*` stands for, or `None`. It never backtracks, so no pattern is slow."""
    first, *rest = pattern.split("*")
    if not rest or not text.startswith(first):
        return [] if text == pattern else None
    gaps, at = [], len(first)
    for piece in rest[:-1]:
        if (found := text.find(piece, at)) < 0:
            return None
        gaps.append(text[at:found])
        at = found + len(piece)
    end = len(text) - len(rest[-1])
    return [*gaps, text[at:end]] if end >= at and text.endswith(rest[-1]) else None


def _unquoted(text: str) -> str:
    return _QUOTING.sub("", fold(without_invisible(text)).replace("${ifs}", " "))


def _loosely(text: str) -> str:
    return " ".join(_SEPARATOR.sub(" ; ", _unquoted(text)).split()).removesuffix(" ;")


def _terms(command: str) -> Iterator[str]:
    """`/bin/rm -rf` is also `rm -r -f`."""
    for place, word in enumerate(command.split()):
        if _SHORT_FLAGS.fullmatch(word):
            yield from (f"-{letter}" for letter in word[1:])
        else:
            yield word.rpartition("/")[2] if place == 0 and "bin/" in word else word
