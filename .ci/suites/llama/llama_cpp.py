"""Store and recall through a real llama.cpp server: by the command, as config.toml sets it up."""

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
    command = [program, "--model", model, "--embeddings", "--port", "8080", "--api-key", KEY, "--threads", "1"]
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


def stet(*arguments: str, key: str = KEY) -> Any:
    command = [sys.executable, "-m", "stet", "--json", "--global", *arguments]
    return json.loads(subprocess.check_output(command, env=os.environ | {"LLAMA_KEY": key}))


def by_meaning(query: str, *options: str) -> str:
    answer = stet("recall", query, "--mode", "vector", *options)
    assert answer["degraded"] is None, answer["degraded"]
    return answer["hits"][0]["text"]


def main(program: str, model: str) -> None:
    (home := Path.home() / ".stet").mkdir()
    (home / "config.toml").write_text(f'[embedder]\nurl = "{ADDRESS}/v1"\nmodel = "minilm"\nkey_variable = "LLAMA_KEY"')

    assert "Check that it runs" in stet("remember", "The greyhound sleeps on the sofa")["degraded"]
    with serving(program, model):
        assert "shopctl rollback" in by_meaning("how do I undo a bad release?", "--notes", "examples/notes")
        assert "greyhound" in by_meaning("where does the dog rest?")
        for filler in ("The path winds past the pond. " * 400, "9f86d081884c7d65 " * 500, "花园小路经过池塘。" * 300):
            assert stet("remember", f"{filler}\nPenguins live in Antarctica.")["degraded"] is None
        assert "Penguins" in by_meaning("flightless birds of the far south")
        assert by_meaning("Which way does the long path go? " * 300)
        assert "401" in stet("recall", "dog", key="another")["degraded"]
    with serving(program, model, "--pooling", "cls"):  # other vectors, of the same width and under the same name
        assert "Your data is safe" in stet("recall", "dog")["degraded"]
        assert stet("reindex")["embedded"] > 0
        assert "greyhound" in by_meaning("The greyhound sleeps on the couch")
    print("Passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
