"""When two keys, or two texts, count as the same."""

import unicodedata

import regex

from stet.text.words import fold

_SEPARATORS = regex.compile(r"[\s_-]+")


def same_key(key: str) -> str:
    """`staging-db`, `Staging_DB` and `staging db` are one key; `C`, `C++` and `C#` are three."""
    return _SEPARATORS.sub("-", fold(key)).strip("-") or key


def same_words(text: str) -> str:
    """The text without case, spacing or a closing full stop. Accents and other punctuation tell values apart."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".。")
