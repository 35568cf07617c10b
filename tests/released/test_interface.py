"""A program that was written against any release goes on working."""

import asyncio

from stet.mcp.server import build
from tests import surface


def test_what_was_released_is_still_there_and_what_the_docs_show_is_pinned(mem):
    offered, pinned = set(surface.names(asyncio.run(build(mem).list_tools()))), surface.PINNED.read_text().splitlines()
    assert [name for name in pinned if name not in offered] == []
    assert surface.documented(offered) <= set(pinned), "Run `python -m tests.surface` to pin what the docs now show."
