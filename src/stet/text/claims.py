"""What a sentence claims: its topic, the value that it gives that topic, and the value that it takes away.

This is a shallow reading by word order and word lists. Where it finds no shape it says little, and the rules that
build on it then change nothing.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, islice, pairwise

from stet.text import remembered
from stet.text.neighbours import COPULAS, JOINTS, in_context
from stet.text.sentences import rough_words, sentences
from stet.text.tagging import EDGE, NOUNS, NUMERIC, VERBS, Word, phrase_tags, tagged

CUES = frozenset({"change", "changing", "order", "swap", "lately", "fix", "back", "drop", "gone", "ended", "contrast"})
_BREAKS = ("pause", "but", "reason")
_CHANGES = ("change", "changing", "order", "swap")
_LONGEST_SENTENCE = 600
_MOST_SENTENCES = 200
_LONGEST_TURN = 2000
_BRIEF = 100
_MOST_WORDS = 40
_MOST_ANNOUNCEMENTS = 3
_PLAIN_CUES = CUES - {"order", "changing", "back", "lately"} | {"now"}
_TALK = re.compile(r"[?!？！。\n]|\. ")
_ASKING = re.compile(r"""¿|[?？][ )"'!]*$|, (?:right|or not|\w+n['’]t (?:we|it|you|they))$""")
_AUXILIARIES = ("is", "are", "was", "were", "does", "did", "has", "have", "can", "could", "should", "shall")
# A figure, a name that is not merely who is spoken to, or a script without capitals.
_DEFINITE = re.compile(r"[0-9A-Z\u4e00-\u9fff](?:(?<![A-Z])|(?<=[a-z] [A-Z])\w)")


@dataclass(slots=True)
class Clause:
    topic: list[Word] = field(default_factory=list)
    value: list[Word] = field(default_factory=list)
    dropped: list[Word] = field(default_factory=list)
    loose: list[Word] = field(default_factory=list)
    """Words beside the value, such as "requests" in "100 requests"."""
    verbs: list[Word] = field(default_factory=list)
    tags: set[str] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Claim:
    words: tuple[Word, ...]
    topic: tuple[Word, ...]
    value: tuple[Word, ...]
    dropped: tuple[Word, ...]
    loose: tuple[Word, ...]
    verbs: tuple[Word, ...]
    tags: frozenset[str]
    """Those of its main clause, and the cues of any."""
    is_question: bool
    is_simple: bool
    """It gives one value, so that retiring it loses nothing else."""

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    @property
    def announces_change(self) -> bool:
        return not self.tags.isdisjoint(CUES)

    @property
    def is_past(self) -> bool:
        return self.has("past", "was", "event") and not self.announces_change

    @property
    def is_firm(self) -> bool:
        """Not a question, a hedge, a plan, or a change that did not happen or did not last."""
        is_plan = self.has("future") and not self.has("fix") and (self.has("will") or not self.has("change"))
        is_refused = self.has("negation") and self.has(*_CHANGES)
        return not (self.is_question or self.has("hedge", "reversed") or is_plan or is_refused)


@remembered(2048)
def claims(text: str) -> tuple[Claim, ...]:
    """One for each sentence. A sentence that only cues, such as "Scratch that.", lends its cue to the next."""
    found: list[Claim] = []
    lent, last = frozenset[str](), ""
    for sentence in sentences(text)[:_MOST_SENTENCES]:
        claim = _claim(sentence[:_LONGEST_SENTENCE], lent)
        if last and _completes(claim, found[-1]):
            claim = _claim(f"{last.rstrip('.')}, {sentence}"[:_LONGEST_SENTENCE], found.pop().tags & CUES)
        if found and found[-1].announces_change and not claim.topic and _undoes(claim.words):
            found[-1] = replace(found[-1], tags=found[-1].tags | {"reversed"})
            continue
        lent = frozenset() if claim.topic or claim.value or claim.dropped else claim.tags & CUES
        last = sentence if claim.topic or claim.value or claim.dropped else ""
        found += [claim] if last else []
    return tuple(found)


