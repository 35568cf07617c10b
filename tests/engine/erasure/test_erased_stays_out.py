"""What was erased does not come back with its source, and keeps nothing else out."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stet.model.reasons import Skip
from stet.rules.holes import Hole, Run, Source, Unit

pytestmark = pytest.mark.usefixtures("no_model")
SECRET = "555-0142"


def held(mem):
    return "\n".join(f"{hit.heading} {hit.text}" for hit in mem.review.browse(limit=1000).memories)


def erase(mem, **request):
    mem.erasure.apply(mem.erasure.plan(**request or {"containing": SECRET}))


def entry(day, more=""):
    return f"Day {day}. " + "We went over the backlog and agreed on what comes next. " * 5 + more + "\n\n"


def section(title, body):
    return f"## {title}\n\n{body} {'It is worth a few more words. ' * 11}\n\n"


JOURNAL = entry(3) + entry(2) + entry(1, f"Ring Mia on {SECRET}.")
LIST = f"# Contacts\n\n- The desk is upstairs\n- Mia is on {SECRET}\n- Post goes out at five\n"
DESK, MIA, POST = section("Desk", "Upstairs."), section("Mia", f"On {SECRET}."), section("Post", "At five.")
NOTES = {
    "an entry on top": (JOURNAL, entry(4, "Walrus won.") + JOURNAL),
    "entries on both sides": (JOURNAL, entry(4, "Walrus won.") + JOURNAL + entry(0, "So it began.")),
    "a line within it": (LIST, LIST.replace("- Mia", "- Walrus won\n- Mia")),
    "a line under its heading": (LIST, LIST.replace("Contacts\n", "Contacts\nWalrus won it\n")),
    "a line below it": (LIST, LIST + "- Walrus won\n"),
    "a line above its heading": (DESK + MIA + POST, DESK + "Walrus won\n\n" + MIA + POST),
    "its heading was the secret": (f"# {SECRET}\n\nMia\n", f"# {SECRET}\n\nMia\n\nWalrus won it\n"),
    "it was rewritten": (DESK + MIA + POST, DESK + section("Mia", "Walrus won, and she left.") + POST),
    "one of its length on top": (MIA + POST, section("Zoo", "Walrus wins.") + MIA + POST),
    "it was moved": (DESK + MIA + POST, DESK + POST + section("Zoo", "Walrus won.") + MIA),
}


@pytest.mark.parametrize(("before", "after"), NOTES.values(), ids=NOTES)
def test_an_erased_passage_stays_out_of_an_edited_note(mem, tmp_path, before, after):
    (note := tmp_path / "note.md").write_text(before)
    mem.sources.sync(note)
    erase(mem)
    for text in (after, after + "\nA seal came later on.\n"):
        note.write_text(text)
        assert bool(mem.sources.sync(note).erased) == (SECRET in text)
        assert SECRET not in held(mem)
        assert "Walrus" in held(mem)
    assert "seal" in held(mem)
    assert mem.audit.verify().ok


@pytest.mark.parametrize("is_copied", [False, True])
def test_an_erased_passage_stays_out_of_a_note_that_is_edited_under_another_name(mem, tmp_path, is_copied):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.md").write_text(DESK + MIA + POST)
    mem.sources.sync(folder)
    erase(mem)
    if not is_copied:
        (folder / "a.md").unlink()
    for more in ("", "A seal came later on.\n"):
        (folder / "b.md").write_text(section("Zoo", "Walrus won.") + DESK + MIA + POST + more)
        mem.sources.sync(folder)
        assert SECRET not in held(mem)
        assert "Walrus" in held(mem)


PNPM, PAGE, LINT = "Always use pnpm", f"Page Mia on {SECRET}", "Lint before pushing code"
SAME_LENGTH = "Feed the Walrus fish"
RULES = {
    "a rule above it": [PNPM, "Feed the Walrus", PAGE, LINT],
    "rules on both sides": [PNPM, "Feed the Walrus", PAGE, "Keep commits small, and tidy", LINT],
    "one of its length elsewhere": [SAME_LENGTH, PNPM, PAGE, LINT],
    "its neighbour was reworded": ["Feed the Walrus daily", PAGE, LINT],
    "it was reworded": [PNPM, "Page the Walrus", LINT],
    "it was moved": [PAGE, "Feed the Walrus", PNPM, LINT],
}


@pytest.fixture
def load(mem, tmp_path):
    def load(rules, name="CLAUDE.md"):
        (tmp_path / name).write_text("".join(f"- {rule}\n" for rule in rules))
        return mem.sources.load(tmp_path / name, here=True)

    return load


@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
def test_an_erased_rule_stays_out_of_an_edited_file(mem, load, rules):
    load([PNPM, PAGE, LINT])
    erase(mem)
    for _ in range(2):
        assert load(rules).skipped.get(Skip.ERASED, 0) == rules.count(PAGE)
        assert SECRET not in held(mem)
        assert "Walrus" in held(mem)


def test_an_erased_rule_keeps_nothing_out_of_another_file_or_once_it_is_taken_out(mem, load):
    load([PNPM, PAGE])
    erase(mem)
    assert load(["Always use yarn", "Feed the Otters fish"], "AGENTS.md").stored == 2
    load([PNPM])
    assert load([PNPM, SAME_LENGTH]).stored == 1


def test_an_erased_turn_keeps_out_no_other_that_shares_its_ref(mem):
    turns = [{"text": f"Ring {SECRET}", "ref": "t1"}]
    mem.add(turns, conversation="c")
    erase(mem)
    turns += [{"text": "And bring the forms", "ref": "t1"}, {"text": "I will do so.", "ref": "t1", "role": "assistant"}]
    assert [write.outcome for write in mem.add(turns, conversation="c")] == ["skipped", "stored", "stored"]


@pytest.mark.parametrize("ref", [None, "the hook's own id"])
@pytest.mark.parametrize("is_erased", [False, True])
def test_a_prompt_that_a_hook_stored_is_the_same_turn_in_its_transcript(mem, tmp_path, ref, is_erased):
    now, prompt = datetime.now(UTC), f"Mia is on {SECRET}"
    mem.add([{"text": prompt, "at": now, "ref": ref}], conversation="s1")
    if is_erased:
        erase(mem)
    said = [("user", prompt), ("assistant", f"Saved {SECRET}."), ("assistant", "What next?"), ("user", "x" * 18)]
    rows = [
        {
            "type": role,
            "sessionId": "s1",
            "uuid": f"u{n}",
            "timestamp": (now + timedelta(seconds=n)).isoformat(),
            "message": {"role": role, "content": text},
        }
        for n, (role, text) in enumerate(said)
    ]
    (transcript := tmp_path / "s1.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for _ in range(2):
        mem.sources.load(transcript, here=True)
        turns = sorted(hit.text for hit in mem.review.browse().memories if hit.form == "turn")
        assert turns == sorted(text for _, text in said if not (is_erased and SECRET in text))


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(1, 6), st.sampled_from(["kept", "erased"])), min_size=1, max_size=12), st.data())
def test_new_lines_in_one_place_never_let_an_erased_one_in(lines, data):
    """Of so few lengths that most are alike."""
    at = data.draw(st.integers(0, len(lines)))
    now = [
        *lines[:at],
        *((length, "new") for length in data.draw(st.lists(st.integers(7, 9), max_size=3))),
        *lines[at:],
    ]
    kept = [range(index, index + 1) for index, (_, fate) in enumerate(now) if fate == "kept"]
    source = Source([Unit(100 * index, 100 * index + length, index) for index, (length, _) in enumerate(now)], kept)
    withheld = set()
    for above, below in zip([None, *kept], [*kept, None], strict=True):
        between = now[above.stop if above else 0 : below.start if below else None]
        holes = [Hole(length) for length, fate in between if fate == "erased"]
        withheld |= {span.start for spans in source.place(Run(holes, above, below)) for span in spans}
    assert withheld == {index for index, (_, fate) in enumerate(now) if fate == "erased"}


@pytest.mark.parametrize("conversation", [None, "c", "a copy"])
def test_an_erased_turn_with_no_id_stays_out_when_a_line_is_added_above(mem, tmp_path, conversation):
    def load(texts, name):
        rows = ({"text": text, "role": "user", "conversation": name} for text in texts)
        (tmp_path / "chat.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return mem.sources.load(tmp_path / "chat.jsonl")

    said = ["Who looks after the rota?", PAGE, "Thanks, that is all for today"]
    load(said, conversation and "c")
    erase(mem)
    assert load(["Walrus", *said], conversation).skipped == {Skip.ERASED: 1}
    assert SECRET not in held(mem)
    assert "Walrus" in held(mem)


def test_an_erased_prompt_stays_out_where_its_transcript_words_it_a_little_otherwise(mem):
    mem.add([{"text": f"Ring {SECRET}", "ref": "p1"}], conversation="s1")
    erase(mem)
    (write,) = mem.add([{"text": f"Ring {SECRET} [Image #1]", "ref": "p1", "source": "s1.jsonl"}], conversation="s1")
    assert write.reason == Skip.ERASED
