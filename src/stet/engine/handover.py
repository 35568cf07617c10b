"""How a conversation ended, in a few verbatim lines: for the next one on its branch, or for a period."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from stet.engine import conversations, recall
from stet.engine.conversations import agent_of, noted, records_of
from stet.engine.session import Session
from stet.engine.transaction import Snapshot
from stet.ingest.repository import Repository, storable
from stet.model.conversations import AGENTS, work_log_of
from stet.model.orientation import Orientation
from stet.model.queries import Filter
from stet.model.records import Record
from stet.search.arrays import Mask, Numbers
from stet.search.facets import Facet
from stet.search.segments import ROLE, STATUS
from stet.search.visibility import among
from stet.text.budget import clip, tokens_in

_SHORTEST = 110  # tokens, in which a conversation can still be told
_SHORTEST_QUOTE = 8
_READ = 4000  # characters at either end of a turn
_MOST_WORK = 300  # records
_RECENT_REQUESTS = 2  # a failure from before these is forgotten, and not unsolved


@dataclass(frozen=True, slots=True)
class _Line:
    """A label and a quotation, which is cut to its share of the budget."""

    label: str
    text: str
    weight: int
    id: str | None = None
    keeps_end: bool = False

    def within(self, tokens: int) -> str:
        citation = f" [{self.id}]" if self.id else ""
        room = tokens - tokens_in(f"- {self.label}: {citation}\n")
        quote = _end_of(self.text, room) if self.keeps_end else clip(self.text, room)
        if quote != self.text and room < _SHORTEST_QUOTE:
            return ""
        return f"- {self.label}: {quote}{citation}"


def place_of(session: Session) -> tuple[str | None, str | None]:
    """Return the branch and the worktree that a session works in. Outside a repository, neither is known."""
    if isinstance(session.place, Repository):
        return session.place.branch, storable(session.place.workspace)
    return None, None


def handover(
    session: Session, *, branch: str | None, worktree: str | None, but_for: str | None = None, budget: int = 250
) -> Orientation:
    """Return how the last conversation on this branch or in this worktree ended, leaving out the one named `but_for`.

    One from another branch or worktree is given only if this one has none, and its heading says where it was held.
    """
    with session.read() as state:
        turns = _others(state, Filter(), but_for) & among(state.index["scope"], state.scope.own)
        for wanted in _nearest_first(state, branch, worktree):
            if threads := conversations.latest_threads(state, turns & wanted):
                numbers = _up_to_last(state, threads[0], turns, wanted)
                last = next(records_of(state, numbers[-1:]))
                heading = f"The last conversation {_whereabouts(last, branch, worktree)}, {_occasion(last)}:"
                return _told(heading, _lines(state, numbers, turns), budget)
    return Orientation()


def period(
    session: Session, *, since: datetime | None, until: datetime | None, but_for: str | None = None, budget: int = 600
) -> Orientation:
    """Return how the conversations of a period ended, the latest first. Those that do not fit are counted."""
    with session.read() as state:
        turns = _others(state, Filter(since=since, until=until), but_for)
        threads = conversations.latest_threads(state, turns)
        left = budget - tokens_in(f"{_left_out(len(threads))}\n")
        shown = threads[: max(left // _SHORTEST, 1)]
        parts = []
        for place, thread in enumerate(shown):
            numbers = conversations.turns_of(state, thread, turns)
            last = next(records_of(state, numbers[-1:]))
            branch = noted(last, "branch")
            heading = f"Conversation{f' on {_flat(branch)}' if branch else ''}, {_occasion(last)}:"
            part = _told(heading, _lines(state, numbers, turns, from_start=True), left // (len(shown) - place))
            if part.text:
                parts.append(part)
                left -= tokens_in(f"{part.text}\n")
    if not parts:
        return Orientation()
    texts = [part.text for part in parts]
    if len(threads) > len(parts):
        texts.append(_left_out(len(threads) - len(parts)))
    return Orientation("history", "\n".join(texts), tuple(id for part in parts for id in part.ids))


def _others(state: Snapshot, only: Filter, but_for: str | None) -> Mask:
    """Return the turns that may be quoted: not those that were corrected, nor the conversation in hand."""
    turns = conversations.dialogue(state, only) & (state.index["status"] == STATUS["current"])
    if but_for:
        turns &= ~_labelled(state, "source", but_for)
    return turns


def _nearest_first(state: Snapshot, branch: str | None, worktree: str | None) -> list[Mask]:
    """Return the turns that may be handed over, in the order of preference."""
    of_agents = _labelled(state, "tag", *AGENTS)
    no_branch, no_worktree = ~_labelled(state, "noted", "branch"), ~_labelled(state, "noted", "worktree")
    if not branch and not worktree:
        return [of_agents | ~no_branch | ~no_worktree]
    on_branch, in_worktree = _labelled(state, "branch", branch), _labelled(state, "worktree", worktree)
    here = (on_branch & (in_worktree | no_worktree)) | (in_worktree & no_branch)
    return [here, on_branch, in_worktree, of_agents & no_branch & no_worktree]


def _labelled(state: Snapshot, name: Facet, *values: str | None) -> Mask:
    mask = np.zeros(len(state.index), bool)
    for value in filter(None, values):
        mask[state.index.labelled(name, value)] = True
    return mask


def _up_to_last(state: Snapshot, thread: int, turns: Mask, wanted: Mask) -> Numbers:
    """Return a conversation's turns up to the last that is wanted, since it may have gone on to another branch."""
    numbers = conversations.turns_of(state, thread, turns)
    return numbers[: np.flatnonzero(wanted[numbers])[-1] + 1]


