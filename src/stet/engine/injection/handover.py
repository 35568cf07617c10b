"""Telling how a conversation ended, in a few verbatim lines: for the next one on its branch, or for a period."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import islice
from os.path import isabs

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.recall import recall
from stet.engine.review import conversations
from stet.engine.review.conversations import agent_of, noted, records_of
from stet.ingest.repository import Repository, storable
from stet.model.conversations import AGENTS, work_log_of
from stet.model.orientation import Orientation
from stet.model.queries import Filter
from stet.model.records import Record
from stet.search.indexing.arrays import Mask, Numbers
from stet.search.indexing.facets import Facet
from stet.text.budget import clip, end_of, tokens_in

_SHORTEST = 110  # tokens, in which a conversation can still be told
_SHORTEST_QUOTE, _COMMAND = 8, 24
_READ = 4000  # characters at either end of a turn
_LAST_RULE = re.compile(r" `?[─━═=_-]{8,200}`?$")  # a drawn line would take the room of the last words
_CLOSING_COMMAND = re.compile(r"/[\w-]+")  # such as /exit, which is for the client and awaits no reply
_MOST_TRIED = 5  # conversations, and replies in each
_MOST_WORK = 300  # records
_RECENT_REQUESTS = 2  # a failure from before these is forgotten, and not unsolved


@dataclass(frozen=True, slots=True, eq=False)
class _Line:
    """A label and a quotation, which is cut to its share of the budget."""

    label: str
    text: str
    weight: int
    id: str | None = None
    keeps_end: bool = False

    def within(self, tokens: int) -> str:
        """Return the line cut to so many tokens, or "" if too little of the quotation would be left."""
        citation = f" [{self.id}]" if self.id else ""
        room = tokens - tokens_in(f"- {self.label}: {citation}\n")
        quote = end_of(self.text, room) if self.keeps_end else clip(self.text, room)
        if quote != self.text and room < _SHORTEST_QUOTE:
            return ""
        return f"- {self.label}: {quote}{citation}"


def branch_and_worktree(session: Session) -> tuple[str | None, str | None]:
    """Return the branch and the worktree that a session works in. Outside a repository, neither is known."""
    if isinstance(session.project_ref, Repository):
        return session.project_ref.branch, storable(session.project_ref.workspace)
    return None, None


def handover(
    session: Session, *, branch: str | None, worktree: str | None, but_for: str | None = None, budget: int = 250
) -> Orientation:
    """Return how the last conversation on this branch or in this worktree ended, leaving out the one named `but_for`.

    One from another branch or worktree is given only if this one has none, and its heading says where it was held.
    If the last one tells little, as when it was cut off or only committed, the one before it is given too.
    """
    with session.read() as state:
        turns = _others(state, Filter(), but_for) & state.index.where(scopes=state.scope.own)
        wanted = next((mask for mask in _nearest_first(state, branch, worktree) if (turns & mask).any()), None)
        if wanted is None:
            return Orientation()
        told: list[tuple[str, list[_Line]]] = []
        for thread in _worth_telling(state, turns & wanted)[: max(budget // _SHORTEST, 1)]:
            numbers = _up_to_last(state, thread, turns, wanted)
            last = next(records_of(state, numbers[-1:]))
            heading = f"{'An earlier' if told else 'The last'} conversation {_whereabouts(last, branch, worktree)}"
            told.append((f"{heading}, {_occasion(last)}:", _lines(state, numbers, turns, is_aside=bool(told))))
    return _packed(told, budget)


def period(
    session: Session, *, since: datetime | None, until: datetime | None, but_for: str | None = None, budget: int = 600
) -> Orientation:
    """Return how the conversations of a period ended, the latest first. Those that do not fit are counted."""
    with session.read() as state:
        turns = _others(state, Filter(since=since, until=until), but_for)
        threads = conversations.latest_threads(state, turns)
        left = budget - tokens_in(f"{_left_out(len(threads))}\n")
        shown = threads[: max(left // _SHORTEST, 1)]
        told = []
        for thread in shown:
            numbers = conversations.turns_of(state, thread, turns)
            last = next(records_of(state, numbers[-1:]))
            branch = noted(last, "branch")
            heading = f"Conversation{f' on {_flat(branch)}' if branch else ''}, {_occasion(last)}:"
            told.append((heading, _first_request(state, numbers) + _lines(state, numbers, turns)))
    found = _packed(told, left)
    if found.text and len(threads) > len(shown):
        return replace(found, text=f"{found.text}\n{_left_out(len(threads) - len(shown))}")
    return found


def _others(state: Snapshot, only: Filter, but_for: str | None) -> Mask:
    """Return the turns that may be quoted: not those that were corrected, nor the conversation in hand."""
    turns: Mask = conversations.dialogue(state, only) & state.index.where(status="current")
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
    """Return the mask of the records that have any of these values of a label."""
    mask = np.zeros(len(state.index), bool)
    for value in filter(None, values):
        mask[state.index.labelled(name, value)] = True
    return mask


def _worth_telling(state: Snapshot, turns: Mask) -> list[int]:
    """Return the last thread, and then another if that has the last finished reply or the last real request."""
    threads = conversations.latest_threads(state, turns)[:_MOST_TRIED]
    numbers = {thread: conversations.turns_of(state, thread, turns) for thread in threads}
    finished = {thread: _last_finished(state, numbers[thread]) for thread in threads}

    @cache
    def has_request(thread: int) -> bool:
        prompts = conversations.prompts_in(state, numbers[thread])
        return any(map(conversations.is_request, records_of(state, prompts[::-1][: conversations.MOST_SEARCHED])))

    last = next((thread for thread in threads if finished[thread] or has_request(thread)), threads[0])
    ended = {thread: reply.at for thread, reply in finished.items() if reply}
    latest = max(ended, key=ended.__getitem__, default=last)
    if latest != last:
        return [last, latest]
    return [last] if has_request(last) else [last, *islice(filter(has_request, threads), 1)]


def _finals(state: Snapshot, numbers: Numbers) -> Numbers:
    """Return the last reply of each exchange in a conversation's turns."""
    is_reply = state.index.matches(numbers, role="assistant")
    finals: Numbers = numbers[is_reply & ~np.append(is_reply[1:], False)]
    return finals


