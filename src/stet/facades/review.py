"""Defines `mem.review`."""

from collections.abc import Iterable
from datetime import datetime
from typing import Unpack

from stet.engine.capture import noticing, quoting
from stet.engine.corrections import history, manual, undo
from stet.engine.injection import brief, injection_log, orient
from stet.engine.review import browse, confirming, conversation_pages, conversations, review_queue, summary, views
from stet.engine.sources import named_paths, rule_files, sharing
from stet.facades import FilterArgs, filter_of
from stet.facades.operations import Facade, operation
from stet.model import checks
from stet.model.browsing import Destination, ListedForm, ListedStatus, Listing, Order, Page, Summary
from stet.model.conversation_pages import ConversationPage, Transcript
from stet.model.conversations import Conversation
from stet.model.orientation import Injection, Orientation
from stet.model.queries import Mode
from stet.model.records import Claimed, Kind, Record
from stet.model.results import Change, Conflict, Hit, Reading, Shared, Write
from stet.model.review_queue import ReviewQueue


class Review(Facade):
    """Lists and reads memories, and settles those that wait for a person."""

    @operation(role="reader")
    def read(self, key_or_id: str, *, around: int = 2) -> Reading:
        """Return one memory with its history, its links and its neighbours, or a whole conversation by its id.

        Args:
            key_or_id: A memory's key or id, or a conversation's id.
            around: How many neighbouring turns or passages to give on each side.

        Raises:
            NotFoundError: No memory or conversation has that key or id here.
        """
        return named_paths.marked(self._session, history.read(self._session, key_or_id, around))

    @operation(role="reader")
    def conversations(
        self, *, since: datetime | None = None, until: datetime | None = None, limit: int = 20
    ) -> list[Conversation]:
        """Return the conversations, the latest first. `read` takes the id of one.

        Args:
            since: Only those with a turn from then on.
            until: Only those with a turn before then.
            limit: At most so many.

        Raises:
            InvalidInputError: A time is no `datetime`, or the limit is out of range.
        """
        since, until = checks.optional_moment(since, "since"), checks.optional_moment(until, "until")
        return conversations.listing(self._session, since=since, until=until, limit=checks.limit(limit))

    @operation(role="reader")
    def browse_conversations(
        self, *, agent: str | None = None, branch: str | None = None, offset: int = 0, limit: int = 50
    ) -> ConversationPage:
        """Return one page of the conversations, the latest first.

        Args:
            agent: Only those that ended on this agent.
            branch: Only those that ended on this branch.
            offset: How many to skip.
            limit: The most conversations.
        """
        agent = None if agent is None else checks.label(agent, "agent")
        branch = None if branch is None else checks.label(branch, "branch")
        offset, limit = checks.whole(offset, "offset", 0, 2**31 - 1), checks.limit(limit)
        return conversation_pages.page_of(self._session, agent=agent, branch=branch, offset=offset, limit=limit)

    @operation(role="reader")
    def transcript(self, id: str, *, offset: int | None = None, limit: int = 20) -> Transcript:
        """Return one page of a conversation's exchanges, with what was noticed and injected in each.

        Args:
            id: The conversation, or any of its turns.
            offset: The exchanges to skip. Left out, the page is the one that has that turn.
            limit: The most exchanges.

        Raises:
            NotFoundError: No conversation or turn has that id here.
        """
        offset = None if offset is None else checks.whole(offset, "offset", 0, 2**31 - 1)
        id, limit = checks.label(id, "id"), checks.limit(limit)
        return conversation_pages.transcript(self._session, id, offset=offset, limit=limit)

    @operation(role="reader")
    def state(self, *, limit: int = 50, **only: Unpack[FilterArgs]) -> dict[Kind, list[Hit]]:
        """Return the statements that hold, by kind: pinned ones first, then the newest.

        Args:
            limit: The most of each kind.
            **only: Filters by kind, tags, source or time.
        """
        rule_files.follow(self._session)
        return views.state(self._session, filter_of(only), checks.limit(limit))

    @operation(role="reader")
    def changes(self, since: datetime, *, limit: int = 100) -> list[Change]:
        """Return what was stated, replaced or closed, newest first.

        Args:
            since: The time from which to look.
            limit: The most changes.
        """
        return views.changes(self._session, checks.moment(since, "since"), checks.limit(limit))

    @operation(role="reader")
    def brief(self, *, budget: int = 600) -> str:
        """Return what someone who resumes the work must know: rules first, and how the last conversation ended.

        Args:
            budget: The most tokens that the text may take.
        """
        rule_files.follow(self._session)
        return brief.brief(self._session, checks.budget(budget), brief.Audience()).text

    @operation(role="reader")
    def conflicts(self) -> list[Conflict]:
        """Return the pairs of memories that disagree, and wait for a person to `resolve` them."""
        rule_files.follow(self._session)
        return views.conflicts(self._session)

    @operation(role="owner", action="resolve a conflict", writes=True)
    def resolve(self, id: str, *, keep_both: bool = False, other: str | None = None) -> Write:
        """Let this memory stand, and retire those that it conflicts with.

        Args:
            id: The memory that is right.
            keep_both: The others are right too, and stay.
            other: Settle only the conflict with this memory.

        Returns:
            The outcome. `related` has the ids of the others.

        Raises:
            InvalidInputError: There is no such conflict, or it has been settled.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent.
        """
        return views.resolve(self._session, id, keep_both=keep_both, other=other)

    @operation(role="owner", action="undo a change", writes=True)
    def undo(self, changes: Iterable[int]) -> Write:
        """Undo changes exactly: what they retired holds again, with its links, and what they stored is retired.

        Args:
            changes: For each, the number of any of its entries in the audit chain.

        Returns:
            The outcome. `related` has the ids of the memories concerned.

        Raises:
            InvalidInputError: One of those has changed again since, or the change erased or imported memories.
            NotFoundError: The chain has no such entry, or a memory of that change is erased or in another project.
            NotPermittedError: The caller is an agent.
        """
        return undo.undo(self._session, [checks.whole(seq, "entry", 1, 2**62) for seq in checks.several(changes)])

    @operation(role="reader")
    def timelines(self, key_or_id: str | None = None, *, limit: int = 20) -> list[list[Record]]:
        """Return beliefs, each as its versions, oldest first.

        Args:
            key_or_id: A key gives one for each project that uses it. Left out, they are those last corrected.
            limit: At most so many.

        Raises:
            NotFoundError: No memory has that key or id here.
        """
        return history.timelines(self._session, key_or_id, checks.limit(limit))

    @operation(role="owner", action="remove a link", writes=True)
    def unlink(self, id: str, other: str) -> Write:
        """Remove the links between two memories, whatever made them.

        Args:
            id: The id or key of one memory.
            other: The id or key of the other. The order does not matter.

        Returns:
            The outcome. A statement that the link had retired holds again, under the id given here.

        Raises:
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent.
        """
        return history.unlink(self._session, id, other)

    @operation(role="reader")
    def commitments(self, *, limit: int = 100) -> list[Hit]:
        """Return the open commitments: pinned ones first, then the newest.

        Args:
            limit: The most commitments.
        """
        return views.commitments(self._session, checks.limit(limit))

    @operation(role="agent", writes=True)
    def close(self, key_or_id: str, *, closed: bool = True) -> Record:
        """Mark a commitment as met, and return it.

        Args:
            key_or_id: The commitment.
            closed: False opens it again.

        Raises:
            InvalidInputError: The memory is not a commitment, or no longer holds.
            NotFoundError: No memory has that key or id here.
        """
        return views.close(self._session, key_or_id, closed=bool(closed))

    @operation(role="owner", action="pin or unpin a memory", writes=True)
    def pin(self, key_or_id: str, *, pinned: bool = True) -> Record:
        """Pin a memory, and return it. It then ranks higher, is never evicted, and cannot be replaced by an agent.

        Args:
            key_or_id: The memory.
            pinned: False unpins it.

        Raises:
            InvalidInputError: The memory no longer holds.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent.
        """
        return views.pin(self._session, key_or_id, pinned=bool(pinned))

    @operation(role="reader")
    def browse(
        self,
        query: str = "",
        *,
        order: Order = "relevance",
        form: ListedForm | None = None,
        status: ListedStatus | None = None,
        pinned: bool | None = None,
        offset: int = 0,
        limit: int = 50,
        **only: Unpack[FilterArgs],
    ) -> Page:
        """Return one page of the memories, or of the 100 that best match a query.

        Args:
            query: What to search for. Its last word may be unfinished.
            order: `relevance`, `newest`, `oldest` or `importance`.
            form: Only a `statement`, a `turn` or a `passage`.
            status: Only what is `current`, `outdated` or `superseded`.
            pinned: Only what is pinned, or only what is not.
            offset: How many to skip.
            limit: The most memories.
            **only: Filters by kind, tags, source or time.
        """
        listing = Listing(
            query=checks.query(query),
            filter=filter_of(only),
            form=None if form is None else checks.choice(form, ListedForm, "form"),
            status=None if status is None else checks.choice(status, ListedStatus, "status"),
            pinned=None if pinned is None else bool(pinned),
            order=checks.choice(order, Order, "sort order"),
            offset=checks.whole(offset, "offset", 0, 2**31 - 1),
            limit=checks.limit(limit),
        )
        rule_files.follow(self._session)
        return browse.browse(self._session, listing)

    @operation(role="reader")
    def summary(self, *, now: datetime | None = None) -> Summary:
        """Return counts of the memories, 30 days of activity, and the split by kind, source, project and age.

        Args:
            now: The end of those 30 days, in the time zone to count them in. By default, the present.
        """
        checks.optional_moment(now, "now")
        return summary.summary(self._session, now or datetime.now())

    @operation(role="reader")
    def replacements(self, *, limit: int = 50) -> list[Change]:
        """Return the replacements that Stet made by itself, with their reasons, newest first. `revert` undoes one.

        Args:
            limit: The most replacements.
        """
        return browse.replacements(self._session, checks.limit(limit))

    @operation(role="owner", action="correct a memory by hand", writes=True)
    def correct(self, key_or_id: str, text: str) -> Write:
        """Replace one memory with new words, whether or not it has a key.

        Args:
            key_or_id: The memory that is wrong.
            text: What holds in its place.

        Returns:
            The outcome, with the id of the new version.

        Raises:
            InvalidInputError: The memory no longer holds, or is a rule of the guard.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent.
        """
        return manual.correct(self._session, key_or_id, text)

    @operation(role="agent", writes=True, resumes=True)
    def notice(self, ids: Iterable[str] | None = None) -> list[Write]:
        """Keep the lasting sentences of stored turns as noticed statements. Asked again, it adds nothing.

        Args:
            ids: The turns. All but the user's own are ignored. Left out, they are the turns that had to wait for
                the classifier.

        Returns:
            What became of each stretch that was picked. Without the classifier the turns wait, and `degraded` says why.
        """
        if ids is None:
            return noticing.catch_up(self._session)
        return noticing.notice(self._session, [checks.label(id, "id") for id in checks.several(ids)])

    @operation(role="reader")
    def unreviewed(self, *, limit: int = 100) -> list[Record]:
        """Return the statements that an agent quoted from the user, and then the noticed ones, each newest first.

        Args:
            limit: The most statements.
        """
        return confirming.unreviewed(self._session, checks.limit(limit))

    @operation(role="reader")
    def queue(self, *, offset: int = 0, limit: int = 50) -> ReviewQueue:
        """Return one page of `unreviewed`, each statement among its turn's words and with where it can go.

        Args:
            offset: How many to skip.
            limit: The most statements.
        """
        offset = checks.whole(offset, "offset", 0, 2**31 - 1)
        return review_queue.queue(self._session, offset=offset, limit=checks.limit(limit))

    @operation(role="owner", action="confirm a statement", writes=True)
    def keep(self, id: str, *, kind: Kind | None = None, everywhere: bool = False) -> Write:
        """Confirm a noticed or quoted statement, also one that was dropped.

        Args:
            id: The statement.
            kind: Its kind, in place of the one that its wording tells.
            everywhere: Also move it to the global scope.

        Returns:
            The outcome, with the id of the confirmed version.

        Raises:
            InvalidInputError: The memory is not a statement, or has since been replaced or corrected.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent.
        """
        kind = None if kind is None else checks.choice(kind, Kind, "kind")
        return confirming.keep(self._session, id, kind=kind, everywhere=bool(everywhere))

    @operation(role="agent", writes=True)
    def drop(self, id: str) -> Write:
        """Retire a noticed statement for good, or undo a quoted one. Nothing is erased, and its turn stays.

        Args:
            id: The statement.

        Returns:
            The outcome. If the statement had replaced another, `related` has the id under which that holds again.

        Raises:
            InvalidInputError: The statement is confirmed.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent, and the statement is the user's word.
        """
        return confirming.drop(self._session, id)

    @operation(role="owner", action="move a memory", writes=True)
    def move(self, key_or_id: str, *, to: Destination | None = None) -> Write:
        """Move a statement between this project and the global scope, with its history, key, pin and links.

        Args:
            key_or_id: The statement.
            to: `global` or `project`. Left out, it is the one that the statement is not in.

        Returns:
            The outcome, with the statement's new id. It replaces what had the same key at the destination.

        Raises:
            InvalidInputError: The memory is not a statement that holds, or no project is in use to move it to.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent.
        """
        return confirming.move(
            self._session, key_or_id, None if to is None else checks.choice(to, Destination, "place")
        )

    @operation(role="owner", action="share a memory", writes=True, resumes=True)
    def share(self, key_or_id: str) -> Shared:
        """Write a statement as Markdown under `.stet/` in the repository, for the team. Stet never commits it.

        Args:
            key_or_id: The statement. If an earlier version of it was shared, that file is rewritten.

        Returns:
            The file, and whether it changed.

        Raises:
            InvalidInputError: No repository is in use, or the memory is retired, no statement, or holds a credential.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent.
        """
        return sharing.share(self._session, key_or_id)

    @operation(role="owner", action="share a memory", writes=True, resumes=True)
    def unshare(self, key_or_id: str) -> Shared:
        """Take back `share`, and return the file. It is removed, or has the version that it had before.

        Args:
            key_or_id: The statement.

        Raises:
            InvalidInputError: No repository is in use, or the file has been edited since.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent.
        """
        return sharing.unshare(self._session, key_or_id)

    @operation(role="agent", writes=True)
    def quote(
        self,
        text: str,
        *,
        replaces: str | Iterable[str] = (),
        scope: Destination | None = None,
        key: str | None = None,
        kind: Kind | None = None,
        tags: Iterable[str] = (),
        provenance: Claimed | None = None,
        source: str | None = None,
        derived_from: Iterable[str] = (),
        reaffirm: bool = False,
    ) -> Write:
        """Store what an agent wants remembered: as the user's word if the user typed it, and else as the agent's.

        Args:
            text: It is the user's word if it is whole sentences that they typed in this project in the last 24 hours.
                It then takes that turn's time and source, and waits in `unreviewed`.
            replaces: The ids or keys of memories that it ends. A pin or a prohibition makes a conflict instead.
            scope: `project` or `global`. Left out, it is the project, unless all that it replaces is global.
            key: A name for the fact. The next value under it replaces this one.
            kind: Its kind. By default it is told from the wording.
            tags: Labels to filter by.
            provenance: How the agent knows it: `action`, `observation` or `plan`.
            source: Where it came from.
            derived_from: The ids of what it rests on.
            reaffirm: Go back to a value that was corrected.

        Returns:
            What became of it, and why.

        Raises:
            InvalidInputError: A memory in `replaces` has been replaced already, or is a rule of the guard.
            NotFoundError: A memory in `replaces` or `derived_from` is not here.
        """
        fields = {"text": text, "key": key, "kind": kind, "tags": tags, "provenance": provenance, "source": source}
        return quoting.quote(
            self._session,
            fields,
            scope=None if scope is None else checks.choice(scope, Destination, "scope"),
            replaces=checks.labels(replaces, "replaces"),
            derived_from=derived_from,
            reaffirm=bool(reaffirm),
        )

    @operation(role="reader")
    def orient(
        self,
        turn: str = "",
        *,
        budget: int = 600,
        limit: int = 5,
        mode: Mode = "hybrid",
        known: Iterable[str] = (),
        naming: Iterable[str] | None = None,
        conversation: str | None = None,
        branch: str | None = None,
        worktree: str | None = None,
        client: str | None = None,
        files: Iterable[str] = (),
        handover: bool = True,
    ) -> Orientation:
        """Return the evidence that a turn calls for, or nothing if no memory plainly bears on it.

        Args:
            turn: The user's words. With none, the result is the brief.
            budget: The most tokens that the text may take.
            limit: The most memories, not counting the later words that come with them.
            mode: How to search, as in `recall`.
            known: The ids that the reader has already, which are left out.
            naming: If the turn is a command or an edit, its files and programs.
            conversation: The conversation in hand, whose turns are left out.
            branch: The reader's git branch. By default, that of the project's folder.
            worktree: The reader's worktree. By default, the project's folder.
            client: The agent, by its hooks' name. The rules that it loads by itself are left out.
            files: In place of a turn, paths from the top of the checkout. The result is the rules for those files.
            handover: Whether the brief tells how the last conversation ended. A subagent has no use for that.

        Raises:
            InvalidInputError: An argument is of the wrong type, or out of range.
        """
        reader = brief.Audience(
            branch=None if branch is None else checks.label(branch, "branch"),
            worktree=None if worktree is None else checks.label(worktree, "worktree"),
            conversation=None if conversation is None else checks.label(conversation, "conversation"),
            client=None if client is None else checks.label(client, "client"),
            wants_handover=bool(handover),
            known=frozenset(checks.label(id, "id") for id in checks.several(known)),
        )
        request = orient.OrientRequest(
            turn=checks.query(turn),
            budget=checks.budget(budget),
            limit=checks.limit(limit),
            mode=checks.choice(mode, Mode, "mode"),
            reader=reader,
            naming=None if naming is None else checks.labels(naming, "name"),
            files=checks.labels(files, "file"),
        )
        rule_files.follow(self._session)
        return orient.orient(self._session, request)

    @operation(role="reader")
    def injections(self, *, conversation: str | None = None, offset: int = 0, limit: int = 100) -> list[Injection]:
        """Return what hooks have put before a model in the last 30 days, newest first.

        Args:
            conversation: Only what was put into this conversation.
            offset: How many to skip.
            limit: The most injections.
        """
        conversation = None if conversation is None else checks.label(conversation, "conversation")
        offset = checks.whole(offset, "offset", 0, 2**31 - 1)
        return injection_log.latest(self._session, conversation, checks.limit(limit), offset)

    @operation(role="agent", writes=True)
    def log_injection(
        self, ids: Iterable[str], *, client: str, event: str, conversation: str, at: datetime | None = None
    ) -> None:
        """Record that memories were put before a model. No text is kept.

        Args:
            ids: The memories.
            client: The agent, by its hooks' name.
            event: The hook event that called for them.
            conversation: The conversation's name, of which only a hash is kept.
            at: When it happened. By default, now.
        """
        labels = (
            checks.label(client, "client"),
            checks.label(event, "event"),
            checks.label(conversation, "conversation"),
        )
        ids = [checks.label(id, "id") for id in checks.several(ids)]
        injection_log.log(self._session, ids, *labels, checks.optional_moment(at, "at"))
