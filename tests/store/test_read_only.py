"""A reader without the right to write keeps up with the store."""

import os

import pytest

import stet


@pytest.mark.parametrize("writer_stays", [False, True])
def test_it_sees_later_corrections_erasures_and_prohibitions(db, monkeypatch, writer_stays):
    with stet.open(db, embedder="none") as mem:
        mem.remember("The port is 80", key="port")
        mem.remember("The port key is under the mat")
    os.utime(db, (0, 0))
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
        reader = stet.open(db, embedder="none")
    assert len(reader.recall("port")) == 2
    with reader, stet.open(db, embedder="none") as writer:
        writer.remember("The port is 443", key="port")
        writer.guard.forbid("terraform destroy")
        writer.erasure.apply(writer.erasure.plan(containing="under the mat"))
        if not writer_stays:
            writer.close()
        assert [hit.text for hit in reader.recall("port")] == ["The port is 443"]
        assert reader.guard.screen("terraform destroy").decision == "deny"
