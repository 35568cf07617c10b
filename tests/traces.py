"""Looking for what is left of a memory in the bytes on disk, as someone who holds the files and the key would."""

import hashlib
import subprocess
import sys
import textwrap
import zlib
from contextlib import contextmanager
from functools import cache

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from stet.search.indexing.postings import hashes
from stet.search.indexing.vectors import quantize
from stet.text.words import stem

_PAGE, _RESERVED, _LOG_HEADER, _FRAME_HEADER = 4096, 80, 32, 24


def embed(texts):
    """Quick, and as telling as a real model: a text has one vector, and no other text has it."""
    return np.array([np.random.default_rng(zlib.crc32(text.encode())).standard_normal(384) for text in texts])


def word(random):
    """One that has a stem, and that nothing else in a store holds."""
    return "".join(random.choices("bcdfgkpqvwxz", k=12)) + "opening"


def of_word(planted):
    return {"word": planted.encode(), "stem": stem(planted).encode(), "term": hashes([stem(planted)]).tobytes()}


def of_vector(vector):
    """In parts, since a page may end in the middle of it."""
    codes = quantize((vector / np.linalg.norm(vector)).astype(np.float32)[None])[0].tobytes()
    return {f"vector at {start}": codes[start : start + 24] for start in (0, 180, 360)}


def left_in(folder, traces, key=None):
    """The names of the traces that some file under the folder holds."""
    held = on_disk(folder, key)
    return {name for name, trace in traces.items() if trace in held}


def on_disk(folder, key=None):
    """Read by another process, because closing a file here would drop this one's locks on it."""
    files = {path: subprocess.check_output(["cat", path]) for path in folder.rglob("*") if path.is_file()}
    return b"".join(files.values()) + (b"" if key is None else _deciphered(files, key))


def _deciphered(files, key):
    store = next(data for path, data in files.items() if path.suffix == ".db")
    log = next((data for path, data in files.items() if path.name.endswith("-wal")), b"")
    pages = [store[at : at + _PAGE] for at in range(0, len(store), _PAGE)]
    pages += [log[at : at + _PAGE] for at in range(_LOG_HEADER + _FRAME_HEADER, len(log), _FRAME_HEADER + _PAGE)]
    cipher = _cipher(key, store[:16])
    return b"".join(
        Cipher(cipher, modes.CBC(page[-_RESERVED:][:16])).decryptor().update(page[:-_RESERVED])
        for page in pages
        if len(page) == _PAGE
    )


@cache
def _cipher(key, salt):
    return algorithms.AES(hashlib.pbkdf2_hmac("sha512", key.encode(), salt, 256_000, 32))


@contextmanager
def running(script, *arguments):
    """Another process. `next(it)` lets it pass one `input()`, and returns the next line that it prints."""
    command = [sys.executable, "-u", "-c", textwrap.dedent(script), *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:

        def step():
            print(file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        try:
            yield iter(step, None)
        finally:
            process.kill()
