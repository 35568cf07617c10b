"""With default settings nothing opens a connection, once the model is on disk."""

import shutil
import subprocess
import sys

import pytest

WORK = """
import sys
sys.addaudithook(lambda event, _: event.startswith(("socket.", "urllib.")) and print("NETWORK", event))

import stet
from stet.integrations.hermes.bridge import Bridge
from stet.integrations.hermes.settings import Settings

with stet.open() as mem:
    assert mem.remember("The greyhound is called Pixel").degraded is None
    mem.capture("We chose Postgres for orders")
    mem.add([{"text": "Invoices are archived quarterly"}], conversation="c")
    assert mem.recall("the dog's name", mode="vector")[0].text.endswith("Pixel") and mem.context("bills")
    assert mem.erasure.apply(mem.erasure.plan(matching="greyhound")).ids

hermes = Bridge(Settings(min_turns=1), "s", {"hermes_home": "."}, llm_call=None)
assert hermes.prefetch("What did we choose for orders?")
hermes.end_turn("I prefer oolong tea.", "Noted.")
hermes.keep_facts()
assert "preference" in hermes.call("stet_read", {"id": stet.open().recall("tea", kind="preference")[0].id})
print("done")
"""


@pytest.fixture
def model_on_disk(mem):
    assert mem.remember("This fetches the model").degraded is None


def test_storing_recalling_and_erasing_open_no_socket(model_on_disk):
    """Where strace is installed, native code is watched too."""
    done = subprocess.run([*_tracing(), sys.executable, "-c", WORK], capture_output=True, text=True, check=False)
    assert done.stdout == "done\n", done.stdout + done.stderr
    assert "AF_INET" not in done.stderr


def _tracing():
    command = ["strace", "-f", "-qq", "-e", "trace=socket,connect"]
    works = shutil.which("strace") and subprocess.run([*command, "true"], capture_output=True).returncode == 0
    return command if works else []
