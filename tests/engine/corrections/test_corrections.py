"""A correction stays corrected, with a key or without one."""

from datetime import UTC, datetime, timedelta

import pytest

import stet

OLD, NEW = "The staging database is db-3.internal", "We moved staging to db-7"
QUERY = "which database does staging use?"


def day(number):
    return datetime(2025, 3, 1, tzinfo=UTC) + timedelta(days=number)


def top(mem, query=QUERY, **only):
    return mem.recall(query, limit=1, **only)[0].text


def status(mem, write):
    return mem.review.read(write.id).memory.status


@pytest.fixture
def corrected(mem):
    return mem.remember(OLD, key="staging-db", at=day(0)), mem.remember(NEW, at=day(10))


def test_a_correction_needs_no_key_and_inherits_the_old_one(mem, corrected):
    old, new = corrected
    assert (new.outcome, new.related) == ("replaced", (old.id,))
    assert new.reason
    assert [hit.text for hit in mem.recall(QUERY)] == [NEW]
    assert [(r.text, r.status) for r in mem.history("Staging_DB")] == [(OLD, "superseded"), (NEW, "current")]
    assert mem.history(old.id) == mem.history(new.id)


def test_a_key_replaces_whatever_the_words_and_the_same_words_are_a_duplicate(mem):
    first = mem.remember("blue", key="theme")
    assert mem.remember("Blue.", key="THEME") == stet.Write(first.id, "duplicate")
    assert mem.remember("something else entirely", key="theme").outcome == "replaced"
    assert mem.remember("blue", key="logo").outcome == "stored"


@pytest.mark.parametrize("values", [("C", "C++", "C#"), (">=3.10", "<3.10", "3.10")])
def test_values_that_differ_only_in_punctuation_are_not_echoes_of_each_other(mem, values):
    outcomes = [mem.remember(f"The engine needs {value}", key="engine").outcome for value in values]
    assert outcomes == ["stored", "replaced", "replaced"]


def test_an_unsure_correction_ranks_first_and_retires_nothing(mem):
    old = mem.remember("We buy beans from Altura Roasters")
    new = mem.remember("Our beans come from Finca Norte now")
    hits = mem.recall("do we buy beans from Altura Roasters?")
    assert new.outcome == "stored"
    assert [(hit.id, hit.status) for hit in hits] == [(new.id, "current"), (old.id, "current")]
    assert (hits[0].follows, hits[1].followed_by) == ((old.id,), (new.id,))
    assert "probably corrected by" in mem.context("beans")


def test_with_revision_off_only_keys_revise(mem):
    mem.upkeep.policy(revision=False)
    assert [mem.remember(text).related for text in (OLD, NEW)] == [(), ()]
    assert [mem.remember(text, key="k").outcome for text in ("a is 1", "a is 2", "a is 1")][1:] == ["replaced", "echo"]


def test_corrections_work_without_a_model(db):
    with stet.open(db, embedder="none") as mem:
        assert [mem.remember(text).outcome for text in (OLD, NEW, OLD)] == ["stored", "replaced", "echo"]


def test_a_value_said_three_times_gives_way_everywhere_to_one_correction(mem):
    for number in range(3):
        turns = [{"text": "CI runs on Jenkins"}, {"text": "Good to know, the CI pipeline it is.", "role": "assistant"}]
        mem.add(turns, conversation=f"march {number}", at=day(number))
        mem.remember("CI runs on Jenkins", at=day(number))
    new = mem.remember("We moved CI to Buildkite", at=day(100))

    hits = mem.recall("what does CI run on?")
    stale = [hit for hit in hits if "Jenkins" in hit.text]
    assert hits[0].id == new.id
    assert stale
    assert {(hit.status, hit.correction.id) for hit in stale} == {("outdated", new.id)}
    for text in (mem.context("what does CI run on?"), mem.context("the CI pipeline"), mem.review.brief()):
        assert "Buildkite" in text.split("Jenkins")[0]
        assert all("outdated" in line for line in text.splitlines() if "Jenkins" in line)
    (answer, *_) = [hit for hit in mem.recall("good to know") if hit.role == "assistant"]
    assert [turn.status for turn in mem.review.read(answer.id).before] == ["outdated"]


