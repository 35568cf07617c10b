"""Copilot writes its transcript in the background, and may run the hook first."""

import json

from stet.hooks import copilot


def line(kind, text, **more):
    return json.dumps({"type": f"{kind}.message", "data": {"content": text, **more}}) + "\n"


def test_a_final_reply_that_is_written_after_the_hook_has_begun_is_read(tmp_path, monkeypatch):
    transcript = tmp_path / "events.jsonl"
    so_far = line("user", "Which port?") + line("assistant", "I will look.", toolRequests=[{"name": "bash"}])
    transcript.write_text(so_far)
    monkeypatch.setattr(copilot.time, "sleep", lambda _: transcript.write_text(so_far + line("assistant", "Port 81.")))
    assert [reply.text for reply in copilot.latest_replies(transcript)] == ["I will look.", "Port 81."]


def test_a_turn_that_never_ends_gives_what_was_said(tmp_path):
    transcript = tmp_path / "events.jsonl"
    transcript.write_text(line("user", "Which port?") + line("assistant", "I will look.", toolRequests=[{}]))
    assert [reply.text for reply in copilot.latest_replies(transcript)] == ["I will look."]
