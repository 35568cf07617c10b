"""Storing an agent's statement as the user's word, if the user really typed it in a recent turn."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np

from stet.engine.capture import capture_writer
from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.corrections.history import find
from stet.engine.write import drafting, statement_writer
from stet.language.quoting import holds_sentences, typed_words
from stet.model import checks
from stet.model.browsing import Destination
from stet.model.reasons import Reason
from stet.model.records import GLOBAL, Record
from stet.model.results import Write
from stet.model.times import to_ticks
from stet.rules import classify
from stet.text.labels import same_words

_RECENT = timedelta(hours=24)
_MOST_TURNS = 100
_THE_AGENTS_CHOICE = ("key", "kind", "tags")
"""What an agent may say of the user's words. It cannot date them, bind them or make them lapse."""


def quote(
    session: Session,
    fields: Mapping[str, Any],
    *,
    scope: Destination | None,
    replaces: Iterable[str],
    derived_from: Iterable[str],
    reaffirm: bool,
) -> Write:
    """Store an agent's statement: as the user's word if it is whole sentences of a recent turn, else as the agent's."""
    agent = session.for_channel("agent")
    draft = drafting.draft("statement", fields, agent.channel)
    replaces = checks.labels(replaces, "replaces")
    capture_writer.store_spooled(session)
    with agent.read() as state:
        olds = [find(state, key_or_id) for key_or_id in replaces]
        turn, words = _typed_in(state, draft.record.text, olds) or (None, "")
        derived = _derived_from(state, turn) if turn else []
        twins = state.select(numbers=state.index.labelled("wording", words), forms=["statement"], statuses=["current"])
    everywhere = scope == "global" or (scope is None and bool(olds) and all(old.scope == GLOBAL for old in olds))
    if turn is None:
        return statement_writer.store(
            agent, draft, replaces=replaces, derived_from=derived_from, reaffirm=reaffirm, everywhere=everywhere
        )
    stated = [twin for twin in twins if twin.provenance == "user" and (twin.scope == GLOBAL or not everywhere)]
    if stated and not (replaces or fields.get("key")):
        return Write(stated[0].id, "duplicate")
    if undone := _undone(derived, words):
        return Write(None, "skipped", "the user has since dropped or replaced these words", (undone.id,))
    noticed = [r for r in derived if r.is_noticed and r.status == "current" and holds_sentences(words, r.text)]
    return statement_writer.store(
        agent,
        replace(_as_the_users(fields, turn, words), masked=draft.masked),
        replaces=[*replaces, *(record.id for record in noticed if everywhere or record.scope != GLOBAL)],
        derived_from=[turn.id],
        why_derived=Reason.QUOTED,
        reaffirm=reaffirm,
        everywhere=everywhere,
    )


def _typed_in(state: Snapshot, text: str, replaced: list[Record]) -> tuple[Record, str] | None:
    """Return the latest recent turn in which the user typed these sentences, and the sentences as they were typed.

    A turn does not count if it is older than a statement of the user's that it would replace.
    """
    index = state.index
    earliest = max([state.now - _RECENT, *(old.at for old in replaced if old.provenance == "user")])
    recent = index.where(form="turn", role="user") & (index.said_at >= to_ticks(earliest))
    numbers = np.flatnonzero(recent & index.where(scopes=state.scope.own))
    latest = index.oldest_first(numbers)[-_MOST_TURNS:]
    for turn in sorted(state.select(numbers=latest), key=lambda turn: (turn.at, turn.number), reverse=True):
        if turn.provenance != "user" or turn.has_expired(state.now):
            continue
        if words := typed_words(turn.text, text):
            return turn, words
    return None


def _derived_from(state: Snapshot, turn: Record) -> list[Record]:
    """Return the statements that were noticed or quoted from a turn."""
    links = state.reader.links([turn.number], "derives")
    return state.select(numbers=[link.source for link in links if link.target == turn.number], forms=["statement"])


def _undone(derived: list[Record], words: str) -> Record | None:
    """Return the statement that quoted these words from this turn before, unless a version of it still holds."""
    quoted = [r for r in derived if r.provenance == "user" and same_words(r.text) == same_words(words)]
    return quoted[-1] if quoted and all(record.status != "current" for record in quoted) else None


def _as_the_users(fields: Mapping[str, Any], turn: Record, words: str) -> drafting.Draft:
    """Return a draft of the user's typed words, with the turn's time and labels."""
    chosen = {name: fields[name] for name in _THE_AGENTS_CHOICE if fields.get(name) is not None}
    chosen.setdefault("kind", classify.kind_of_lasting(words))
    draft = drafting.draft("statement", {**chosen, "text": words}, "agent")
    record = replace(
        draft.record,
        provenance="user",
        at=turn.at,
        source=turn.source,
        conversation=turn.conversation,
        tags=tuple(dict.fromkeys((*turn.tags, *draft.record.tags))),
        subjects=turn.subjects,
    )
    return replace(draft, record=record)
