import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.language.typed import typed_sentences, typed_spans

RULE, OTHER = "Never force-push to main.", "Always sign commits."
PLAN = "# Plan: split the importer\n\n## Context\n\n" + "The importer must never hold a lock while it parses. " * 15
NOT_TYPED = [
    f"```\n{OTHER}\n```",
    f"> {OTHER}",
    f'"{OTHER}"',
    f"“{OTHER}\n\nAnd tags too.”",
    f"dana@laptop:~/shop$ git push\n{OTHER}",
    f"$ make release\n{OTHER}",
    f"❯ make release\n{OTHER}",
    "2026-01-04 12:00:00 the connection must be closed",
    "[WARN] tokens must be rotated",
    "error: commits must be signed",
    'Traceback (most recent call last):\n  File "a.py", line 3, in f\nValueError: ids must be unique',
    f"⏺ {OTHER}\n  It is safer.",
    f"| rule | {OTHER} |",
    f"- **Signing**: {OTHER}",
    f"<system-reminder>\n{OTHER}\n</system-reminder>",
    f"<document>\n{OTHER}\n\n{OTHER}\n</document>",
    f"<private>{OTHER}</private>",
]


@pytest.mark.parametrize("pasted", NOT_TYPED)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_is_pasted_is_left_out_and_what_is_typed_around_it_is_not(pasted, newline):
    assert typed_sentences(pasted.replace("\n", newline)) == []
    prompt = f"{RULE}\n\n{pasted}\n\nwhy is that?".replace("\n", newline)
    assert typed_sentences(prompt) == [RULE, "why is that?"]


@pytest.mark.parametrize(
    "announcement",
    ["Here is the log:", "The reviewer said:", "I got this from support:", "Translate into French:", "日志如下："],
)
@pytest.mark.parametrize("gap", [" ", "\n", "\n\n"])
def test_prose_that_is_announced_as_someone_elses_is_left_out(announcement, gap):
    assert typed_sentences(f"{RULE} {announcement}{gap}{OTHER}\n\nRegards, Sam") == [RULE, announcement]


def test_typing_resumes_after_an_announced_block():
    assert typed_sentences(f"I get this error:\n```\nboom\n```\n{RULE}") == ["I get this error:", RULE]


@pytest.mark.parametrize(
    "opening",
    [
        "Remember the following:",
        "Here are my rules:",
        "Two things:",
        "Like I said:",
        "Here's how we work:",
        "For the docs:",
    ],
)
def test_the_authors_own_list_is_typed(opening):
    assert typed_sentences(f"{opening}\n1. {RULE}\n   - {OTHER}") == [opening, RULE, OTHER]


@pytest.mark.parametrize(
    "prompt",
    [
        PLAN,
        f"Base directory for this skill: /skills/release\n\n{RULE}",
        f"You are a release manager. {RULE}",
        f"This session is being continued from a previous conversation. {RULE}",
    ],
)
def test_what_a_program_wrote_is_not_typed(prompt):
    assert typed_spans(prompt) == []


def test_only_the_request_before_a_plan_is_typed():
    assert typed_sentences(f"Build this please\n\n{PLAN}") == ["Build this please"]


@pytest.mark.parametrize(
    "prompt", [f"/release {RULE}", f"<command-name>/release</command-name>\n<command-args>{RULE}</command-args>"]
)
def test_a_commands_arguments_are_typed(prompt):
    assert typed_sentences(prompt) == [RULE]


@pytest.mark.parametrize(
    "sentence",
    [
        'The button must say "Done. Close it" in every theme.',
        "Run `git add . && git commit` only when I ask",
        "/etc/shop/app.toml holds the settings",
        "We keep every migration reversible, because the last time that one\nwas not, we lost a day.",
        "以后提交信息都用英文。",
    ],
)
def test_a_sentence_stays_whole(sentence):
    assert typed_sentences(sentence) == [sentence]


def test_of_very_long_prose_only_the_ends_are_typed():
    assert typed_sentences("\n\n".join([RULE, *["The tide comes in twice a day. " * 20] * 6, OTHER])) == [RULE, OTHER]


@given(st.lists(st.sampled_from([*NOT_TYPED, RULE, "said:", '"', "`", "\n", "- "]) | st.text(max_size=12), max_size=6))
def test_spans_are_ordered_apart_and_trimmed(parts):
    prompt, previous = "\n".join(parts), 0
    for start, end in typed_spans(prompt):
        assert previous <= start < end <= len(prompt)
        assert prompt[start:end] == prompt[start:end].strip()
        previous = end
