"""Reading what a text forbids, clause by clause. It is a shallow reading, by word lists and word order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import dropwhile, groupby, pairwise

from stet.rules.guard.action_terms import Term, amounts, cue, is_listed, plain, senses, terms
from stet.text import lexicon, text_cache, words
from stet.text.sentences import sentences

ANY_DEED = "touch"
_TARGETS = ("place", "store", "kind", "name", "program")
_VERBAL = ("deed", "manner", ANY_DEED)
_PREPOSITION = re.compile(r" (?:in|on|at|for|of|about|with|was|were|is|are|has|have) ")
_SPANISH_ORDER = re.compile(r"no \w+(?:[ae]s|[aei]r) (?!in |on |at |were |are |with |found )")
_CLAUSE = re.compile(
    r"[,;:!()，；：—–](?!\S*/)(?!\d)\s*(?:(?:and|but|so|pero) )?| -+ | (?:but|pero) "
    r"| (?:and|y) (?=never |don'?t |do not |no |nunca )"
)
_LIST = re.compile(r",\s*(?=(?:(?:[^\s,]+ ){0,2}[^\s,]+,\s*){0,8}(?:(?:[^\s,]+ ){1,3})?(?:or|nor|ni|o) )")
_QUESTION = re.compile(r"^(?!(?:can|could|would|will) you)(?!.*\bplease\b).*\?\W*$")
_ASIDE = re.compile(r"(?<=never),? ?ever,?|(?<=not),(?: \w+){1,4},|(?<=never),(?: \w+){1,4},")
_ONLY_AT_THE_END = re.compile(r" only\W*$")
_ONLY_FOR_ORDERS = re.compile(r" only(?: (?:to|in|on) |\W*$)")
_WORD = re.compile(r"[a-z][a-z']*")
_PROPER = re.compile(r"(?<=[a-z] )[A-Z]\w+")
_LONGEST_SENTENCE = 1000


@dataclass(frozen=True, slots=True)
class Ban:
    """One thing that a text forbids: the verbs, their manner and their target."""

    deeds: frozenset[str]
    """Empty if its verb is in no list, and so is among the target's names."""
    manners: frozenset[str]
    target: tuple[Term, ...]
    is_english: bool
    is_particular: bool = True
    """Its target is named, as in "pay Acme", and not merely described, as in "issue large refunds"."""
    ceiling: float | None = None
    exception: frozenset[str] = frozenset()
    """An action that has all of these is spared."""


@text_cache(4096)
def bans(text: str) -> tuple[Ban, ...]:
    """Return each thing that a text forbids."""
    found: list[Ban] = []
    earlier = ""
    for sentence in sentences(text):
        as_written = sentence[:_LONGEST_SENTENCE]
        sentence = plain(as_written).strip("¡\"'*>•- ")
        if not _may_forbid(sentence) or _QUESTION.match(sentence):
            earlier = sentence
            continue
        proper, english = frozenset(map(words.fold, _PROPER.findall(as_written))), is_english(sentence)
        sentence = _ASIDE.sub("", cue("harmless").sub("_", sentence))
        clauses = _CLAUSE.split(_LIST.sub(" or ", sentence))
        for clause in filter(None, map(str.strip, clauses)):
            found += _of_clause(clause, earlier, english, proper)
            earlier = clause
        found += _of_exception(sentence, english)
    return tuple(found)


def is_english(text: str) -> bool:
    """Tell whether a text is ASCII, and English by its stop words."""
    return text.isascii() and words.language_of(text.split()) == "en"


def _may_forbid(sentence: str) -> bool:
    """Tell, by a quick look at its words, whether a sentence is worth parsing."""
    if not sentence.isascii() or sentence.startswith("n'"):
        return True
    return not _hints().isdisjoint(word[:5] for word in _WORD.findall(sentence))


@cache
def _hints() -> frozenset[str]:
    """Return the beginnings of the words with which one forbids."""
    return frozenset(lexicon.load("actions")["cues"]["hints"].split())


def _of_exception(sentence: str, english: bool) -> Iterator[Ban]:
    """Yield the bans in an order's exceptions. To say "delete any branch except main" forbids deleting main."""
    order, *spared = cue("but_not").split(cue("leave").sub("", sentence))
    if spared and (verb := _leading_deed(order)):
        for part in _parted(terms(_CLAUSE.split(_LIST.sub(" or ", spared[0]))[0])):
            if target := tuple(_as_target(term) for term in part):
                yield Ban(frozenset({verb.sense}), frozenset(), target, english)