def _completes(claim: Claim, before: Claim) -> bool:
    """It only gives the value that the sentence before left open: "It isn't 80. It's 443."."""
    is_open = before.has("negation") or (before.announces_change and not any(word.sorts for word in before.value))
    is_bare = all(word.has(*VERBS) for word in claim.topic) and any(word.sorts - {"opener"} for word in claim.value)
    return is_open and is_bare and claim.is_firm and not (before.is_question or claim.is_past or claim.has("negation"))


def announces_value(text: str) -> bool:
    """Whether it firmly says that something definite has changed. Most texts are ruled out without being read."""
    return bool(announcements(text))


@remembered(1024)
def announcements(text: str) -> tuple[Claim, ...]:
    """The claims that say so. Talk is full of loose words of change, so a longer text must be plainer about it."""
    text, is_brief = text[:_LONGEST_TURN], len(text) <= _BRIEF
    if phrase_tags(text).isdisjoint(CUES if is_brief else _PLAIN_CUES):
        return ()
    if is_brief and len(sentences(text)) <= 2:
        told = [claim for claim in claims(text) if claim.is_firm and claim.announces_change]
        return tuple(claim for claim in told if claim.dropped or claim.value or any(w.sorts for w in claim.topic))
    cued = islice(filter(_may_announce, sentences(text)), _MOST_ANNOUNCEMENTS)
    return tuple(
        claim
        for sentence in cued
        for claim in claims(sentence)
        if claim.is_firm and claim.has(*_PLAIN_CUES) and any(word.sorts for word in (*claim.value, *claim.dropped))
    )


def is_bare_fact(text: str) -> bool:
    """By its looks, one short sentence that states a figure or a name."""
    return len(text) <= _BRIEF and bool(_DEFINITE.search(text, 1)) and not _TALK.search(text.rstrip(". 。"))


def claims_near(text: str, other: Claim) -> tuple[Claim, ...]:
    """Those of the one or two sentences that have most of another claim's words."""
    if len(text) <= _BRIEF:
        return claims(text)
    wanted = {part[:5] for word in other.words if word.is_content for part in rough_words(word.text)}
    shares = {s: len(wanted & {part[:5] for part in rough_words(s)}) for s in sentences(text[:_LONGEST_TURN])}
    best = sorted((s for s, share in shares.items() if share and _is_plain(s)), key=lambda s: -shares[s])[:2]
    return tuple(claim for sentence in best for claim in claims(sentence))


def _may_announce(sentence: str) -> bool:
    is_definite = _DEFINITE.search(sentence, 1) and not sentence.endswith("?") and _is_plain(sentence)
    return bool(is_definite and not phrase_tags(sentence).isdisjoint(_PLAIN_CUES))


def _is_plain(sentence: str) -> bool:
    """Short enough for a reading by word order to be trusted."""
    return len(rough_words(sentence)) <= _MOST_WORDS


def _claim(sentence: str, lent: frozenset[str]) -> Claim:
    words = in_context(_without_run_up(tagged(sentence)))
    parts = _parts(words)
    clauses = [_clause(part, follows=place > 0) for place, (part, _) in enumerate(parts)]
    for (denied, given), (part, _) in zip(pairwise(clauses), parts, strict=False):
        if _gives_instead(denied, given) and not any(word.text in ("never", "only") for word in part):
            denied.dropped, denied.value = denied.value, []
            denied.tags = denied.tags - {"negation"} | {"contrast"}
    told = [clause for clause, (_, is_reason) in zip(clauses, parts, strict=True) if not is_reason] or clauses
    valued = [clause for clause in told if clause.value and not clause.tags & {"was", "when"}]
    cued = [clause for clause in valued if clause.tags & CUES - {"drop", "gone", "ended"}]
    cued = [clause for clause in cued[1:] if "back" in clause.tags and clause.tags & {"to", "undone"}] or cued
    main = next(iter(cued or valued or [c for c in told if c.dropped] or [c for c in told if c.topic] or told))
    topic = main.topic
    if not any(not word.has(*VERBS) for word in topic):  # "the code changed, it's 7391"
        topic = topic + [w for c in told if c is not main and (c.dropped or not c.value) for w in c.topic]
    before = told[: told.index(main)]
    tags = main.tags | lent | {tag for c in told for tag in c.tags & CUES if c in before or c.dropped or not c.topic}
    tags |= {tag for clause in told for tag in clause.tags & {"hedge", "also"} if clause in before or not clause.topic}
    sequel = [part for part, is_reason in parts[clauses.index(main) + 1 :] if not is_reason]
    if main.tags & CUES and any(map(_undoes, sequel)):
        tags.add("reversed")
    return Claim(
        words=words,
        topic=tuple(topic),
        value=tuple(main.value),
        dropped=tuple(word for clause in clauses for word in clause.dropped),
        loose=(*main.loose, *(w for c in clauses if c is not main for w in (*c.topic, *c.value, *c.loose))),
        verbs=tuple(main.verbs),
        tags=frozenset(tags),
        is_question=_is_question(sentence, words),
        is_simple=len(valued) <= 1 and "and" not in main.tags,
    )


