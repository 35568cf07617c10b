"""The shipped weights, on examples of our own that they were not fitted on."""

import csv
from pathlib import Path

import numpy as np
import pytest

from stet import encoders
from stet.config import Settings
from stet.encoders import hub
from stet.encoders.lasting import BASE
from stet.encoders.runtime import Network
from stet.encoders.tokens import Tokenizer
from stet.engine.core.model_loader import ModelLoader
from stet.errors import ModelError

EXAMPLES = Path(__file__).parents[2] / "training" / "examples"
HELD_OUT = list(csv.DictReader((EXAMPLES / "held-out.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"))
RULE = "Never force-push to main."


def pick(*prompts):
    return [[found.text for found in picks] for picks in encoders.load_lasting(1).pick(prompts)]


def share_picked(language, label):
    texts = [
        row["text"].replace("\\n", "\n") for row in HELD_OUT if (row["language"], row["label"]) == (language, label)
    ]
    return sum(map(bool, pick(*texts))) / len(texts)


@pytest.mark.parametrize(("language", "floor"), [("en", 0.85), ("es", 0.75), ("zh", 0.75)])
def test_what_lasts_is_picked_and_little_else(language, floor):
    assert share_picked(language, "lasting") >= floor
    assert share_picked(language, "passing") <= 0.15


def test_the_held_out_examples_are_not_fitted_on():
    fitted = {
        line.lower().rstrip(".") for file in EXAMPLES.glob("*.txt") for line in file.read_text("utf-8").splitlines()
    }
    assert fitted.isdisjoint(row["text"].lower().rstrip(".") for row in HELD_OUT)


def test_each_prompt_gets_its_own_picks_and_nothing_pasted():
    assert pick("", RULE, f"> {RULE}", "\ud83d commit", f"```\nmake\n```\n{RULE}") == [[], [RULE], [], [], [RULE]]


def test_a_sentence_is_less_sure_in_a_bug_report_than_among_decisions():
    report, design = "Why is the build failing, can you check the error?", "I think we should keep it simple instead."
    picks = encoders.load_lasting(1).pick([f"{report} {RULE}", f"{design} {RULE}"])
    in_report, in_design = (max(found.probability for found in one) for one in picks)
    assert in_report < in_design


def test_it_works_beside_another_embedder():
    models = ModelLoader(Settings(store="unused.db", embedder=lambda texts: [[1.0, len(text)] for text in texts]))
    assert models.lasting().pick([RULE])[0][0].text == RULE


def test_with_models_turned_off_there_is_none_and_a_reason():
    models = ModelLoader(Settings(store="unused.db", embedder="none"))
    assert models.lasting() is None
    assert "set to none" in models.lasting_trouble


def test_a_model_that_cannot_be_loaded_is_named_as_the_reason(monkeypatch):
    def fail(threads):
        raise ModelError("The hub is out of reach.")

    monkeypatch.setattr(encoders, "load_lasting", fail)
    models = ModelLoader(Settings(store="unused.db"))
    assert models.lasting() is None
    assert "out of reach" in models.lasting_trouble


def test_an_adapter_that_changes_nothing_gives_the_base_models_vector(tmp_path):
    module, files = "encoder.layer.5.output.dense", hub.locate(BASE)
    np.savez(tmp_path / "idle.npz", **{f"{module}.lora_a": np.ones((2, 1536)), f"{module}.lora_b": np.zeros((384, 2))})
    encoding = Tokenizer(files.folder / "tokenizer.json", length=64, threads=1).encode(RULE)
    vector = Network(files, classifier=False, threads=1, adapter=tmp_path / "idle.npz").run(encoding).mean(axis=0)
    base = encoders.load_encoder("default", threads=1).embed([RULE])[0]
    assert vector @ base / np.linalg.norm(vector) > 0.98