def _leading_deed(text: str) -> Term | None:
    """Return the verb of an order, which only its manner may come before, or None if the text is no order."""
    first = next((term for term in terms(text) if term.sort not in ("manner", "program")), None)
    is_an_order = first and first.sort == "deed" and first.sense != "read" and not cue("no_order").match(text)
    return first if is_an_order else None


def _of_clause(clause: str, earlier: str, english: bool, proper: frozenset[str]) -> Iterator[Ban]:
    """Yield the bans in one clause. The `earlier` clause may give the verb or the target that this one lacks."""
    name, match = _first_cue(clause)
    if match is None:
        return
    before, after = clause[: match.start()], cue("forbids").sub(" ", clause[match.end() :])
    before = cue("condition").split(before)[0] or before
    after, *conditions = cue("condition").split(after)
    (before, low), (after, high) = _without_ceiling(before), _without_ceiling(after)
    head, tail = terms(before), terms(after)
    if _only_reports(clause, match[0], head, after):
        return
    if name == "only":
        if _ONLY_AT_THE_END.search(clause):  # "deploy to staging only"
            head, tail, after = [], head, before
        if verb := next((term for term in head if term.sort == "deed"), _leading_deed(after)):
            yield _all_but(verb, head, tail, english, is_conditional=bool(conditions or cue("occasion").search(after)))
            return
        # "Only Dana deploys to production": who acts cannot be checked.
        tail = list(dropwhile(lambda term: term.sort != "deed" or not term.word.endswith("s"), tail[1:]))
        if head or not tail:
            return
    elif name != "forbids":
        verb = Term("deed", "delete", "") if name == "keeps" else Term(ANY_DEED, ANY_DEED, "")
        head, tail = [], [verb, *head, *([] if head else tail)]
    else:
        head, tail = _verb_first(head, tail, before, match[0], after, english)
    if not head + tail:  # "before deleting anything, ask me"
        tail = terms(cue("condition").sub(" ", " ".join(conditions) or earlier))
    elif not senses(head + tail, *_TARGETS) and cue("pronoun").search(after):  # "that is the only copy: never drop it"
        head = terms(earlier)
    elif re.match(r"(?:in|on|for|en) |在", earlier):
        head += [term for term in terms(earlier) if term.sort in _TARGETS]
    for deeds, rest in _alternatives(head, tail, is_ordered=clause.isascii()):
        target = tuple(
            _as_target(term) for term in rest if term.sort not in ("manner", ANY_DEED) and term.word != "git"
        )
        yield Ban(
            deeds, senses(rest, "manner"), target, english, _is_particular(rest, proper), high if low is None else low
        )


def _first_cue(clause: str) -> tuple[str, re.Match[str] | None]:
    """Return the name of the first list of cues that a clause matches, and the match, or None if it forbids nothing."""
    for name in ("forbids", "keeps", "shields", "only"):
        if match := cue(name).search(clause):
            return name, match
    return "", None


def _verb_first(
    head: list[Term], tail: list[Term], before: str, cued: str, after: str, english: bool
) -> tuple[list[Term], list[Term]]:
    """Return the terms on either side of a cue, rearranged so that what is forbidden follows it, as after "never"."""
    if head and cued.startswith(("req", "need", "must be")) and not senses(tail, *_VERBAL):
        return [], head  # "refunds must be approved by Dana"
    if senses(head, "deed") and _is_said_of_it(before, cued, after):
        narrows = after.startswith((" in ", " on "))  # by whom, or why, narrows nothing
        return [], head + tail if narrows else head
    if not senses(tail, *_VERBAL) and not (tail and english):
        return [], head + tail  # "deleting backups is not allowed", "lösche niemals die Datenbank"
    return head, tail


def _is_said_of_it(before: str, cued: str, after: str) -> bool:
    """Tell whether what is forbidden came first: "deleting is forbidden here", and not "it is forbidden to delete"."""
    is_passive = re.search(r"\b(?:is|are) ?(?:\w+ly )?$", before) or cued.startswith(("is ", "are ", "freeze"))
    return bool(is_passive) and not after.startswith((" to ", " from "))


