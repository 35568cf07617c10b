import json
import threading
from types import SimpleNamespace

import pytest

from stet import llm
from stet.encoders import endpoint
from tests.encoders.conftest import serve  # noqa: F401 (a fixture)


@pytest.fixture
def model(serve, monkeypatch):  # noqa: F811
    """A scripted endpoint. Each of `script` is a reply's text, a raw (status, headers, body), or `stall`."""
    released = threading.Event()
    model = SimpleNamespace(script=[], requests=[], pauses=[], stall=object())
    monkeypatch.setattr(endpoint, "time", SimpleNamespace(sleep=model.pauses.append))

    def answer(request):
        request.json = json.loads(request.body)
        model.requests.append(request)
        step = model.script.pop(0) if len(model.script) > 1 else model.script[0]
        if step is model.stall:
            return released.wait(30) and None
        if not isinstance(step, str):
            return step
        if request.path.endswith("/messages"):
            reply = {"content": [{"type": "thinking", "thinking": "…"}, {"type": "text", "text": step}]}
        else:
            reply = {"choices": [{"message": {"content": step}}]}
        return 200, {}, json.dumps(reply).encode()

    model.url = f"{serve(answer)}/v1"
    model.chat = llm.Chat(model.url, "small")
    yield model
    released.set()


@pytest.fixture(
    params=[
        "", "I would rather not.", "[99] The greyhound is called Pixel", "<think>[1] The greyhound", "stall",
        (200, {}, b"<html>"), (200, {}, b'{"choices": []}'),
        (200, {}, b'{"choices": [{"message": {"content": null}}]}'),
        (429, {"Retry-After": "3600"}, b""), (500, {}, b""), None,
    ],
    ids=[
        "empty", "prose", "out of range", "only thinking", "slow", "not json", "no choice", "null", "rate-limited",
        "broken", "hung up",
    ],
)  # fmt: skip
def failing(model, request):
    """The arguments for a step whose model gives nothing usable."""
    is_slow = request.param == "stall"
    model.script = [model.stall if is_slow else request.param]
    return {"llm_call": model.chat, "timeout": 0.05 if is_slow else None}
