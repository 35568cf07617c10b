"""Talking to a model behind HTTP, and a client for OpenAI-compatible embeddings services."""

import json
import time
from collections.abc import Mapping, Sequence
from http.client import HTTPException, IncompleteRead
from ipaddress import ip_address
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from stet.config import variable
from stet.encoders.failures import reason
from stet.errors import ModelError
from stet.model.encoding import Endpoint

_BATCH = 64
_TIMEOUT = 60
_PAUSES = (0.25, 1.0, 3.0)  # seconds before each further try
_LONGEST_PAUSE = 20.0
_PASSING = frozenset({408, 409, 429, 500, 502, 503, 504, 529})
_CHECK_SERVICE = "Check the model's name, and the service's log."
_CHECK_ADDRESS = "Check the model's name, and the address, which usually ends in /v1."
_CHECK_KEY = "Check the key, and that key_variable names the variable which holds it."
_REMEDIES = {401: _CHECK_KEY, 403: _CHECK_KEY, 404: _CHECK_ADDRESS, 429: "Check your quota, or try again later."}


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would carry the key to another host."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Service:
    """One address that takes JSON. `title` names it in errors, and `timeout` also bounds the pauses between tries."""

    def __init__(self, title: str, url: str, headers: Mapping[str, str], timeout: float) -> None:
        self._title, self._url, self._timeout = title, url, timeout
        self._headers = {"Content-Type": "application/json", "User-Agent": "stet", **headers}
        # What is meant for this machine must not leave it by way of a proxy.
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if _is_on_this_machine(url) else None))

    def post(self, value: object) -> bytes:
        body, pauses, patience = json.dumps(value).encode(), iter(_PAUSES), self._timeout
        while True:
            try:
                with self._opener.open(Request(self._url, body, self._headers), timeout=self._timeout) as response:
                    return bytes(response.read())
            except HTTPError as error:  # its body is left out: services quote the input, and the key
                error.close()
                failure = self.failure(f"answered {error.code}", _REMEDIES.get(error.code, _CHECK_SERVICE))
                may_pass, asked = error.code in _PASSING, error.headers.get("Retry-After", "")
            except (OSError, HTTPException, ValueError) as error:
                cause = error.reason if isinstance(error, URLError) and isinstance(error.reason, OSError) else error
                failure = self.failure(f"is out of reach ({reason(cause)})", "Check that it runs, and its address.")
                # Only a dropped connection is tried again. If nothing listens, every recall would wait in vain.
                may_pass, asked = isinstance(cause, ConnectionResetError | BrokenPipeError | IncompleteRead), ""
            if not may_pass or (pause := next(pauses, None)) is None:
                raise failure
            pause = min(float(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause
            if (patience := patience - pause) < 0:
                raise failure
            time.sleep(pause)

    def failure(self, what: str, remedy: str = _CHECK_ADDRESS) -> ModelError:
        return ModelError(f"{self._title} {what}. {remedy}")


def key_for(endpoint: Endpoint) -> str | None:
    if not endpoint.key_variable:
        return None
    key = (variable(endpoint.key_variable) or "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise ModelError(f"{endpoint.key_variable} holds no key. Set it to the key for {endpoint.url}.")
    return key


class EndpointClient:
    def __init__(self, endpoint: Endpoint) -> None:
        url = endpoint.url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        headers = {"Authorization": f"Bearer {key}"} if (key := key_for(endpoint)) else {}
        self._service = Service(f"The embedder at {endpoint.url}", url, headers, _TIMEOUT)
        self._model = endpoint.model
        self.fingerprint = f"{endpoint.model} at {url}"

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return [row for start in range(0, len(texts), _BATCH) for row in self._batch(texts[start : start + _BATCH])]

    def _batch(self, texts: Sequence[str]) -> list[list[float]]:
        answer = self._service.post({"model": self._model, "input": texts, "encoding_format": "float"})
        try:
            rows = sorted(json.loads(answer)["data"], key=lambda row: row.get("index", 0))
            return [row["embedding"] for row, _ in zip(rows, texts, strict=True)]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._service.failure("did not answer with an embedding for each text") from None


def _is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