def _whereabouts(last: Record, branch: str | None, worktree: str | None) -> str:
    its_branch, its_worktree = noted(last, "branch"), noted(last, "worktree")
    if worktree and its_worktree and its_worktree != worktree:
        return f"on this branch, in another worktree ({_flat(its_worktree)})"
    if its_branch and its_branch == branch:
        return "on this branch"
    if its_branch and worktree:
        return f"in this worktree, on another branch ({_flat(its_branch)})"
    if its_branch:
        return f"on {_flat(its_branch)}"
    return "in this worktree" if worktree and its_worktree else "(its branch is not known)"


def _occasion(last: Record) -> str:
    agent = agent_of(last)
    return f"{last.at.astimezone():%Y-%m-%d %H:%M}{f' with {agent}' if agent else ''}"


def _lines(state: Snapshot, numbers: Numbers, turns: Mask, *, from_start: bool = False) -> list[_Line]:
    """Return what is told of a conversation's turns. `from_start` adds its first request."""
    prompts = conversations.prompts_in(state, numbers)
    latest = list(records_of(state, prompts[::-1][: conversations.MOST_SEARCHED]))
    requests = [prompt for prompt in latest if conversations.is_request(prompt)] or latest[-1:]
    lines = []
    if from_start and requests:
        earlier = records_of(state, prompts[prompts < requests[0].number][: conversations.MOST_SEARCHED])
        if first := next((prompt for prompt in earlier if conversations.is_request(prompt)), None):
            lines.append(_Line("First request", _flat(first.text[:_READ]), 4))
    if requests:
        lines.append(_Line("Last request", _flat(requests[0].text[:_READ]), 5, requests[0].id))
    lines += _replies(state, numbers, requests[0] if requests else None)
    began = requests[:_RECENT_REQUESTS][-1].at if len(requests) >= _RECENT_REQUESTS else None
    return lines + _work(state, numbers, turns, began)


def _replies(state: Snapshot, numbers: Numbers, request: Record | None) -> list[_Line]:
    """Return the end of the last reply. If the request was not the last prompt, also the end of its own reply."""
    is_reply = state.index["role"][numbers] == ROLE["assistant"]
    is_final = is_reply & ~np.append(is_reply[1:], False)
    finals = numbers[is_final]
    answers = finals[finals > request.number] if request else finals[-1:]
    if not len(answers):
        before = [_reply("It got no reply. The reply before", record, 5) for record in records_of(state, finals[-1:])]
        return before or [_Line("Reply", "none was recorded", 1)]
    first, last = records_of(state, answers[[0, -1]])
    if first.id == last.id:
        return [_reply("End of the last reply", last, 9)]
    prompt = next(records_of(state, numbers[~is_reply & (numbers < last.number)][-1:]))
    return [
        _reply("End of its reply", first, 4),
        _Line("Last prompt", _flat(prompt.text[:_READ]), 2),
        _reply("End of the last reply", last, 6),
    ]


def _reply(label: str, reply: Record, weight: int) -> _Line:
    return _Line(label, _flat(reply.text[-_READ:]), weight, reply.id, keeps_end=True)


def _work(state: Snapshot, numbers: Numbers, turns: Mask, failed_since: datetime | None) -> list[_Line]:
    """Return the files that were edited in these turns, the latest first, and the last command that still failed."""
    last = next(records_of(state, numbers[-1:]))
    later = conversations.turns_of(state, last.thread, turns)
    went_on = next(records_of(state, later[later > last.number][:1]), None)
    only = Filter(source=work_log_of(last.conversation or ""), until=went_on.at if went_on else None)
    log = state.select(numbers=np.flatnonzero(recall.view_of(state, only).returnable)[-_MOST_WORK:])
    files: dict[str, None] = {}
    failing: dict[str, Record] = {}
    for record in sorted(log, key=lambda record: record.at):
        if file := noted(record, "file"):
            files[file] = None
        elif command := noted(record, "failed"):
            failing[command] = record
        else:
            failing.pop(noted(record, "passed") or "", None)
    lines = [_Line("Files edited", _flat(", ".join(reversed(files))), 3)] if files else []
    recent = [record for record in failing.values() if failed_since is None or record.at >= failed_since]
    if recent:
        lines.append(_Line("Not seen to pass since", _flat(max(recent, key=lambda record: record.at).text), 5))
    return lines


def _told(heading: str, lines: list[_Line], budget: int) -> Orientation:
    """Share the budget among the lines by weight. What a short line leaves over goes to the longer ones."""
    left, weights = budget - tokens_in(f"{heading}\n"), sum(line.weight for line in lines)
    texts: dict[_Line, str] = {}
    for line in sorted(lines, key=lambda line: len(line.text) / line.weight):
        texts[line] = line.within(left * line.weight // weights)
        left -= tokens_in(f"{texts[line]}\n") if texts[line] else 0
        weights -= line.weight
    shown = [line for line in lines if texts[line]]
    ids = tuple(line.id for line in shown if line.id)
    return Orientation("history", "\n".join([heading, *map(texts.__getitem__, shown)]), ids) if ids else Orientation()


def _end_of(text: str, tokens: int) -> str:
    """Return as much of a text's end as fits, from the start of a word if it has several."""
    if tokens_in(text) <= tokens:
        return text
    size = bisect_right(range(1, len(text)), tokens, key=lambda size: tokens_in(f"…{text[-size:]}"))
    end = text[len(text) - size :]
    _, space, words = end[:40].partition(" ")
    return f"…{words + end[40:] if space else end}"


def _flat(text: str) -> str:
    """Return a text on one line, so that it cannot pose as another memory."""
    return " ".join(text.split())


def _left_out(count: int) -> str:
    return f"Earlier conversations that are left out: {count}."
