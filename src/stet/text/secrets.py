"""What must never be stored: credentials, and spans that a person marked private."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from stet.text import lexicon, remembered

_TABLES = lexicon.load("secrets")
_NAMES = {group: frozenset(words.split()) for group, words in _TABLES["names"].items()}
_PLACEHOLDERS = _TABLES["values"]["placeholders"].split()
_EMPTY = frozenset(_TABLES["values"]["empty"].split())
_CUES = (*sorted(_NAMES["cues"]), *(place["cue"] for place in _TABLES["places"]))
_ASCII_CUES = tuple(cue for cue in _CUES if cue.isascii())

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
_WORD_BEFORE = re.compile(r"(?<= )[A-Za-z]{1,16}")
_NAME_WORD = re.compile(r"[A-Z]+(?![a-zñ])|[A-Z]?[a-zñ0-9]+|[^\W\x00-\x7f]+")
_LINK = re.compile(
    r"(?P<rest>word|wd|wort|phrase|s|_base)?(?:"
    r"""(?P<sign>(?:\\?["']\]?|\*\*|`)?[ \t]{0,32}(?::=|=>|=(?!=)|:(?!:)|：)(?:\*\*(?= ))?[ \t]{0,32})"""
    rf"|(?P<about> (?:{_TABLES['values']['for']})(?: [\w.@'/-]{{1,32}}){{1,4}}?)??"
    rf"(?P<said> ?(?:{_TABLES['values']['is']})(?:[:：] ?| |(?<![a-z])))"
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
_CODE = re.compile(
    r"[A-Za-z_][\w.:]*[(\[]|(?:[A-Za-z_]+(?:\??\.[A-Za-z_]+)+!?|[(&*!@]+[a-z_]*|[\w.]+[a-z](?:Key|Types?))[,;:)\]}]*$"
)
_IDENTIFIER = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
_PROSE_GOES_ON = re.compile(r",? [^\W\d]+(?![\w=:])|,? \d")
_HASH_OR_UUID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SEPARATOR = re.compile(r"[^A-Za-z0-9]")
_CHUNK = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


class _Found(NamedTuple):
    start: int
    end: int
    kind: str


def mask(text: str) -> tuple[str, tuple[str, ...]]:
    """The text with each credential replaced by a marker, and the distinct kinds found. No line changes its number."""
    if _is_plainly_clean(text):
        return text, ()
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


def _is_plainly_clean(text: str) -> bool:
    """As nearly every text is, and every field of every write passes here."""
    if len(text) >= len(_SHORTEST_TOKEN) and _SHORTEST_TOKEN in _runs(text):
        return False
    return not any(map(_lower(text).__contains__, _ASCII_CUES if text.isascii() else _CUES))


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # the one letter that grows in lower case


def _runs(text: str) -> bytes:
    """An x for each character that a token may have, and a space for any other."""
    return text.encode("ascii", "replace").translate(_AS_RUNS)


def _credentials(text: str) -> list[_Found]:
    """In order and apart. Those that overlap become one, named by the first finder that saw its start."""
    lower = _lower(text)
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
    runs, end = _runs(text) + b" ", 0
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
                is_none = _is_a_reference(value) if "certain" in place else _stands_in(value)
                if not is_none and ("random" not in place or _looks_random(value)):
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
    quoted, backwards = _QUOTED.match(text, link.end()), text[max(0, at - 64) : at][::-1]
    prefix = _matched(_NAME_BEFORE, backwards)[::-1]
    is_flag = prefix.startswith("--")
    if link["space"] and not (is_flag or (quoted and text.startswith("PASSWORD '", at))):
        return None
    if not (value := quoted or _BARE_START.match(text, link.end())):
        return None
    start, end = value.span(value.lastindex or 0)
    secret = text[start:end] if quoted else text[start:end].rstrip(".,;:)]}")
    name = prefix + text[at : max(link.start(), link.end("rest"))]
    kind, is_certain = _kind_of_name(name)
    if not kind or not (is_certain or _looks_random(secret)):
        return None
    if _stands_in(secret) or _PATH.match(secret) or (not quoted and _CODE.match(text, start, end)):
        return None
    in_two_words = f"{_matched(_WORD_BEFORE, backwards, len(prefix) + 1)[::-1]} {name}"  # "API key", "cache key"
    if not (is_certain or _kind_of_name(in_two_words)[1]):
        is_a_name = kind == "key" and _HASH_OR_UUID.fullmatch(secret)
        if is_a_name or link["about"] or not _kind_of_name(in_two_words)[0]:
            return None
    if not is_certain:
        is_secret = True
    elif link["said"]:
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


@remembered(1024)
def _kind_of_name(name: str) -> tuple[str | None, bool]:
    """What a name such as DB_PASSWORD or apiKey holds, and whether that is so whatever the value looks like."""
    words = [word.lower() for word in _NAME_WORD.findall(name)]
    endings = {"_".join(words[-1:]), "_".join(words[-2:])}
    if endings & _NAMES["password"] or name.lower().endswith("password"):
        return "password", True
    if not endings & (_NAMES["certain"] | _NAMES["likely"]) or _NAMES["harmless"].intersection(words[-3:]):
        return None, False
    kind = next((kind for kind in ("key", "token") if words[-1].endswith(kind)), "secret")
    return kind, bool(endings & _NAMES["certain"]) or (name.isupper() and "_" in name and kind != "key")


def _stands_in(value: str) -> bool:
    """Whether it is a placeholder, a variable or a type. A real secret may hold a placeholder's letters by chance."""
    lower = value.lower()
    if lower in _EMPTY or _is_a_reference(value):
        return True
    return any(placeholder in lower for placeholder in _PLACEHOLDERS) and not any(map(str.isdigit, value))


def _is_a_reference(value: str) -> bool:
    return bool(_REFERENCE.match(value)) or "[masked" in value or not any(map(str.isalnum, value))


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
    parts = _SEPARATOR.split(opening := value[:96])
    changes = len(_CHUNK.findall(opening)) - len(parts)
    is_dense = changes > 0 and max(map(len, parts)) >= 12 and sum(map(str.isdigit, opening)) >= 3
    return changes * 4 >= len(opening) or is_dense
