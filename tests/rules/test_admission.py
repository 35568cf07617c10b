"""Kinds, importance and filler."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.rules.admission import filler, importance_of, kind_of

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


def test_stress_raises_importance_and_a_hedge_lowers_it():
    scores = [importance_of(f"{opening}the boiler is old", "fact") for opening in ("Maybe ", "", "Important: ")]
    assert scores == sorted(set(scores))


@given(st.text(max_size=80))
def test_any_text_gets_a_kind_and_an_importance(text):
    assert kind_of(text) in KINDS
    assert 0 <= importance_of(text, kind_of(text)) <= 1
