"""The manual keeps up with the product."""

import re
from pathlib import Path

import pytest
from mcp import Client

import stet
from stet import config
from stet.mcp.server import build
from stet.model import checks
from tests import surface

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / name).read_text("utf-8")


def test_the_reference_is_up_to_date():
    assert page("docs/reference.md") == surface.reference(), "Run `python -m tests.surface`."


def test_every_command_and_option_says_what_it_does():
    for name, help, parameters in surface.commands():
        assert help, name
        assert [p.opts[0] for p in parameters if p.opts[0].startswith("-") and not p.help] == [], name


def test_every_setting_is_documented():
    text = page("docs/library.md")
    assert [name for name in (*config._TYPES, *config._VARIABLES.values()) if not re.search(rf"\b{name}\b", text)] == []


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_every_tool_is_documented_with_its_arguments(mem, anyio_backend):
    async with Client(build(mem)) as client:
        offered = {tool.name: list(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools}
    rows = re.findall(r"^\| `(\w+)` \|([^|]*)\|", page("docs/mcp.md"), re.MULTILINE)
    assert {name: re.findall(r"\w+", arguments) for name, arguments in rows} == offered


def test_every_member_error_and_limit_of_the_library_is_documented(mem):
    members = [name for name in dir(mem) if not name.startswith("_")]
    parts = [getattr(mem, name) for name in members if not callable(getattr(mem, name))]
    methods = [name for part in parts for name in dir(part) if not name.startswith("_")]
    errors = [name for name in stet.__all__ if name.endswith("Error")]
    limits = [f"{value:,}" for name, value in vars(checks).items() if name.isupper() and isinstance(value, int)]
    text = page("docs/library.md")
    assert [word for word in members + methods + errors + limits if not re.search(rf"\b{word}\b", text)] == []


@pytest.mark.parametrize("name", ["README.md", "docs/library.md", "docs/embedders.md"])
def test_the_python_examples_run(name):
    (example,) = re.findall(r"```python\n(.*?)```", page(name), re.DOTALL)
    exec(example, {})


def test_the_readme_lists_every_page_and_no_other():
    pages = {file.relative_to(ROOT).as_posix() for file in ROOT.glob("docs/*.md")}
    assert set(re.findall(r"\((docs/[\w-]+\.md)", page("README.md"))) == pages
