"""The command that lists conversations."""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

import stet
from stet import display
from stet.cli import show
from stet.cli.app import Limit, Report, command, end_of, start_of
from stet.model.conversations import Conversation


@command("Review")
def conversations(
    mem: "stet.Memory",
    since: Annotated[str | None, Option(metavar="WHEN", help="Only those that went on from then on.")] = None,
    until: Annotated[str | None, Option(metavar="WHEN", help="Only those that went on up to then.")] = None,
    limit: Limit = 20,
) -> Report:
    """List the conversations, the latest first. `stet read ID` shows one whole."""
    found = mem.review.conversations(since=start_of(since), until=end_of(until), limit=limit)
    lines = [line for conversation in found for line in _lines(conversation)]
    return Report({"conversations": found}, lines or ["No conversation was found here."])


def _lines(conversation: Conversation) -> Iterator[str]:
    yield f"- {conversation.first_request}"
    yield show.faint(f"  {display.of_conversation(conversation, ' · ')}")
