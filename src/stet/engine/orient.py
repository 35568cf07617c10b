"""What an agent should know before it takes a turn: the brief, the evidence that the turn calls for, or nothing."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from stet.engine import lineage, recall, views
from stet.engine.evidence import Evidence, Found
from stet.engine.session import Session
from stet.engine.transaction import Snapshot
from stet.model.orientation import Need, Orientation
from stet.model.queries import Filter, Mode, Query
from stet.model.records import RULE_KINDS, Kind, Record
from stet.rules import admission
from stet.search.packing import Packer
from stet.text import needs
from stet.text.sentences import sentences

_READ = 1000  # characters of each end of a long turn
_LONGEST_LINE = 200  # tokens
_FAVOUR = 0.1
_FAVOURED: dict[Need, Collection[Kind]] = {
    "definition": ("entity", "fact", "note"),
    "decision": ("decision", *RULE_KINDS),
    "upkeep": ("commitment", "bug", "plan"),
    "reuse": ("pattern", "bug", "convention"),
}
_NO_SUBJECT = ("greeting", "thanks", "acknowledgement", "no words")
Line = tuple[str | None, Record]
"""A record, and the title that it stands under."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    turn: str
    budget: int
    limit: int
    mode: Mode
    known: frozenset[str]
    naming: tuple[str, ...] | None
    """Given for an action in place of a turn: its files and programs."""


def orient(session: Session, request: Request) -> Orientation:
    turn = request.turn if len(request.turn) <= 2 * _READ else f"{request.turn[:_READ]}\n{request.turn[-_READ:]}"
    if request.naming is not None:
        return _packed("decision", _for_action(session, turn, request), request)
    if not turn.strip():
        return views.briefing(session, request.budget, request.known)
    if admission.filler(turn) in _NO_SUBJECT:
        return Orientation()
    need = needs.need_of(turn)
    if needs.names_a_subject(turn, need):
        return _packed("related" if need == "brief" else need, _on_subject(session, turn, need, request), request)
    if need in ("brief", "state"):
        return views.briefing(session, request.budget, request.known)
    return _packed(need, _on_project(session, need, request.limit), request)


def _for_action(session: Session, action: str, request: Request) -> list[Line]:
    asked = _ask(session, action, request.mode)
    with session.read() as state:
        evidence = Evidence(state)
        found = evidence.naming(request.naming or ()) + evidence.bearing_on(asked, with_turns=False)
    return [(None, one.hit) for one in found if one.hit.form == "statement"]


def _on_subject(session: Session, turn: str, need: Need, request: Request) -> list[Line]:
    """The whole turn is tried first. What it asks may be lost in that, so its last and first sentences are next."""
    whole = _ask(session, turn, request.mode)
    if whole.question.is_broad and (whole.question.kinds or need != "related"):
        return _of_period(session, whole)
    found = _found(session, whole)
    if need == "comparison":
        found += [one for side in needs.sides(turn) for one in _found(session, _ask(session, side, request.mode))[:2]]
    parts = sentences(turn)
    for part in (parts[-1], parts[0]) if len(parts) > 1 else ():
        if not found and needs.names_a_subject(part, "related"):
            found = _found(session, _ask(session, part, request.mode))
    # What is brought forward as the later word on a memory has that memory's strength, and must stay before it.
    if not any(one.hit.follows or one.hit.conflicts for one in found):
        found.sort(key=lambda one: -one.strength - _FAVOUR * (one.hit.kind in _FAVOURED.get(need, ())))
    hits = [one.hit for one in found]
    if need == "state":
        return [(None, hit) for hit in sorted(hits[: request.limit], key=lambda hit: hit.at, reverse=True)]
    with session.read() as state:
        return [*((None, hit) for hit in hits), *_background(state, need, hits[:2])]


def _background(state: Snapshot, need: Need, hits: Sequence[Record]) -> Iterator[Line]:
    for hit in hits:
        if need == "history" and hit.form == "statement":
            earlier = [version for version in lineage.versions(state, hit) if version.status == "superseded"]
            yield from (("No longer true, newest first:", version) for version in reversed(earlier))
        if need in ("decision", "reuse"):
            ties = [tie for tie in state.reader.links([hit.number], "derives") if tie.source == hit.number]
            grounds = state.select(numbers=[tie.target for tie in ties], statuses=["current"]) if ties else []
            yield from (("Drawn from:", ground) for ground in grounds if not ground.has_expired(state.now))


def _on_project(session: Session, need: Need, limit: int) -> list[Line]:
    """For a turn that names no subject."""
    if need == "upkeep":
        rivals = [one for conflict in views.conflicts(session) for one in (conflict.later, conflict.earlier)]
        loops: list[Line] = [("Open commitments:", hit) for hit in views.commitments(session, limit)]
        return loops[: max(limit - len(rivals), limit // 2)] + [("In conflict, by pairs:", one) for one in rivals]
    if need == "decision":
        return [
            (None, hit) for hits in views.state(session, Filter(kinds=("decision",)), limit).values() for hit in hits
        ]
    return []


def _of_period(session: Session, asked: recall.Asked) -> list[Line]:
    """As for "what did we decide last week?"."""
    period = asked.question.periods[0]
    only = Filter(kinds=asked.question.kinds, since=period.start, until=period.end)
    hits = [hit for hits in views.state(session, only, 50).values() for hit in hits]
    return [(None, hit) for hit in sorted(hits, key=lambda hit: hit.at, reverse=True)]


def _ask(session: Session, text: str, mode: Mode) -> recall.Asked:
    return recall.ask(session, Query(text=text, now=datetime.now(), mode=mode))


def _found(session: Session, asked: recall.Asked) -> list[Found]:
    with session.read() as state:
        return Evidence(state).bearing_on(asked) if len(state.index) else []


def _packed(need: Need, lines: Iterable[Line], request: Request) -> Orientation:
    """What is known already keeps its place in the count, so that asking again does not bring the next best."""
    packer, ids, lines = (
        Packer(request.budget),
        [],
        list({record.id: (title, record) for title, record in lines}.values()),
    )
    main = [line for line in lines if line[0] is None][: request.limit]
    for title, record in main + [line for line in lines if line[0]][: request.limit]:
        if record.id not in request.known and packer.add(record, _LONGEST_LINE, title=title):
            ids.append(record.id)
    return Orientation(need, packer.text(), tuple(ids)) if ids else Orientation()
