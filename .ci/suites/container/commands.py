"""Runs the image's own entry point, command and health check, and then the compose file's command."""

import json
import re
import subprocess
import sys
from pathlib import Path

import psycopg  # noqa: F401 (the compose file's store needs it)

import stet

said = {
    name: json.loads(words) for name, words in re.findall(r"(?m)^(\w+) .*?(\[\".*])$", Path("Dockerfile").read_text())
}
service = json.loads(Path(sys.argv[1]).read_text())["services"]["stet"]
for command in (said["CMD"], service["command"]):
    with subprocess.Popen([*said["ENTRYPOINT"], *command], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "Serving" in (line := server.stderr.readline()), line
            subprocess.run(said["HEALTHCHECK"], check=True)
            with stet.open(f"http://localhost:{service['ports'][0]['target']}") as mem:
                mem.remember("It runs in a container")
                assert mem.recall("container")
        finally:
            server.terminate()
        assert server.wait(30) == 0
    assert subprocess.run(said["HEALTHCHECK"], stderr=subprocess.DEVNULL, check=False).returncode == 1
    print("Served, was healthy and stopped:", *command)
