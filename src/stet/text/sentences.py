"""Splitting a text into sentences, and quickly into rough words."""

import re

import regex

_ABBREVIATION = r"\b(?:e\.g|i\.e|vs|etc|Mrs?|Ms|Dra?|Prof|Inc|Ltd|Corp|Sra?|St|Jr|No|\p{Lu})"
_END = regex.compile(
    r"(?=[.!?…।؟。！？；\n])"  # lets the search skip to the next mark
    rf"(?:(?<![.!?…।؟]|{_ABBREVIATION})[.!?…।؟]++[\"'”’)\]]*+\s+|[。！？；]+[”’」）]*\s*|\n\s*)"
)
_ROUGH_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")
_ONLY_WORDS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return spans that tile the text, one for each sentence or line, each with the space that follows it."""
    ends = [match.end() for match in _END.finditer(text)]
    if not ends or ends[-1] < len(text):
        ends.append(len(text))
    return list(zip([0, *ends], ends, strict=False))


def sentences(text: str) -> list[str]:
    """Return a text's sentences and lines, stripped, without the empty ones."""
    return [sentence for start, end in sentence_spans(text) if (sentence := text[start:end].strip())]


def rough_words(text: str) -> list[str]:
    """Return the runs of letters and digits in lower case, and single Chinese characters.

    It is for ruling texts out in microseconds.
    """
    lower = text.lower().replace("’", "'")
    return lower.encode().translate(_ONLY_WORDS).decode().split() if lower.isascii() else _ROUGH_WORD.findall(lower)
