"""What a value is, by its own looks: words, code, a placeholder, or something that could open a door."""

import re

from stet.text import lexicon

_TABLE = lexicon.load("secrets")["values"]
_PAIRS = frozenset(group[0] + letter for group in _TABLE["letter_pairs"].split() for letter in group[2:])
_VOWELS = frozenset("aeiouy")
_SHORT_WORDS = frozenset(_TABLE["short_words"].split())
_EMPTY = frozenset(_TABLE["empty"].split())
_PLACEHOLDER_WORDS = frozenset(_TABLE["placeholders"].split())
_MESSAGE_WORDS = frozenset(_TABLE["messages"].split())
_MOSTLY, _NEARLY_ALL = 0.7, 0.85

_CHUNK = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\x00-\x7f]+")
_NAMES_A_CREDENTIAL = re.compile(
    r"(?i:passw|passphrase|secret|token|credential|api_?key)|Key(?:\b|[A-Z][a-z]{3})|[_.](?:key|pwd|pass)\b"
)
_VARIABLE = re.compile(
    r"\$[A-Z_][A-Z_0-9]*|\$\d|\$[a-z_]{1,5}|\$?\{\w{0,5}\}|\$\{[A-Z_][A-Z_0-9]*(?:\}|:[-?=].*)|%[A-Z_]+%|%[sdvq]"
    r"|(?:\$?\{\{|<%=?|\$\([a-z]{2,8})(?: .*)?|<[a-z]{1,5}>|\[[\"'][\w.]+[\"'],?\]?"
    r"|[xX]{3,}|.*(?:\*{4}|x{5}|X{5}|•••|…).*|[\w.-]{0,14}(?:\.\.\.|\*{3})"
)
_TEMPLATE = re.compile(
    r"\$(?:env:)?[A-Za-z_]+(?:(?:\.|->)[A-Za-z_]+)*|[$#%]?[{(]+[ .]*[A-Za-z_][\w .:|/'\"()\[\]-]*[})]*s?"
    r"|<[\w .:/|'-]+>?|\[[\w .:-]+\]?|--[a-z-]+(?:=.*)?|<[a-z-]+>`.*|[@:%][a-z_]+%?|![A-Za-z]+"
)
_INTERPOLATION = re.compile(r"\$\{[A-Za-z_][\w.]{3,}\}")
_PATH = re.compile(
    r"(?:(?:~|\.\.?|\$\w+)?/|[A-Z]:\\)[\w./\\@:{}-]*|[\w./-]+\.(?:[a-z]{2,3}|json|ya?ml|toml|conf|html)(?::[\d-]+)?"
)
_ADDRESS = re.compile(r"[a-z][a-z0-9+]{1,15}://|arn:aws|/(?:home|Users|tmp|etc|var|run|opt|usr|mnt)/")
_EXPRESSION = re.compile(
    r"[(&*!\[]{0,2}[A-Za-z_]\w*(?:(?:[?!]?\.|::|->)[A-Za-z_]\w*)*!?"
    r"""(?P<arguments>[(\[<{](?:[\w.,:'"`$&*/=()\[\]<>{}?!|-]*[)\]>}]|[\w.'"`$&(\[{/:-]*))?(?:\.[A-Za-z_]\w*)*"""
)
_NAME_AND_NUMBER = re.compile(r"[A-Z][A-Za-z.]+[.(\[]?\d{2,}")
_CONSTANT = re.compile(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[a-z]+(?:[-_][a-z]+)+[-_]?v?\d{1,2}")
_IDENTIFIER = re.compile(r"[^\W\d]+")
_TYPE = re.compile(
    r"[&*]?(?:\[\d*\]byte|\[?u8\]?|(?:[A-Z][a-z]+\d*)*(?:Array|Key|String|Str|Types?|Buffer|Bytes|Field|Text|Hash))"
    r"(?:\[\]?)?|(?i:n?(?:var)?char)\(\d+\)?"
)
_TERM = re.compile(
    r"\d[\d,.]{0,6}[+-]?(?:[a-z]{1,3}|%)?|\d+(?:-\d+)?[+-]?(?:bit|byte|char|digit|second|minute|hour|day)[a-z-]*"
    r"|\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|\d{1,4}(?:/\d{1,4})+|v\d+(?:\.\d+)+|1Password|#\d{1,5}"
    r"|(?i:(?:[a-z]+-)?(?:sha|aes|base|argon|pbkdf|utf|md|rsa|hs|rs|es|ed|x|oauth|secp)-?\d{1,5}[a-z]{0,2}\d?(?:-[a-z]+\d*)*)"
)
_PLAIN = re.compile(r"[^\W\d]+(?:[-/'’ .—–]+[^\W\d]+)*")
_PASSPHRASE = re.compile(r"[A-Za-z]{3,}(?:([-. ])[A-Za-z]{3,})(?:\1[A-Za-z]{3,}){2,}")
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_HASH_OR_UUID = re.compile(rf"(?<![a-z0-9])(?:[0-9a-f]{{40}}|[0-9a-f]{{64}}|{_UUID})(?![a-z0-9])", re.IGNORECASE)
_SHOUTS_IN_THE_MIDDLE = re.compile(r"(?=[A-Z]*[a-z])(?=.*[A-Z]{6})[A-Za-z]{1,64}")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12}")


