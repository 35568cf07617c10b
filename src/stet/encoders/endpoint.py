"""A client for OpenAI-compatible embeddings services."""

import json
import time
from collections.abc import Sequence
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
_PASSING = frozenset({408, 409, 429, 500, 502, 503, 504})
_CHECK_SERVICE = "Check the model's name, and the service's log."
_CHECK_ADDRESS = "Check the model's name, and the address, which usually ends in /v1."
_CHECK_KEY = "Check the key, and that key_variable names the variable which holds it."
_REMEDIES = {401: _CHECK_KEY, 403: _CHECK_KEY, 404: _CHECK_ADDRESS, 429: "Check your quota, or try again later."}


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would carry the key to another host."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class EndpointClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._url = endpoint.url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._headers = {"Content-Type": "application/json", "User-Agent": "stet"}
        # What is meant for this machine must not leave it by way of a proxy.
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if _is_on_this_machine(self._url) else None))
        self.fingerprint = f"{endpoint.model} at {self._url}"
        if endpoint.key_variable:
            key = (variable(endpoint.key_variable) or "").strip()
            if not (key and key.isascii() and key.isprintable()):
                raise ModelError(f"{endpoint.key_variable} holds no key. Set it to the key for {endpoint.url}.")
            self._headers["Authorization"] = f"Bearer {key}"

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return [row for start in range(0, len(texts), _BATCH) for row in self._batch(texts[start : start + _BATCH])]

    def _batch(self, texts: Sequence[str]) -> list[list[float]]:
        body = json.dumps({"model": self._endpoint.model, "input": texts, "encoding_format": "float"}).encode()
        answer = self._post(body)
        try:
            rows = sorted(json.loads(answer)["data"], key=lambda row: row.get("index", 0))
            return [row["embedding"] for row, _ in zip(rows, texts, strict=True)]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._failure("did not answer with an embedding for each text", _CHECK_ADDRESS) from None

    def _post(self, body: bytes) -> bytes:
        pauses = iter(_PAUSES)
        while True:
            try:
                with self._opener.open(Request(self._url, body, self._headers), timeout=_TIMEOUT) as response:
                    return bytes(response.read())
            except HTTPError as error:  # its body is left out: services quote the input, and the key
                error.close()
                failure = self._failure(f"answered {error.code}", _REMEDIES.get(error.code, _CHECK_SERVICE))
                may_pass, asked = error.code in _PASSING, error.headers.get("Retry-After", "")
            except (OSError, HTTPException, ValueError) as error:
                cause = error.reason if isinstance(error, URLError) and isinstance(error.reason, OSError) else error
                failure = self._failure(f"is out of reach ({reason(cause)})", "Check that it runs, and its address.")
                # Only a dropped connection is tried again. If nothing listens, every recall would wait in vain.
                may_pass, asked = isinstance(cause, ConnectionResetError | BrokenPipeError | IncompleteRead), ""
            if not may_pass or (pause := next(pauses, None)) is None:
                raise failure
            time.sleep(min(float(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)

    def _failure(self, what: str, remedy: str) -> ModelError:
        return ModelError(f"The embedder at {self._endpoint.url} {what}. {remedy}")


def _is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
