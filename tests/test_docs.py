"""The manual keeps up with the product."""

import dataclasses
import re
from datetime import timedelta
from pathlib import Path

import pytest
from mcp import Client

import stet
from stet import config, llm, server
from stet.hooks.inject import HookOptions
from stet.mcp.server import build
from stet.model import checks
from stet.server.options import ServerOptions
from tests import surface
from tests.llm.conftest import model, serve  # noqa: F401 (fixtures)

ROOT = Path(__file__).parent.parent
PAGES = {
    file.relative_to(ROOT).as_posix(): file.read_text("utf-8")
    for file in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", PAGES[page], re.DOTALL)


def lacking(page, words):
    return [word for word in words if not re.search(rf"\b{word}\b", PAGES[page])]


def test_the_reference_is_up_to_date():
    assert PAGES["docs/reference.md"] == surface.reference(), "Run `python -m tests.surface`."


def test_every_call_documents_each_of_its_arguments():
    for name, function in surface.members():
        opening, sections = surface.sections(function)
        assert opening, name
        if name != "stet.aio.open":  # it passes on those of `stet.open`
            documented = [argument.lstrip("*") for argument in surface.entries(sections.get("Args", ""))]
            assert documented == [parameter.name for parameter in surface._parameters(function)], name


def test_every_command_and_option_says_what_it_does():
    for name, help, parameters in surface.commands():
        assert help, name
        assert [p.opts[0] for p in parameters if p.opts[0].startswith("-") and not p.help] == [], name


def test_every_setting_is_documented():
    assert lacking("docs/library.md", [*config._TYPES, *config._VARIABLES.values()]) == []
    for page, table in (("server", ServerOptions), ("hooks", HookOptions), ("llm", llm.Chat)):
        assert lacking(f"docs/{page}.md", [field.name for field in dataclasses.fields(table)]) == []


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_every_tool_is_documented_with_its_arguments(mem, anyio_backend):
    async with Client(build(mem)) as client:
        offered = {tool.name: list(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools}
    table = re.search(r"^\| Tool \|.*?\n\n", PAGES["docs/mcp.md"], re.MULTILINE | re.DOTALL)[0]
    rows = re.findall(r"^\| `(\w+)` \|([^|]*)\|", table, re.MULTILINE)
    assert {name: re.findall(r"\w+", arguments) for name, arguments in rows} == offered


def test_every_member_error_and_limit_of_the_library_is_documented():
    members = [name for name in dir(stet.Memory) if not name.startswith("_")]
    errors = [name for name in stet.__all__ if name.endswith("Error")]
    limits = [f"{value:,}" for name, value in vars(checks).items() if name.isupper() and isinstance(value, int)]
    assert lacking("docs/library.md", members + errors + limits) == []


def test_every_command_and_flag_that_is_shown_exists():
    shared = {"--db", "--project", "--global", "--tenant", "--json", "--help"}
    flags = {
        name: shared.union(*(p.opts + p.secondary_opts for p in parameters))
        for name, _, parameters in surface.commands()
    }
    for page, text in PAGES.items():
        for line in re.findall(r"(?:^|\$ |`)(stet [a-z][^`#|&\n]*)", text, re.MULTILINE):
            verbs = [name for name in flags if f"{line} ".startswith(f"{name} ") or name.startswith(f"{line.strip()} ")]
            used = set(re.findall(r" (--[\w-]+)", re.sub(r"'.*?'|\".*?\"", "", line)))
            assert any(used <= flags[name] for name in verbs), f"{page}: {line}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python") and page != "docs/frameworks.md"])
def test_the_python_examples_run(page, mem, model):  # noqa: F811
    """Those of the frameworks run in .ci/suites/frameworks."""
    mem.remember("The staging database is db-3.internal", key="staging-db")
    mem.remember("Ana's number is 555-0142")
    model.script = ["[1] Pixel is a greyhound"]
    config.home().mkdir(exist_ok=True)
    (config.home() / "config.toml").write_text(f'[llm]\nurl = "{model.url}"\nmodel = "small"\n')
    with server.running(mem, port=0) as running:
        given = {"stet": stet, "mem": mem, "timedelta": timedelta, "my_model": model.chat, "token": running.token}
        for example in blocks(page, "python"):
            exec(example.replace("https://memory.example.com", running.url), given)


def test_every_link_leads_somewhere():
    def anchors(text):
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)}

    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (ROOT / page).parent / path if path else ROOT / page
            assert target.exists(), f"{page}: {path}"
            assert not anchor or anchor in anchors(target.read_text("utf-8")), f"{page}: {path}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\((docs/[\w-]+\.md)", PAGES["README.md"])) == {p for p in PAGES if p.startswith("docs/")}
