"""Commands that serve the store, and that say who may reach it."""

import os
import signal
import sys
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

from typer import Argument, Option

import stet
from stet.cli import show
from stet.cli.app import GROUPS, Call, DryRun, Report, command
from stet.cli.memories import Lifetime, lifetime_of

if TYPE_CHECKING:
    from stet.server.service import Service
    from stet.server.tokens import Grant, Tokens

_PANEL = "Serve"
GROUPS["token"] = "Create, list and revoke the tokens that `stet serve` accepts."
GROUPS["service"] = "Run `stet serve` at every login, under systemd or launchd."
Host = Annotated[str | None, Option(help="The address to listen on, in place of 127.0.0.1.")]
Port = Annotated[int | None, Option(help="In place of 7838. 0 takes any that is free.")]
AllowedHosts = Annotated[
    list[str] | None, Option("--allow-host", metavar="NAME", help="A name by which clients reach it. May be repeated.")
]


@command(_PANEL)
def mcp(call: Call) -> NoReturn:
    """Serve an agent over MCP on standard input and output."""
    from stet.mcp import serve

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # asyncio would wait for the SDK's read of the next line
    with call.open() as mem:
        serve(mem, finds_project=call.project is None and not call.is_global)
    _leave()


@command(_PANEL)
def serve(
    call: Call,
    port: Port = None,
    host: Host = None,
    allowed_hosts: AllowedHosts = None,
    on_demand: Annotated[
        bool, Option("--on-demand", help="Serve only hooks, and leave when idle. A hook starts this by itself.")
    ] = False,
) -> NoReturn:
    """Serve MCP, REST and the inspector over HTTP, to those with a token."""
    if on_demand:
        from stet.hooks import warm_process

        warm_process.serve_until_idle(call.db)
        _leave()
    from stet.server import process

    if call.project is not None:
        raise stet.InvalidInputError("A server serves every project. Use `stet token create --project` to limit one.")
    with call.open() as mem:
        process.serve(mem.for_project(None), call.db, _options(port, host, allowed_hosts))
    _leave()


@command(_PANEL, "token create")
def create_token(
    call: Call,
    name: Annotated[str | None, Argument(help="Whose it is, for `token list`.")] = None,
    role: Annotated[str, Option(help="reader, agent (cannot approve, or speak as the user) or owner.")] = "agent",
    projects: Annotated[str | None, Option(metavar="A,B", help="Only these projects. For one, use --project.")] = None,
    expires_in: Lifetime = None,
) -> Report:
    """Make a token for the tenant that --tenant names. It is shown only this once."""
    from stet.rules.access import DEFAULT_TENANT

    limits = [] if call.project is None else [call.project]
    limits += [] if projects is None else [name.strip() for name in projects.split(",")]
    terms: dict[str, Any] = {"role": role, "name": name, "expires_in": lifetime_of(expires_in)}
    with call.open() as mem:
        secret, grant = _tokens(mem).create(call.tenant or DEFAULT_TENANT, projects=limits, **terms)
    if not call.as_json:
        show.warn(f"Created {_described(grant)}. The token is shown only this once.")
    return Report({"token": secret, **stet.plain(grant)}, [secret])


@command(_PANEL, "token list")
def list_tokens(call: Call) -> Report:
    """Show the live tokens, of every tenant unless --tenant names one."""
    with call.open() as mem:
        grants = [grant for grant in _tokens(mem).list() if call.tenant in (None, grant.tenant)]
    return Report({"tokens": grants}, [*map(_described, grants)] or ["There is no token."])


@command(_PANEL, "token revoke")
def revoke_token(mem: "stet.Memory", id: Annotated[str, Argument(help="Its id or its name.")]) -> Report:
    """End a token, at once and on every server."""
    grant = _tokens(mem).revoke(id.strip())
    return Report(grant, [f"Revoked {_described(grant)}"])


@command(_PANEL, "service install")
def install_service(
    call: Call,
    port: Port = None,
    host: Host = None,
    allowed_hosts: AllowedHosts = None,
    start: Annotated[bool, Option(help="Start it now and at each login, or only write its file.")] = True,
    dry_run: DryRun = False,
) -> Report:
    """Install the service and start it. Run it again to change its options."""
    from stet import config, server
    from stet.server import service
    from stet.server.options import ServerOptions

    server.require_extra()
    ServerOptions(**_options(port, host, allowed_hosts))
    flags = [("port", port), ("host", host), ("tenant", call.tenant), *(("allow-host", h) for h in allowed_hosts or ())]
    manager = service.manager()
    text = service.definition(manager, call.db, [f"--{name}={value}" for name, value in flags if value is not None])
    if config.variable("STET_TOKEN"):
        show.warn("The service does not see STET_TOKEN. Set `token` in config.toml, or let it make up its own.")
    if dry_run:
        shown = text.decode(errors="replace")
        return Report({"file": str(manager.file), "definition": shown}, shown.splitlines())
    return _service(service.install(manager, text, start=start))


@command(_PANEL, "service uninstall")
def uninstall_service(call: Call) -> Report:
    """Stop the service and remove it. The memories stay."""
    from stet.server import service

    return _service(service.uninstall(service.manager()))


@command(_PANEL, "service status")
def service_status(call: Call) -> Report:
    """Say whether the service is installed, and whether it runs."""
    from stet.server import service

    return _service(service.status(service.manager()))


def _leave() -> NoReturn:
    sys.stderr.flush()
    os._exit(0)  # a model that is still loading must not hold up the host


def _options(port: int | None, host: str | None, allowed_hosts: list[str] | None) -> dict[str, Any]:
    given = {"port": port, "host": host, "allowed_hosts": tuple(allowed_hosts) if allowed_hosts else None}
    return {name: value for name, value in given.items() if value is not None}


def _tokens(mem: "stet.Memory") -> "Tokens":
    from stet.server.served_store import ServedStore

    return ServedStore(mem, "manage its tokens").tokens()


def _described(grant: "Grant") -> str:
    until = f", until {grant.expires_at.astimezone():%Y-%m-%d %H:%M}" if grant.expires_at else ""
    where = ", ".join(grant.projects) if grant.projects else "all projects"
    return f"{grant.id}{f' ({grant.name})' if grant.name else ''}: {grant.role} of {grant.tenant}, in {where}{until}"


def _service(service: "Service") -> Report:
    state = "running" if service.running else "installed, and not running" if service.installed else "not installed"
    return Report(service, [f"The {service.manager} service is {state}: {service.file}"])
