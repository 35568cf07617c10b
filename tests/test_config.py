import pytest

import stet
from stet import config


@pytest.fixture
def file(scratch_home):
    (scratch_home / ".stet").mkdir()
    return scratch_home / ".stet" / "config.toml"


def test_an_argument_beats_the_environment_which_beats_the_file(file, monkeypatch):
    def embedder(**given):
        with stet.open(**given) as mem:
            return mem.upkeep.status().embedder

    file.write_text('embedder = "from/file"')
    assert embedder() == "from/file"
    monkeypatch.setenv("STET_EMBEDDER", "from/environment")
    assert (embedder(), embedder(embedder="from/argument")) == ("from/environment", "from/argument")


def test_the_environment_moves_the_store(tmp_path, monkeypatch):
    monkeypatch.setenv("STET_HOME", str(tmp_path))
    assert config.load().store == str(tmp_path / "memory.db")
    monkeypatch.setenv("STET_DB", "other.db")
    assert config.load().store == "other.db"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_endpoint_is_read_however_the_file_was_saved(file, encoding):
    file.write_bytes('[embedder]\r\nurl = "http://localhost:1/v1"\r\nmodel = "m"\r\n'.encode(encoding))
    assert config.load().embedder == stet.Endpoint("http://localhost:1/v1", "m")


def test_a_model_s_folder_is_found_from_the_file_that_names_it(file):
    (folder := file.parent / "models" / "mini").mkdir(parents=True)
    file.write_text('embedder = "models/mini"')
    assert config.load().embedder == str(folder)


@pytest.mark.parametrize(
    "content",
    [
        "embedder = ",
        "embeder = 'none'",
        "threads = 0",
        "threads = true",
        "threads = '2'",
        "[embedder]\nurl = 'http://localhost:1'",
        "[embedder]\nurl = 'localhost'\nmodel = 'm'",
        "[embedder]\nurl = 'http://localhost:1'\nmodel = 'm'\nkey_variable = 5",
        "[embedder]\nurl = 'http://localhost:1'\nmodel = 'm'\nkey_variable = 'sk-the-key-itself'",
    ],
)
def test_a_bad_setting_is_refused_with_the_file_s_name(file, content):
    file.write_text(content)
    with pytest.raises(stet.InvalidInputError, match=r"config\.toml") as refusal:
        stet.open()
    assert "sk-" not in str(refusal.value)
