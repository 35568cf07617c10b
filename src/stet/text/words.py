"""Text to index terms: folding, stemming, identifiers, and bigrams for scripts without spaces."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

import regex
import Stemmer

from stet.text import lexicon, text_cache

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
_TOKEN = regex.compile(
    rf"[{UNSPACED}]+|{_LETTER}+(?:(?:[-./@']|_+|::?){_LETTER}+)*(?:(?:\+\+|#)(?!{_LETTER}))?|\p{{So}}", regex.V1
)
_ASCII_TOKEN = re.compile(r"[a-zA-Z0-9]+(?:(?:[-./@']|_+|::?)[a-zA-Z0-9]+)*(?:(?:\+\+|#)(?![a-zA-Z0-9]))?")
"""The same where there is only ASCII, and three times quicker."""
_IS_UNSPACED = regex.compile(rf"[{UNSPACED}]").match
_IS_SPELLED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]").match
_IS_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hangul}]").match
# Marks are decoration in these scripts. In Devanagari or Thai they are letters, and stay.
_ACCENTS = regex.compile(
    r"[\p{Mn}\u0640](?:(?<=[\p{Latin}\p{Greek}\p{Hebrew}е]\p{Mn})\p{Mn}*|(?<=[\u064b-\u0652\u0640\ufe0f]))"
)
_INVISIBLE = regex.compile(r"\p{Cf}")
_UNDECOMPOSED = tuple(zip("đłøıħ’", "dloih'", strict=True))
# An identifier comes apart level by level, so that each level can be found: src/db-3.internal, db-3.internal, db-3, db.
_JOINTS = [
    regex.compile(joint, regex.V1)
    for joint in (
        r"[/:@]+",
        r"\.",
        r"[-_+#']+",
        r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{2})(?=\d)|(?<=\p{L})(?=\d{3})|(?<=\d)(?=\p{L}{2})",
    )
]
_LONGEST_WORD = 64
_LONGEST_REMEMBERED = 32

_TABLES = lexicon.load("stopwords")
LANGUAGES: tuple[str, ...] = tuple(code for code, table in _TABLES.items() if "script" not in table)
"""The languages that share the Latin script, English first. Others are told by their script, word by word."""
_SCRIPTS = [(regex.compile(rf"\p{{{t['script']}}}").match, code) for code, t in _TABLES.items() if "script" in t]
_stemming = threading.Lock()  # a Snowball stemmer keeps state


def fold(text: str) -> str:
    """Return the text without case, accents or compatibility forms."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    for letter, plain in _UNDECOMPOSED:  # several times quicker than `translate`
        decomposed = decomposed.replace(letter, plain)
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def without_invisible(text: str) -> str:
    """Return the text without format characters, such as zero-width spaces."""
    return _INVISIBLE.sub("", text)


def tokens(text: str) -> list[str]:
    """Return a text's words, whole identifiers and runs of unspaced script, in order and in their own case."""
    if not text.isascii():
        text = without_invisible(unicodedata.normalize("NFKC", text)).replace("’", "'")
    return (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)


def language_of(words: Iterable[str]) -> str:
    """Return the Latin-script language whose stop words are commonest here, or English when nothing tells."""
    present = set(fold(" ".join(words)).split(" "))
    return max(LANGUAGES, key=lambda code: len(present & stop_words(code)))


@cache
def stop_words(language: str) -> frozenset[str]:
    """Return the folded stop words of a language, with those of every other script."""
    codes = [language, *(code for _, code in _SCRIPTS)]
    return frozenset(fold(word) for code in codes for word in _TABLES[code]["words"].split())


@cache
def stop_stems(language: str) -> frozenset[str]:
    """Return a language's stop words and their stems."""
    return frozenset(stem(word, language) for word in stop_words(language)) | stop_words(language)


def stem(word: str, language: str = "en") -> str:
    """Return the stem of a folded word. A word that is not in the Latin script brings its own language."""
    if not word.isascii():
        language = next((code for written_in, code in _SCRIPTS if written_in(word)), language)
    if "stemmer" not in _TABLES[language] or not any(map(str.isalpha, word[-1:] + word[:1])):
        return word
    with _stemming:
        return str(_stemmer(language).stemWord(word))


def count_terms(text: str) -> tuple[Counter[str], str]:
    """Return what the index keeps of a text: each term's count, and the language that it was stemmed in."""
    words = tokens(text)
    language = language_of(words)
    # A run of unspaced script, or a long identifier, has many terms and seldom recurs, so it would only fill the cache.
    terms = [
        _remembered_terms(word, language)
        if len(word) <= _LONGEST_REMEMBERED and (word.isascii() or not _IS_UNSPACED(word))
        else _terms(word, language)
        for word in words
    ]
    return Counter(chain.from_iterable(terms)), language


def query_terms(query: str, languages: Sequence[str] = ("en",)) -> list[tuple[str, ...]]:
    """Return what to look up: for each distinct word, its stems in the languages that the index holds.

    A query is too short to tell its language for sure. Stop words count only when there is nothing else.
    """
    words = tokens(query)
    stop = stop_words(language_of(words))
    pieces = [(piece, whole) for word in words for piece, whole in _pieces(word)]
    telling = [(piece, whole) for piece, whole in pieces if piece not in stop] or pieces
    codes = tuple(languages)
    groups = ((piece,) if whole else _stems(piece, codes) for piece, whole in dict.fromkeys(telling))
    return list(dict.fromkeys(groups))


@text_cache(10_000)
def _stems(word: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    """Return a word's distinct stems in these languages."""
    return tuple(dict.fromkeys(stem(word, language) for language in languages))


@cache
def _stemmer(language: str) -> Any:
    """Return a language's Snowball stemmer."""
    return Stemmer.Stemmer(_TABLES[language]["stemmer"], 0)


def _terms(token: str, language: str) -> tuple[str, ...]:
    """Return the index terms of one token."""
    return tuple(piece if whole else stem(piece, language) for piece, whole in _pieces(token))


_remembered_terms = text_cache(50_000)(_terms)


def _pieces(token: str) -> Iterator[tuple[str, bool]]:
    """Yield each folded piece of a token, and whether it must be kept whole instead of stemmed."""
    if token.isascii() and token.isalpha() and token[1:].islower():  # most are plain words, which have no joints
        yield token.lower(), len(token) > _LONGEST_WORD
        return
    if _IS_UNSPACED(token):
        yield from ((token[i : i + 2], True) for i in range(len(token) - 1))
        if _IS_SPELLED(token):  # two letters of an alphabet tell less than two ideographs
            yield from ((token[i : i + 3], True) for i in range(len(token) - 2))
        yield from ((char, True) for char in token if len(token) == 1 or _IS_IDEOGRAPH(char))
        return
    token = token.removesuffix("'s")
    if "'" in token and (word := fold(token)) in stop_words("en"):
        yield word, True
        return
    for joint in _JOINTS:
        parts = joint.split(token)
        if len(parts) > 1:
            word = fold(token)
            # Typed in lower case, getUserById has no joints and is stemmed, so it is stemmed here too.
            yield word, not word.isalnum()
            yield from (piece for part in parts if part for piece in _pieces(part))
            return
    yield fold(token), len(token) > _LONGEST_WORD
