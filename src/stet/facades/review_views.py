"""The operations of `mem.review` that only read."""

from collections.abc import Iterable
from datetime import datetime
from typing import Unpack

from stet.engine.corrections import history
from stet.engine.injection import brief, injection_log, orient
from stet.engine.review import browse, confirming, conversation_pages, conversations, review_queue, summary, views
from stet.engine.sources import named_paths, rule_files
from stet.facades import FilterArgs, filter_of
from stet.facades.operations import Facade, operation
from stet.model import checks
from stet.model.browsing import ListedForm, ListedStatus, Listing, Order, Page, Summary
from stet.model.conversation_pages import ConversationPage, Transcript
from stet.model.conversations import Conversation
from stet.model.orientation import Injection, Orientation
from stet.model.queries import Mode
from stet.model.records import Kind, Record
from stet.model.results import Change, Conflict, Hit, Reading
from stet.model.review_queue import ReviewQueue


class ReviewViews(Facade):
    """Looking over the memory."""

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

    @operation(role="reader")
    def commitments(self, *, limit: int = 100) -> list[Hit]:
        """Return the open commitments: pinned ones first, then the newest.

        Args:
            limit: The most commitments.
        """
        return views.commitments(self._session, checks.limit(limit))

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
