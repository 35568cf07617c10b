"""Whatever a private span takes out is reported, wherever the text came in."""

import pytest

from stet import display

TEXT = "The launch is on Friday. <private>Dana is leaving"


def test_a_write_reports_it(mem):
    for write in (mem.remember(TEXT), mem.for_agent().remember(TEXT), *mem.add([{"text": TEXT}])):
        assert write.masked == ("private text",)
        assert "Left out private text" in " ".join(display.of_write(write))


@pytest.mark.parametrize("name", ["plans.md", "CLAUDE.md", "rows.jsonl"])
def test_an_import_reports_it(mem, tmp_path, name):
    (file := tmp_path / name).write_text(f'{{"text": "{TEXT}"}}' if name.endswith("l") else f"- {TEXT}")
    assert mem.sources.load(file).masked == ("private text",)
    assert not mem.erasure.plan(containing="Dana", everywhere=True).targets
