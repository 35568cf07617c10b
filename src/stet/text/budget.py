"""How much of a prompt a text takes, and how to make it take less."""

from bisect import bisect_right


def tokens_in(text: str) -> int:
    """An estimate, on the high side, of the tokens that a language model's tokenizer makes of a text."""
    return -(-len(text.encode("utf-8", "replace")) * 2 // (7 if text.isascii() else 4))


def clip(text: str, tokens: int, around: tuple[int, int] | None = None) -> str:
    """The text if it fits, else an excerpt that does, with "…" where it was cut."""
    if tokens_in(text) <= tokens:
        return text
    start = around[0] if around else 0
    lead = "…" if start else ""
    size = bisect_right(
        range(1, len(text) - start + 1), tokens, key=lambda n: tokens_in(f"{lead}{text[start : start + n]}…")
    )
    return f"{lead}{text[start : start + size]}…" if size else ""
