"""Whether an action is what a person's pattern names. Approvals are read narrowly, and prohibitions widely."""

import posixpath
import re
from collections.abc import Iterator

import regex

from stet.text.words import UNSPACED, fold, without_invisible

_BLANKS = re.compile(r"[ \t]+")
_SPACING_COUNTS = re.compile(r"['\"\\\n]")
_PLAIN_RUN = re.compile(r"[\w./+@-]*")
_IN_A_HOST = re.compile(r".*(?://[^/]*|@[^/:]*)")
_IS_UNSPACED = regex.compile(rf"[{UNSPACED}]").search
_SEPARATOR = re.compile(r"[;&|\n\r(){}`]+|\$\(")
_QUOTING = re.compile(r"\\\n|['\"\\]")
_SHORT_FLAGS = re.compile(r"-[a-z]{2,4}")
_PATH = re.compile(r"(?!.*://)[^-].*/.*|[/~].*")
_HOME = re.compile(r"\$home\b|\$\{home\}", re.IGNORECASE)


def approves(pattern: str, action: str, *, exact: bool = False) -> bool:
    """A `*` stands for letters, digits and `. / - _ + @`, within one argument, and never for `..` or an option."""
    wanted, given = _arguments(pattern), _arguments(action)
    if wanted == given:
        return True
    return not exact and len(wanted) == len(given) and all(map(_fits, wanted, given))


def forbids(pattern: str, action: str) -> bool:
    """Anywhere in the action, in any case or quoting, with `*` for anything, and with the words in any order."""
    wanted, given = _loosely(pattern), _loosely(action)
    if wanted and _gaps(f"* {wanted} *", f" {given} ") is not None:
        return True
    terms = list(_terms(wanted))
    for command in given.split(" ; "):
        present = {*_terms(command), *command.split()}
        if terms and all(any(_gaps(term, word) is not None for word in present) for term in terms):
            return True
    return False


def is_path(word: str) -> bool:
    return bool(_PATH.fullmatch(word))


def reaches(path: str, action: str) -> bool:
    """Whether the action names that path, a part of it, or a folder that holds it. All is part of `/` and of `~`."""
    ours = _steps(fold(path))
    for theirs in map(_steps, _loosely(action).split()):
        agree = all(_gaps(a, b) is not None or _gaps(b, a) is not None for a, b in zip(ours, theirs, strict=False))
        if agree and (len(ours) > 1 or ours[0] not in ("", "~") or theirs[1:] in ([], ["*"])):
            return True
    return False


def unquoted(text: str) -> str:
    """As a shell would pass it on, for `pu""sh` is `push`."""
    text = re.sub(r"(?i)\$\{?ifs\}?", " ", without_invisible(text))
    return _QUOTING.sub("", _HOME.sub("~", re.sub(r"(?<=\w)\(", " (", text)))


def _arguments(text: str) -> list[str]:
    """Only a sentence's capital does not count, and spacing where nothing is quoted."""
    text = text.strip(" \t\n")
    parts = text.split(" ") if _SPACING_COUNTS.search(text) else _BLANKS.split(text)
    return [parts[0].lower() if parts[0].istitle() and parts[0].isalpha() else parts[0], *parts[1:]]


def _fits(wanted: str, given: str) -> bool:
    if "*" not in wanted or wanted == given:
        return wanted == given
    gaps = _gaps(wanted, given)
    if gaps is None or _climbs(given) != _climbs(wanted) or not all(map(_PLAIN_RUN.fullmatch, gaps)):
        return False
    if _IS_UNSPACED(wanted) and _IS_UNSPACED("".join(gaps)):  # with no spaces, nothing tells where an argument ends
        return False
    pieces = wanted.split("*")
    for place, gap in enumerate(gaps):
        before, after = "*".join(pieces[: place + 1]), "*".join(pieces[place + 1 :])
        if before.endswith("/") and not gap.strip("./"):  # the folder itself, and not something in it
            return False
        if (_IN_A_HOST.fullmatch(before) or "@" in after) and ("@" in gap or ("/" in gap and after)):
            return False
    return not (wanted.lstrip("'\"").startswith("*") and (gaps[0][:1] in "-/+@" or not gaps[0].strip(".")))


def _climbs(argument: str) -> tuple[int, int]:
    return argument.count(".."), argument.split("/").count("..")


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


def _loosely(text: str) -> str:
    parts = _SEPARATOR.sub(" ; ", unquoted(fold(text))).split()
    return " ".join("/".join(_steps(part)) or "/" if is_path(part) else part for part in parts).strip("; ")


def _steps(path: str) -> list[str]:
    """Of an absolute path, the first is empty."""
    return posixpath.normpath(re.sub("/+", "/", path)).rstrip("/").split("/")


def _terms(command: str) -> Iterator[str]:
    """`/bin/rm -rf` is also `rm -r -f`, and `--env=prod` is `--env prod`."""
    for word in re.sub(r"(?<!\S)(--[\w-]+)=", r"\1 ", command).split():
        if _SHORT_FLAGS.fullmatch(word):
            yield from (f"-{letter}" for letter in word[1:])
        else:
            yield word.rpartition("/")[2] if re.fullmatch(r".*bin/[^/*]+", word) else word.rstrip(".,") or word
