"""Turning what other people's code raises into one-line `ModelError`s."""

from collections.abc import Iterator
from contextlib import contextmanager

from stet.errors import ModelError


def one_line(text: str) -> str:
    line = " ".join("".join(char if char.isprintable() else " " for char in text[:1000]).split())
    return line if len(line) <= 200 else f"{line[:200]}…"


def reason(error: BaseException) -> str:
    return one_line(f"{type(error).__name__}: {error}").rstrip(".: ")


@contextmanager
def explained(what: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"{what} ({reason(error)}). {remedy}") from error
