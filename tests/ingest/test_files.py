import gzip
import os
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.errors import InvalidInputError
from stet.ingest.files import read_text

WESTERN = "# Réunion à Genève\n\nIt costs 5 € — “cheap”.\n"
NOTES = [
    WESTERN,
    "部署前先备份数据库。\n端口改为八四四三。\n",
    "Сервер переехал в пятницу\n",
    "कल बैठक है\n",
    "ok ✅🎉\n",
]


@pytest.fixture
def read(tmp_path):
    def read(data, limit=100_000):
        (tmp_path / "note.md").write_bytes(data)
        return read_text(tmp_path / "note.md", limit=limit)

    return read


@pytest.mark.parametrize("note", NOTES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_unicode_encoding_and_line_end_gives_the_same_text(read, note, encoding):
    for line_end in ("\n", "\r\n", "\r"):
        assert read(note.replace("\n", line_end).encode(encoding)) == note


@pytest.mark.parametrize(
    ("note", "encoding"),
    [
        (WESTERN, "cp1252"),
        ("It costs £5, and don’t deploy on Friday.\n", "cp1252"),
        ("Spotkanie w Łodzi odbędzie się w środę, proszę przynieść książki.\n", "cp1250"),
        ("Spotkanie w Łodzi odbędzie się w środę, proszę przynieść książki.\n", "iso8859-2"),
        ("Toplantı çarşamba günü İstanbul'da yapılacak.\n", "cp1254"),
        (NOTES[1], "gbk"),
        (NOTES[2], "cp1251"),
        ("会議は金曜日です", "shift_jis"),
    ],
)
def test_a_file_in_a_code_page_is_read_as_it_was_written(read, note, encoding):
    assert read(note.encode(encoding)) == note


def test_the_encoding_is_told_from_all_of_a_file(read):
    note = "Plain words, line after line.\n" * 10_000 + WESTERN
    assert read(note.encode(), limit=10**6) == note


def test_slight_damage_does_not_cost_the_note(read):
    assert read(b"") == ""
    assert read(WESTERN.encode() + b"\0" * 4096) == WESTERN
    assert read(WESTERN.encode() * 9 + b"\0" + WESTERN.encode()) == WESTERN * 10
    assert read(WESTERN.encode("utf-16")[:-1]).startswith(WESTERN[:-1])


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01",
        gzip.compress(WESTERN.encode(), mtime=0),
        random.Random(0).randbytes(5000),
        b"\xff\xfe" + random.Random(0).randbytes(5000),
        b"\0" * 512,
    ],
    ids=["image", "archive", "noise", "marked noise", "zeros"],
)
def test_a_binary_file_is_refused(read, data):
    with pytest.raises(InvalidInputError, match=r"note\.md: it is a binary file"):
        read(data)


def test_a_file_over_the_limit_is_refused_with_the_limit_named(read):
    assert len(read(b"a" * 2000, limit=2000)) == 2000
    with pytest.raises(InvalidInputError, match="limit of 2,000 bytes"):
        read(b"a" * 2001, limit=2000)


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and links")
def test_what_is_not_a_file_is_refused_at_once_in_one_line(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    for name, cause in {"pipe": "pipe or socket", ".": "a folder", "loop": "links", "no\nsuch": "No such"}.items():
        with pytest.raises(InvalidInputError, match=cause) as refusal:
            read_text(tmp_path / name, limit=100)
        assert "\n" not in str(refusal.value)


@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"plain words " * 20]), st.binary(max_size=20))
def test_any_bytes_give_storable_text_or_a_refusal(tmp_path_factory, start, rest):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_bytes(start + rest)
    try:
        text = read_text(path, limit=1000)
    except InvalidInputError:
        return
    assert not {0, 13} & set(text.encode())
