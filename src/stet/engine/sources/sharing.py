"""Sharing a statement with a team, through a file in its repository."""

from pathlib import Path

from stet.engine.core.session import Session
from stet.engine.corrections import versioning
from stet.engine.corrections.history import find
from stet.engine.sources import rule_files
from stet.errors import InvalidInputError
from stet.ingest.readers import shared_statements
from stet.model.reasons import Reason
from stet.model.records import Link, Record
from stet.model.results import Shared


def share(session: Session, key_or_id: str) -> Shared:
    """Write a statement under `.stet/` in the checkout in hand, and return where."""
    statement, versions, checkout = _located(session, key_or_id)
    written = shared_statements.write(checkout, statement, versions)
    rule_files.follow(session)
    with session.write() as tx:
        # The store now has the file's copy too, and erasing the statement must take that along.
        for copy in tx.select(numbers=tx.index.labelled("wording", statement.text), statuses=["current"]):
            if copy.is_shared and not tx.reader.links([copy.number], "derives"):
                tx.add_link(Link(copy.number, "derives", statement.number, Reason.SHARED))
    return written


def unshare(session: Session, key_or_id: str) -> Shared:
    """Take a statement out of `.stet/`. If its file had an earlier version before, it has that again."""
    statement, versions, checkout = _located(session, key_or_id)
    with session.read() as state:
        links = state.reader.links([version.number for version in versions], "derives")
    were_shared = {link.target for link in links if link.reason == Reason.SHARED}
    earlier = [version for version in versions if version.number in were_shared and version.text != statement.text]
    withdrawn = shared_statements.withdraw(checkout, statement, versions, in_favour_of=earlier[-1] if earlier else None)
    rule_files.follow(session)
    return withdrawn


def _located(session: Session, key_or_id: str) -> tuple[Record, list[Record], Path]:
    """Return a statement, its versions, and the checkout in which this caller may share it."""
    session.caller.require_file_writes()
    with session.read() as state:
        statement = find(state, key_or_id)
        versions, checkouts = versioning.versions(state, statement), rule_files.checkouts(state)
    if not checkouts:
        raise InvalidInputError("A memory is shared through a git repository, and none is in use. Run this in one.")
    return statement, versions, checkouts[0]
