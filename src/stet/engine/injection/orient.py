"""Choosing what to tell an agent before a turn: the brief, the memories that the turn calls for, or nothing."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.corrections import versioning
from stet.engine.injection import brief, handover, salience
from stet.engine.injection.brief import Audience
from stet.engine.injection.relevance import Evidence, Found, is_question
from stet.engine.recall import recall
from stet.engine.recall.correction_order import CorrectionOrder, doubts_about
from stet.engine.recall.newer_statements import NewerStatements
from stet.engine.review import views
from stet.engine.sources import rule_selection
from stet.language import intent
from stet.model.orientation import Need, Orientation
from stet.model.queries import Filter, Mode, Query
from stet.model.records import RULE_KINDS, Kind, Record
from stet.model.results import Hit
from stet.rules import classify
from stet.search.packing import Packer, pack_with_newer
from stet.search.routine import is_routine
from stet.text.dates import Period, periods
from stet.text.overlap import telling_terms
from stet.text.sentences import sentences

_READ = 200  # characters of each end of a long turn
_LONGEST_LINE = 200  # tokens
_FAVOUR = 0.1
_FAVOURED: dict[Need, Collection[Kind]] = {
    "definition": ("entity", "fact", "note"),
    "decision": ("decision", *RULE_KINDS),
    "upkeep": ("commitment", "bug", "plan"),
    "reuse": ("pattern", "bug", "convention"),
}
_NO_SUBJECT = ("greeting", "thanks", "acknowledgement", "no words")
_MOST_IN_PERIOD = 50
_FEWEST_TERMS = 2
_LIKELY_TO_LAST, _CLOSE_MATCH = 0.7, 0.65
_MATCH_AMID_WORK = 0.55
_SAID_AGAIN = 0.5  # of a statement's terms
_OF_THE_PAST: Collection[Need] = ("decision", "history", "reuse")
_PLAIN_QUESTION = 120  # characters. A longer turn that mentions the last conversation is about something else
Line = tuple[str | None, Record]
"""A record, and the title that it stands under."""


@dataclass(frozen=True, slots=True, kw_only=True)
class OrientRequest:
    """The turn or action to orient an agent for, and the limits on the answer."""

    turn: str
    budget: int
    limit: int
    mode: Mode
    reader: Audience
    naming: tuple[str, ...] | None
    """Given for an action in place of a turn: its files and programs."""
    files: tuple[str, ...] = ()
    """Given in place of a turn: the files whose rules are wanted."""


def orient(session: Session, request: OrientRequest) -> Orientation:
    """Return what the turn calls for. Most turns call for nothing."""
    turn = _ends_of(request.turn)
    if request.files:
        return _for_files(session, request)
    if request.naming is not None:
        return _packed(session, "decision", _for_action(session, turn, request), request)
    if not turn.strip():
        return brief.brief(session, request.budget, request.reader)
    if classify.filler(turn) in _NO_SUBJECT:
        return Orientation()
    need = intent.need_of(turn)
    if need != "related" and not intent.names_a_subject(intent.without_times(turn), need):
        return _on_project(session, turn, need, request)
    if need != "brief" and not is_question(turn) and is_routine(turn):
        return _packed(session, "related", _despite_routine(session, turn, request), request)
    asked = _ask(session, turn, request.mode)
    lines = _on_subject(session, asked, need, request)
    found = _packed(session, "related" if need == "brief" else need, lines, request, asked)
    if need == "brief" and not found.ids and len(turn) <= _PLAIN_QUESTION:
        return _resumption(session, turn, request)
    return found


def _resumption(session: Session, turn: str, request: OrientRequest) -> Orientation:
    """Return how the last conversation ended. Amid work, "go on where we left off" means the one in hand."""
    if not is_question(turn) and _is_amid_work(session, request):
        return Orientation()
    return brief.resumption(session, request.budget, request.reader)


def _is_amid_work(session: Session, request: OrientRequest) -> bool:
    """Tell whether the reader's conversation has had a reply."""
    with session.read() as state:
        return Evidence(state).is_under_way(request.reader.conversation)


def _ends_of(turn: str) -> str:
    """Return the turn, or the two ends of a long one. People say what they want before or after what they paste."""
    return turn if len(turn) <= 2 * _READ else f"{turn[:_READ]}\n{turn[-_READ:]}"


def _despite_routine(session: Session, turn: str, request: OrientRequest) -> list[Line]:
    """Return the confirmed statements on a turn that seems routine, yet names something. A guess may not hide those."""
    if len(telling_terms(turn)) < _FEWEST_TERMS or not salience.has_confirmed(session):
        return []
    hits = [one.hit for one in _found(session, _ask(session, turn, request.mode), request, with_turns=False)]
    return [(None, hit) for hit in hits if not hit.is_noticed]


