"""Commands that call the language model of `[llm]` in config.toml."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import stet
from stet import display
from stet.cli import show
from stet.cli.app import Limit, Report, command, text_of

if TYPE_CHECKING:
    from stet.llm import Derived

_PANEL = "With a language model"
Source = Annotated[str, Argument(help="A stored conversation's name, or a file or folder of notes.")]
_TYPES = "user, assistant, preference, update, multi-session or temporal. Else told from the wording."


@command(_PANEL)
def ask(
    mem: "stet.Memory",
    question: Annotated[str, Argument(help="The question, or - for standard input.")],
    question_type: Annotated[str | None, Option("--type", help=_TYPES)] = None,
    limit: Limit = 10,
) -> Report:
    """Have the model answer from memory, with quotes."""
    given: dict[str, Any] = {"question_type": question_type, "limit": limit}
    answer = stet.augment(text_of(question), mem=mem, **given)
    if answer.degraded:
        show.warn(answer.degraded)
    value = {"answer": answer, "question_type": answer.question_type, **stet.plain(answer.hits)}
    return Report(value | {"degraded": answer.degraded}, answer.splitlines())


@command(_PANEL)
def extract(mem: "stet.Memory", source: Source) -> Report:
    """Have the model list the lasting facts. Each is erased with its source."""
    from stet import llm

    return _report(mem, llm.extract(mem, _path_or_name(source)))


@command(_PANEL)
def distil(mem: "stet.Memory", source: Source) -> Report:
    """Have the model condense a source into a few notes. Each is erased with its source."""
    from stet import llm

    return _report(mem, llm.distil(mem, _path_or_name(source)))


def _path_or_name(source: str) -> Path | str:
    return Path(source) if os.path.exists(source) else source  # noqa: PTH110 (never raises)


def _report(mem: "stet.Memory", derived: "Derived") -> Report:
    new = [write.id for write in derived.facts if write.id and write.outcome != "echo"]
    counts = display.counted(len(new), "new statement"), display.counted(len(derived.sources), "original")
    lines = [*show.memories(mem.review.read(id, around=0).memory for id in new), "{} from {}.".format(*counts)]
    return Report(derived, [*lines, *filter(None, [derived.degraded])])
