"""Which sentences of a prompt are meant to outlast it. The rest is kept only as dialogue, which revises nothing."""

import re
from collections.abc import Iterator
from functools import cache

from stet.rules import admission, choices
from stet.text import lexicon, words
from stet.text.claims import Claim, announcements, announces_value, claims
from stet.text.secrets import drop_private, mask
from stet.text.sentences import sentences

_LONGEST_SENTENCE = 400
_LONGEST_TYPED = 3000  # characters of prose. Of more, only the first and the last paragraph are taken to be the user's
_MOST, _MOST_TERMS = 20, 30
_MACHINE_MADE = re.compile(r"\s*(?:<[\w-]+[ >]|/[\w:-]+(?:\s|$)|[{\[]\s*[\"{]|You are (?:an?|the) )")
_SET_APART = re.compile(r"(```|~~~|\"\"\").*?(?:\1|\Z)|[\"“][^\"“”\n]*[.!?] [^\"“”\n]*[\"”]", re.DOTALL)
_NOT_PROSE = re.compile(
    r"""^(?:\ {4}|\t|\s*[>$#|+@{}\[<]|\s*//)                     # indented, quoted, a prompt, a table, a diff, code
    | ^\W*(?:\d{4}-\d\d-\d\d[T\ ]\d|\d\d:\d\d:\d\d)              # a log's time
    | ^\W*(?:\w+\ )?(?:ERR(?:OR)?|WARN(?:ING)?|INFO|DEBUG|FATAL|FAILED|TRACE|E\ \ )\b
    | ^\s*(?:[\w.]*(?:Error|Exception|Warning)|error|warning|fatal|hint|note|panic)(?:\[\w+\])?: | ^Traceback
    | ^\S+:\d+: | [;{}]\s*$""",
    re.VERBOSE,
)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_QUESTION = re.compile(r"[?？][\W_]*$|^¿")
_DEFINITE = re.compile(r"\d|(?<=[\w,] )[A-Z]\w|\w[_/.]\w|`|^[A-Z]{2}")
_SELDOM_PASSING = ("decision", "commitment", "constraint", "convention", "preference", "entity")


def statements(prompt: str) -> list[str]:
    """Each in the user's own words. A sentence that only cues, as "Scratch that." does, stays with the next."""
    found, cue = [], ""
    for line in _typed(mask(drop_private(prompt))[0]):  # first, because a secret may span sentences
        for sentence in _thoughts(line):
            said = f"{cue} {sentence}".lstrip()
            cue = sentence if _only_cues(sentence) else ""
            if not cue and _is_durable(sentence, said):
                found.append(said)
    return list(dict.fromkeys(found))[:_MOST]


def tells_something(prompt: str) -> bool:
    """Less is asked than of a statement: a typed sentence that stands by itself, and is no question or request."""
    typed = (sentence for line in _typed(prompt) for sentence in sentences(line))
    return any(map(_stands_alone, typed)) or bool(statements(prompt))


def _stands_alone(sentence: str) -> bool:
    gist = _gist(sentence)
    if _QUESTION.search(sentence) or not 3 <= len(words.query_terms(gist)) <= _MOST_TERMS:
        return False
    return not any(_has(name, gist) for name in ("request", "passing", "pointing", "leave", "trouble", "doubt"))


def _typed(prompt: str) -> Iterator[str]:
    """The lines that the user wrote, and did not paste."""
    if _MACHINE_MADE.match(prompt):
        return
    paragraphs = re.split(r"\n\s*\n", _SET_APART.sub("\n", prompt).strip())
    if sum(map(len, paragraphs)) > _LONGEST_TYPED:
        paragraphs = [ends for ends in (paragraphs[0], paragraphs[-1]) if len(ends) < _LONGEST_TYPED / 3]
    for line in "\n".join(paragraphs).splitlines():
        if _NOT_PROSE.search(line):
            continue
        if not line.rstrip().endswith((":", "：")):
            yield _BULLET.sub("", line)
            continue
        *before, last = sentences(line)
        yield from before
        if not _has("lasting", gist := _gist(last)) and (_has("handing", gist) or _has("request", gist)):
            return


