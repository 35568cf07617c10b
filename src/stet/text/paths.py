"""The words of a text that may be the paths of files or folders."""

import re

_PATH = re.compile(r"(?<![\w./:@~$*\\-])(?:\./)?(/?(?:[\w.@+\[\]-]+/)*[\w.@+\[\]-]*[\w\]]/?)(?![\w/*\\-]|\.[\w*]|://)")
_FILE = re.compile(r"[\w.-]*[\w-]{2}\.[A-Za-z]\w{0,9}|\.[A-Za-z][\w.-]+|[A-Z][a-z]+file")
_READ, _MOST = 4000, 12  # characters; paths


def paths_in(text: str) -> list[str]:
    """Return each word with a slash or the looks of a file's name, once, without its line number or `./`."""
    words = (found[1] for found in _PATH.finditer(text[:_READ]))
    names = (word[1:-1] if word.startswith("[") and word.endswith("]") else word for word in words)
    paths = (name for name in names if ("/" in name or _FILE.fullmatch(name)) and ".." not in name.split("/"))
    return list(dict.fromkeys(paths))[:_MOST]
