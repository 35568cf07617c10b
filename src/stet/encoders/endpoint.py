"""Calls a model behind HTTP, and implements a client for OpenAI-compatible embeddings services."""

import json
import time
from collections.abc import Mapping, Sequence
from functools import cache
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

import httpx2

from stet.config import variable
from stet.encoders.failures import reason
from stet.errors import ModelError
from stet.model.embedding import Endpoint

_BATCH = 64
_TIMEOUT = 60
_PAUSES = (0.25, 1.0, 3.0)  # seconds before each further try
_LONGEST_PAUSE = 20.0
_PASSING = frozenset({408, 409, 429, 500, 502, 503, 504, 529})
_MAY_BE_TOO_MANY = frozenset({400, 413, 422})  # how services answer a batch that is over their limit
_DROPPED = (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError)
_CHECK_SERVICE = "Check the model's name, and the service's log."
_CHECK_ADDRESS = "Check the model's name, and the address, which usually ends in /v1."
_CHECK_KEY = "Check the key, and that key_variable names the variable which holds it."
_REMEDIES = {401: _CHECK_KEY, 403: _CHECK_KEY, 404: _CHECK_ADDRESS, 429: "Check your quota, or try again later."}
_tls_context = cache(httpx2.create_ssl_context)  # reading the certificates takes longer than a local request


class _StatusError(ModelError):
    """A service answered with an error status."""

    status = 0


class Service:
    """One address that takes JSON. `title` names it in errors, and `timeout` also bounds the pauses between tries."""

    def __init__(self, title: str, url: str, headers: Mapping[str, str], timeout: float) -> None:
        self._title, self._url, self._timeout = title, url, timeout
        self._headers = {"Content-Type": "application/json", "User-Agent": "stet", **headers}

    def post(self, value: Mapping[str, object]) -> bytes:
        """Return the body of the answer, after trying again on failures that may pass."""
        failure: ModelError
        body, pauses, patience = json.dumps(value).encode(), list(_PAUSES), self._timeout
        while True:
            try:
                response = self._send(body)
            except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
                failure = self.failure(f"is out of reach ({reason(error)})", "Check that it runs, and its address.")
                # Only a dropped connection is tried again. If nothing listens, every recall would wait in vain.
                may_pass, retry_after = isinstance(error, _DROPPED), ""
            else:
                if response.is_success:
                    return response.content
                failure = self._status_error(response, value)
                may_pass, retry_after = response.status_code in _PASSING, response.headers.get("Retry-After", "")
            if not (may_pass and pauses):
                raise failure
            pause = pauses.pop(0)
            if retry_after.isdecimal():
                pause = min(float(retry_after), _LONGEST_PAUSE)
            patience -= pause
            if patience < 0:
                raise failure
            time.sleep(pause)

    def failure(self, what: str, remedy: str = _CHECK_ADDRESS) -> ModelError:
        """Return an error that names this service, `what` it did, and the remedy."""
        return ModelError(f"{self._title} {what}. {remedy}")

    def _send(self, body: bytes) -> httpx2.Response:
        """Make one request. A redirect is not followed, since it would carry the key to another host."""
        # What is meant for this machine must not leave it, and a client with its own transport uses no proxy.
        transport = httpx2.HTTPTransport(verify=_tls_context()) if _is_on_this_machine(self._url) else None
        with httpx2.Client(transport=transport, verify=_tls_context(), timeout=self._timeout) as client:
            return client.post(self._url, content=body, headers=self._headers)

    def _status_error(self, response: httpx2.Response, request: Mapping[str, object]) -> _StatusError:
        """Return the error to show. It quotes no message of the service's, which may hold the input or the key."""
        status, parameter = response.status_code, _refused_parameter(response)
        remedy = _REMEDIES.get(status, _CHECK_SERVICE)
        if status in (400, 422) and parameter in request:
            remedy = f"It refuses the parameter `{parameter}`. Check what this model takes."
        failure = _StatusError(f"{self._title} answered {status}. {remedy}")
        failure.status = status
        return failure


def _refused_parameter(response: httpx2.Response) -> str | None:
    """Return the `error.param` of an answer in OpenAI's format."""
    try:
        return str(response.json()["error"]["param"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def with_route(url: str, *segments: str) -> str:
    """Return the URL with its path ending in these segments, once. A query stays behind the path."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/")
    for segment in reversed(segments):
        path = path.removesuffix(f"/{segment}")
    return parts._replace(path="/".join([path, *segments]), fragment="").geturl()


def openai_headers(endpoint: Endpoint) -> dict[str, str]:
    """Return the headers that carry the key. Azure's deployment URLs take it as `api-key`, unless it is a JWT."""
    key = key_for(endpoint)
    if key is None:
        return {}
    headers = {"Authorization": f"Bearer {key}"}
    if "api-version" in parse_qs(urlsplit(endpoint.url).query) and "." not in key:
        headers["api-key"] = key
    return headers


def key_for(endpoint: Endpoint) -> str | None:
    """Return an endpoint's API key from the environment, or `None` if it names no variable for one."""
    if not endpoint.key_variable:
        return None
    key = (variable(endpoint.key_variable) or "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise ModelError(f"{endpoint.key_variable} holds no key. Set it to the key for {endpoint.url}.")
    return key


class EndpointClient:
    """An embedder behind an OpenAI-compatible `/embeddings` route."""

    def __init__(self, endpoint: Endpoint) -> None:
        url = with_route(endpoint.url, "embeddings")
        self._service = Service(f"The embedder at {endpoint.url}", url, openai_headers(endpoint), _TIMEOUT)
        self._model = endpoint.model
        self._batch_size = _BATCH
        self.fingerprint = f"{endpoint.model} at {url.partition('?')[0]}"  # a new api-version keeps the vectors

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """Return a vector for each text. A refused batch is halved, and the size that worked is kept."""
        rows: list[list[float]] = []
        size = self._batch_size
        while len(rows) < len(texts):
            batch = texts[len(rows) : len(rows) + size]
            try:
                rows += self._batch(batch)
            except _StatusError as error:
                if error.status not in _MAY_BE_TOO_MANY or len(batch) == 1:
                    raise
                size = len(batch) // 2
        self._batch_size = size
        return rows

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