def _without_run_up(words: Sequence[Word]) -> Sequence[Word]:
    """In "ok so we use Redis", the "so" gives no reason."""
    place = next((place for place, word in enumerate(words) if word.text == "so" or word.is_content), 0)
    if not words or words[place].text != "so":
        return words
    return [*(word for word in words[:place] if word.has(*CUES, "hedge")), *words[place + 1 :]]


def _gives_instead(denied: Clause, given: Clause) -> bool:
    """The second only puts a value of the same sort in the place of one that the first denies: "not 80 but 443"."""
    ours, theirs = ({sort for word in clause.value for sort in word.sorts} for clause in (denied, given))
    is_bare = all(word.has(*VERBS) for word in given.topic) and given.tags.isdisjoint({"negation", "also", "was"})
    return "negation" in denied.tags and denied.tags.isdisjoint(_CHANGES) and is_bare and bool(ours & theirs)


def _undoes(words: Sequence[Word]) -> bool:
    """It takes a change back, and names no value: "but rolled it back", "then switched back"."""
    is_return = any(word.has("change") for word in words) and words[-1].text == "back"
    names_value = any(word.has("to") for word in words) or any(word.sorts & {"name", "identifier"} for word in words)
    return (is_return or any(word.has("undone") for word in words)) and not names_value


def _is_question(sentence: str, words: Sequence[Word]) -> bool:
    """People often leave the mark out: "wait, did we move it", "we moved it, right"."""
    if _ASKING.search(sentence) or any(word.is_han and word.has("question") for word in words):
        return True
    rest = list(dropwhile(lambda word: word.has("interjection", "pause", "fix") or word.text == "wait", words))
    verb, subject, *_ = *rest, EDGE, EDGE
    if verb.text in _AUXILIARIES and subject.has("we", "self", "you", "definite"):
        return True
    opens = bool(words) and words[0].has("question") and not (words[1:] and words[1].has("negation"))
    return opens and not any(word.has("pause") for word in words)


def _parts(words: Sequence[Word]) -> list[tuple[list[Word], bool]]:
    """The clauses, and whether each only gives a reason. An opening phrase such as "for billing," joins the next."""
    parts: list[tuple[list[Word], bool]] = [([], False)]
    for place, word in enumerate(words):
        part = parts[-1][0]
        ahead = words[place + 1 : place + 4]
        is_label = word.has("colon") and not any(w.is_content for w in part)
        is_second = word.has("and") and _has_pivot(part)
        is_second &= any(w.has(*COPULAS, *_CHANGES, *VERBS, "undone") for w in ahead)
        if word.has("pause") and part and part[0].has(*JOINTS) and not part[0].has(*CUES) and not _has_pivot(part):
            continue
        if word.text == "not" and part and ahead and part[-1].sorts & ahead[0].sorts:  # "4000 not 3000"
            parts.append(([word], False))
        elif word.text == "so" and _is_a_result(words[:place], words[place + 1 :]):
            parts = [*((cause, True) for cause, _ in parts), ([], False)]
        elif word.has(*_BREAKS) or is_label or is_second or (word.has("relative") and _has_pivot(part)):
            parts.append(([], word.has("reason", "relative")))
        else:
            part.append(word)
    return [part for part in parts if part[0]] or [([], False)]


