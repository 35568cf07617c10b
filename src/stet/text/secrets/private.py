"""Finding the spans that a person marked as private."""

import re
from bisect import bisect
from collections.abc import Iterator

_TAG = re.compile(r"<(/?)private>", re.IGNORECASE)
_FENCE = re.compile(r"^[ \t>]*+(`{3,}+(?![^\n`]*+`)|~{3,}+)([^\n]*)", re.MULTILINE)
_INLINE_CODE = re.compile(r"(?<!`)(`{1,3}+)(?!`)[^\n]{1,500}?(?<!`)\1(?!`)")


def private_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each private span. They may nest, and one that is never closed runs to the end.

    A tag within Markdown code is only mentioned. So is a lone `<Private>`, which is a name in many languages.
    """
    tags = list(_TAG.finditer(text))
    code = _code_edges(text) if tags else []
    opened: list[re.Match[str]] = []
    spans = []
    for tag in tags:
        if bisect(code, tag.start()) % 2:
            continue
        if not tag[1]:
            opened.append(tag)
        elif opened:
            spans.append((opened.pop().start(), tag.end()))
    spans += [(tag.start(), len(text)) for tag in opened if not tag[0].istitle()]
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            yield start, end
            done = end


def _code_edges(text: str) -> list[int]:
    """Return where each piece of code starts and ends, in order. A fence that is never closed makes none."""
    edges: list[int] = []
    done = 0
    for start, end in [*_fenced_blocks(text), (len(text), len(text))]:
        for span in _INLINE_CODE.finditer(text, done, start):
            edges += span.span()
        edges += start, end
        done = end
    return edges


def _fenced_blocks(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each fenced block of code that is closed."""
    opening = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            yield opening.start(), fence.end()
            opening = None
