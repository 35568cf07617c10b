"""The real Hermes in a scratch home, set up by `stet init`, and a scripted model for it to talk to."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CONFIG = """\
# The user's own comment
model: {{provider: custom, default: mock, base_url: "{url}", api_key: dummy, context_length: 128000}}
security: {{allow_lazy_installs: false}}
"""


class Model(ThreadingHTTPServer):
    """Each of `script` is a reply's text, a tool's name and arguments, or a function of the last message to those."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests, self.asides, self.aside = [], [], [], "A title"

    def answer(self, request):
        if not request.get("tools"):  # one of Hermes's auxiliary tasks
            self.asides.append(request)
            return {"content": self.aside}
        self.requests.append(request)
        step = self.script.pop(0) if self.script else "Noted."
        if isinstance(step := step(request["messages"][-1]["content"]) if callable(step) else step, str):
            return {"content": step}
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        return {"tool_calls": [{"index": 0, "id": f"c{len(self.requests)}", "type": "function", "function": function}]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/chat/completions"):
            return self.send_error(404)
        message, streams = {"role": "assistant", **self.server.answer(request)}, request.get("stream")
        ending = "tool_calls" if "tool_calls" in message else "stop"
        choice = {"index": 0, "delta" if streams else "message": message, "finish_reason": ending}
        body = json.dumps({"id": "r", "model": "mock", "created": 0, "choices": [choice]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        return self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if streams else body).encode())

    def log_message(self, *_):
        pass


class Hermes:
    def __init__(self, home, model):
        self.home, self.model, self.config = home, model, home / ".hermes" / "config.yaml"
        self.config.parent.mkdir()
        self.config.write_text(CONFIG.format(url=f"http://127.0.0.1:{model.server_port}/v1"))

    def run(self, *command, cwd=None):
        done = subprocess.run(
            command, input="", env=os.environ | {"HOME": str(self.home)}, cwd=cwd or self.home,
            capture_output=True, text=True, timeout=300, check=False,
        )  # fmt: skip
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def configure(self, lines):
        self.config.write_text(f"{self.config.read_text()}\n{lines}\n")

    def chat(self, message, *script, options=()):
        """One turn, in a process of its own. Returns the last message of each request to the model."""
        self.model.script, self.model.requests = list(script), []
        self.run("hermes", "chat", "-Q", "-q", message, *options)
        assert not self.model.script
        return [request["messages"][-1]["content"] for request in self.model.requests]

    def exported(self):
        return self.run("stet", "export")


@pytest.fixture
def hermes(tmp_path):
    with Model() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        hermes = Hermes(tmp_path, model)
        hermes.run("stet", "init", "--client", "hermes", "--yes")
        yield hermes
        model.shutdown()
