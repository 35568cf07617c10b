"""The tutorial's commands print what it shows. Any id or date matches any other, and "…" matches anything."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
_VARYING = re.compile(r"\b\d{4}-\d\d-\d\d( \d\d:\d\d)?|\b(?=\w{12}\b)[0-9a-hjkmnp-tv-z]+")


def steps():
    for block in re.findall(r"```console\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text("utf-8"), re.DOTALL):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            yield step.split("\n", 1)


def test_the_tutorial_runs_as_written(scratch_home):
    shutil.copytree(ROOT / "examples" / "notes", (shop := scratch_home / "shop") / "notes")
    subprocess.run(["git", "init", "-q", shop], check=True)
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    for command, shown in steps():
        done = subprocess.run(command, shell=True, cwd=shop, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode in ((3, 4) if command.startswith("stet check") else (0,)), done.stderr
        pattern = ".*".join(map(re.escape, re.split(r"\s*…\s*", _VARYING.sub("#", shown))))
        assert re.search(pattern, _VARYING.sub("#", done.stdout), re.DOTALL), f"{command}\n{done.stdout}"
