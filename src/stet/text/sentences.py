"""Where sentences begin and end."""

import regex

_ABBREVIATION = r"\b(?:e\.g|i\.e|vs|etc|Mrs?|Ms|Dr|Sra?|St|Jr|No|\p{Lu})"
_END = regex.compile(rf"(?<![.!?…।؟]|{_ABBREVIATION})[.!?…।؟]++[\"'”’)\]]*+\s+|[。！？；]+[”’」）]*\s*|\n\s*")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Spans that tile the text, one a sentence or line, each with the space that follows it."""
    ends = [match.end() for match in _END.finditer(text)]
    if not ends or ends[-1] < len(text):
        ends.append(len(text))
    return list(zip([0, *ends], ends, strict=False))


def sentences(text: str) -> list[str]:
    return [sentence for start, end in sentence_spans(text) if (sentence := text[start:end].strip())]