def core_of(value: str) -> str:
    """Return a value without the punctuation that a sentence or a line of code puts around it."""
    return value.rstrip(".,;:!?)]}\"'`*\\").lstrip("(\"'`*")


def reads_as_words(value: str) -> bool:
    """Tell whether most of its letters and digits make up words. Those of a generated password do not."""
    if _SHOUTS_IN_THE_MIDDLE.fullmatch(value):
        return False
    chunks = _CHUNK.findall(value)
    in_words = sum(len(chunk) for chunk in chunks if _is_word(chunk.lower()))
    length = sum(map(len, chunks))
    is_choppy = len(chunks) > 3 and in_words < length < 3 * len(chunks)
    needed = _NEARLY_ALL if value.isalpha() else _MOSTLY  # letters alone make words by chance more often
    return in_words > 0 and in_words >= needed * length and not is_choppy


def _is_word(chunk: str) -> bool:
    """Tell whether a run of lower-case letters could be a word, by its vowels and its pairs of letters."""
    if chunk in _SHORT_WORDS or not chunk.isascii():
        return True
    odd_pairs = sum(chunk[at : at + 2] not in _PAIRS for at in range(len(chunk) - 1))
    has_vowel = not _VOWELS.isdisjoint(chunk)
    return len(chunk) >= 3 and has_vowel and odd_pairs <= len(chunk) // 7  # a long word may be two that were joined


def stands_in(value: str) -> bool:
    """Tell whether it only stands for a secret: a variable, a placeholder, or the path of a file."""
    core = core_of(value)
    if "[masked" in value or core.lower() in _EMPTY or (len(set(value)) < 5 and not any(map(str.isalnum, value))):
        return True
    if _VARIABLE.fullmatch(value) or _VARIABLE.fullmatch(value.rstrip(".,;)\"'`")) or _ADDRESS.match(value):
        return True
    if not reads_as_words(value):
        return False
    if _INTERPOLATION.search(value):
        return True
    is_placeholder = not _PLACEHOLDER_WORDS.isdisjoint(_words(value)) and not any(map(str.isdigit, value))
    is_path = _PATH.fullmatch(core) and (core.count("/") != 1 or core.islower() or "." in core)
    return bool(is_placeholder or _TEMPLATE.fullmatch(value.rstrip(".,;:!\"'`")) or is_path)


