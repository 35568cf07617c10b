"""The words by which one text can be traced in another."""

from stet.text import words


def telling_terms(text: str) -> set[str]:
    """Return a text's stems, without stop words. Short texts hide their language, so all are stemmed alike."""
    return {stems[0] for stems in words.query_terms(text)}
