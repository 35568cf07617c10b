"""The machines of a folder. Each keeps one card there: who it is, which files are its own, and what it has read."""

import os
import socket
from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from stet.engine.core.session import Session
from stet.engine.sync import state as states
from stet.engine.sync.folder import Folder, new_name
from stet.engine.sync.keys import Keys
from stet.engine.sync.receiving import CLOCK_SLACK
from stet.engine.sync.state import State
from stet.errors import InvalidInputError, NotFoundError
from stet.model.machines import Machine
from stet.model.times import from_ticks, to_ticks

Card = dict[str, Any]
_CARD_LASTS = timedelta(hours=1)


def listing(state: State) -> list[Machine]:
    """Return this machine, and then the others, the last seen first."""
    if not state.folder:
        return []
    machines = []
    for id, card in state.cards.items():
        is_this, retired = id == state.machine, state.is_retired(id)
        machines.append(
            Machine(
                id=id,
                name=card["name"],
                last_seen=from_ticks(card["at"]),
                is_this=is_this,
                retired=retired,
                erasures_pending=not (is_this or retired or has_applied(state, id, state.last_erasure)),
            )
        )
    return sorted(machines, key=lambda machine: (machine.is_this, machine.last_seen), reverse=True)


def has_applied(state: State, machine: str, seq: int) -> bool:
    """Tell whether another machine has said that it has this one's changes up to an entry of the chain."""
    return bool(state.cards[machine]["has_read"].get(state.machine, 0) >= seq)


def label(machine: Machine) -> str:
    """Return what a machine is called in messages. Two may have one host name."""
    return f"{machine.name} ({machine.id})"


def retire(state: State, name_or_id: str) -> str:
    """Retire a machine until it is seen again, and return its id."""
    named = [machine for machine in listing(state) if name_or_id in (machine.id, machine.name)]
    others = [machine for machine in named if not machine.is_this]
    if not named:
        raise NotFoundError(f"The machine {name_or_id[:60]!r} was not found. `stet status` lists those that there are.")
    if not others:
        raise InvalidInputError("That is this machine. Retire it from another, or use `stet sync --stop`.")
    others = [machine for machine in others if not machine.retired] or others[:1]
    if len(others) > 1:
        raise InvalidInputError(
            f"Several machines have that name. Give the id of one: {', '.join(map(label, others))}."
        )
    state.retired[others[0].id] = state.cards[others[0].id]["serial"]
    return others[0].id


def become_new(state: State) -> None:
    """Give the store an identity of its own."""
    state.machine, state.serial, state.card = os.urandom(4).hex(), 0, ""


def take_cards(state: State, cards: Mapping[str, Card]) -> None:
    """Learn what the cards in the folder say, by file name.

    A card under this machine's id that it has not written means that the store is a copy or was restored. It then
    takes a new id, and on the same host retires the old one.
    """
    for name, card in sorted(cards.items(), key=lambda item: item[1]["serial"]):
        id, serial = card["machine"], card["serial"]
        is_anothers = id == state.machine and serial >= state.serial and name != state.card
        if is_anothers:
            become_new(state)
            if card["name"] == socket.gethostname():
                state.retired[id] = max(other["serial"] for other in cards.values() if other["machine"] == id)
        if is_anothers or serial > state.cards.get(id, {"serial": -1})["serial"]:
            state.cards[id] = {field: value for field, value in card.items() if field != "files"}
        for retired, last in card["retired"].items():
            state.retired[retired] = max(last, state.retired.get(retired, -1))


def check_cards(state: State, cards: Collection[Card], merged: Collection[str], present: Folder) -> list[str]:
    """Note whose changes are all here. Return what the user must know of missing files and wrong clocks."""
    problems = []
    others = {machine.id: machine for machine in listing(state) if not machine.is_this}
    for card in cards:
        machine = others.get(card["machine"])
        if machine is None or card["serial"] != state.cards[machine.id]["serial"]:
            continue
        lacking = [name for name in card["files"] if name not in merged]
        if not lacking:
            state.has_read[machine.id] = card["through"]
        if not machine.retired:
            problems += _troubles(machine, sum(name not in present for name in lacking))
    return problems


def _troubles(machine: Machine, missing: int) -> list[str]:
    """Return the warnings about another machine's missing files and wrong clock."""
    troubles = []
    if missing:
        troubles.append(
            f"The folder lacks {missing:,} of the files of {label(machine)}. Let it finish syncing. If this stays, "
            "run `stet sync` on that machine, which writes them again."
        )
    if machine.last_seen > datetime.now(UTC) + CLOCK_SLACK:
        troubles.append(
            f"The clock of {label(machine)} said {machine.last_seen.astimezone():%Y-%m-%d %H:%M}, which is ahead of "
            "this machine's. Set the one that is wrong: changes made apart are ordered by the clocks."
        )
    return troubles


def is_card_fresh(state: State) -> bool:
    """Tell whether this machine has announced itself lately, and under its present host name."""
    card = state.cards.get(state.machine)
    if card is None or card["name"] != socket.gethostname():
        return False
    return abs(datetime.now(UTC) - from_ticks(card["at"])) < _CARD_LASTS


def announce(session: Session, folder: Folder, keys: Keys, cards: Mapping[str, Card]) -> None:
    """Write a new card for this machine unless its last, among those that were read, still says all."""
    known = states.known_files(session)
    with states.editing(session) as (_, state):
        previous = state.card
        files = sorted(name for name, file in known.items() if file.machine == state.machine)
        says = {"files": files, "through": state.last_change, "has_read": state.has_read, "retired": state.retired}
        last = cards.get(previous, {})
        is_due = not is_card_fresh(state) or any(last.get(field) != value for field, value in says.items())
        if is_due:  # noted first, so that after a kill the card is not taken for a copy's
            state.serial, state.card = state.serial + 1, new_name()
            who = {"kind": "card", "machine": state.machine, "name": socket.gethostname(), "serial": state.serial}
            last = who | {"at": to_ticks(datetime.now(UTC))} | says
            state.cards[state.machine] = {field: value for field, value in last.items() if field != "files"}
    if is_due:
        folder.write(state.card, last, {}, keys)
    own = {previous, *(name for name, card in cards.items() if card["machine"] == state.machine)}
    for name in own - {state.card}:
        folder.remove(name)
