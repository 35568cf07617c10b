"""Turns what other people's code raises into one-line `ModelError`s."""

from collections.abc import Iterator
from contextlib import contextmanager

from stet.errors import ModelError


def one_line(text: str) -> str:
    """Return a text as one printable line, cut after 200 characters."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text[:1000]).split())
    return line if len(line) <= 200 else f"{line[:200]}…"


def reason(error: BaseException) -> str:
    """Return an exception's type and message on one line."""
    return one_line(f"{type(error).__name__}: {error}").rstrip(".: ")


@contextmanager
def explained(what: str, remedy: str) -> Iterator[None]:
    """Turn any exception in the block into a `ModelError` that gives `what` failed, the cause and the `remedy`."""
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"{what} ({reason(error)}). {remedy}") from error
