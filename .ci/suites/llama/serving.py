"""A real llama.cpp server, and the `stet` command to use it with."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import urlopen

ADDRESS = "http://127.0.0.1:8080"
KEY = "a-key-for-this-test"


@contextmanager
def serving(program: str, model: str, *options: str) -> Iterator[None]:
    command = [program, "--model", model, "--port", "8080", "--api-key", KEY, "--threads", "1"]
    with subprocess.Popen([*command, "--log-disable", *options]) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, "llama-server did not start"
                with suppress(OSError), urlopen(f"{ADDRESS}/health"):
                    break
                time.sleep(0.1)
            yield
        finally:
            server.kill()


def configure(table: str, *lines: str) -> None:
    (home := Path.home() / ".stet").mkdir(parents=True, exist_ok=True)
    (home / "config.toml").write_text("\n".join([table, f'url = "{ADDRESS}/v1"', 'key_variable = "LLAMA_KEY"', *lines]))


def stet(*arguments: str, key: str = KEY) -> Any:
    command = [sys.executable, "-m", "stet", "--json", "--global", *arguments]
    return json.loads(subprocess.check_output(command, env=os.environ | {"LLAMA_KEY": key}))
