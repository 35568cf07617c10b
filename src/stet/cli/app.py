"""Registers the commands, and gives them their shared options and their two forms of output."""

import inspect
import json
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperCommand, TyperGroup

import stet
from stet.cli import show
from stet.model import checks
from stet.text import dates

COMMANDS: dict[str, tuple[str, Callable[..., None]]] = {}
"""By name, each with its panel in the help. A name of two words is a command in a group."""
GROUPS: dict[str, str] = {}
"""The help of each group."""
_LEADING = ("memories", "setup", "sources", "review", "governance", "serving", "upkeep")
_SHARED = "Store and output"
Db = Annotated[
    str | None, Option(metavar="STORE", help="A file or a URL, in place of STET_DB.", rich_help_panel=_SHARED)
]
Project = Annotated[str | None, Option(help="A project's name, in place of this repository.", rich_help_panel=_SHARED)]
Global = Annotated[bool, Option("--global", help="The scope that every project sees.", rich_help_panel=_SHARED)]
Tenant = Annotated[str | None, Option(help="Whose memory it is.", rich_help_panel=_SHARED)]
Json = Annotated[bool, Option("--json", help="Print JSON.", rich_help_panel=_SHARED)]
Id = Annotated[str, Argument(metavar="KEY_OR_ID")]
Limit = Annotated[int, Option("--limit", "-n", help="At most so many.")]
Budget = Annotated[int, Option(help="At most so many tokens.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would happen, and change nothing.")]


@dataclass(frozen=True)
class Report:
    """What a command returns: a value to print as JSON, the same as lines, and an exit status."""

    value: object
    lines: Iterable[str] = ()
    """The same for a person to read."""
    status: int = 0


@dataclass(frozen=True)
class Call:
    """The shared options of one run, given to a command that opens the store itself or not at all."""

    db: str | None
    project: str | None
    is_global: bool
    tenant: str | None
    as_json: bool

    def open(self, **settings: Any) -> "stet.Memory":
        """Open the store in the scope that the options name. By default, that is the enclosing repository."""
        if self.is_global and self.project is not None:
            raise stet.InvalidInputError("Both --project and --global were given. Give one.")
        project = None if self.is_global else Path() if self.project is None else self.project
        settings |= {} if self.tenant is None else {"tenant": self.tenant}
        return stet.open(self.db, project=project, channel="cli", **settings)

    def warn_of_namesake(self, mem: "stet.Memory") -> None:
        """Warn if --project names no project, though one has that name in another case."""
        if self.project is None:
            return
        with suppress(stet.StetError):  # a token may not be allowed to list them
            alike = [one.name for one in mem.projects.list() if one.name.casefold() == self.project.casefold()]
            if alike and self.project not in alike:
                show.warn(f"There is no project {self.project!r} yet. Did you mean {alike[0]!r}?")


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Return the parameters, with no type beside a flag: Typer's `--json <bool>` reads as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"stet {stet.__version__}")
        raise typer.Exit