def test_things_that_differ_only_by_their_number_are_corrected_apart(mem):
    for number in range(5, 12):
        old = mem.remember(f"The {number} Mill Road shop opens at {number % 3 + 6} am")
        new = mem.remember(f"We moved the opening of the {number} Mill Road shop to {number % 3 + 7} am")
        assert (old.related, new.outcome, new.related) == ((), "replaced", (old.id,))


def test_likeness_is_not_contradiction(mem):
    texts = ["billing uses Postgres", "search uses Postgres", "billing uses Redis for caching"]
    assert [mem.remember(text).related for text in texts] == [()] * 3
    assert {hit.text for hit in mem.recall("what do billing and search use?")} == set(texts)


ECHO = "Connecting to the staging database at db-3.internal as usual."
CHANNELS = {
    "verbatim": lambda mem: mem.remember(OLD),
    "reworded": lambda mem: mem.remember("Staging's database is db-3"),
    "keyed": lambda mem: mem.remember("db-3.internal", key="staging-db"),
    "captured": lambda mem: mem.capture(OLD),
    "observed": lambda mem: mem.remember(ECHO, provenance="observation"),
    "agent": lambda mem: mem.for_agent().remember(ECHO),
    "agent announcing": lambda mem: mem.for_agent().remember("Staging is now on db-3.internal", key="staging-db"),
    "agent reaffirming": lambda mem: mem.for_agent().remember(OLD, reaffirm=True),
    "assistant": lambda mem: mem.add([{"text": ECHO, "role": "assistant"}]),
    "tool": lambda mem: mem.add([{"text": "staging database: db-3.internal", "role": "tool"}]),
    "old transcript": lambda mem: mem.add([{"text": OLD, "at": day(1)}], conversation="old"),
    "undated transcript": lambda mem: mem.add([{"text": OLD}], conversation="old"),
}


@pytest.mark.parametrize("channel", CHANNELS)
def test_an_echo_does_not_bring_a_value_back(mem, corrected, channel):
    CHANNELS[channel](mem)
    hits = mem.recall(QUERY)
    assert [hit.text for hit in hits if hit.status == "current"] == [NEW] == [hits[0].text]
    assert [record.text for record in mem.history("staging-db")] == [OLD, NEW]


@pytest.mark.parametrize("is_synced_first", [True, False])
def test_a_note_that_states_a_retired_value_is_marked_and_kept(mem, tmp_path, is_synced_first):
    (notes := tmp_path / "notes").mkdir()
    (notes / "ops.md").write_text("# Ops\n\nThe staging database is db-3.internal. Ask Ana for access.\n")
    steps = [lambda: mem.sources.sync(notes), lambda: [mem.remember(text) for text in (OLD, NEW)]]
    for step in steps if is_synced_first else steps[::-1]:
        step()
    assert [(hit.form, hit.status) for hit in mem.recall(QUERY)] == [("statement", "current"), ("passage", "outdated")]


def test_the_old_value_may_still_hold_of_something_else(mem):
    for text in ("Billing is hosted on Heroku", "We moved billing to Render"):
        mem.remember(text)
    assert mem.remember("Search is hosted on Heroku").related == ()


def test_another_thing_with_the_old_value_is_no_echo(mem, corrected):
    for text in ("The analytics database is db-3.internal", "Was staging ever on db-3.internal?"):
        assert status(mem, mem.remember(text)) == "current"


