import json

import pytest

from benchmarks.recall import answers


def test_wilson_intervals_match_the_published_ones():
    assert answers.wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert answers.wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_a_failure_counts_as_wrong_and_only_it_is_asked_again(model, tmp_path, capsys):
    turn = {"speaker": "Ana", "dia_id": "D1:1", "text": "My greyhound Pixel is three."}
    qa = [
        {"question": question, "answer": answer, "evidence": ["D1:1"], "category": 4}
        for question, answer in (("What is Ana's dog called?", "Pixel"), ("How old is the dog?", 3))
    ]
    conversation = {"session_1": [turn], "session_1_date_time": "1:00 pm on 8 May, 2023"}
    (tmp_path / "locomo").mkdir()
    (tmp_path / "locomo/locomo.json").write_text(
        json.dumps([{"sample_id": "a", "conversation": conversation, "qa": qa}])
    )

    def run(*script):
        model.script, model.requests = list(script), []
        models = ["--reader", model.url, "small", "--judge", model.url, "big", "--judge-api", "anthropic"]
        answers.main([str(tmp_path), "--sets", "locomo", "--resume", str(tmp_path / "kept"), *models])
        return capsys.readouterr().out.splitlines()[2].split()

    assert run('Quotes: "greyhound"\nAnswer: Pixel', "Yes.", "Three", "Perhaps")[1:4] == ["2", "1", "0.500"]
    judged = model.requests[1].json
    assert judged["model"] == "big" and '"reply": "Pixel"' in judged["messages"][0]["content"]
    assert run("Three", "yes")[1:4] == ["2", "0", "1.000"] and len(model.requests) == 2
