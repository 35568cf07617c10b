"""The timeline of conversations, and one conversation as exchanges with what was noticed and injected in each."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.corrections import versioning
from stet.engine.injection import injection_log
from stet.engine.recall import recall
from stet.engine.review import conversations
from stet.errors import NotFoundError
from stet.model.conversation_pages import ConversationPage, Exchange, ListedConversation, Transcript
from stet.model.conversations import work_log_of
from stet.model.orientation import Injection
from stet.model.queries import Filter
from stet.model.records import Record
from stet.search.exchanges import exchanges_in
from stet.search.indexing.arrays import Mask, Numbers

_MOST_INJECTIONS = 500


def page_of(session: Session, *, agent: str | None, branch: str | None, offset: int, limit: int) -> ConversationPage:
    """Return one page of the conversations whose last turn has that agent and branch, the latest first."""
    with session.read() as state:
        dialogue = conversations.dialogue(state)
        last_turns = _last_turns(state, dialogue)
        wanted = [
            turn.thread
            for turn in last_turns
            if agent in (None, conversations.agent_of(turn)) and branch in (None, conversations.noted(turn, "branch"))
        ]
        page = [conversations.turns_of(state, thread, dialogue) for thread in wanted[offset : offset + limit]]
        return ConversationPage(
            entries=[_entry(state, numbers) for numbers in page],
            total=len(wanted),
            agents=_distinct(conversations.agent_of(turn) for turn in last_turns),
            branches=_distinct(conversations.noted(turn, "branch") for turn in last_turns),
        )


def transcript(session: Session, id: str, *, offset: int | None, limit: int) -> Transcript:
    """Return one page of a conversation's exchanges. With no offset, it is the page that has the turn with this id."""
    with session.read() as state:
        numbers, named = _conversation_of(state, id)
        starts = _starts(state, numbers)
        if offset is None:
            offset = max(bisect_right(numbers[starts].tolist(), named) - 1, 0) // limit * limit
        entry = _entry(state, numbers)
        groups = np.split(numbers, starts[1:])[offset : offset + limit]
        exchanges = [_exchange(state, group) for group in groups]
        began = [state.index.time_of(number) for number in numbers[starts].tolist()]
        _add_work(state, entry, numbers, began, dict(enumerate(exchanges, offset)))

    opening: list[Injection] = []
    for told in reversed(injection_log.latest(session, entry.conversation.id, _MOST_INJECTIONS)):
        if not told.ids or told.project != entry.project:
            continue
        place = bisect_right(began, told.at) - 1
        if place < 0 and offset == 0:
            opening.append(told)
        elif offset <= place < offset + len(exchanges):
            exchanges[place - offset].injections.append(told)
    return Transcript(entry=entry, offset=offset, opening=opening, exchanges=exchanges)


def _distinct(names: Iterable[str | None]) -> list[str]:
    """Return each name once, in order, without the empty ones."""
    return [name for name in dict.fromkeys(names) if name]


def _last_turns(state: Snapshot, dialogue: Mask) -> list[Record]:
    """Return the last turn of each conversation, the latest conversation first."""
    numbers = np.flatnonzero(dialogue)
    last = state.index.last_in_each_thread(numbers)
    turns = state.fetch(last.values())
    return [turns[last[thread]] for thread in conversations.latest_threads(state, dialogue)]


def _conversation_of(state: Snapshot, id: str) -> tuple[Numbers, int]:
    """Return the turns of the conversation that an id names, and the number of the turn that it names or the first."""
    dialogue = conversations.dialogue(state)
    named = state.select(ids=[id], forms=["turn"])
    if not named and (reading := conversations.read(state, id)):
        named = [reading.memory]
    for turn in named:
        numbers = conversations.turns_of(state, turn.thread, dialogue)
        if len(numbers):
            return numbers, turn.number
    raise NotFoundError(f"The conversation {id[:40]!r} was not found here. See `stet conversations` for their ids.")


def _starts(state: Snapshot, numbers: Numbers) -> Numbers:
    """Return the places in a conversation's turns at which an exchange begins."""
    by_user = state.index.matches(numbers, role="user")
    return np.flatnonzero(np.append(True, by_user[1:] & ~by_user[:-1]))


def _entry(state: Snapshot, numbers: Numbers) -> ListedConversation:
    """Return the timeline's entry for the conversation that has these turns."""
    first = next(conversations.records_of(state, numbers))
    drawn = _drawn_from(state, conversations.prompts_in(state, numbers))
    return ListedConversation(
        conversation=conversations.summary_of(state, numbers),
        project=first.project,
        first_turn=first.id,
        exchanges=len(_starts(state, numbers)),
        noticed=sum(record.is_noticed and record.status == "current" for record in drawn),
    )


def _exchange(state: Snapshot, numbers: Numbers) -> Exchange:
    """Return these turns as one exchange, with the statements that were noticed in its prompts."""
    exchange = Exchange(noticed=_as_they_stand(state, _drawn_from(state, conversations.prompts_in(state, numbers))))
    narration = exchanges_in(state.index).narration
    for turn in state.select(numbers=numbers):
        if turn.role == "user":
            exchange.prompts.append(turn)
        elif narration[turn.number] or turn.meta.get("narration"):
            exchange.narration.append(turn)
        else:
            exchange.replies.append(turn)
    return exchange


def _drawn_from(state: Snapshot, prompts: Numbers) -> list[Record]:
    """Return every version of the statements that derive from these prompts, but for the expired ones."""
    targets = set(prompts.tolist())
    sources = {link.source for link in state.reader.links(targets, "derives") if link.target in targets}
    found = state.select(numbers=sources, forms=["statement"])
    return [record for record in found if not record.has_expired(state.now)]


def _as_they_stand(state: Snapshot, versions: list[Record]) -> list[Record]:
    """Return one record for each wording among these versions: the one that holds, or else the first."""
    by_words: dict[str, Record] = {}
    for version in versions:
        holder = None if version.status == "current" else versioning.current_version(state, version)
        holders = state.select(numbers=[] if holder is None else [holder])
        standing = next((record for record in holders if record.text == version.text), version)
        if standing.status == "current" or standing.text not in by_words:
            by_words[standing.text] = standing
    return list(by_words.values())


def _add_work(
    state: Snapshot, entry: ListedConversation, dialogue: Numbers, began: list[datetime], page: dict[int, Exchange]
) -> None:
    """Give each exchange of the page the turns of tools that were stored while it lasted."""
    index, thread = state.index, state.index.thread_of(int(dialogue[0]))
    visible = recall.view_of(state, Filter(source=entry.conversation.id)).returnable
    of_tools = visible & index.where(form="turn", role="tool")
    places = {}
    for number in np.flatnonzero(of_tools).tolist():
        if index.thread_of(number) == thread:  # turns that were added together share one time
            places[number] = int(np.searchsorted(dialogue[_starts(state, dialogue)], number)) - 1
        else:
            places[number] = bisect_right(began, index.time_of(number)) - 1
    on_page = {number: max(place, 0) for number, place in places.items() if max(place, 0) in page}
    for turn in state.select(numbers=list(on_page)):
        is_logged = turn.conversation == work_log_of(entry.conversation.id) and turn.project == entry.project
        if is_logged or turn.thread == thread:
            page[on_page[turn.number]].work.append(turn)
