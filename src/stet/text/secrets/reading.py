"""Finding where a value ends.

A password may hold any punctuation, so only what its surroundings explain is left out.
"""

import re
from functools import cache
from typing import NamedTuple

from stet.text.secrets.values import reads_as_words

_LONGEST = 300
"""Characters that are read before and after a value's start. It keeps the search linear."""
_BARE = r"[^\s\u3000-\u9fff\uff00-\uffef]"
_BARE_START, _BARE_REST = re.compile(rf"{_BARE}{{1,{_LONGEST}}}"), re.compile(rf"{_BARE}*+")
_OPENING = re.compile(r"""[bru]?(\"{3}(?=.{0,300}\"{3})|'{3}(?=.{0,300}'{3})|\\?["'`])|([“‘「])""")
_CLOSING = {"“": "”", "‘": "’", "「": "」"}
_AFTER_QUOTE = (
    r"""(?=[,;.:!?)\]}/>`*"']{0,6}(?:[\s\u3000-\u9fff\uff00-\uffef]|\Z|\\n|</)"""
    r"""|[)\]}]*[,;][{\[]?(?:\\?["'][\w.$@-]+\\?["']|[A-Za-z_]{2,})[:=]|\)?\.[a-z]{3,}\w*\()"""
)
_NEXT_FIELD = re.compile(
    r"""(?:[;&,]|(?:\\r)?\\n|\\?["'][}\]]*,\{?\\?["'])(?=(?P<name>[A-Za-z_][A-Za-z_ -]{1,40}?)(?:=|\\?["']:|: ))"""
    r"""|</(?=(?P<tag>[\w:.-]{3,40})>)|&(?=[a-z]=\w{1,8}(?:&|\s|\Z))|\\n(?=["'](?:\s|\Z))"""
)
_PLAIN_FIELD = re.compile(r"""[\w.%=:/+@-]*(?:[;&,]|\\[nr"]|["'`)]+(?:[,;.}\]]|\Z)|\Z)""")
_APOSTROPHE = re.compile(r"(?<=[A-Za-z])'(?=[a-z]{1,2}\b)")
_OWN_LINE = re.compile(r"[ \t]*(?:- |export |ENV )?[\w.-]+ ?[:=] *")
_LINE_END = re.compile(r"[ \t]*(?:[\r\n]|\Z)")


class Value(NamedTuple):
    """A value that follows a name, with its place and its quoting."""

    start: int
    end: int
    text: str
    """What is judged: at most its first few hundred characters."""
    quote: str = ""
    ends_line: bool = False


def value_at(text: str, start: int) -> Value | None:
    """Return the quoted or bare value that begins there, if one does."""
    before = _APOSTROPHE.sub("", text[max(0, start - _LONGEST) : start].rpartition("\n")[2])
    if opening := _OPENING.match(text, start):
        quote = opening[1] or opening[2]
        closes_a_string = before.count(quote) % 2 == 1
        if not closes_a_string and (quoted := rest_of_string(text, opening.end(), quote)):
            return quoted
    return _bare(text, start, before)


def rest_of_string(text: str, start: int, quote: str) -> Value | None:
    """Return what stands between there and the quote that closes it, if that is on the same line."""
    for with_escapes in (True, False):
        if body := _string_body(_CLOSING.get(quote, quote), with_escapes).match(text, start):
            return Value(start, body.end(1), body[1], quote)
    return None


def whole_end(text: str, value: Value) -> int:
    """Return where a value ends, even one that was too long to be read whole."""
    is_cut = not value.quote and value.end - value.start >= _LONGEST - 3
    rest = _BARE_REST.match(text, value.end) if is_cut else None
    return value.end + len(rest[0].rstrip(".,;)]}\"'`")) if rest else value.end


@cache
def _string_body(quote: str, with_escapes: bool) -> re.Pattern[str]:
    """Return the pattern for a string up to its closing quote.

    A quote is escaped by a backslash, by doubling it as in SQL and YAML, or in one of a shell's two ways.
    """
    escapes = [r"\\\\\\.", r"\\\\\\\\"] if quote.startswith("\\") else [r"""\\(?!'"'"')."""]
    inner_quote = r"""'"'"'|'\\''|''""" if quote == "'" else "(?!)"
    unit = "|".join([*(escapes if with_escapes else []), inner_quote, r"[^\r\n]"])
    return re.compile(rf"((?>{unit}){{0,{_LONGEST}}}?)(?!{inner_quote}){re.escape(quote)}{_AFTER_QUOTE}")


def _bare(text: str, start: int, before: str) -> Value | None:
    """Return the unquoted value that begins there, up to white space or the next field."""
    if not (token := _BARE_START.match(text, start)):
        return None
    ends_line = bool(_LINE_END.match(text, token.end()))
    for field in _NEXT_FIELD.finditer(text, start, token.end() + 40):
        if field.start() < token.end() and _is_a_field(field, before, text[field.end() : token.end()]):
            return Value(start, field.start(), text[start : field.start()])
    is_whole = ends_line and _OWN_LINE.fullmatch(before)
    value = token[0] if is_whole else _without_closers(token[0], before)
    return Value(start, start + len(value), value, ends_line=ends_line)


def _is_a_field(field: re.Match[str], before: str, rest: str) -> bool:
    """Tell whether another field begins there. Within a password, a short name and an equals sign may be chance."""
    if field["tag"]:
        return reads_as_words(field["tag"])
    name, is_among_fields = field["name"], any(sign in before for sign in ";?&{")
    if name is None:
        return is_among_fields or not field[0].startswith("&")
    if not _PLAIN_FIELD.match(rest) or not (is_among_fields or len(name) >= 5):
        return False
    return (name[1:].islower() or name.isupper() or len(name) >= 7) and reads_as_words(name)


def _without_closers(token: str, before: str) -> str:
    """Return it without a sentence's last mark, and without the quotes and brackets that were opened before it."""
    closers = [quote for quote in ("**", '"', "'", "`") if before.count(quote) % 2]
    closers += [close for opener, close in ("()", "[]", "{}") if before.count(opener) > before.count(close)]
    if token.endswith((".", ",", ";")) and not token.endswith("..."):
        token = token[:-1]
    while closer := next((closer for closer in closers if token.endswith(closer)), None):
        token = token.removesuffix(closer)
        closers.remove(closer)
    return token