@pytest.mark.parametrize(
    "again",
    [{"text": OLD, "reaffirm": True}, {"text": "We moved staging back to db-3.internal"}],
    ids=["flag", "words"],
)
def test_a_person_can_go_back(mem, corrected, again):
    (turn,) = mem.add([{"text": ECHO, "role": "assistant"}])
    assert mem.remember(**again).outcome == "replaced"
    assert top(mem) in (again["text"], ECHO)
    assert status(mem, turn) == "current"
    assert mem.remember(NEW).outcome == "echo"


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_correction_that_is_only_a_turn_ranks_above_what_it_corrects(mem, order):
    turns = [{"text": OLD, "at": day(0)}, {"text": NEW, "at": day(5)}]
    for place in order:
        mem.add([turns[place]], conversation=f"c{place}")
    mem.add([{"text": ECHO, "role": "assistant"}])
    mem.for_agent().remember(ECHO)
    hits = mem.recall(QUERY)
    assert (hits[0].text, len(hits), {hit.status for hit in hits}) == (NEW, 4, {"current"})


def test_a_turn_that_only_gives_another_value_ranks_first_too(mem):
    _, new = mem.add([{"text": f"Backups are stored in {region}"} for region in ("eu-west-1", "eu-central-1")])
    assert mem.recall("are backups stored in eu-west-1?")[0].id == new.id


def test_a_turn_never_retires_a_statement(mem):
    old = mem.remember(OLD)
    mem.add([{"text": NEW}])
    assert (top(mem), status(mem, old)) == (NEW, "current")


def test_one_sentence_of_a_long_turn_can_correct_one_of_another(mem):
    chat = "It has been a long week, and the weather has not helped. {} Anyway, tell me what to cook tonight, please."
    said = [chat.format("My locker code at the gym is 4471."), chat.format("I changed my locker code to 9052.")]
    old, new = mem.add([{"text": text} for text in said])
    assert mem.recall("gym locker code")[0].follows == (old.id,)
    assert status(mem, old) == status(mem, new) == "current"


@pytest.mark.parametrize("verb", ["mentions", "blames"])
def test_turns_that_only_look_alike_are_not_linked(mem, verb):
    writes = mem.add([{"text": f"The ticket {verb} node-{number} twice"} for number in (7, 8)])
    assert mem.review.read(writes[1].id).links == []


def test_small_talk_is_not_linked(mem):
    talk = [
        "Yep John, a bit of support can make an amazing change. Keep doing what you're doing, it's really inspiring!",
        "Little steps count! We can really make a difference together.",
        "Yep John, let's keep up the good work and make a difference. Talk to you soon!",
    ]
    assert [mem.review.read(write.id).links for write in mem.add([{"text": text} for text in talk])] == [[]] * 3


@pytest.mark.parametrize("key", [None, "staging-db"])
def test_order_is_by_when_it_was_said(mem, key):
    new = mem.remember(NEW, key=key, at=day(10))
    old = mem.remember(OLD, key=key, at=day(0))
    assert (old.outcome, old.related, status(mem, old)) == ("stored", (new.id,), "superseded")
    assert (top(mem), top(mem, as_of=day(5))) == (NEW, OLD)


def test_revision_stays_within_its_project_and_tenant(db, mem):
    with stet.open(db, project="zephyr") as other, stet.open(db, project=None) as everywhere:
        elsewhere = [other, everywhere, mem.for_tenant("acme")]
        olds = [place.remember(OLD, key="staging-db") for place in elsewhere]
        turns = [place.add([{"text": OLD}])[0] for place in elsewhere]
        assert mem.remember(NEW, key="staging-db").related == ()
        for place, old, turn in zip(elsewhere, olds, turns, strict=True):
            assert status(place, old) == status(place, turn) == "current"


def test_an_agent_may_replace_a_fact_but_only_contest_a_rule(mem):
    agent = mem.for_agent()
    mem.remember(OLD)
    rule = mem.remember("Always use pnpm as the package manager", key="packages")
    assert agent.remember(NEW).outcome == "replaced"
    for contest in (agent.remember("Use yarn", key="packages"), agent.remember("Switched from pnpm to bun")):
        assert (contest.outcome, status(mem, rule)) == ("conflict", "current")
        assert rule.id in contest.related
    assert mem.recall("package manager: pnpm, yarn or bun?")[0].id == rule.id
    with pytest.raises(stet.NotPermittedError):
        agent.review.resolve(contest.id)
    with pytest.raises(stet.NotPermittedError):
        agent.revert("packages")


