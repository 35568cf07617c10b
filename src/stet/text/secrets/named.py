"""Credentials that a name or a place gives away. The name, the way it is joined, and the value are judged together."""

import re
from collections.abc import Iterator
from enum import Enum, IntEnum
from functools import cache
from typing import NamedTuple

from stet.text import lexicon, text_cache
from stet.text.secrets import values
from stet.text.secrets.reading import Value, rest_of_string, value_at, whole_end

_TABLES = lexicon.load("secrets")
_NAMES = {group: frozenset(words.split()) for group, words in _TABLES["names"].items()}
_SAID = _TABLES["sentences"]
CUES = (*sorted(_NAMES["cues"]), *(cue for place in _TABLES["places"] for cue in place["cues"]), "://", "@tcp(")
"""A text that has none of these, in lower case, names no credential."""


class Found(NamedTuple):
    """The span of a credential in a text, and its kind."""

    start: int
    end: int
    kind: str


class Takes(IntEnum):
    """Which values count as a credential under a name. Each takes in those before it."""

    RANDOM = 1
    """`key`, `token`: most things of that name are no secret."""
    MADE_UP = 2
    """`api_key`: it is issued by a machine, so plain words are an example."""
    ANY = 3
    """`password`: people choose plain words."""


class Joined(Enum):
    """How a value is joined to its name."""

    ENVIRONMENT = "environment"
    """`NAME=value`: even what looks like code is the value, unless it reads another setting."""
    LITERAL = "literal"
    """`name=value`, a flag or an element: what follows is the value itself."""
    ASSIGNED = "assigned"
    """`name: value` or `name = value`: a setting, but as well code or the start of a sentence."""
    SAID = "said"
    """`name is value`, or a comparison: plain words may well follow."""
    BESIDE = "beside"
    """`name value`: nearly always a sentence."""


class Name(NamedTuple):
    """The kind of credential that a name holds, and which values count as one."""

    kind: str
    takes: Takes


_NAME_START = re.compile(r"[A-Za-z0-9_.-]{0,48}")
_NAME_END = re.compile(r"(?:[A-Za-z0-9_]|-(?=[A-Za-z])){0,40}+")
_WORD_BEFORE = re.compile(r" ([A-Za-z]{1,16})")
_READS_A_SETTING = re.compile(r"""(?i:env|conf|settings|self\.|secrets\.)|[(\[]["')]""")
_QUOTE = re.compile("[\"']")
_REMARK = re.compile(r" {1,40}(?:#|\w{1,40}[:=])")
"""A comment or another setting, after a value."""
_NAME_WORD = re.compile(r"[A-Z]+(?![a-zñ])|[A-Z]?[a-zñ]+|\d+|[^\W\x00-\x7f]+")
_CLOSE = r"""(?:\\?["']\]?|\*\*|`)?"""
_ABOUT = rf"(?: (?:{_SAID['for']})(?: [\w.@'`/-]{{1,40}}){{1,5}}?| \([\w .-]{{1,30}}\)| (?:I|we|you) \w{{1,12}})"
_JOINTS = {
    "field": rf"""{_CLOSE},?\s{{1,40}}(?:\{{\s{{0,40}})?\\?["']?(?:value|default)\\?["']? {{0,8}}[:=] {{0,8}}"""
    r"""|","value":|</(?:key|name)>\s{0,40}<(?:string|value)>|"?>|:-(?=[^\s}]{1,128}\})""",
    "block": rf"{_CLOSE}: [|>][+-]?\r?\n[ \t]{{1,40}}",
    "typed": r"\??(?:: ?[\w&'.\[\]| ]{1,32}?| string) :?= ",
    "tight": r"=(?![>\s]|= )",
    "compared": rf"""(?:{_CLOSE}\)? ?(?:[=!]==?|\|\||\?\?|or)|["'],|\() ?(?=["'])""",
    "below": rf"{_CLOSE}{_ABOUT}??(?: is)?[:：](?:\*\*)?[ \t]{{0,8}}(?:\r?\n(?:```\w{{0,12}})?[ \t]{{0,40}}){{1,3}}",
    "spaced": rf"{_CLOSE}(?:[ \t]{{0,32}}(?:[:?]?=>?|：)|[ \t]{{0,32}}:(?!:[a-z_]{{3}}))(?:\*\*(?= ))?[ \t]{{0,32}}",
    "said": rf"{_CLOSE}{_ABOUT}??(?:(?: (?:{_SAID['is']})|['’]s)(?: (?:{_SAID['now']}))?:? {{1,4}}"
    rf"|: | ?(?:{_SAID['is_unspaced']})[:：]? ?)"
    rf"|{_CLOSE} {{1,40}}\| {{1,40}}",
    "space": r" {1,8}(?:\\\r?\n[ \t]{0,40})?|\t|\r?\n",
}
_SCHEME = re.compile(r"(?i:basic|bearer|token|bot|api-?key|digest) +")
_INTRODUCES = re.compile(rf"(?i:\b(?:{_SAID['with']})|login \S+)\s+\Z")
_NAMED_AFTER = re.compile(rf"(?<!\S)(\S{{6,130}}+) (?:{_SAID['as']}) (?:[\w-]{{1,20}} ){{0,2}}\Z")
_VALUE_BEFORE_NAME = re.compile(r"""value["']?: ([^\n]{1,130})\n[ \t]*["']?name["']?: ["']?\Z""")

