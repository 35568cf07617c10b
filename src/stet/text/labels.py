"""Normalising keys and texts, to tell when two count as the same."""

import unicodedata

import regex

from stet.text.words import fold

_SEPARATORS = regex.compile(r"[\s_-]+")
_CASE_MATTERS = regex.compile(
    r"""( `[^`]+` | "[^"\s]+" | (?<!\w)'[^'\s]+'(?!\w)     # quoted
    | (?<!\w)[-+%$\\/.:~]++[A-Za-z][\w./-]*                # a flag, a format, a variable, a path
    | \b\w++(?:[/_=.]\w++)+ | \b[a-z]++[A-Z]\w*              # an identifier or a file
    | (?<=\d\ ?)(?![AaPp][Mm]\b)(?:[kKmMgGtTpP]i?)?[a-zA-Z](?:ps|it|z|h)?\b(?<!\b(?i:to|it))  # a unit
    | \b(?=[A-Za-z]++\d++[A-Za-z])\w++                      # a code
    | (?<=\ )[B-HJ-Zb-hj-z](?![\w'’-]) )                   # a lone letter""",
    regex.VERBOSE,
)


def same_key(key: str) -> str:
    """Return a key in the form in which keys are compared.

    `staging-db`, `Staging_DB` and `staging db` are one key; `C`, `C++` and `C#` are three.
    """
    return _SEPARATORS.sub("-", fold(key)).strip("-") or key


def folded_words(text: str) -> str:
    """Return the text without case, spacing or a closing full stop. Accents and other punctuation are kept."""
    return _spaced(text).casefold()


def same_words(text: str) -> str:
    """Return what two texts share if they are duplicates: the folded words, but with case where it is a value.

    `-v` and `-V`, `5 Mb` and `5 MB`, `/srv/app` and `/srv/App` differ. `Blue.` and `blue` do not.
    """
    parts = _CASE_MATTERS.split(_spaced(text))
    return "".join(part if place % 2 else part.casefold() for place, part in enumerate(parts))


def _spaced(text: str) -> str:
    """Return a text in NFC, with single spaces and no closing full stop."""
    return " ".join(unicodedata.normalize("NFC", text).split()).rstrip(".。")
