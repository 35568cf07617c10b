"""Exporting a tenant's memories: as lines of JSON that import back whole, or as Markdown to read."""

import json
from collections.abc import Generator

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.imports.export_reader import END, HEADER
from stet.engine.scopes import projects
from stet.engine.write.turn_writer import thread_name
from stet.model.plain import plain
from stet.model.queries import Selection
from stet.model.records import GLOBAL
from stet.search.packing import status_labels as marks_of


def _scopes(session: Session, state: Snapshot, everywhere: bool) -> list[int]:
    """Return the numbers of the scopes to export."""
    named = session.project_ref if isinstance(session.project_ref, str) else None
    if everywhere:
        return [GLOBAL, *(project.number for project in state.reader.projects())]
    return list(projects.numbers_of(state, named) if named else state.scope.own)


def as_json(session: Session, everywhere: bool) -> Generator[str, None, None]:
    """Yield the projects, each record with the states that it has had, then the links. What was erased is left out."""
    with session.read() as state:
        scopes = _scopes(session, state, everywhere)
        yield _line(HEADER)
        for project in state.reader.projects():
            if project.name and project.number in scopes:
                yield _line(
                    {"project": plain({"name": project.name, "enabled": project.enabled, "marks": project.identity})}
                )
        histories, ids = state.histories(), {}
        for record in state.reader.records(Selection(scopes=scopes)):
            ids[record.number] = record.id
            states = [{"known_at": at, **was} for at, was in histories.get(record.number, ())]
            if states:  # the chain dates it by its import, if it came by one
                states[0]["known_at"] = record.recorded_at
            fields = plain(record) | plain({"anchor": record.anchor, "states": states})
            yield _line({"memory": {name: value for name, value in fields.items() if value not in (None, [], {})}})
        for link in state.reader.links():
            if link.source in ids and link.target in ids:
                yield _line({"link": plain(link) | {"source": ids[link.source], "target": ids[link.target]}})
        yield _line(END)


def _line(value: object) -> str:
    """Return a value as one line of JSON.

    It is readable in any script, but escapes the characters that some tools take for the end of a line.
    """
    line = json.dumps(value, ensure_ascii=False)
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def as_markdown(session: Session, everywhere: bool) -> Generator[str, None, None]:
    """Yield the memories as lines of Markdown, under a heading for each project and conversation or file."""
    with session.read() as state:
        scopes = _scopes(session, state, everywhere)
        yield "# Memories"
        heading = None
        for scope in scopes:
            for record in state.reader.records(Selection(scopes=[scope])):
                title = " / ".join(
                    filter(None, (record.project or "Global", thread_name(record) if record.thread else None))
                )
                if title != heading:
                    heading = title
                    yield f"\n## {_code(title)}"
                labels = (record.form if record.form != "statement" else record.kind, *marks_of(record))
                named = (record.key, record.speaker, record.citation, *record.tags, record.id)
                cited = " ".join(_code(name) for name in named if name)
                yield f"\n**{record.at.astimezone():%Y-%m-%d %H:%M}** {', '.join(labels)} {cited}\n"
                yield from (f"    {line}" for line in record.text.splitlines())


def _code(label: str) -> str:
    """Return a label as inline code, on one line."""
    return "`" + " ".join(label.replace("`", "'").split()) + "`"