def _is_a_result(before: Sequence[Word], after: Sequence[Word]) -> bool:
    """The change comes after its reason: "it was slow, so we moved to Postmark"."""
    is_told = any(word.has("change", "fix", "now") for word in after) and not any(word.has("many") for word in after)
    return is_told and not any(word.has(*_CHANGES, "now") for word in before)


def _has_pivot(words: Iterable[Word]) -> bool:
    return any(word.has(*COPULAS, *_CHANGES, "drop", *VERBS) for word in words)


def _clause(words: list[Word], *, follows: bool) -> Clause:
    clause = Clause(tags={tag for word in words for tag in word.tags - VERBS - NOUNS})
    words = _take_dropped(words, clause, follows)
    start, subject_is_value = _value_start(words, clause)
    if subject_is_value:
        span = _content(words[:start])
    elif start is None:
        span = _last_typed(words)
    else:
        span = _span(words, start)
        later = _last_typed(words[start:])
        if not any(word.sorts for word in span) and any(NUMERIC in word.sorts for word in later):
            span = later
    typed = [word for word in span if word.sorts - {"opener"} or subject_is_value]
    clause.value = typed or span
    clause.loose = _without(span, clause.value)
    clause.topic = _without(_content(words), span)
    if clause.tags & {"change", "swap", "drop"} and clause.value:  # "in June" tells when it changed
        clause.topic = [word for word in clause.topic if not word.sorts & {"date", "weekday", "daypart"}]
    heads = [
        w for w, after in zip(words, [*words[1:], EDGE], strict=False) if not after.is_content or after.has(*VERBS)
    ]
    clause.tags |= {tag for word in heads if word in clause.topic for tag in word.tags & NOUNS}
    clause.tags |= {tag for verb in clause.verbs for tag in verb.tags & VERBS}
    return clause


def _take_dropped(words: list[Word], clause: Clause, follows: bool) -> list[Word]:
    """Move what is given up, as in "from X", "instead of X" and "no longer X", out of the clause."""
    is_change = bool(clause.tags & {*_CHANGES, "back"})
    for place, word in enumerate(words):
        before, is_denial = _content(words[:place]), word.has("negation") and not word.has("copula")
        is_contrast = is_denial and not _has_pivot(words[place:]) and (follows and not before)
        is_ended = word.has("ended") or (word.has("negation") and "ended" in clause.tags)
        is_origin = word.has("from") and is_change and any(w.has("to", "change") for w in words[place + 1 :])
        is_origin &= not word.has("of") or (not place or words[place - 1].has(*_CHANGES))
        if word.text == "->" and before and before[-1].sorts - {"opener"} and len(before) > 1:
            taken = before[-1:]
        elif word.has("gone"):
            taken = before
        elif word.has("drop") or is_contrast or is_ended or is_origin:
            is_passive = word.has("swap", "drop") and any(w.has("with", "to") for w in words[place + 1 : place + 2])
            is_passive &= not word.text.startswith(("sustitu", "reemplaz")) or word.text.endswith(
                "do"
            )  # a personal "a"
            taken = [] if is_passive or (word.is_han and word.has("to")) else _span(words, place + 1, verbs=False)
            taken = taken or (before if word.has("drop") else [])
            clause.tags |= {"contrast"} if is_contrast else set()
            clause.tags -= {"negation"}
        else:
            continue
        clause.dropped += taken
    return _without(words, clause.dropped)


