"""Telling whether one text is whole sentences of another."""

import re

from stet.language.typed import Span, typed_spans
from stet.text.labels import same_words
from stet.text.sentences import sentences

_IGNORED = re.compile(r"[.!。！]+(?=\s|$)|[。！]|\s")  # a question mark changes the meaning, so it counts
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


def typed_words(prompt: str, text: str) -> str | None:
    """Return the sentences of a prompt that make up `text`, exactly as they were typed, or None if they do not.

    Each must be whole, in its order, and typed by the prompt's author. Case, spacing and full stops may differ.
    """
    wanted = _bare(text)
    if not wanted:
        return None
    spelled: dict[int, list[Span]] = {0: []}  # by how much of `wanted` they spell
    for start, end in typed_spans(prompt):
        sentence = _bare(prompt[start:end])
        for length, spans in list(spelled.items()):
            if wanted.startswith(sentence, length):
                spelled.setdefault(length + len(sentence), [*spans, (start, end)])
    return _joined(prompt, spelled[len(wanted)]) if len(wanted) in spelled else None


def holds_sentences(text: str, part: str) -> bool:
    """Tell whether every sentence of `part` is a sentence of `text`."""
    return {_bare(sentence) for sentence in sentences(part)} <= {_bare(sentence) for sentence in sentences(text)}


def _bare(text: str) -> str:
    """Return a text as it is compared: folded, and without spaces, full stops or curly quotes."""
    return _IGNORED.sub("", same_words(text).translate(_STRAIGHT))


def _joined(prompt: str, spans: list[Span]) -> str:
    """Return the sentences with the spacing between them, or a line break where something else stood."""
    text, last = "", spans[0][0]
    for start, end in spans:
        gap = prompt[last:start]
        text += ("\n" if gap.strip() else gap) + prompt[start:end]
        last = end
    return text
