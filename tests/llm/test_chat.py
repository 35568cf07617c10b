import json

import pytest

import stet
from stet import llm
from stet.llm.calling import Model
from stet.llm.chat import configured


@pytest.fixture
def configure(scratch_home):
    (scratch_home / ".stet").mkdir()
    return (scratch_home / ".stet" / "config.toml").write_text


def test_an_openai_endpoint_gets_the_key_the_options_and_the_instructions_apart(model, monkeypatch):
    monkeypatch.setenv("KEY", "sk-1")
    model.script = ["fine"]
    assert llm.Chat(f"{model.url}/", "small", "KEY", options={"temperature": 0})("rules", "data") == "fine"
    (request,) = model.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", "Bearer sk-1")
    messages = [{"role": "system", "content": "rules"}, {"role": "user", "content": "data"}]
    assert request.json == {"model": "small", "messages": messages, "temperature": 0}


@pytest.mark.parametrize("ending", ["", "/v1", "/v1/messages"])
def test_an_anthropic_endpoint_is_spoken_to_in_its_own_way(model, monkeypatch, ending):
    monkeypatch.setenv("KEY", "sk-1")
    model.script = ["fine"]
    assert llm.Chat(model.url.removesuffix("/v1") + ending, "big", "KEY", api="anthropic")("rules", "data") == "fine"
    (request,) = model.requests
    assert (request.path, request.headers["x-api-key"], request.json["system"]) == ("/v1/messages", "sk-1", "rules")
    assert request.headers["anthropic-version"] and request.json["max_tokens"]


def test_a_rate_limit_is_waited_out_but_not_beyond_the_timeout(model):
    model.script = [(429, {"Retry-After": "2"}, b""), "fine"]
    assert (model.chat("", "x"), model.pauses) == ("fine", [2])
    model.script = [(429, {"Retry-After": "9"}, b"")]
    with pytest.raises(stet.ModelError, match=r"429.*quota"):
        llm.Chat(model.url, "small", timeout=5)("", "x")
    assert model.pauses == [2]


def test_the_line_in_which_a_reply_ran_out_of_room_is_dropped(model):
    choice = {"message": {"content": "[1] Ana is a nurse\n[2] Ana is allergic"}, "finish_reason": "length"}
    model.script = [(200, {}, json.dumps({"choices": [choice]}).encode())]
    assert model.chat("", "x") == "[1] Ana is a nurse"


def anthropic_reply(text, ending):
    return 200, {}, json.dumps({"content": [{"type": "text", "text": text}], "stop_reason": ending}).encode()


def test_a_reply_that_anthropic_cut_or_declined_is_not_taken_for_whole(model):
    chat = llm.Chat(model.url, "big", api="anthropic")
    model.script = [anthropic_reply("Ana is a nurse\nAna is allergic", "model_context_window_exceeded")]
    assert chat("", "x") == "Ana is a nurse"
    for reply, said in [(("Ana is\nnot", "refusal"), "declined"), (("", "max_tokens"), "Raise max_tokens")]:
        model.script = [anthropic_reply(*reply)]
        with pytest.raises(stet.ModelError, match=said):
            chat("", "x")


def test_a_thinking_budget_leaves_room_for_the_reply(model):
    model.script = ["fine"]
    llm.Chat(model.url, "big", api="anthropic", options={"thinking": {"budget_tokens": 10_000}})("", "x")
    assert model.requests[0].json["max_tokens"] > 12_000


@pytest.mark.parametrize(("parameter", "said"), [("max_tokens", "`max_tokens`"), ("secret", "model's name")])
def test_a_refused_option_is_named_and_nothing_else_is_quoted(model, parameter, said):
    model.script = [(400, {}, json.dumps({"error": {"message": "secret", "param": parameter}}).encode())]
    with pytest.raises(stet.ModelError, match=said) as failure:
        llm.Chat(model.url, "small", options={"max_tokens": 99})("", "x")
    assert "secret" not in str(failure.value)


def test_a_query_in_the_address_stays_behind_the_path(model):
    model.script = ["fine"]
    assert llm.Chat(f"{model.url}?api-version=2024-10-21", "small")("", "x") == "fine"
    assert model.requests[0].path == "/v1/chat/completions?api-version=2024-10-21"


def test_a_function_may_take_one_prompt_or_two_parts():
    assert Model(lambda prompt, model="x": prompt, None).ask("rules", "data") == "rules\n\ndata"
    assert Model(lambda system, user: f"{system}|{user}", None).ask("rules", "data") == "rules|data"


@pytest.mark.parametrize("call", [lambda prompt: 1 / 0, lambda prompt: None, lambda prompt: {"text": "x"}, lambda: ""])
def test_whatever_a_function_does_wrong_is_a_model_error(call):
    with pytest.raises(stet.ModelError):
        Model(call, None).ask("rules", "data")


def test_the_strong_model_inherits_all_but_a_key_for_another_address(configure):
    cheap = '[llm]\nurl = "http://127.0.0.1:1/v1"\nmodel = "small"\nkey_variable = "KEY"\n'
    configure(cheap)
    assert configured("flagship").model == "small"
    configure(f'{cheap}[llm.flagship]\nmodel = "big"')
    assert (configured().model, configured("flagship").model, configured("flagship").key_variable) == (
        "small", "big", "KEY",
    )  # fmt: skip
    configure(f'{cheap}[llm.flagship]\nmodel = "big"\nurl = "http://127.0.0.1:2/v1"')
    assert configured("flagship").key_variable is None


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        ("", "No language model is set up"),
        ('[llm]\nmodel = "m"', "lacks a setting"),
        ('[llm]\nurl = "localhost"\nmodel = "m"', "http"),
        ('[llm]\nurl = "http://h"\nmodel = "m"\napi = "gemini"', "api"),
        ('[llm]\nurl = "http://h"\nmodel = "m"\ntimeout = 0', "timeout"),
        ('[llm]\nurl = "http://h"\nmodel = "m"\nkey_variable = "sk-secret"', "not the key"),
    ],
)
def test_bad_settings_are_explained(configure, lines, says):
    configure(lines)
    with pytest.raises(stet.InvalidInputError, match=says) as refusal:
        configured()
    assert "sk-secret" not in str(refusal.value)


def test_the_commands_reach_each_step(model, configure, cli, mem, tmp_path):
    configure(f'[llm]\nurl = "{model.url}"\nmodel = "small"\n[llm.flagship]\nmodel = "big"')
    (note := tmp_path / "pets.md").write_text("# Pets\n\nOur greyhound, Pixel, sleeps on the sofa.\n")
    model.script = ["[1] The greyhound is called Pixel"]
    assert "1 new statement from 1 original" in cli("extract", note).stdout

    model.script = ["[2]"]
    local = [hit.id for hit in mem.recall("greyhound")]
    found = cli("recall", "greyhound", "--tier", "filter", "--escalate", "always", "--json")
    assert found["escalated"] and [hit["id"] for hit in found["hits"]] == local[::-1]

    model.script = ["Answer: Pixel"]
    assert cli("ask", "What is the dog called?", "--json")["answer"] == "Answer: Pixel"
    assert [request.json["model"] for request in model.requests] == ["small", "small", "big"]