def _for_action(session: Session, action: str, request: OrientRequest) -> list[Line]:
    """Return the statements that name an action's files or programs, or are plainly relevant to it."""
    asked = _ask(session, action, request.mode)
    with session.read() as state:
        evidence = Evidence(state)
        found = evidence.naming(request.naming or ()) + evidence.bearing_on(asked, with_turns=False)
    return [(None, one.hit) for one in found if one.hit.form == "statement"]


def _for_files(session: Session, request: OrientRequest) -> Orientation:
    """Return the rules for these files that the reader lacks. Those that do not fit come with the next step."""
    with session.read() as state:
        rules = [rule for rule in rule_selection.for_files(state, request.files) if rule.id not in request.reader.known]
    lines: list[Line] = [("Rules for these files:", rule) for rule in rules]
    return _packed(session, "decision", lines, replace(request, limit=len(lines)))


def _on_subject(session: Session, asked: recall.Asked, need: Need, request: OrientRequest) -> list[Line]:
    """Return the evidence on what the turn is about, with the background that its need calls for."""
    found = _search(session, asked, need, request)
    asks = is_question(asked.question.text)
    if not asks:
        found = [one for one in found if not _is_doubtful(one) and not _is_said_again(one, asked.question.text)]
    if found and not (asks and need in _OF_THE_PAST) and _is_amid_work(session, request):
        found = [one for one in found if _is_worth_interrupting(one)]
    # What is brought forward as the later word on a memory has that memory's strength, and must stay before it.
    if not any(one.hit.follows or one.hit.conflicts for one in found):
        favoured = _FAVOURED.get(need, ())
        found.sort(key=lambda one: one.strength + (_FAVOUR if one.hit.kind in favoured else 0), reverse=True)
    hits = [one.hit for one in found]
    if need == "state" and not any(hit.passages for hit in hits):
        hits = sorted(hits[: request.limit], key=lambda hit: hit.at, reverse=True)
    with session.read() as state:
        return [*((None, hit) for hit in hits), *_background(state, need, hits[:2])]


def _is_doubtful(found: Found) -> bool:
    """Tell whether a statement is a weak guess and a loose match, which only a question makes worth telling."""
    return found.hit.is_noticed and found.hit.importance < _LIKELY_TO_LAST and found.strength < _CLOSE_MATCH


def _is_said_again(found: Found, turn: str) -> bool:
    """Tell whether a turn says much of what a noticed statement says, so that the reader has the later word."""
    terms = telling_terms(found.hit.text) if found.hit.is_noticed else set()
    return len(terms & telling_terms(turn)) > _SAID_AGAIN * len(terms)


def _is_worth_interrupting(found: Found) -> bool:
    """Tell whether to tell a memory amid work, where most prompts follow on. A guess must be sure and close."""
    return not found.hit.is_noticed or (found.hit.importance >= _LIKELY_TO_LAST and found.strength >= _MATCH_AMID_WORK)


def _search(session: Session, asked: recall.Asked, need: Need, request: OrientRequest) -> list[Found]:
    """Search by the whole turn. What it asks may be lost in that, so its last and first sentences are tried next."""
    turn = asked.question.text
    is_whole = turn == request.turn  # no old reply plainly answers a prompt that was too long to be read
    found = _found(session, asked, request, with_turns=is_whole or is_question(turn))
    if need == "comparison":
        for side in intent.sides(turn):
            found += _found(session, _ask(session, side, request.mode), request, with_turns=False)[:2]
    parts = sentences(turn)
    if found or len(parts) < 2 or not salience.has_confirmed(session):
        return found
    for part in (parts[-1], parts[0]):
        if not found and intent.names_a_subject(part, "related") and not is_routine(part):
            found = _found(session, _ask(session, part, request.mode), request, with_turns=False)
    return found


def _background(state: Snapshot, need: Need, hits: Sequence[Record]) -> Iterator[Line]:
    """Yield the earlier versions or the grounds of these hits, if the need calls for them."""
    for hit in hits:
        if need == "history" and hit.form == "statement":
            earlier = [version for version in versioning.versions(state, hit) if version.status == "superseded"]
            yield from (("No longer true, newest first:", version) for version in reversed(earlier))
        if need in ("decision", "reuse") and not hit.is_noticed:
            links = [link for link in state.reader.links([hit.number], "derives") if link.source == hit.number]
            grounds = state.select(numbers=[link.target for link in links], statuses=["current"]) if links else []
            yield from (("Drawn from:", ground) for ground in grounds if not ground.has_expired(state.now))


