"""What must never be stored: credentials, and spans that a person marked private."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from stet.text import lexicon

_TABLES = lexicon.load("secrets")
_NAMES = {group: frozenset(words.split()) for group, words in _TABLES["names"].items()}
_PLACEHOLDERS = _TABLES["values"]["placeholders"].split()
_EMPTY = frozenset(_TABLES["values"]["empty"].split())

_LINE_BREAK = re.compile(r"\r\n?|\n")
_PRIVATE_TAG = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?(?<!/)>", re.IGNORECASE)

_SHORTEST_TOKEN = b"x" * 20
_AS_RUNS = bytes(ord("x") if re.match(rb"[\w.:+/=\\%-]", bytes([byte])) else 32 for byte in range(256))
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

# Between the lines of a key: white space, escapes, and what quoting, commenting, diffing or numbering them adds.
_GAP = r"""(?:\\++[rnt]?|\d{1,5}(?=[\t→:|])|[\s"'`>#,|*+→:-]){0,80}+"""
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}"
_PRIVATE_KEY = re.compile(
    rf"-{{4,5}} ?BEGIN {_KEY_LABEL}(?:{_GAP}{_KEY_HEADER}){{0,4}}+(?:"
    rf"(?:{_GAP}(?!END ){_BASE64}++(?:\.\.\.)?(?= ?[^ A-Za-z]| {_BASE64}{{16}})|{_GAP}{_BASE64}{{16,}}+){{1,400}}+"
    rf"{_GAP}(?:{_BASE64}{{1,15}} -*)?END {_KEY_LABEL}"
    rf"|(?:{_GAP}{_BASE64}{{16,}}+)++(?:(?:\r?\n|\\+n){_BASE64}{{1,15}}(?![^\r\n\"']))?)"
)

_NAME_BEFORE = re.compile(r"[A-Za-z0-9_-]{0,48}")
_NAME_WORD = re.compile(r"[A-Z]+(?![a-zñ])|[A-Z]?[a-zñ0-9]+|[^\W\x00-\x7f]+")
_LINK = re.compile(
    r"(?P<rest>word|wd|wort|phrase|s|_base)?(?:"
    r"""(?P<sign>(?:\\?["']\]?|\*\*|`)?[ \t]{0,32}(?::=|=>|=(?!=)|:(?!:)|：)(?:\*\*(?= ))?[ \t]{0,32})"""
    rf"|(?P<said> ?(?:{_TABLES['values']['is']})(?:[:：] ?| |(?<![a-z])))"
    r"|(?P<tag>>)|(?P<space> ))"
)
_QUOTED = re.compile(r"""(\\?["'`])(?![\s,;)])((?:(?!\1)(?:\\.|[^\r\n])){1,256}+)\1|[“‘「]([^\r\n”’」]{1,256})[”’」]""")
_BARE = r"""(?:(?![;&][\w ]{1,32}=|\\[nr"]|</|[,;]["'])[^\s"'`\u3000-\u9fff\uff00-\uffef])"""
_BARE_START = re.compile(rf"""(?:\\?["'`])?({_BARE}{{1,96}})""")
_BARE_REST = re.compile(rf"{_BARE}*+")
_REFERENCE = re.compile(r"\$[{(]|\$[A-Z_][A-Z_0-9]*$|\$[a-z_]+$|[<{\[]|%[(\w]\w*[%)]|%s$|\.\.\.|[A-Z]+(?:_[A-Z]+)+$")
_PATH = re.compile(
    r"(?:~|\.\.?)?/[a-z._][\w.-]*(?:/[\w.-]*)+$|[A-Z]:\\|\w+://|arn:|[\w./-]+\.(?:pem|key|json|txt|env)$"
)
_CODE = re.compile(r"[A-Za-z_][\w.:]*[(\[]|[A-Za-z_]+(?:\??\.[A-Za-z_]+)+!?$|[(&*!@]+[a-z_]*$")
_IDENTIFIER = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
_PROSE_GOES_ON = re.compile(r",? [^\W\d]+(?![\w=:])|,? \d")
_CHUNK = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


class _Found(NamedTuple):
    start: int
    end: int
    kind: str


def mask(text: str) -> tuple[str, tuple[str, ...]]:
    """The text with each credential replaced by a marker, and the distinct kinds found. No line changes its number."""
    kinds: list[str] = []
    while found := _credentials(text):  # again, since a marker changes what its neighbours look like
        parts, done = [], 0
        for start, end, kind in found:
            parts += [text[done:start], f"[masked: {kind}]", _line_breaks(text[start:end])]
            kinds.append(kind)
            done = end
        text = "".join([*parts, text[done:]])
    return text, tuple(dict.fromkeys(kinds))


def drop_private(text: str, *, keep_lines: bool = False) -> str:
    """The text without its <private>…</private> spans. They may nest, and one that is never closed runs to the end."""
    if "<" not in text:
        return text
    parts, depth, done = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            if not depth:
                parts.append(text[done : tag.start()])
                done = tag.start()
            depth += 1
        elif depth and not (depth := depth - 1):
            parts.append(_line_breaks(text[done : tag.end()]) if keep_lines else "")
            done = tag.end()
    rest = text[done:]
    return "".join(parts) + (rest if not depth else _line_breaks(rest) if keep_lines else "")


def _line_breaks(text: str) -> str:
    return "\n" * len(_LINE_BREAK.findall(text))


def _credentials(text: str) -> list[_Found]:
    """In order and apart. Those that overlap become one, named by the first finder that saw its start."""
    lower = text.replace("İ", "i").lower()  # the one letter that grows in lower case
    found = [*_private_keys(text), *_tokens(text), *_in_places(text, lower), *_assigned(text, lower)]
    merged: list[_Found] = []
    for span in sorted(found, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def _private_keys(text: str) -> Iterator[_Found]:
    if "PRIVATE KEY" in text:
        yield from (_Found(*key.span(), "private key") for key in _PRIVATE_KEY.finditer(text))


def _tokens(text: str) -> Iterator[_Found]:
    """Only long unbroken runs are searched, and most texts have none."""
    runs = (text + " ").encode("ascii", "replace").translate(_AS_RUNS)
    end = 0
    while (start := runs.find(_SHORTEST_TOKEN, end)) >= 0:
        end = runs.index(b" ", start)
        for token in _token_pattern().finditer(text, start, end):
            yield _Found(*token.span(), list(_TABLES["tokens"])[(token.lastindex or 1) - 1])


@cache
def _token_pattern() -> re.Pattern[str]:
    return re.compile(f"{_WORD_START}(?:{'|'.join(f'({shape})' for shape in _TABLES['tokens'].values())})", re.ASCII)


def _in_places(text: str, lower: str) -> Iterator[_Found]:
    for place in _TABLES["places"]:
        at = lower.find(place["cue"])
        while at >= 0:
            if "behind" in place:
                match = re.compile(place["behind"], re.ASCII).search(lower, max(0, at - 130), at)
            else:
                match = re.compile(place["pattern"], re.ASCII).match(lower, at)
            if match:
                value = text[match.start(1) : match.end(1)].rstrip(".")
                if not _stands_in(value) and ("random" not in place or _looks_random(value)):
                    yield _Found(match.start(1), match.start(1) + len(value), place["kind"])
            at = lower.find(place["cue"], max(at + 1, match.end() if match else 0))


def _assigned(text: str, lower: str) -> Iterator[_Found]:
    for cue in _NAMES["cues"]:
        at = lower.find(cue)
        while at >= 0:
            link = _LINK.match(lower, at + len(cue))
            if found := link and _assignment(text, at, link):
                yield found
            at = lower.find(cue, found.end if found else at + 1)


def _assignment(text: str, at: int, link: re.Match[str]) -> _Found | None:
    """The secret that follows the name whose cue is at `at`, if there is one."""
    quoted = _QUOTED.match(text, link.end())
    prefix = _matched(_NAME_BEFORE, text[max(0, at - 48) : at][::-1])[::-1]
    is_flag = prefix.startswith("--")
    if link["space"] and not (is_flag or (quoted and text.startswith("PASSWORD '", at))):
        return None
    if not (value := quoted or _BARE_START.match(text, link.end())):
        return None
    start, end = value.span(value.lastindex or 0)
    secret = text[start:end] if quoted else text[start:end].rstrip(".,;:)]}")
    name = prefix + text[at : max(link.start(), link.end("rest"))]
    kind, is_certain = _kind_of_name(name)
    if not kind or _stands_in(secret) or _PATH.match(secret) or (not quoted and _CODE.match(text, start, end)):
        return None
    if link["said"] or not is_certain:
        is_secret = _looks_random(secret) or (kind == "password" and _looks_chosen(secret))
    elif quoted:
        is_secret = " " not in secret or "phrase" in name.lower() or _looks_chosen(secret)
    else:
        is_secret = not _is_a_word(secret, text, start, link[0])
    if not is_secret:
        return None
    if not quoted:
        end = start + len((text[start:end] + _matched(_BARE_REST, text, end)).rstrip(".,;:)]}"))
    return _Found(start, end, kind)


def _matched(pattern: re.Pattern[str], text: str, at: int = 0) -> str:
    return match[0] if (match := pattern.match(text, at)) else ""


def _kind_of_name(name: str) -> tuple[str | None, bool]:
    """What a name such as DB_PASSWORD or apiKey holds, and whether that is so whatever the value looks like."""
    words = [word.lower() for word in _NAME_WORD.findall(name)]
    endings = {"_".join(words[-1:]), "_".join(words[-2:])}
    if endings & _NAMES["password"] or name.lower().endswith("password"):
        return "password", True
    if not endings & (_NAMES["certain"] | _NAMES["likely"]) or _NAMES["harmless"].intersection(words[-3:]):
        return None, False
    kind = next((kind for kind in ("key", "token") if words[-1].endswith(kind)), "secret")
    return kind, bool(endings & _NAMES["certain"]) or (name.isupper() and len(words) > 1 and kind != "key")


def _stands_in(value: str) -> bool:
    """Whether it is a placeholder, a variable or a type."""
    lower = value.lower()
    if lower in _EMPTY or _REFERENCE.match(value) or not any(map(str.isalnum, value)):
        return True
    return any(placeholder in lower for placeholder in _PLACEHOLDERS)


def _is_a_word(value: str, text: str, start: int, link: str) -> bool:
    """Whether an unquoted value is a variable, as in `token = saved`, or begins a sentence: "Password: ask Ana"."""
    if len(value) < 4:
        return True
    if not _IDENTIFIER.fullmatch(value) or _looks_random(value):
        return False
    end = start + len(value)
    is_code = (
        " =" in link
        or text.startswith((",", ")"), end)
        or (not value.islower() and link.endswith(": ") and text.startswith(";", end))
    )
    return is_code or (link.endswith(" ") and bool(_PROSE_GOES_ON.match(text, end)))


def _looks_chosen(value: str) -> bool:
    """Like a password that a person made up, and unlike "strict", "12" or "12-character"."""
    is_mixed = any(map(str.isalpha, value)) and any(char.isdigit() or char in "@#$%^&*" for char in value[1:])
    return (
        len(value) >= 6
        and is_mixed
        and not re.fullmatch(r"\d+-[a-z]+|(?i:sha|aes|base|argon|pbkdf|utf)-?\d+\w*", value)
    )


def _looks_random(value: str) -> bool:
    """Made by a machine: long, and not of words."""
    if len(value) < 12 or " " in value or not value.isascii():
        return False
    chunks = _CHUNK.findall(value[:96])
    separators = sum(not char.isalnum() for char in value[:96])
    changes = len(chunks) - 1 - separators
    is_dense = max(map(len, re.split(r"[^A-Za-z0-9]", value[:96]))) >= 12
    return changes * 4 >= len(value[:96]) or (is_dense and changes > 0 and sum(map(str.isdigit, value[:96])) >= 3)
