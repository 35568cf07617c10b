"""Listing the statements that wait for review, each among the words of its turn and with what may be done to it."""

import re
import sys
from dataclasses import replace

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.review import confirming
from stet.engine.sources import rule_files
from stet.model.browsing import Destination
from stet.model.records import Record
from stet.model.review_queue import ReviewQueue, Waiting

_CONTEXT = 160  # characters on each side of a statement


def queue(session: Session, *, offset: int, limit: int) -> ReviewQueue:
    """Return one page of the statements that wait for review."""
    statements = confirming.unreviewed(session, sys.maxsize)
    page = statements[offset : offset + limit]
    with session.read() as state:
        in_use = state.scope.name
        turns = [_turn_of(state, statement) for statement in page]
    projects = {statement.project or in_use for statement in page}
    checked_out = {project for project in projects if project and _has_checkout(session, project, in_use)}

    waiting = []
    for statement, turn in zip(page, turns, strict=True):
        before, after = _around(statement.text, turn.text if turn else "")
        project = statement.project or in_use
        waiting.append(
            Waiting(
                statement=statement,
                turn=turn.id if turn else None,
                before=before,
                after=after,
                move_to=_destination(statement, in_use),
                share_in=project if project in checked_out else None,
            )
        )
    return ReviewQueue(waiting=waiting, total=len(statements))


def _turn_of(state: Snapshot, statement: Record) -> Record | None:
    """Return the latest stored turn in which a statement was said."""
    links = state.reader.links([statement.number], "derives")
    targets = [link.target for link in links if link.source == statement.number]
    turns = state.select(numbers=targets, forms=["turn"], newest_first=True)
    return next((turn for turn in turns if not turn.has_expired(state.now)), None)


def _around(statement: str, turn: str) -> tuple[str, str]:
    """Return the words of a turn on each side of a statement, cut at a space, with an ellipsis where there are more."""
    found = re.search(r"\s+".join(map(re.escape, statement.split())), turn, re.IGNORECASE)
    if not found:
        return "", ""
    before, after = turn[: found.start()], turn[found.end() :]
    if len(before) > _CONTEXT:
        before = "… " + before[-_CONTEXT:].split(" ", 1)[-1]
    if len(after) > _CONTEXT:
        after = after[:_CONTEXT].rsplit(" ", 1)[0] + " …"
    return before, after


def _destination(statement: Record, in_use: str | None) -> Destination | None:
    """Return where a statement can be moved to, or None if nowhere."""
    if statement.project:
        return "global"
    return "project" if in_use else None


def _has_checkout(session: Session, project: str, in_use: str | None) -> bool:
    """Tell whether a project has a checkout that the caller may share a statement in."""
    if not session.caller.may_read_files:
        return False
    with (session if project == in_use else replace(session, project_ref=project)).read() as state:
        return bool(rule_files.checkouts(state))