def is_code(value: str) -> bool:
    """Tell whether an unquoted value is a type, a call, or a member of something."""
    core = core_of(value)
    if _TYPE.fullmatch(core):
        return True
    expression = _EXPRESSION.fullmatch(value.rstrip(".,;:!?")) or _EXPRESSION.fullmatch(core)
    if not expression or not (expression["arguments"] or re.search(r"\.|::|->|^[&*]", expression[0])):
        return False
    callee = value[: expression.start("arguments")] if expression["arguments"] else ""
    if _NAME_AND_NUMBER.fullmatch(core):
        return False
    if value.rstrip(".,;").endswith(")") and any(len(word) >= 6 and _is_word(word) for word in _words(callee)):
        return True
    return reads_as_words(value) or bool(expression["arguments"] and _NAMES_A_CREDENTIAL.search(value))


def is_identifier(value: str) -> bool:
    """Tell whether it could be the name of a variable."""
    return bool(_IDENTIFIER.fullmatch(value) and (reads_as_words(value) or _NAMES_A_CREDENTIAL.search(value)))


def is_variable_name(value: str) -> bool:
    """Tell whether it is an identifier that is far likelier a variable than a password: `hashedPassword`, `DB_PW`."""
    if not is_identifier(value):
        return False
    is_camel_case = value[0].islower() and not value.islower()
    if "_" in value:
        return value.count("_") == 1 or value.isupper() or bool(_NAMES_A_CREDENTIAL.search(value))
    return is_camel_case or bool(_NAMES_A_CREDENTIAL.fullmatch(value))


def is_numbered_name(value: str) -> bool:
    """Tell whether it is the name of a setting or a resource, such as `AWS_KEYS_V2` or `site-cert-2`."""
    return bool(_CONSTANT.fullmatch(value)) and reads_as_words(value.rstrip("0123456789vV"))


def is_remark(word: str) -> bool:
    """Tell whether a word says something about a password, as "incorrect" and "hashed" do."""
    return word.lower() in _MESSAGE_WORDS or (word.isalpha() and word.endswith("ed"))


def is_message(value: str) -> bool:
    """Tell whether quoted words are a label or a message about a password, and so no passphrase."""
    if not reads_as_words(value):
        return False
    if " " not in value:
        return bool(_PLAIN.fullmatch(value) and re.search("(?i)password", value) and not value.isalpha())
    return bool(_NAMES_A_CREDENTIAL.search(value)) or not _MESSAGE_WORDS.isdisjoint(_words(value))


def is_term(value: str) -> bool:
    """Tell whether it is a measure, a date, a version or the name of an algorithm."""
    return bool(_TERM.fullmatch(value)) and not (value.isdigit() and len(value) >= 4)


def is_passphrase(value: str) -> bool:
    """Tell whether it is four or more words in a row, as a generator joins them."""
    return bool(_PASSPHRASE.fullmatch(value)) and not is_message(value.replace("-", " "))


def looks_made_up(value: str) -> bool:
    """Tell whether it is what a person or a program would choose as a password, and no word of a sentence."""
    core = core_of(value)
    if len(value) < 6 or is_term(core):
        return False
    if not _PLAIN.fullmatch(core):
        return " " not in core or not reads_as_words(core)
    is_one_case = core[1:].islower() or core.isupper()
    return not reads_as_words(core) and len(value) >= (8 if is_one_case else 6)


def looks_random(value: str) -> bool:
    """Tell whether a machine made it: it is long, and of no words."""
    if len(value) < 12 or not value.isascii() or reads_as_words(value) or is_identifier(value):
        return False
    if _LONG_RUN.search(value) or _HASH_OR_UUID.fullmatch(value):
        return not value.isdigit()
    chunks = _CHUNK.findall(value)
    return value not in (value.lower(), value.upper()) and 3 * len(chunks) >= sum(map(len, chunks))


def holds_an_id(value: str) -> bool:
    """Tell whether it has a commit's hash, a checksum or a UUID in it."""
    return bool(_HASH_OR_UUID.search(value))


def _words(value: str) -> list[str]:
    """Return a value's words and numbers, in lower case."""
    return [chunk.lower() for chunk in _CHUNK.findall(value)]
