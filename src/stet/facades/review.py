"""`mem.review`: the operations that write. Those that only read are in `review_views`."""

from collections.abc import Iterable
from datetime import datetime

from stet.engine.capture import noticing, quoting
from stet.engine.corrections import history, manual, undo
from stet.engine.injection import injection_log
from stet.engine.review import confirming, views
from stet.engine.sources import sharing
from stet.facades.operations import operation
from stet.facades.review_views import ReviewViews
from stet.model import checks
from stet.model.browsing import Destination
from stet.model.records import Claimed, Kind, Record
from stet.model.results import Shared, Write


class Review(ReviewViews):
    """Lists and reads memories, and settles those that wait for a person."""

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