_USER = re.compile(r"""://[^\s:/?#"<>\[]{0,128}+:(?=(\S{1,300}))""")
_HOST = re.compile(r"@([\w.-]+|\[[\da-f:]+\]|[$%{<][\w{}()<>.]+|(?=/))(?::[\w${}]+)?(?=([/?,\"'`)]|$)|)")
_PORT = re.compile(r"""\d{2,5}(?:(?P<path>[/?][\w/.?=&%:+~@-]*)|["'`)\],(].*)""")
_GO_ADDRESS = re.compile(r"""(?<![^\s"'`=(])[\w.-]{1,64}:(\S{1,128})\Z""")


def named_credentials(text: str, lower: str) -> Iterator[Found]:
    """Yield each credential that follows its name, or stands where a command or an address has one."""
    yield from _in_places(text, lower)
    yield from _in_addresses(text)
    at = 0
    while cue := _cue_pattern().search(lower, at):
        end = cue.end() + len(_matched(_NAME_END, text, cue.end()))
        found = _by_name(text, cue.start(), end)
        if found:
            yield found
        at = max(end, found.end if found else 0)


@cache
def _cue_pattern() -> re.Pattern[str]:
    """Return the pattern for the words that may be part of a credential's name."""
    return re.compile("|".join(sorted(_NAMES["cues"], key=len, reverse=True)))


@cache
def _joint_pattern() -> re.Pattern[str]:
    """Return the pattern for what joins a name to its value, with a named group for each way."""
    return re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _JOINTS.items()), re.IGNORECASE)


def _by_name(text: str, cue: int, end: int) -> Found | None:
    """Return the credential that belongs to the name which has its cue there, and ends at `end`."""
    backwards = text[max(0, cue - 70) : cue][::-1]
    prefix = _matched(_NAME_START, backwards, 0)
    start = cue - len(prefix)
    word_before = _WORD_BEFORE.match(backwards, len(prefix))
    spelled = text[start:end]
    name = _name(spelled, word_before[1][::-1].lower() if word_before and not prefix else "")
    if name is None:
        return None
    before = text[max(0, start - 200) : start]
    joint = _joint_pattern().match(text, end)
    if joint and (found := _after_name(text, name, spelled, joint, before)):
        return found
    earlier = _NAMED_AFTER.search(before) or _VALUE_BEFORE_NAME.search(before)
    if earlier and name.takes > Takes.RANDOM:
        return _judged(text, value_at(text, start - len(before) + earlier.start(1)), name, Joined.SAID)
    return None


def _after_name(text: str, name: Name, spelled: str, joint: re.Match[str], before: str) -> Found | None:
    """Return the value that follows a name and its joint, if that is a credential."""
    joined, at = _joined(joint.lastgroup or "", spelled, before), joint.end()
    if spelled.lower().endswith("authorization"):
        quote = _matched(_QUOTE, text, at)
        if scheme := _SCHEME.match(text, at + len(quote)):
            at = scheme.end()
    value = value_at(text, at)
    if value and name == ("key", Takes.RANDOM) and not spelled.isupper() and values.holds_an_id(value.text):
        return None
    if value and joint.lastgroup == "compared" and not _is_compared_secret(value.text):
        return None
    if value and joint.lastgroup == "space" and _is_given(value, spelled, before):
        joined = Joined.LITERAL
    if value and joint.lastgroup == "tight" and _is_an_argument(value, spelled, before):
        return None
    is_environment = joint.lastgroup == "tight" and spelled.isupper()
    return _judged(text, value, name, Joined.ENVIRONMENT if is_environment else joined)