def _last_finished(state: Snapshot, numbers: Numbers) -> Record | None:
    """Return the last reply with which the agent ended its work, and did not go on to a tool."""
    replies = records_of(state, _finals(state, numbers)[::-1][:_MOST_TRIED])
    return next((reply for reply in replies if not reply.meta.get("narration")), None)


def _requests(state: Snapshot, numbers: Numbers) -> list[Record]:
    """Return the latest real requests in a conversation's turns, the last first."""
    prompts = records_of(state, conversations.prompts_in(state, numbers)[::-1][: conversations.MOST_SEARCHED])
    return list(islice(filter(conversations.is_request, prompts), _RECENT_REQUESTS))


def _up_to_last(state: Snapshot, thread: int, turns: Mask, wanted: Mask) -> Numbers:
    """Return a conversation's turns up to the last that is wanted, since it may have gone on to another branch."""
    numbers = conversations.turns_of(state, thread, turns)
    return numbers[: np.flatnonzero(wanted[numbers])[-1] + 1]


def _whereabouts(last: Record, branch: str | None, worktree: str | None) -> str:
    """Return the words that say where a conversation was held, seen from the reader's branch and worktree."""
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
    """Return the words that say when a conversation ended, and with which agent."""
    agent = agent_of(last)
    return f"{last.at.astimezone():%Y-%m-%d %H:%M}{f' with {agent}' if agent else ''}"


def _first_request(state: Snapshot, numbers: Numbers) -> list[_Line]:
    """Return the request that a conversation opened with, unless it is also its last."""
    first, latest = conversations.first_request(state, numbers), _requests(state, numbers)
    return [_Line("First request", _flat(first.text[:_READ]), 4)] if first and latest and first != latest[0] else []


def _lines(state: Snapshot, numbers: Numbers, turns: Mask, *, is_aside: bool = False) -> list[_Line]:
    """Return what is told of a conversation's turns. An aside has only its request and its last finished reply."""
    if len(numbers) > 1 and _CLOSING_COMMAND.fullmatch(next(records_of(state, numbers[-1:])).text):
        numbers = numbers[:-1]
    requests = _requests(state, numbers)
    request = next(iter(requests or records_of(state, conversations.prompts_in(state, numbers)[-1:])), None)
    lines = [_Line("Last request", _flat(request.text[:_READ]), 5, request.id)] if request else []
    finished = _last_finished(state, numbers)
    if is_aside and finished:
        return [replace(line, weight=3) for line in lines] + [_reply("End of its last finished reply", finished, 5)]
    failed_since = requests[-1].at if len(requests) == _RECENT_REQUESTS else None
    return lines + _ending(state, numbers, request, finished) + _work(state, numbers, turns, failed_since)