def _value_start(words: list[Word], clause: Clause) -> tuple[int | None, bool]:
    """Where the value begins. Or, if the subject is the value, as in "Ana owns billing", where the subject ends."""

    def first(*tags: str, start: int = 0) -> int | None:
        return next((place for place in range(start, len(words)) if words[place].has(*tags)), None)

    holder, copula, change = first("holder"), first(*COPULAS), first(*_CHANGES, "back")
    is_passive = holder is not None and words[holder].is_han and copula is not None and copula < holder
    if holder is not None and not is_passive and _content(words[:holder]):
        clause.verbs = [words[holder]]
        return holder, True
    if clause.dropped and (swap := first("swap", "drop", "ended", "negation")) is not None:
        joint = first("to", "with", start=swap)
        if (
            joint is not None
            and words[swap].has("swap", "drop")
            and not (words[joint].text == "a" and joint == swap + 1)
        ):
            return joint + 1, False
        if words[swap].has("swap") and _content(words[:swap]):
            return _subject_or_object(words, swap)
        if words[swap].has("contrast") and not _has_pivot(words[:swap]):
            return None, False
        if not _has_pivot(words[:swap]) or words[swap].has("ended", "negation"):
            return (len(words), False) if change is None or change <= swap else (change + 1, False)
    if change is not None and not (copula is not None and change < copula and _content(words[change:copula])):
        clause.verbs = [words[change]]
        joint = first("to", start=change)
        joint = first("with", "preposition", "copula", start=change) if joint is None else joint
        is_verb_first = not (words[change].is_han or _content(words[:change]))
        if joint is None and is_verb_first and len(_content(words[change:])) > 1:
            return None, False
        return (change if joint is None else joint) + 1, False
    pivot = _verb(words) if copula is None else copula
    if pivot is None:
        pivot = first("colon")
    if pivot is None:
        return None, False
    if copula is not None and words[copula].is_han and copula and words[copula - 1].has(*VERBS):
        pivot = copula - 1
    return _after_verbs(words, pivot, clause)


def _subject_or_object(words: list[Word], verb: int) -> tuple[int, bool]:
    return (verb + 1, False) if _content(words[verb + 1 :]) else (verb, True)


def _verb(words: list[Word]) -> int | None:
    """Of "error logs go to Loki", the last of the words that could be the verb."""
    places = [place for place, word in enumerate(words[:-1]) if word.has(*VERBS)]
    return next((place for place in places if place + 1 not in places and not words[place + 1].has("colon")), None)


def _after_verbs(words: list[Word], pivot: int, clause: Clause) -> tuple[int, bool]:
    at = pivot
    while at < len(words) - 1:
        word = words[at]
        is_participle = word.text.endswith(("ed", "ado", "ada", "ido", "ida")) or words[at + 1].has("with", "to")
        is_participle &= word.is_content and not word.sorts and words[at + 1].has(*JOINTS) and at > pivot
        if (word.has(*VERBS) and not word.sorts) or is_participle:
            clause.verbs.append(word)
        elif word.is_content or (word.has("definite", "indefinite", *JOINTS) and not word.has(*COPULAS)):
            break
        at += 1
    subject, rest = _content(words[:pivot]), words[at:]
    is_named = bool(subject) and all(word.sorts and NUMERIC not in word.sorts for word in subject)
    is_post = any(word.has("role") for word in rest) or any(word.has("definite") for word in rest[:1])
    if any(word.has("indefinite") for word in rest[:1]) and not any(
        w.sorts & {"identifier", "name"} for w in rest[1:2]
    ):
        clause.tags.add("one of many")
    elif is_named and is_post and not clause.verbs and not any(word.sorts for word in _span(words, at)):
        return pivot, True  # "Ana is the design lead"
    return at, False


def _span(words: Sequence[Word], start: int, *, verbs: bool = True) -> list[Word]:
    """The first run of content words from a place on."""
    span: list[Word] = []
    for word in words[start:]:
        is_verb = word.has(*VERBS) and not word.sorts and (word.is_han or not (verbs or span))
        if word.is_content and not is_verb:
            span.append(word)
        elif span and not word.has("filler", "definite", "and") and not (word.has("of") and not span[-1].sorts):
            break
    return span


def _last_typed(words: Sequence[Word]) -> list[Word]:
    """With no verb to go by: the last thing that looks like a value, or else the last prepositional phrase."""
    content = _content(words)
    typed = [place for place, word in enumerate(content) if word.sorts - {"opener"} and (place or len(content) == 1)]
    if not typed:
        joints = [place for place, word in enumerate(words) if word.has("to", "with", "preposition")]
        return _span(words, joints[-1]) if joints else []
    first = last = typed[-1]
    while first - 1 in typed and words.index(content[first]) == words.index(content[first - 1]) + 1:
        first -= 1
    return content[first : last + 1]


def _content(words: Iterable[Word]) -> list[Word]:
    return [word for word in words if word.is_content]


def _without(words: Iterable[Word], taken: Sequence[Word]) -> list[Word]:
    return [word for word in words if word not in taken]
