"""A client for OpenAI-compatible embeddings services."""

import json
import time
from collections.abc import Sequence
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from stet.config import variable
from stet.encoders.failures import reason
from stet.errors import ModelError
from stet.model.encoding import Endpoint

_BATCH = 64
_TIMEOUT = 60
_PAUSES = (0.25, 1.0, 3.0)  # seconds before each further try
_LONGEST_PAUSE = 20.0
_PASSING = frozenset({408, 409, 429, 500, 502, 503, 504})


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would carry the key to another host."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class EndpointClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._url = endpoint.url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._headers = {"Content-Type": "application/json"}
        self.fingerprint = f"{endpoint.model} at {self._url}"
        if endpoint.key_variable:
            if not (key := variable(endpoint.key_variable)) or not key.isprintable():
                raise ModelError(f"{endpoint.key_variable} holds no key. Set it to the key for {endpoint.url}.")
            self._headers["Authorization"] = f"Bearer {key}"

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        rows = (self._post(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH))
        return [row["embedding"] for batch in rows for row in sorted(batch, key=lambda row: row.get("index", 0))]

    def _post(self, texts: Sequence[str]) -> Any:
        body = json.dumps({"model": self._endpoint.model, "input": texts, "encoding_format": "float"}).encode()
        for pause in (*_PAUSES, None):
            try:
                request = Request(self._url, body, self._headers)
                with build_opener(_NoRedirects).open(request, timeout=_TIMEOUT) as response:
                    return json.load(response)["data"]
            except HTTPError as error:  # its body is left out: services quote the input, and the key
                error.close()
                failure, asked = f"answered {error.code}", error.headers.get("Retry-After", "")
                if error.code not in _PASSING:
                    break
            except (OSError, HTTPException) as error:
                failure, asked = f"is out of reach ({reason(error)})", ""
            if pause is not None:
                time.sleep(min(float(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)
        raise ModelError(f"The embedder at {self._endpoint.url} {failure}. Check its address, model and key.")