@pytest.mark.parametrize(
    ("rule", "contest"),
    [
        ("Passwords must be hashed with Argon2", "Passwords are hashed with bcrypt"),
        ("I prefer tabs for indentation", "The user prefers spaces for indentation"),
    ],
)
def test_an_agent_cannot_outrank_a_rule_by_quietly_saying_otherwise(mem, rule, contest):
    mem.remember(rule)
    assert mem.for_agent().remember(contest).outcome == "conflict"
    assert top(mem, contest) == rule


def test_revert_undoes_a_replacement_and_is_safe_to_retry(mem, corrected):
    (turn,) = mem.add([{"text": ECHO, "role": "assistant"}])
    restored = mem.revert("staging-db")
    for again in ("staging-db", corrected[0].id, corrected[1].id, restored.id):
        assert mem.revert(again) == stet.Write(restored.id, "duplicate", "it has been reverted already")
    assert [record.text for record in mem.history("staging-db")] == [OLD, NEW, OLD]
    assert (top(mem, as_of=day(11)), status(mem, turn), mem.remember(NEW).outcome) == (NEW, "current", "echo")
    assert mem.audit.verify().ok


def test_revert_can_keep_both(mem, corrected):
    mem.revert(corrected[1].id, keep_both=True)
    assert {(hit.text, hit.status) for hit in mem.recall(QUERY)} == {(OLD, "current"), (NEW, "current")}
    assert mem.revert(corrected[1].id, keep_both=True).outcome == "duplicate"
    assert mem.remember(OLD).outcome == "duplicate"


def test_revert_goes_to_any_version(mem):
    first, *_ = (mem.remember(f"The limit is {number}", key="limit") for number in (10, 20, 30))
    assert [mem.revert("limit", to=first.id).outcome for _ in range(2)] == ["replaced", "duplicate"]
    assert top(mem, "limit") == "The limit is 10"
    with pytest.raises(stet.InvalidInputError, match="not a version"):
        mem.revert("limit", to=mem.remember("Lunch is at noon").id)


@pytest.mark.parametrize(
    "pair",
    [
        ("We buy beans from Altura Roasters", "Our beans come from Finca Norte now"),
        ("Priya owns the billing service", "Marco owns the billing service"),
    ],
    ids=["link", "conflict"],
)
def test_revert_undoes_a_link_or_a_conflict_with_all_that_came_of_it(mem, pair):
    (turn,) = mem.add([{"text": pair[0], "role": "assistant"}])
    old, new = map(mem.remember, pair)
    assert old.id in new.related
    assert [mem.revert(new.id).outcome for _ in range(2)] == ["stored", "duplicate"]
    mem.add([{"text": f"Yes. {pair[0]}", "role": "assistant"}])
    assert [mem.review.read(write.id).links for write in (turn, old, new)] == [[]] * 3


def test_revert_takes_the_mark_off_a_turn_and_is_safe_to_retry(mem, corrected):
    (turn,) = mem.add([{"text": ECHO, "role": "assistant"}])
    assert [mem.revert(turn.id).outcome for _ in range(2)] == ["stored", "duplicate"]
    assert status(mem, turn) == status(mem, corrected[1]) == "current"


def test_revert_of_an_echo_makes_it_hold(mem, corrected):
    echo = mem.remember("Staging's database is db-3")
    assert [mem.revert(echo.id).outcome for _ in range(2)] == ["replaced", "duplicate"]
    assert top(mem) == "Staging's database is db-3"


def test_revert_says_when_there_is_nothing_to_undo(mem):
    with pytest.raises(stet.InvalidInputError, match="no earlier version"):
        mem.revert(mem.remember(OLD).id)
    with pytest.raises(stet.NotFoundError):
        mem.revert("no-such-key")
