"""Bringing a store up to date whose hooks stored their guesses as the user's confirmed word.

It needs no model, so it is quick, and each tenant takes one transaction. The statements become noticed at once. Their
turns are left for the classifier, which then drops those that it would not have picked.
"""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import replace

from stet.engine.capture import noticing
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.write import drafting
from stet.model.lasting import NOTICED_FROM
from stet.model.reasons import BY_PERSON, Reason
from stet.model.records import Link, Record
from stet.rules.audit import chain
from stet.text.labels import same_words

_CLIENTS = ("claude-code", "codex", "gemini", "cursor")
_HERMES = "hermes:chat"


def regrade(tx: Transaction, first: int = 0) -> None:
    """Make the hooks' statements noticed, and undo what they and the turns were guessed to correct.

    Only the records from number `first` on are taken for guesses.
    """
    heard = {record.number: record for record in _heard(tx, first)}
    vouched = _vouched_for(tx, heard)
    guesses = {number: record for number, record in heard.items() if number not in vouched}
    links = [link for link in tx.reader.links() if link.source >= first]
    if not guesses and not links:
        return
    turns = [record for record in heard.values() if record.form == "turn" and record.role == "user"]
    noticing.postpone(tx, _apart_from_erasures(tx, turns))
    before = tx.head.seq
    _remove_follows(tx, links, guesses)
    undone = _undo_retirements(tx, links, guesses)
    statements = tx.select(numbers=guesses, forms=["statement"], statuses=["current"], scopes=None)
    successors = _make_noticed(tx, statements, turns)
    for link in undone:
        source, target = successors.get(link.source), successors.get(link.target, link.target)
        if source is not None and source != target:
            tx.add_link(Link(source, "follows", target, link.reason))
    if tx.head.seq > before:
        tx.event("regrade", statements=len(statements))


def _heard(state: Snapshot, first: int) -> list[Record]:
    """Return the turns that came from an agent's conversation, and the statements that were picked from them."""
    labelled = [state.index.labelled("tag", client) for client in _CLIENTS] + [state.index.labelled("source", _HERMES)]
    numbers = {number for found in labelled for number in found.tolist() if number >= first}
    records = state.select(numbers=numbers, forms=["statement", "turn"], scopes=None)
    return [record for record in records if record.form == "turn" or _was_picked(record)]


def _was_picked(statement: Record) -> bool:
    """Tell whether a hook of an earlier release picked this statement from a turn."""
    is_labelled = statement.source == _HERMES or (statement.source in _CLIENTS and statement.source in statement.tags)
    return is_labelled and (statement.provenance, statement.channel) == ("user", "library")


def _vouched_for(state: Snapshot, heard: dict[int, Record]) -> set[int]:
    """Return those that a person pinned, restored, or let stand in a conflict."""
    pinned = {number for number, record in heard.items() if record.pinned}
    stores = state.reader.entries(ops=["store"], numbers=pinned) if pinned else ()
    inherited = {entry.number for entry in stores if chain.state_in(entry)["pinned"]}
    vouched = pinned - inherited
    vouched |= {link.source for link in state.reader.links(heard) if link.reason in BY_PERSON}
    for entry in state.reader.entries(ops=["unlink"]):
        if entry.details["relation"] == "conflicts":
            vouched |= {entry.number or 0, entry.details["target"]}
    return vouched


def _apart_from_erasures(state: Snapshot, turns: list[Record]) -> list[Record]:
    """Return the turns, but for those next to an erased statement, which may have come from one and must not return."""
    numbers = [turn.number for turn in turns]
    erased = state.select(forms=["statement"], statuses=["erased"], scopes=None)
    places = {bisect_left(numbers, record.number) for record in erased if record.channel == "library"}
    return [turn for place, turn in enumerate(turns) if place not in places and place + 1 not in places]