def _shared(
    context: typer.Context,
    db: Db = None,
    project: Project = None,
    is_global: Global = False,
    tenant: Tenant = None,
    as_json: Json = False,
    _: Annotated[bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")] = False,
) -> None:
    context.obj = {"db": db, "project": project, "is_global": is_global, "tenant": tenant, "as_json": as_json}


def command(panel: str, name: str | None = None) -> Callable[[Callable[..., Report]], Callable[..., Report]]:
    """Register a function whose first parameter is `mem`, the open store, or else a `Call`."""

    def register(function: Callable[..., Report]) -> Callable[..., Report]:
        first, *own = inspect.signature(function).parameters.values()
        context, *shared, _ = inspect.signature(_shared).parameters.values()

        def run(context: typer.Context, **arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in context.obj}
            call = Call(**{name: context.obj[name] if v in (None, False) else v for name, v in given.items()})
            if first.name == "call":
                _print(function(call, **arguments), call.as_json)
                return
            with call.open() as mem:
                call.warn_of_namesake(mem)
                _print(function(mem, **arguments), call.as_json)

        parameters = [context, *own, *shared]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__doc__ = function.__doc__
        COMMANDS[name or function.__name__] = panel, run
        return function

    return register


def application(arguments: list[str]) -> typer.Typer:
    """Return the Typer application, with only the command that these arguments need, or with all for help."""
    # Typer prepares every option of every command that it is given, which would be a tenth of a recall's time.
    wanted = None if {"-h", "--help"} & set(arguments) else _first_word(arguments)
    app = typer.Typer(
        cls=_Group,
        callback=_shared,
        help="Long-term memory for AI agents: verbatim, local, correctable and erasable.",
        no_args_is_help=True,
        add_completion=wanted is None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    groups: dict[str, typer.Typer] = {}
    for name in _commands(wanted):
        (panel, run), (group, _, verb) = COMMANDS[name], name.rpartition(" ")
        if group and group not in groups:
            groups[group] = typer.Typer(cls=_Group, help=GROUPS.get(group), no_args_is_help=True)
            app.add_typer(groups[group], name=group, rich_help_panel=panel)
        groups.get(group, app).command(verb, cls=_Command, rich_help_panel=None if group else panel)(run)
    return app


def _first_word(arguments: list[str]) -> str | None:
    after = pairwise(["", *arguments])
    return next(
        (word for last, word in after if word[:1] != "-" and last not in ("--db", "--project", "--tenant")), None
    )


def _commands(wanted: str | None) -> list[str]:
    """Return the names of the wanted command's entries, or else of all.

    Modules register theirs on import, until it is found.
    """
    others = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    for module in chain(_LEADING, others):
        import_module(f"stet.cli.{module}")
        if named := [name for name in COMMANDS if name.split()[0] == wanted]:
            return named
    return list(COMMANDS)


def _print(report: Report, as_json: bool) -> None:
    if not as_json:
        show.echo(report.lines)
    elif report.value is not None:
        typer.echo(json.dumps(stet.plain(report.value)))
    if report.status:
        raise typer.Exit(report.status)


def text_of(argument: str) -> str:
    """Return an argument's text, which is read from standard input if the argument is "-"."""
    if argument != "-":
        return argument
    data = sys.stdin.buffer.read(4 * checks.LONGEST_TEXT + 8) if sys.stdin else b""
    text = data.decode("utf-8-sig", "surrogateescape")
    if len(text) > checks.LONGEST_TEXT + len("\r\n"):
        raise stet.InvalidInputError(f"The input has over {checks.LONGEST_TEXT:,} characters. Cut it to that or fewer.")
    return text.removesuffix("\n").removesuffix("\r")


def start_of(when: str | None) -> datetime | None:
    """Return the start of the period that an option names, such as "yesterday", or `None` if it was not given."""
    return None if when is None else dates.moment(when, datetime.now()).start


def end_of(when: str | None) -> datetime | None:
    """Return the end of the period that an option names, so that `--until yesterday` takes in all of yesterday."""
    return None if when is None else dates.moment(when, datetime.now()).end


def pairs_of(arguments: list[str] | None) -> dict[str, str] | None:
    """Return NAME=VALUE arguments as a dict, or `None` if there are none."""
    bare = [argument for argument in arguments or () if "=" not in argument]
    if bare:
        raise stet.InvalidInputError(f"{bare[0][:40]!r} has no value. Write it as NAME=VALUE, such as branch=main.")
    return dict(argument.split("=", 1) for argument in arguments) if arguments else None


def is_at_terminal() -> bool:
    """Return whether standard input is a terminal, where a person can be asked."""
    return sys.stdin is not None and sys.stdin.isatty()


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None] | None]:
    """Give a callback that draws a progress bar from its first call on, or `None` if standard error is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task(title)

    def advance(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
