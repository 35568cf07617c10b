from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.text.passages import Passage, passages

PARAGRAPH = ("The queue drains every night. " * 10).strip()


def cut(text):
    """Return the passages without their offsets, once those are checked."""
    found = passages(text, markdown=True)
    assert all(text.startswith(passage.text, passage.start) for passage in found)
    return [replace(passage, start=0) for passage in found]


def test_a_passage_carries_its_heading_path_and_lines():
    note = "Intro\n\n# Ops\n\nOwned by Ana.\n\n### Backups ###\n\nNightly.\n\nDeploys\n-------\nOn Tuesdays.\n"
    assert cut(note) == [
        Passage("Intro", None, (1, 1)),
        Passage("# Ops\n\nOwned by Ana.", "Ops", (3, 5)),
        Passage("### Backups ###\n\nNightly.", "Ops > Backups", (7, 9)),
        Passage("Deploys\n-------\nOn Tuesdays.", "Ops > Deploys", (11, 13)),
    ]


def test_a_title_with_only_a_date_and_a_status_joins_the_section_after_it():
    opening = f"# Use Redis\n\nDate: 2017-07-14\n\n## Status\n\nAccepted\n\n## Context\n\n{PARAGRAPH}"
    assert cut(f"{opening}\n\n## Decision\n\n{PARAGRAPH}") == [
        Passage(opening, "Use Redis", (1, 11)),
        Passage(f"## Decision\n\n{PARAGRAPH}", "Use Redis > Decision", (13, 15)),
    ]


def test_a_brief_section_joins_the_longer_one_before_it_under_their_common_heading():
    both = f"## Context\n{PARAGRAPH}\n## Decision\nWe will."
    assert cut(f"# Redis\n{both}\n# Other\nBrief.") == [
        Passage(both, "Redis", (2, 5)),
        Passage("# Other\nBrief.", "Other", (6, 7)),
    ]


def test_front_matter_joins_the_first_section():
    note = "---\ntitle: Ops\n---\n# Ops\n## Backups\nNightly."
    assert cut(note) == [Passage(note, "Ops > Backups", (1, 6))]


def test_a_stub_is_never_joined_to_another_subject():
    assert [p.heading for p in cut("# Ana\n2024\n## Phone\n555\n# Ben\n2025\n# Cy\nLeft.")] == ["Ana", "Ben", "Cy"]


def test_a_heading_without_a_body_can_be_found():
    assert cut("# Call the dentist") == [Passage("# Call the dentist", "Call the dentist", (1, 1))]
    assert [p.heading for p in cut("# Ops\n## Empty\n## Full\ntext")] == ["Ops > Empty", "Ops > Full"]


@pytest.mark.parametrize(
    "note",
    [
        "---\ntitle: Ops\n---\nBody",
        "---\n# a comment\ntags: [a\n...\nBody",
        "\ufeff---\n\ntitle: Ops\n---\nBody",
        "+++\n# a comment\n+++\nBody",
        "```sh\n# a comment\n```",
        "    # indented code",
        "> # quoted",
        "> quoted\n---",
        "two lines\nof prose\n---",
        "#tag",
    ],
)
def test_what_only_looks_like_a_heading_is_kept_as_text(note):
    assert [(p.text, p.heading) for p in cut(note)] == [(note, None)]


def test_an_opening_rule_is_not_front_matter():
    assert [p.heading for p in cut("---\n\n# Ops\n\ntext\n\n---\n")] == [None, "Ops"]


def test_plain_text_has_no_headings():
    assert passages("# one\r\n\r\ntwo\r\n", markdown=False) == [Passage("# one\r\n\r\ntwo", None, (1, 3))]


@pytest.mark.parametrize("markdown", [True, False])
def test_small_blocks_are_packed(markdown):
    assert [p.text.count(PARAGRAPH) for p in passages("\n\n".join([PARAGRAPH] * 7), markdown=markdown)] == [3, 3, 1]


@pytest.mark.parametrize(
    "block",
    [
        "```\n" + "step()\n\n" * 200 + "```",
        "| a | b |\n|---|---|" + "\n| one | two |" * 120,
        "- item" + f"\n\n  {PARAGRAPH}" * 5,
    ],
    ids=["fence", "table", "item"],
)
def test_a_long_block_stays_whole_and_with_its_lead_in(block):
    assert cut(f"# Ops\n\nLike this:\n\n{block}\n\n{PARAGRAPH}")[0].text == f"# Ops\n\nLike this:\n\n{block}"


def test_a_long_list_is_cut_between_items():
    found = cut(f"- {PARAGRAPH}\n  - detail\n" * 20)
    assert len(found) > 5
    assert all(p.text.startswith("- The") and p.text.endswith("detail") for p in found)


@pytest.mark.parametrize("unit", ["Whole sentence here. ", "word ", "备份数据库。", "f"])
def test_a_giant_line_is_cut_at_the_best_joints_it_has(unit):
    found = cut("\n" + unit * 5000)
    assert all(len(p.text) <= 1200 and p.lines == (2, 2) for p in found)
    assert sum(p.text.count(unit.strip()) for p in found) == 5000


def test_an_edit_leaves_other_sections_alone():
    def others(middle):
        body = f"{PARAGRAPH}\n\n" * 5
        return [(p.heading, p.text) for p in cut(f"# A\n{body}# B\n{middle}\n# C\n{body}") if p.heading != "B"]

    assert others("short") == others(f"{PARAGRAPH}\n\n" * 4)


LINES = ["", " ", "# A", "## B", "#", "---", "===", "```", "- x", "  - y", "> q", "|a|b|", "|-|-|", "<div>", "[a]: b"]


@given(st.lists(st.sampled_from([*LINES, "a\fb\u2028c", PARAGRAPH, PARAGRAPH * 6]), max_size=40), st.booleans())
def test_passages_are_the_source_lines_in_order_and_lose_nothing(lines, markdown):
    found = passages("\n".join(lines), markdown=markdown)
    covered = [index for p in found for index in range(p.lines[0] - 1, p.lines[1])]
    assert covered == sorted(set(covered))
    assert all(p.text == "\n".join(lines[p.lines[0] - 1 : p.lines[1]]) and len(p.text) <= 3200 for p in found)
    paths = " ".join(p.heading or "" for p in found)
    assert all(line.strip("#=- ") in paths for index, line in enumerate(lines) if index not in covered)


@pytest.mark.parametrize("limit", ["_MOST_HEADINGS", "_MOST_LINES_AND_CELLS"])
def test_a_note_of_countless_tiny_sections_is_kept_whole_in_few_passages(limit, monkeypatch):
    monkeypatch.setattr(f"stet.text.passages.{limit}", 100)
    text = "".join(f"# Part {number}\nvalue {number}\n" for number in range(500))
    cuts = cut(text)
    assert len(cuts) < 20
    assert "\n".join(passage.text for passage in cuts) == text.rstrip()
