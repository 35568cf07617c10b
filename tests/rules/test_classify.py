"""Kinds, importance and filler."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.rules.classify import filler, importance_of, kind_of
from stet.text import lexicon

KINDS = {
    "fact": [
        "The proxy port is 3128", "The planning meeting is on Tuesdays", "The roadmap lives in Notion",
        "Error logs are going to Loki", "The Pro plan is $20", "Our bug tracker is Linear", "Must we use tabs?",
    ],
    "decision": ["We decided to keep the monorepo", "Flags live in Unleash, agreed at standup", "我们决定用Postgres"],
    "preference": ["I prefer window seats", "Prefiero el té", "我喜欢喝茶"],
    "constraint": ["Never deploy on Fridays", "Nunca subas claves", "支付回调必须验证签名"],
    "convention": ["use pnpm, not npm", "We always squash commits"],
    "bug": ["The importer crashes on empty files", "El login falla en Safari"],
    "plan": ["We plan to rewrite the parser", "Vamos a migrar en junio"],
    "commitment": ["I promised to send Ana the report", "TODO: renew the certificate"],
    "event": ["We shipped 2.0 yesterday"],
    "entity": ["Ana is our designer"],
    "pattern": ["Builds tend to slow down after lunch"],
    "note": ["FYI the lift is slow"],
}  # fmt: skip


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in KINDS.items() for text in texts])
def test_wording_tells_the_kind(kind, text):
    assert kind_of(text) == kind


@pytest.mark.parametrize(
    "text",
    [
        "ok cool",
        "Thanks so much!!",
        "okkkk",
        "👍",
        "vale, gracias",
        "好的，谢谢",
        "спасибо",
        "ありがとう",
        "run the tests",
        "why?",
    ],
)
def test_small_talk_in_any_language_is_filler(text):
    assert filler(text)


@pytest.mark.parametrize(
    "text",
    [
        "use pnpm, not npm", "ok, the port is 8443", "No, Tuesday", "Always run the tests", "build time doubled",
        "usa pnpm, no npm", "数据库是db-7", "Сервер в Берлине", "الخادم في دبي", "सर्वर दिल्ली में है", "締め切りは金曜日",
    ],
)  # fmt: skip
def test_a_short_text_that_says_something_is_not_filler(text):
    assert filler(text) is None
    assert importance_of(text, kind_of(text)) > importance_of("ok cool", "fact")


@pytest.mark.parametrize(
    "text",
    [
        "Dear Priya", "Dear Dr. Chen,", "Hello from Lisbon", "Oh, hi there Marco!", "Best regards, Ana",
        "Saludos desde Madrid", "Things changed a lot", "Everything is different now",
    ],
)  # fmt: skip
def test_a_greeting_with_a_name_or_a_remark_that_names_nothing_is_filler(text):
    assert filler(text) == "greeting"


@pytest.mark.parametrize(
    "text",
    [
        "Hello, I'm Priya",
        "Thanks, use Postgres",
        "Tomorrow in Lisbon",
        "Priya says hello from Lisbon",
        "Hi to Ana from Lisbon",
    ],
)
def test_a_greeting_that_tells_something_is_kept(text):
    assert filler(text) is None


def test_stress_raises_importance_and_a_hedge_lowers_it():
    scores = [importance_of(f"{opening}the boiler is old", "fact") for opening in ("Maybe ", "", "Important: ")]
    assert scores == sorted(set(scores))


@given(st.text(max_size=80))
def test_any_text_gets_a_kind_and_an_importance(text):
    assert kind_of(text) in KINDS
    assert 0 <= importance_of(text, kind_of(text)) <= 1


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Must we use tabs? The boiler is old.", "fact"),
        ("Bugs? The boiler is old.", "fact"),
        ("The debug log and the bug-report", "fact"),
        ("API必须验证签名", "constraint"),
        ("Is it late? Never deploy on Fridays.", "constraint"),
        ("The boiler is old. Never deploy on Fridays.", "constraint"),
        ("I would never deploy on Fridays", "fact"),
        ("Our bug tracker crashes", "bug"),
        ("The debugger and the bug-report are in bug_list", "fact"),
        ("It deadlocked", "bug"),
        ("We standardised on Go", "decision"),
        ("No deploys on Fridays", "constraint"),
        ("Plan: move house", "plan"),
        ("x" * 595 + " bugs", "bug"),
        ("x" * 600 + " bugs", "fact"),
    ],
)
def test_a_cue_counts_only_whole_in_its_place_and_outside_a_question(text, kind):
    assert kind_of(text) == kind


@pytest.mark.parametrize(
    ("text", "kind", "importance"),
    [
        ("the boiler is old", "fact", 0.5),
        ("the boiler is old", "decision", 0.7),
        ("the boiler is critical", "fact", 0.65),
        ("the boiler is probably old", "fact", 0.35),
        ("the boiler is 12", "fact", 0.55),
        ("urgent: the boiler is 12", "constraint", 1.0),
        ("old boiler", "fact", 0.4),
        ("the old boiler", "fact", 0.5),
        ("old " + "boiler".ljust(56, "s"), "fact", 0.4),
        ("old " + "boiler".ljust(57, "s"), "fact", 0.5),
        ("ok cool".ljust(60, "!"), "fact", 0.1),
        ("ok cool".ljust(61, "!"), "fact", 0.5),
    ],
)
def test_importance_is_the_kinds_weight_moved_by_the_wording(text, kind, importance):
    assert importance_of(text, kind) == importance


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no words"),
        (":D", "no words"),
        ("!" * 201, "no words"),
        ("ok".ljust(200, "!"), "acknowledgement"),
        ("ok".ljust(201, "!"), None),
        ("👍👍👍👍👍👍! Hi", "greeting"),
        ("Ok. Thanks a lot.", "thanks"),
        ("Thanks a lot. Port 80.", None),
        ("Thanks a lot. Yo.", "thanks"),
        ("The test that failed", None),
        ("ok thanks", "thanks"),
        ("thanks, ok, bye", "thanks"),
        ("so, hello", "greeting"),
        ("okkkk", "acknowledgement"),
        ("coooool", "acknowledgement"),
        ("that is it", None),
        ("why?", "question"),
        ("did you know that the lift is slow?", None),
        ("where" + " else" * 11 + "?", "question"),
        ("where" + " else" * 12 + "?", None),
        ("ok, please run the tests", "one-off command"),
        ("restart", "one-off command"),
        ("fix the crash", "one-off command"),
        ("运行测试", "one-off command"),
        ("the run is it", None),
        ("run the tests before lunch", None),
        ("open the one I prefer", None),
        ("build time doubled", None),
    ],
)
def test_filler_has_its_reason(text, reason):
    assert filler(text) == reason


def test_every_cue_of_every_language_tells_a_kind():
    languages = [table for table in lexicon.load("admission").values() if isinstance(table, dict)]
    for table in languages:
        gap = " " if table.get("spaced", True) else "丙"
        for cue in "|".join(table.get("kinds", {}).values()).split("|"):
            assert kind_of(f"{cue.strip().lstrip('^').replace('*', 'zz')}{gap}") != "fact", cue
