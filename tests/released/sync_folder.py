"""`python -m tests.released.sync_folder` keeps a sync folder of the current format, for every later release to read."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import stet
from stet.engine.sync.folder import VERSION

PASSPHRASE = "let it stand, café"


def fill(laptop, desktop, folder):
    laptop.remember("The staging database is db-3.internal", key="staging-db", tags=["infra"])
    laptop.add([{"speaker": "Ana", "text": "Shipping is on hold.", "ref": "1"}], conversation="standup")
    laptop.guard.forbid("git push --force*")
    secret = laptop.remember("Call Ana on 555-0142").id
    with patch("socket.gethostname", return_value="laptop"):
        laptop.machines.sync(folder, passphrase=PASSPHRASE)
    with patch("socket.gethostname", return_value="desktop"):
        desktop.machines.sync(folder, passphrase=PASSPHRASE)
        desktop.remember("The staging database is db-7.internal", key="staging-db", pinned=True)
        desktop.erasure.apply(desktop.erasure.plan(ids=[secret]))


if __name__ == "__main__":
    fixture = Path(__file__).absolute().with_name(f"sync-{VERSION}")
    fixture.mkdir()
    with tempfile.TemporaryDirectory() as home:
        os.environ["STET_HOME"] = home
        with (
            stet.open(Path(home, "1.db"), project="apollo") as one,
            stet.open(Path(home, "2.db"), project="apollo") as two,
        ):
            fill(one, two, fixture)