def _is_compared_secret(value: str) -> bool:
    """Tell whether the string after a name, in a comparison or a call, is its value and not another name."""
    return values.looks_made_up(value) and not values.is_identifier(value)


def _is_given(value: Value, spelled: str, before: str) -> bool:
    """Tell whether it is a flag's value and no line of a help text, or follows SQL's `WITH PASSWORD`."""
    if spelled.startswith("-"):
        return bool(value.quote) or not (value.text[1:].islower() or value.text.isupper())
    return value.quote == "'" and before.lower().endswith("with ")


def _joined(joint: str, spelled: str, before: str) -> Joined:
    """Return how firmly a joint ties a value to its name."""
    if joint in ("field", "block", "tight"):
        return Joined.LITERAL
    if joint in ("spaced", "typed"):
        return Joined.ASSIGNED
    if joint != "space":
        return Joined.SAID
    is_setting = spelled.startswith("-") or (spelled.isupper() and "_" in spelled)
    return Joined.SAID if is_setting or _INTRODUCES.search(before[-80:]) else Joined.BESIDE


def _is_an_argument(value: Value, spelled: str, before: str) -> bool:
    """Tell whether `name=value` passes a variable in a call."""
    core = values.core_of(value.text)
    if value.quote or spelled.startswith("-") or spelled.isupper() or not values.is_identifier(core):
        return False
    is_passed_on = value.text.endswith(",") or spelled.lower() in core.lower()
    return before.count("(") > before.count(")") or (values.is_variable_name(core) and is_passed_on)


@text_cache(1024)
def _name(spelled: str, word_before: str) -> Name | None:
    """Return what a name such as DB_PASSWORD_PROD or apiKey holds, if it is a credential's."""
    words = [word.lower() for word in _NAME_WORD.findall(spelled)]
    for length in range(len(words), 0, -1):
        name = _name_ending([word_before, *words[:length]], is_variable=spelled.isupper() and length > 1)
        if name is None:
            continue
        suffix = {word for word in words[length:] if not word.isdigit()} - _NAMES["variants"]
        if not suffix:
            return name
        if suffix & _NAMES["descriptions"] or name.takes == Takes.RANDOM:
            return None
        return Name(name.kind, Takes.MADE_UP)
    return None


def _name_ending(words: list[str], *, is_variable: bool) -> Name | None:
    """Return what a name that ends in these words holds, or None if it is no credential's."""
    last = words[-1]
    endings = {last, "_".join(words[-2:])}
    if endings & _NAMES["passwords"] or last.endswith(("password", "passwd")) or (is_variable and last == "pass"):
        return Name("password", Takes.ANY)
    kind = next((kind for kind in ("key", "token", "secret") if last.endswith(kind)), "credential")
    if endings & _NAMES["chosen"] or (is_variable and kind == "secret"):
        return Name(kind, Takes.ANY)
    if endings & _NAMES["issued"]:
        return Name(kind, Takes.MADE_UP)
    if last not in _NAMES["possible"] or words[-2] in _NAMES["harmless"]:
        return None
    return Name(kind, Takes.MADE_UP if is_variable and kind != "key" else Takes.RANDOM)


def _judged(text: str, value: Value | None, name: Name, joined: Joined) -> Found | None:
    """Return the span of a value if it is a credential, and not a placeholder, code or another name."""
    if value is None or not value.text.strip() or values.stands_in(value.text):
        return None
    may_be_code = value.quote in ("", "`") and (joined != Joined.ENVIRONMENT or _READS_A_SETTING.search(value.text))
    if may_be_code and values.is_code(value.text):
        return None
    if may_be_code and joined in (Joined.ASSIGNED, Joined.SAID) and _is_a_name(values.core_of(value.text), name):
        return None
    if not _is_credential(text, value, name.takes, joined):
        return None
    return Found(value.start, whole_end(text, value), name.kind)