def _thoughts(line: str) -> list[str]:
    """Its sentences. One that only completes the one before stays with it: "Redis is out. We're on Valkey."."""
    thoughts: list[str] = []
    for sentence in sentences(line):
        if thoughts and _are_one(thoughts[-1], sentence):
            thoughts[-1] += f" {sentence}"
        else:
            thoughts.append(sentence)
    return thoughts


def _are_one(first: str, second: str) -> bool:
    both = f"{first} {second}"
    return len(both) <= _LONGEST_SENTENCE and all(len(claims(text)) == 1 for text in (first, second, both))


def _only_cues(sentence: str) -> bool:
    if _has("retracting", words.fold(sentence)) and len(sentence) < 80 and not any(map(_gives, claims(sentence))):
        return True
    return len(sentence) < 30 and not claims(sentence) and announces_value(f"{sentence} The port is 80.")


def _is_durable(sentence: str, with_cue: str) -> bool:
    gist = _gist(sentence)
    if len(sentence) > _LONGEST_SENTENCE or len(words.query_terms(gist)) < 2 or _has("leave", gist):
        return False
    if admission.filler(sentence) in ("greeting", "thanks"):
        return False
    if _QUESTION.search(sentence):
        return _has("lasting", gist) and "remember that" in gist
    if _has("lasting", gist):
        return not (_has("pointing", gist) and len(gist.split()) < 6)
    kind = admission.kind_of(sentence)
    if _has("passing", gist) and kind != "decision":
        return False
    if _has("policy", gist):
        return not _has("pointing", gist) or announces_value(with_cue)
    if _is_settled(sentence, gist):
        return True
    if _has("request", gist):
        return False
    if any(claim.announces_change and choices.is_meant(claim) and _gives(claim) for claim in claims(with_cue)):
        return True
    if any(map(_says_what, announcements(with_cue))):
        return True
    if _has("pointing", gist):
        return False
    if kind in _SELDOM_PASSING:
        return True
    return _has("cause", gist) if kind == "bug" else _is_a_fact(sentence, gist)


def _gives(claim: Claim) -> bool:
    """It gives something a definite value."""
    return choices.is_choice(claim) or bool(claim.topic and any(word.sorts - {"opener"} for word in claim.value))


def _says_what(change: Claim) -> bool:
    """Not only that there was a change, as in "plans changed" and "I updated the file"."""
    is_given = change.topic or change.has("to") or any(word.sorts for word in change.value)
    return bool(change.dropped or (change.value and is_given))


def _is_settled(sentence: str, gist: str) -> bool:
    """ "We'll keep the queue in Redis", "IDs should be ULIDs": to an agent, a plan or a wish is a decision."""
    is_open = _has("doubt", gist) or _has("pointing", gist)
    is_definite = _has("means", gist) or any(map(_is_definite, claims(sentence)))
    return _has("resolve", gist) and is_definite and not is_open


def _is_definite(claim: Claim) -> bool:
    return choices.is_choice(claim) or any(word.sorts - {"opener"} for word in claim.words[1:])


def _is_a_fact(sentence: str, gist: str) -> bool:
    """It says firmly what something is or uses, and is no report of what is on the screen."""
    if _has("ours", gist) and any(claim.is_firm and choices.is_choice(claim) for claim in claims(sentence)):
        return True
    if _has("trouble", gist) or not any(claim.is_firm and not claim.is_past for claim in claims(sentence)):
        return False
    if _has("ours", gist):
        return True
    is_told = any(claim.topic and (claim.value or claim.loose) for claim in claims(sentence))
    is_definite = _DEFINITE.search(sentence) or any(c.has("holder", "use") or _gives(c) for c in claims(sentence))
    return is_told and bool(is_definite) and not re.match(r"(?:i|you|we)\b", gist)


def _gist(sentence: str) -> str:
    gist = words.fold(sentence).lstrip("\"'*¡( ")
    while lead := _cue("lead").match(gist):
        gist = gist[lead.end() :].lstrip(",，:!.-—– ")
    return gist


def _has(name: str, gist: str) -> bool:
    return bool(_cue(name).search(gist))


@cache
def _cue(name: str) -> re.Pattern[str]:
    return re.compile("|".join(table[name] for table in lexicon.load("durable").values()), re.VERBOSE)