def _on_project(session: Session, turn: str, need: Need, request: OrientRequest) -> Orientation:
    """Return the answer to a turn that names no subject, and so asks about the project as a whole."""
    named = periods(turn, datetime.now()) if need in ("brief", "history", "decision") else []
    if named:
        return _of_period(session, named[0], need, request)
    if need == "brief":
        return _resumption(session, turn, request)
    if not is_question(turn) and is_routine(turn):
        return Orientation()
    if need == "state" and not request.reader.conversation:  # amid a conversation, it asks about the work in hand
        return brief.brief(session, request.budget, request.reader)
    if need == "upkeep":
        return _packed(session, need, _loose_ends(session, request.limit), request)
    if need == "decision":
        return _packed(session, need, _stated(session, Filter(), need), request)
    return Orientation()


def _loose_ends(session: Session, limit: int) -> list[Line]:
    """Return the open commitments and the conflicts."""
    rivals = [one for conflict in views.conflicts(session) for one in (conflict.later, conflict.earlier)]
    commitments: list[Line] = [("Open commitments:", hit) for hit in views.commitments(session, limit)]
    return commitments[: max(limit - len(rivals), limit // 2)] + [("In conflict, by pairs:", one) for one in rivals]


def _of_period(session: Session, period: Period, need: Need, request: OrientRequest) -> Orientation:
    """Return what was stated in a period, and how its conversations ended. What was asked for is served first."""
    lines = _stated(session, Filter(since=period.start, until=period.end), need)

    def conversations(budget: int) -> Orientation:
        but_for = request.reader.conversation
        return handover.period(session, since=period.start, until=period.end, but_for=but_for, budget=budget)

    asked_again = replace(request, reader=Audience())
    if need == "decision":
        first = _packed(session, need, lines, asked_again)
        second = conversations(request.budget - brief.size_of(first))
    else:
        first = conversations(request.budget)
        second = _packed(session, need, lines, replace(asked_again, budget=request.budget - brief.size_of(first)))
    text = "\n".join(part.text for part in (first, second) if part.text)
    return Orientation("history" if need == "brief" else need, text, first.ids + second.ids) if text else Orientation()


def _stated(session: Session, only: Filter, need: Need) -> list[Line]:
    """Return the statements that hold, newest first. What a user lays down in passing is a decision too."""
    hits = [hit for hits in views.state(session, only, _MOST_IN_PERIOD).values() for hit in hits]
    if need == "decision":
        hits = [hit for hit in hits if hit.kind in _FAVOURED[need] or hit.is_noticed]
    hits.sort(key=lambda hit: (not hit.is_noticed, hit.kind == need, hit.at), reverse=True)
    return [(None, hit) for hit in hits]


def _ask(session: Session, text: str, mode: Mode) -> recall.Asked:
    """Parse and embed a text as a query."""
    return recall.ask(session, Query(text=text, now=datetime.now(), mode=mode))


def _found(session: Session, asked: recall.Asked, request: OrientRequest, *, with_turns: bool = True) -> list[Found]:
    """Return the memories that are plainly relevant to a query, strongest first."""
    with session.read() as state:
        if not len(state.index):
            return []
        return Evidence(state).bearing_on(
            asked, with_turns=with_turns, but_for=request.reader.conversation, tokens=request.budget
        )


def _packed(
    session: Session, need: Need, lines: Iterable[Line], request: OrientRequest, asked: recall.Asked | None = None
) -> Orientation:
    """Return the lines as text, each after the later words on its subject.

    What is known already keeps its place in the count, so that asking again does not bring the next best.
    """
    distinct = list({record.id: (title, record) for title, record in lines}.values())
    known = request.reader.known
    if distinct and request.reader.client:
        with session.read() as state:
            loaded = rule_selection.loaded_by(state, request.reader.client)
            known |= rule_selection.ids_of(state, loaded)
        distinct = [(title, record) for title, record in distinct if record.number not in loaded]
    main = [line for line in distinct if line[0] is None][: request.limit]
    titled = [line for line in distinct if line[0]][: request.limit]
    if not main and not titled:
        return Orientation()
    packer = Packer(request.budget)
    with session.read() as state:
        view = recall.view_of(state, Filter())
        later_words = NewerStatements(
            state, view, CorrectionOrder(state, view), asked.meaning_in(state) if asked else None
        )
        for title, record in main + titled:
            hit = record if isinstance(record, Hit) else Hit.of(record, **doubts_about(state, record))
            told = later_words.leading_to(hit) if title is None else [hit]
            pack_with_newer(packer, told, request.budget if hit.passages else _LONGEST_LINE, title=title, known=known)
    return Orientation(need, packer.text(), tuple(packer.ids)) if packer.ids else Orientation()
