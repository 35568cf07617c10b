import json
import shutil

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st

import stet
from stet.encoders import cache, hub, load_encoder, spans
from stet.encoders.local import LocalEncoder

TEXTS = ["Invoices are archived quarterly.", "Where do the bills go?", "Penguins live far south. " * 12]


@pytest.fixture(scope="module")
def default():
    return load_encoder("default", threads=2)


@pytest.fixture
def folder(tmp_path, default):
    """The default model, as someone would copy it to a machine with no network."""
    return shutil.copytree(hub.locate("Xenova/all-MiniLM-L6-v2").folder, tmp_path / "model")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return cache.assets()


def write_json(file, content):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(content))


def test_a_text_has_one_unit_vector_whatever_it_is_embedded_with(default):
    together = default.embed(TEXTS)
    assert np.array_equal(together, np.vstack([default.embed([text]) for text in TEXTS]))
    assert np.allclose(np.linalg.norm(together, axis=1), 1)
    assert together[0] @ together[1] > together[0] @ together[2] + 0.1


PIECES = ["A sentence ends here. ", "word ", "\n", "\n\n", "备份数据库。", "9f86d081" * 40, "🙂", " " * 300, "[SEP]"]


@given(st.lists(st.tuples(st.sampled_from(PIECES), st.integers(1, 30)), min_size=1, max_size=8))
def test_spans_cover_a_text_and_the_model_reads_each_whole(default, runs):
    text = "".join(piece * times for piece, times in runs)
    covered = 0
    for start, end in default.split(text):
        assert start <= covered <= end
        assert default._tokenizer.count(text[start:end]) <= spans.AIM + 8
        covered = end
    assert covered == len(text)


def test_a_copy_in_a_folder_is_the_same_model(db, mem, folder):
    mem.remember(TEXTS[0])
    with stet.open(db, project="apollo", embedder=str(folder)) as offline:
        hits = offline.recall("bills", mode="vector")
    assert (hits[0].text, hits.degraded) == (TEXTS[0], None)


def test_a_folder_may_be_given_as_a_path(db, folder):
    with stet.open(db, embedder=folder) as mem:
        assert mem.remember(TEXTS[0]).degraded is None
    with stet.open(db) as mem:
        assert mem.upkeep.status().embedder == str(folder)


def test_a_model_s_own_pooling_and_prefixes_are_used(default, folder):
    write_json(folder / "config_sentence_transformers.json", {"prompts": {"query": "ask: ", "document": "tell: "}})
    prefixed = LocalEncoder(str(folder), threads=1)
    assert np.array_equal(prefixed.embed(["x"], query=True), default.embed(["ask: x"]))
    assert np.array_equal(prefixed.embed(["x"]), default.embed(["tell: x"]))
    write_json(folder / "1_Pooling/config.json", {"pooling_mode_cls_token": True})
    pooled = LocalEncoder(str(folder), threads=1)
    assert pooled.embed(["x"])[0] @ prefixed.embed(["x"])[0] < 0.9
    assert len({encoder.fingerprint for encoder in (default, prefixed, pooled)}) == 3


@pytest.mark.parametrize(("mode", "flag"), [("cls", "cls_token"), (["weightedmean"], "weightedmean_tokens")])
def test_pooling_is_read_in_the_present_format_as_in_the_older(default, folder, mode, flag):
    vectors = []
    for settings in ({"pooling_mode": mode}, {f"pooling_mode_{flag}": True, "pooling_mode_mean_tokens": False}):
        write_json(folder / "1_Pooling/config.json", settings)
        vectors.append(LocalEncoder(str(folder), threads=1).embed(TEXTS[:1]))
    assert np.array_equal(*vectors) and not np.allclose(vectors[0], default.embed(TEXTS[:1]), atol=1e-3)


@pytest.mark.parametrize("mode", ["attention", ["cls", "mean"]])
def test_a_pooling_that_is_not_known_is_refused(folder, mode):
    write_json(folder / "1_Pooling/config.json", {"pooling_mode": mode})
    with pytest.raises(stet.ModelError, match="pools by"):
        LocalEncoder(str(folder), threads=1)


@pytest.mark.parametrize("file", ["tokenizer.json", "config.json", "onnx/model_quantized.onnx"])
@pytest.mark.parametrize("content", [None, b"<html>"], ids=["missing", "damaged"])
def test_a_broken_folder_is_explained_in_a_line(folder, file, content):
    (folder / file).unlink() if content is None else (folder / file).write_bytes(content)
    with pytest.raises(stet.ModelError, match=r"^[^\n]* or choose another\.$"):
        LocalEncoder(str(folder), threads=1)


def test_a_damaged_or_unwritable_cache_changes_no_vector(default, folder, own_cache):
    LocalEncoder(str(folder), threads=1)
    (weights,) = own_cache.glob("fused/*/model.data")
    weights.write_bytes(bytes(weights.stat().st_size))
    assert np.array_equal(LocalEncoder(str(folder), threads=1).embed(TEXTS), default.embed(TEXTS))
    shutil.rmtree(own_cache)
    own_cache.touch()
    assert np.array_equal(LocalEncoder(str(folder), threads=1).embed(TEXTS), default.embed(TEXTS))


def test_safetensors_are_converted_once_and_agree_with_the_published_export(default, folder, own_cache):
    shutil.rmtree(folder / "onnx")
    weights = hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors")
    shutil.copy(weights, folder / "model.safetensors")
    converted = LocalEncoder(str(folder), threads=1)
    assert (converted.embed(TEXTS) * default.embed(TEXTS)).sum(axis=1).min() > 0.97
    (graph,) = own_cache.glob("converted/*/model.onnx")
    made = graph.stat().st_mtime_ns
    assert LocalEncoder(str(folder), threads=1).fingerprint == converted.fingerprint != default.fingerprint
    assert graph.stat().st_mtime_ns == made


def test_an_architecture_that_cannot_be_converted_is_named(folder):
    (folder / "onnx/model_quantized.onnx").rename(folder / "model.safetensors")
    write_json(folder / "config.json", {"model_type": "mpnet"})
    with pytest.raises(stet.ModelError, match=r"mpnet.*Export it"):
        LocalEncoder(str(folder), threads=1)
