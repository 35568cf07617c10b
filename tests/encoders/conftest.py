import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def serve():
    """Starts a server on loopback and gives its address. `answer(request)` is a status, headers and a body, or None."""
    with ExitStack() as stack:

        def start(answer):
            class Handler(BaseHTTPRequestHandler):
                def respond(self):
                    self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                    if reply := answer(self):
                        status, headers, body = reply
                        self.send_response(status)
                        for name, value in {"Content-Length": len(body), **headers}.items():
                            self.send_header(name, value)
                        self.end_headers()
                        self.wfile.write(b"" if self.command == "HEAD" else body)

                do_GET = do_HEAD = do_POST = respond

                def log_message(self, *_):
                    pass

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield start
