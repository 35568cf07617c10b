"""A damaged index is rebuilt from the records, and a damaged file is named, with the way to recover."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

import stet

PAGE = 4096


def embed(texts):
    return [[text.count(letter) + 0.1 for letter in "abcdefghijklmnopqrstuvwxyz0123456789"] for text in texts]


def answers(mem):
    found = [mem.recall(query) for query in ("cache port", "ferry 17", "555-0142")]
    return [[(hit.id, hit.status) for hit in hits] for hits in found], [version.id for version in mem.history("port")]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A store's file, and what it answers."""
    with stet.open(file := tmp_path_factory.mktemp("sound") / "memory.db", embedder=embed) as mem:
        mem.add([{"text": f"Ferry {number} leaves from quay {number % 7}"} for number in range(40)], conversation="c")
        mem.remember("The cache port is 6379", key="port")
        mem.remember("The cache port is 7412", key="port")
        mem.erasure.apply(mem.erasure.plan(ids=[mem.remember("Call 555-0142").id]))
        return file, answers(mem)


def flipped(data, chance):
    place = chance.randrange(len(data))
    return data[:place] + bytes([data[place] ^ 1 << chance.randrange(8)]) + data[place + 1 :]


def cut_short(data, chance):
    return data[: chance.randrange(len(data) - 8)]


@pytest.mark.parametrize("harm", [flipped, cut_short, lambda data, _: bytes(len(data))])
@pytest.mark.parametrize("part", ["words", "vectors"])
def test_a_damaged_index_is_noticed_and_rebuilt(sound, tmp_path, part, harm):
    for seed in range(8):
        chance, file = random.Random(seed), shutil.copy(sound[0], tmp_path / f"{seed}.db")
        with closing(sqlite3.connect(file)) as raw, raw:
            first, data = chance.choice(raw.execute(f"SELECT first, {part} FROM blocks WHERE first < 42").fetchall())
            raw.execute(f"UPDATE blocks SET {part} = ? WHERE first = ?", (harm(data, chance), first))
        with stet.open(file, embedder=embed) as mem:
            with pytest.raises(stet.StoreFormatError, match="stet reindex"):
                mem.recall("cache port")
            assert "stet reindex" in mem.audit.verify().problem
            mem.upkeep.reindex()
            assert answers(mem) == sound[1]
            assert mem.audit.verify().ok


def test_whichever_page_is_lost_the_answers_stand_or_the_error_says_what_to_do(sound, tmp_path):
    data, refusals = sound[0].read_bytes(), []
    for start in range(0, len(data), PAGE):
        (file := tmp_path / f"{start}.db").write_bytes(data[:start] + b"\xa5" * PAGE + data[start + PAGE :])
        try:
            with stet.open(file, embedder=embed) as mem:
                assert answers(mem) == sound[1]
        except stet.StoreFormatError as error:
            refusals.append((str(file), str(error)))
    assert len(refusals) > 5
    for file, message in refusals[1:]:  # without its first page, nothing tells it from any other file
        assert "stet reindex" in message or (file in message and "stet restore" in message)