def _is_a_name(value: str, name: Name) -> bool:
    """Tell whether a value is itself the name of a setting or a resource."""
    return values.is_numbered_name(value) and (value.isupper() or name.takes < Takes.ANY)


def _is_credential(text: str, value: Value, takes: Takes, joined: Joined) -> bool:
    """Tell whether a value looks secret enough, for its name and the way it is joined to it."""
    if takes == Takes.RANDOM or (joined == Joined.BESIDE and takes < Takes.ANY):
        return values.looks_random(value.text) and (" " not in value.text or joined != Joined.BESIDE)
    if joined == Joined.BESIDE:
        return values.looks_made_up(value.text) and len(value.text) >= 8 and not values.reads_as_words(value.text)
    if values.looks_made_up(value.text):
        return True
    return takes == Takes.ANY and _are_words_a_password(text, value, joined)


def _are_words_a_password(text: str, value: Value, joined: Joined) -> bool:
    """Tell whether plain words, or a few digits, are the password itself."""
    core = values.core_of(value.text)
    if len(value.text) < 4 or values.is_term(core):
        return False
    if value.quote:
        return not values.is_message(value.text) and not (joined == Joined.SAID and value.quote == "`")
    if joined in (Joined.ENVIRONMENT, Joined.LITERAL) or values.is_passphrase(core):
        return True
    if joined == Joined.SAID or values.is_variable_name(core) or values.is_remark(core):
        return False
    if value.ends_line:
        return not text.endswith((",", ";", ")", "{", ":"), 0, value.end + 1) and core == value.text.rstrip("!")
    return bool(_REMARK.match(text, value.end))


def _in_places(text: str, lower: str) -> Iterator[Found]:
    """Yield the credentials that stand where a known command or format has one."""
    for place in _TABLES["places"]:
        if not any(cue in lower for cue in place["cues"]):
            continue
        name, at = Name(place["kind"], Takes[place["takes"].upper()]), 0
        pattern = re.compile(place["lead"].replace("OPTIONS", _TABLES["commands"]["options"]))
        while lead := pattern.search(text, at):
            found = _judged(text, _value_in_place(text, lead), name, Joined.LITERAL)
            if found:
                yield found
            at = found.end if found else lead.end()


def _value_in_place(text: str, lead: re.Match[str]) -> Value | None:
    """Return the value that a place's pattern has captured, or that follows it."""
    if secret := lead.groupdict().get("secret"):
        return Value(*lead.span("secret"), secret)
    if quote := lead.groupdict().get("quote"):
        return rest_of_string(text, lead.end(), quote)
    return value_at(text, lead.end())


def _in_addresses(text: str) -> Iterator[Found]:
    """Yield the passwords of `scheme://user:password@host`, and of Go's `user:password@tcp(host)`."""
    for user in _USER.finditer(text):
        password = _before_host(user[1])
        if password and not values.stands_in(password) and not _is_a_port(password):
            yield Found(user.end(), user.end() + len(password), "password")
    for host in re.finditer(r"@tcp\(", text):
        user_and_password = _GO_ADDRESS.search(text, max(0, host.start() - 200), host.start())
        if user_and_password and not values.stands_in(user_and_password[1]):
            yield Found(*user_and_password.span(1), "password")


def _is_a_port(value: str) -> bool:
    """Tell whether it is a host's port, and then a path or other text that happens to come before an @."""
    port = _PORT.fullmatch(value)
    return bool(port and (port["path"] or "://" in value or values.reads_as_words(value.lstrip("0123456789"))))


def _before_host(rest: str) -> str:
    """Return what comes before the host. People leave an @ in a password unescaped, and a path may hold one too."""
    hosts = list(_HOST.finditer(rest))
    for host in hosts:
        is_named = len(host[1]) >= 6 and host[1].islower() and values.reads_as_words(host[1])
        if is_named and host[2] is not None:
            return rest[: host.start()]
    return rest[: hosts[-1].start()] if hosts else ""


def _matched(pattern: re.Pattern[str], text: str, at: int) -> str:
    """Return what a pattern matches at that offset, or ""."""
    match = pattern.match(text, at)
    return match[0] if match else ""
