"""A scripted stand-in for the paid models behind the clients, served on loopback."""

import json
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Call:
    """A step in which the model calls a tool. Any other step is the text of a reply."""

    name: str
    arguments: dict | str
    """A string is the input of one of Codex's free-form tools."""
    namespace: str | None = None


HANG = Call("", {})
"""A step that the model never finishes."""


@dataclass
class Model:
    steps: list[str | Call]
    url: str = ""
    requests: list[dict] = field(default_factory=list)
    """The body of each request that belongs to the conversation."""
    asked: threading.Condition = field(default_factory=threading.Condition)

    def answer(self, request: dict) -> str | Call:
        if not request.get("tools"):  # a side errand, such as naming or summing up the conversation
            return "Done."
        with self.asked:
            self.requests.append(request)
            step = self.steps.pop(0) if self.steps else "Done."
            self.asked.notify_all()
        if step is HANG:
            threading.Event().wait()
        return step

    def await_requests(self, count: int) -> None:
        with self.asked:
            assert self.asked.wait_for(lambda: len(self.requests) >= count, 180), "the client has stopped asking"


def anthropic(step: str | Call) -> list[dict]:
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step.name, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(step: str | Call) -> list[dict]:
    name = uuid.uuid4().hex
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "id": name, "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": name, "name": step.name, "input": step.arguments}
    else:
        item = {"type": "function_call", "call_id": name, "name": step.name, "arguments": json.dumps(step.arguments)}
        item |= {"namespace": step.namespace} if step.namespace else {}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]


def google(step: str | Call) -> list[dict]:
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step.name, "args": step.arguments}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def chat(step: str | Call) -> list[dict]:
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
    return [{"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "model": "scripted", "choices": [choice]}]


_FORMATS = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": google, "/completions": chat}


@contextmanager
def scripted(*steps: str | Call) -> Iterator[Model]:
    """Answers each request with the next step."""
    model = Model(list(steps))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            events = next((f for end, f in _FORMATS.items() if self.path.partition("?")[0].endswith(end)), None)
            if events is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events(model.answer(json.loads(body))):
                label = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{label}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            server.shutdown()