def _only_reports(clause: str, cued: str, head: list[Term], after: str) -> bool:
    """Tell whether a clause has a word of prohibition but only reports a fact: "we don't have backups"."""
    if cue("before_a_deed").search(cued):  # "we don't have backups"
        return not _leading_deed(after)
    if cue("after_a_deed").search(cued):  # "the music is paused"
        return not senses(head, "deed")
    if cued == "only" and _ONLY_FOR_ORDERS.search(clause):  # "deploy logs are shown only to admins"
        return not _leading_deed(clause)
    if cued == "only":  # "the deploy fails only when it is cold"
        return bool(head) and not clause.startswith(head[0].word)
    if cued in ("no", "nobody", "no one"):  # "no errors in the logs", "nobody uses it"
        return not (senses(terms(_PREPOSITION.split(after)[0]), *_VERBAL) or _SPANISH_ORDER.match(clause))
    return cued.endswith("t be") and not senses(head, *_TARGETS)  # "the file can't be deleted"


def _is_particular(target: Sequence[Term], proper: frozenset[str]) -> bool:
    """Tell whether a ban's target is named, and not merely described."""
    is_named = any(
        (term.sort == "program" and term.word != "git") or term.word in proper or is_listed(term) for term in target
    )
    return is_named or any((a.sort, b.sort) == ("name", "kind") for a, b in pairwise(target))


def _without_ceiling(text: str) -> tuple[str, float | None]:
    """Return the text without a limit such as "over $500", and that amount if it has one."""
    for match in cue("ceiling").finditer(text):
        if sum_ := re.match(
            r"[\d.,]+(?:k\b|万| million)?(?: ?(?:usd|eur|euros|dollars|dolares|元))?", text[match.end() :]
        ):
            return text[: match.start()] + text[match.end() + sum_.end() :], next(iter(amounts(sum_[0])), None)
    return text, None


def _all_but(verb: Term, head: list[Term], tail: list[Term], english: bool, *, is_conditional: bool) -> Ban:
    """Return the ban in a sentence with "only".

    To say "only deploy to staging" forbids any other deploy, and "only deploy to staging after review" that one.
    """
    named, spared = ([_as_target(term) for term in part if term != verb] for part in (head, tail))
    manners = senses(named + spared, "manner")
    if is_conditional:
        named, spared = named + spared, []
    target = tuple(term for term in named if term.sort in _TARGETS)
    return Ban(frozenset({verb.sense}), manners, target, english, exception=senses(spared, *_TARGETS))


def _alternatives(
    head: list[Term], tail: list[Term], *, is_ordered: bool
) -> Iterator[tuple[frozenset[str], Sequence[Term]]]:
    """Yield each verb with its object. In "drop or empty the table or the bucket", each borrows from its neighbour."""
    subjects, parts = _parted(head), _parted(tail)
    deeds: frozenset[str] = frozenset()
    manners: list[Term] = []
    for place, part in enumerate(parts):
        verbs = [term for term in part if term.sort in ("deed", ANY_DEED)]
        if is_ordered:  # a later one is a noun, as in "delete the release"
            verbs = [term for term in verbs if term.sense == verbs[0].sense]
        verbs = _without_light_verb(verbs, part)
        rest = [term for term in part if term not in verbs]
        if verbs and deeds and not rest:
            yield deeds, [*manners, *part]
        if verbs:
            deeds, manners = senses(verbs), [term for term in part if term.sort == "manner"]
        if verbs and not senses(rest, *_TARGETS):
            later = ([term for term in other if term.sort in _TARGETS] for other in parts[place + 1 :] if _lends(other))
            rest += next(filter(None, later), [])
        for subject in subjects:
            if deeds or subject or rest:
                yield deeds, [*subject, *manners, *rest]


def _lends(part: list[Term]) -> bool:
    """Tell whether a part of a list lends its object to an earlier verb.

    In "tweets or blog posts", the blog is no object of the tweets.
    """
    return part[0].sort in _VERBAL or not senses(part, "deed")


def _without_light_verb(verbs: list[Term], part: list[Term]) -> list[Term]:
    """Return the verbs, with "pay" added where a payment is sent."""
    return verbs + [term for term in part if term.sense == "pay" and "send" in senses(verbs) and term not in verbs]


def _parted(found: list[Term]) -> list[list[Term]]:
    """Return the terms split at each conjunction."""
    return [list(part) for is_joint, part in groupby(found, lambda term: term.sort == "joint") if not is_joint] or [[]]


def _as_target(term: Term) -> Term:
    """Return a term as part of a target.

    A verb that is used as a noun is only its word: the payments service is not a refund.
    """
    if term.sort == "deed":
        return replace(term, sort="name", sense=words.stem(term.word))
    return replace(term, sort="name") if term.sort == "program" else term
