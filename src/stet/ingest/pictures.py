"""Removes pictures and other files that stand inside a text as encoded data."""

import re

from stet.ingest.source_records import Omission

PICTURES = Omission("pictures and attached files")
PLACEHOLDER = "[inline data left out]"
_INLINE = re.compile(
    r"""data:[\w.+-]{1,40}/[\w.+-]{1,80}(?:;[\w-]{1,20}=[\w.-]{1,80}){0,3};base64,\s?
        (?=[\w+/%=-]{40})
        (?: [a-zA-Z0-9+/]{40,}+\n[ \t]*+(?=[a-zA-Z0-9+/]{40}|[a-zA-Z0-9+/=]++[)"'>]|[a-zA-Z0-9+/]++=) )*+  # wrapped
        [\w+/%=-]++
      | data:image/svg\+xml(?:;[\w=-]{1,30})?,%3C[^\s")]{40,}+
      | (?<=```compressed-json\n)[a-zA-Z0-9+/=\n]{40,}(?=\n```)  # a drawing of Obsidian's Excalidraw
    """,
    re.VERBOSE | re.ASCII,
)


def without_pictures(text: str) -> tuple[str, int]:
    """Return a text with a placeholder for each inline file, and how many there were. Its lines keep their numbers."""
    if "data:" not in text and "```compressed-json" not in text:
        return text, 0
    return _INLINE.subn(lambda found: PLACEHOLDER + "\n" * found[0].count("\n"), text)