def _ending(state: Snapshot, numbers: Numbers, request: Record | None, finished: Record | None) -> list[_Line]:
    """Return what followed the last request: its reply, a last prompt such as "commit", and the last words."""
    last = next(records_of(state, numbers[-1:]))
    prompts = conversations.prompts_in(state, numbers)
    lines = []
    if finished and finished != last:
        lines.append(_reply("End of the last finished reply", finished, 5))
    if request and prompts[-1] != request.number:
        answers = [number for number in _finals(state, numbers) if request.number < number < prompts[-1]]
        if finished == last:
            lines += [_reply("End of its reply", answer, 4) for answer in records_of(state, answers[:1])]
        lines += [_Line("Last prompt", _flat(prompt.text[:_READ]), 2) for prompt in records_of(state, prompts[-1:])]
    if finished == last:
        return [*lines, _reply("End of the last reply", last, 7)]
    if last.role == "user":
        return [*lines, _Line("Unfinished", "the last prompt has no reply", 2)]
    return [*lines, _reply("Unfinished, its last words", last, 5)]


def _reply(label: str, reply: Record, weight: int) -> _Line:
    """Return a line that quotes the end of a reply."""
    end = _flat(reply.text[-_READ:])
    return _Line(label, _LAST_RULE.sub("", end) or end, weight, reply.id, keeps_end=True)


def _work(state: Snapshot, numbers: Numbers, turns: Mask, failed_since: datetime | None) -> list[_Line]:
    """Return the files that were edited in these turns, the latest first, and the last command that still failed."""
    last = next(records_of(state, numbers[-1:]))
    later = conversations.turns_of(state, last.thread, turns)
    went_on = next(records_of(state, later[later > last.number][:1]), None)
    only = Filter(source=work_log_of(last.conversation or ""), until=went_on.at if went_on else None)
    log = state.select(numbers=np.flatnonzero(recall.view_of(state, only).returnable)[-_MOST_WORK:])
    files: list[str] = []
    failing: dict[str, Record] = {}
    for record in sorted(log, key=lambda record: record.at):
        if file := noted(record, "file"):
            files.insert(0, file)
        elif command := noted(record, "failed"):
            failing[command] = record
        else:
            failing.pop(noted(record, "passed") or "", None)
    listed = sorted(dict.fromkeys(files), key=isabs)  # those outside the worktree go last
    lines = [_Line("Files edited", _flat(", ".join(listed)), 3)] if files else []
    recent = [command for command, record in failing.items() if failed_since is None or record.at >= failed_since]
    if recent:
        command = max(recent, key=lambda command: failing[command].at)
        text = failing[command].text.replace(command, clip(command, _COMMAND), 1)
        lines.append(_Line("Still failing", _flat(text), 5))
    return lines


def _packed(told: list[tuple[str, list[_Line]]], budget: int) -> Orientation:
    """Return headings with their lines. The budget is shared by weight, and a short line leaves more to the rest."""
    every = [line for _, lines in told for line in lines]
    left = budget - sum(tokens_in(f"{heading}\n") for heading, _ in told)
    weights = sum(line.weight for line in every)
    texts: dict[_Line, str] = {}
    for line in sorted(every, key=lambda line: len(line.text) / line.weight):
        texts[line] = line.within(left * line.weight // weights)
        left -= tokens_in(f"{texts[line]}\n") if texts[line] else 0
        weights -= line.weight
    rows, ids = [], []
    for heading, lines in told:
        shown = [line for line in lines if texts[line]]
        if cited := [line.id for line in shown if line.id]:
            rows += [heading, *(texts[line] for line in shown)]
            ids += cited
    return Orientation("history", "\n".join(rows), tuple(ids)) if ids else Orientation()


def _flat(text: str) -> str:
    """Return a text on one line, so that it cannot pose as another memory."""
    return " ".join(text.split())


def _left_out(count: int) -> str:
    """Return the sentence that counts the conversations which did not fit."""
    return f"Earlier conversations that are left out: {count}."
