"""What a person asks and decides about syncing, apart from a sync itself."""

from stet.engine.core.session import Session
from stet.engine.scopes import projects as stored_projects
from stet.engine.sync import keys, machines, running
from stet.engine.sync import state as states
from stet.errors import StetError
from stet.model.machines import Machine, SyncStatus

CARRIER = "old versions of the sync folder's files, which its carrier may keep"
"""In a receipt, the first of the places that concern syncing."""


def status(session: Session) -> SyncStatus:
    """Return how the store syncs. The folder is not read."""
    with session.read() as view:
        state = states.load(view)
        left_out = {row.name for row in view.reader.projects() if row.number in state.left_out} - {""}
    return SyncStatus(
        folder=state.folder,
        machines=tuple(machines.listing(state)),
        left_out=tuple(sorted(left_out)),
        problems=tuple(state.problems),
    )


def retire(session: Session, name_or_id: str) -> Machine:
    """Retire another machine, and return it."""
    with running.exclusively(session), states.editing(session) as (_, state):
        id = machines.retire(state, name_or_id)
        state.listing = ""
    return next(machine for machine in machines.listing(state) if machine.id == id)


def leave_out(session: Session, project: str, *, is_left_out: bool) -> None:
    """Leave a project out of syncing, or take it back in."""
    with running.exclusively(session), states.editing(session) as (tx, state):
        numbers = set(stored_projects.numbers_of(tx, project))
        state.left_out = sorted(numbers.union(state.left_out) if is_left_out else set(state.left_out) - numbers)
        state.listing = ""


def stop(session: Session) -> None:
    """Forget the folder and its passphrase. The timestamps stay, so that syncing can be taken up again."""
    with running.exclusively(session) as secret, states.editing(session) as (_, state):
        state.folder, state.listing, state.problems = None, "", []
        keys.key_file(secret).unlink(missing_ok=True)


def carry_erasure(session: Session, seq: int) -> list[str]:
    """Take an erasure to the folder. Return the places that it has not reached, for its receipt."""
    if states.current(session).folder is None:
        return [CARRIER, "the folder and the machines that this store synced with, until it syncs again"]
    trouble = None
    if not session.pending:  # else the erasure is not yet committed
        try:
            trouble = " ".join(running.sync(session).problems) or None
        except StetError as error:
            trouble = str(error)
    return unreached_by(session, seq, trouble)


def unreached_by(session: Session, seq: int, trouble: str | None = None) -> list[str]:
    """Return the places that an erasure has not reached, as far as the last sync knew."""
    state = states.current(session)
    others = [machine for machine in machines.listing(state) if not machine.is_this]
    unreached = [machine for machine in others if not machines.has_applied(state, machine.id, seq)]
    places = [CARRIER]
    if state.collected < seq or state.must_scrub:
        places.append(f"the sync folder, which still holds the text ({trouble or 'the next sync removes it'})")
    elif trouble:
        places.append(f"any file of the sync folder that could not be read ({trouble})")
    if waiting := [machines.label(machine) for machine in unreached if not machine.retired]:
        places.append(f"the machines that have yet to apply it: {', '.join(waiting)}")
    if retired := [machines.label(machine) for machine in unreached if machine.retired]:
        places.append(f"the retired machines: {', '.join(retired)}")
    return places