def _remove_follows(tx: Transaction, links: list[Link], guesses: Collection[int]) -> None:
    """Remove the `follows` links between any two turns, and those that a hook's turn or statement made."""
    follows = [link for link in links if link.relation == "follows"]
    ends = {number for link in follows for number in (link.source, link.target)}
    turns = {record.number for record in tx.select(numbers=ends, forms=["turn"], scopes=None)}
    for link in follows:
        if link.source in guesses or {link.source, link.target} <= turns:
            tx.remove_link(link)


def _undo_retirements(tx: Transaction, links: list[Link], guesses: Collection[int]) -> list[Link]:
    """Let all hold again that nothing but guesses has replaced, with its echoes. Return the links that are undone."""
    guessed = [link for link in links if link.relation == "replaces" and link.source in guesses]
    retired = tx.select(numbers={link.target for link in guessed}, scopes=None)
    revived = {
        old.number: old
        for old in retired
        if all(number in guesses for number in tx.reader.lineage(old.number, later=True))
        and not _has_rival(tx, old, guesses)
    }
    undone = [link for link in guessed if link.target in revived]
    echoes = [link for link in tx.reader.links(revived, "echoes") if link.target in revived]
    marked = tx.select(numbers=[link.source for link in echoes], statuses=["outdated"], scopes=None)
    numbers = {record.number for record in marked}
    for link in (*undone, *(link for link in echoes if link.source in numbers)):
        tx.remove_link(link)
    for record in (*revived.values(), *marked):
        tx.set_state(record, status="current", until=None)
    return undone


def _has_rival(state: Snapshot, old: Record, guesses: Collection[int]) -> bool:
    """Tell whether a confirmed statement holds under its key by now."""
    numbers = state.index.labelled("key", old.key).tolist() if old.key else []
    holding = state.select(numbers=numbers, statuses=["current"], scopes=[old.scope])
    return any(record.number not in guesses for record in holding)


def _make_noticed(tx: Transaction, statements: list[Record], turns: list[Record]) -> dict[int, int]:
    """Retire each statement for a noticed one in its words. Return the number of each one's successor."""
    numbers = {statement.number for statement in statements}
    stated = tx.select(forms=["statement"], statuses=["current"], scopes=None) if statements else []
    holders = {_wording(record): record for record in stated if record.number not in numbers}
    vectors = {statement.number: tx.index.vectors.embedding(statement.number) for statement in statements}
    said_at = {(turn.project, turn.at): turn for turn in turns}
    successors = {}
    for old in statements:
        turn = said_at.get((old.project, old.at))
        if turn is None or old.text not in turn.text:
            turn = _nearest_holder(old, turns)
        if _wording(old) not in holders:
            (holders[_wording(old)],) = tx.adopt([(_as_noticed(old, turn), vectors[old.number])], recorded_at=tx.now)
        new = holders[_wording(old)]
        if turn and new.is_noticed:
            tx.add_link(Link(new.number, "derives", turn.number, Reason.UNJUDGED))
        tx.add_link(Link(new.number, "replaces", old.number, Reason.REGRADED))
        tx.set_state(old, status="superseded", until=old.at, pinned=False)
        successors[old.number] = new.number
    return successors


def _wording(statement: Record) -> tuple[str | None, str]:
    """Return what two statements share if they are duplicates in one project."""
    return statement.project, same_words(statement.text)


def _nearest_holder(statement: Record, turns: list[Record]) -> Record | None:
    """Return the turn that contains a statement's words and is nearest to it in time."""
    holders = (turn for turn in turns if turn.project == statement.project and statement.text in turn.text)
    return min(holders, key=lambda turn: abs(turn.at - statement.at), default=None)


def _as_noticed(statement: Record, turn: Record | None) -> Record:
    """Return its noticed version, without the key and the pin that it may have taken from what it replaced."""
    return replace(
        statement,
        id=drafting.new_id(),
        provenance="noticed",
        importance=NOTICED_FROM,
        conversation=turn.conversation if turn else None,
        key=None,
        pinned=False,
    )
