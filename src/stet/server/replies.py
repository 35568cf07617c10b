"""Turns results and errors into HTTP responses."""

from collections.abc import Mapping

from starlette.responses import Response

from stet import errors
from stet.errors import StetError
from stet.remote import wire

STATUSES: dict[type[StetError], int] = {
    errors.InvalidInputError: 400,
    errors.NotPermittedError: 403,
    errors.NotFoundError: 404,
    errors.StalePlanError: 409,
    StetError: 503,
}


class Refusal(Exception):
    """An error that has a status of its own."""

    def __init__(self, status: int, error: StetError, headers: Mapping[str, str] | None = None) -> None:
        self.response = failure(error, status, headers)


def unreachable() -> StetError:
    """Return the error to give an unknown caller in place of the store's own, which may name the database."""
    return errors.StoreBusyError("The server cannot reach its store. Try again shortly.")


def success(reply: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Return a JSON response that no cache may keep."""
    return Response(wire.encode(reply), status, {"Cache-Control": "no-store", **(headers or {})}, "application/json")


def failure(error: StetError, status: int | None = None, headers: Mapping[str, str] | None = None) -> Response:
    """Return an error as a JSON response, by default with the status of its type."""
    status = status or next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    later = {"Retry-After": "1"} if isinstance(error, errors.StoreBusyError) else {}
    return success(wire.report_of(error), status, {**later, **(headers or {})})
