"""Sends requests to one server, over kept connections. No redirect is followed, so the token goes nowhere else."""

import hmac
import json
import os
import random
import re
import secrets
import ssl
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlsplit

from stet import config
from stet.engine.scopes.remote_repository import Checkout
from stet.engine.scopes.scope import ProjectRef
from stet.errors import InvalidInputError, NotPermittedError, StetError, StoreBusyError, StoreError
from stet.facades.operations import Operation
from stet.ingest.repository import Repository
from stet.model.records import Channel
from stet.remote import idempotency, wire

LOOPBACK = ("127.0.0.1", "localhost", "::1")
TOKEN_FILE = "token"
"""In Stet's home: the owner's token that `stet serve` made up, for clients on the same machine."""
TOKEN = re.compile(r"[!-~]{1,1000}")

_CONNECTING, _ANSWERING = 5.0, 600.0  # seconds
_PAUSES = (0.0, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)  # before each retry; the first is for a kept connection that has gone
_WHEN_ABSENT = 4  # retries, if nobody answers at all
_GATEWAY_TROUBLE = (429, 502, 503, 504)


@dataclass(frozen=True)
class Claims:
    """What a client says of itself. The server holds it against the token."""

    project_ref: ProjectRef = None
    channel: Channel = "library"
    tenant: str | None = None


class ServerConnection:
    """The HTTP transport to one server. Threads may share it: each request has a socket to itself."""

    def __init__(self, url: str, token: str | None) -> None:
        try:
            parts = urlsplit(url)
            self._address = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
            is_plain = TOKEN.fullmatch(url) and not ("@" in parts.netloc or parts.query or parts.fragment)
        except ValueError:
            is_plain = False
        if not (is_plain and parts.hostname):
            raise InvalidInputError(
                "That is not a server's address. Give one like https://host:port, with no password."
            )
        self._prefix = parts.path.rstrip("/").removesuffix("/mcp")  # the address that people have at hand
        self.url = f"{parts.scheme}://{parts.netloc}{self._prefix}"
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None
        self._is_own_token = not token and parts.hostname in LOOPBACK
        self._token = ((own_token() if self._is_own_token else token) or "").strip()
        if not TOKEN.fullmatch(self._token):
            raise self._no_token()
        self._idle: deque[HTTPConnection] = deque()
        self._process, self._is_closed = os.getpid(), False

    def call(self, operation: Operation, arguments: Mapping[str, Any], claims: Claims) -> Any:
        """Send an operation with the client's claims, and return the reply as JSON.

        A write carries an idempotency key.
        """
        headers = {wire.CHANNEL: str(claims.channel)}
        if claims.tenant is not None:
            headers[wire.TENANT] = quote(claims.tenant)
        if isinstance(claims.project_ref, Repository):
            headers[wire.REPOSITORY] = json.dumps(astuple(Checkout.of(claims.project_ref)))
        query = f"?project={quote(claims.project_ref, safe='')}" if isinstance(claims.project_ref, str) else ""
        route, body = operation.route + query, wire.encode(arguments)
        if not operation.writes:
            return self.post(route, body, headers)
        with idempotency.key_for(wire.encode([self._token, route, headers]) + body) as key:
            return self.post(route, body, headers | {wire.KEY: key})

    def post(self, route: str, body: bytes = b"{}", headers: Mapping[str, str] | None = None) -> Any:
        """Post to a route, trying again on passing failures, and return the reply as JSON.

        Every try carries the same idempotency key, so a write whose reply was lost is not made twice.
        """
        sent = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json", **(headers or {})}
        tries = 0
        while True:
            try:
                return self._reply(*self._exchange(self._prefix + route, body, sent))
            except StoreBusyError:
                if tries == len(_PAUSES):
                    raise
            except (OSError, HTTPException, UnicodeError) as error:
                if tries >= _WHEN_ABSENT or isinstance(error, TimeoutError | ssl.SSLCertVerificationError):
                    raise self._absent(error) from error
                self._drop_idle()
            time.sleep(_PAUSES[tries] * random.uniform(0.5, 1))
            tries += 1

    def close(self) -> None:
        """Close the idle sockets, and refuse further requests."""
        self._is_closed = True
        self._drop_idle()

    def _exchange(self, target: str, body: bytes, headers: Mapping[str, str]) -> tuple[HTTPResponse, bytes]:
        if self._is_closed:
            raise StoreError("The store is closed. Open it again.")
        if self._process != os.getpid():  # after a fork, the parent's sockets would carry the parent's replies
            self._process, self._idle = os.getpid(), deque()
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            connection.request("POST", target, body, headers)
            response = connection.getresponse()
            data = response.read()
        except BaseException:
            connection.close()
            raise
        if not response.will_close:
            self._idle.append(connection)
        return response, data

    def _connect(self) -> HTTPConnection:
        if self._tls:
            connection: HTTPConnection = HTTPSConnection(*self._address, timeout=_CONNECTING, context=self._tls)
        else:
            connection = HTTPConnection(*self._address, timeout=_CONNECTING)
        connection.connect()
        connection.sock.settimeout(_ANSWERING)
        connection.auto_open = 0  # a new socket might reach another program than the one that was challenged
        if self._is_own_token:
            self._challenge(connection)
        return connection

    def _challenge(self, connection: HTTPConnection) -> None:
        """Have the server prove that it has the token before that is sent.

        A port of this machine may be another user's, or a tunnel.
        """
        try:
            challenge = secrets.token_hex()
            wanted = proof(self._token, challenge, connection.sock.getpeername())
            connection.request("GET", f"{self._prefix}/health?challenge={challenge}")
            response = connection.getresponse()
            if self._reply(response, response.read()).get("proof") != wanted:
                raise self._no_token()
        except BaseException:
            connection.close()
            raise

    def _drop_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _reply(self, response: HTTPResponse, data: bytes) -> Any:
        if 300 <= response.status < 400:
            raise StoreError(f"{self.url} redirects, and a token is never sent on. Give the server's final address.")
        error: StetError
        try:
            reply = json.loads(data)
            if isinstance(reply, dict) and response.status == 200:
                return reply
            error = wire.error_of(reply)
        except (ValueError, TypeError, KeyError):
            if response.status in _GATEWAY_TROUBLE:
                error = StoreBusyError(f"The proxy at {self.url} answered {response.status}. Try again shortly.")
            else:
                error = StoreError(f"{self.url} answered {response.status}, and not as Stet does. Check the address.")
        raise error

    def _no_token(self) -> NotPermittedError:
        return NotPermittedError(f"{self.url} wants a token. Set STET_TOKEN to one from `stet token create`.")

    def _absent(self, error: Exception) -> StoreError:
        why = getattr(error, "strerror", None) or type(error).__name__
        if isinstance(error, ssl.SSLCertVerificationError):
            return StoreError(f"{self.url} has a certificate that is not trusted ({why}). Check the address.")
        return StoreBusyError(f"{self.url} does not answer ({why}). Check that `stet serve` runs there, and try again.")


def proof(token: str, challenge: str, address: Sequence[Any]) -> str:
    """Return the answer to a challenge, which shows that one has the token.

    It is bound to the server's end of the socket, so that a program on another port cannot pass it on as its own.
    """
    return hmac.new(token.encode(), f"{address[0]} {address[1]} {challenge}".encode(), "sha256").hexdigest()


def own_token() -> str | None:
    """Return the owner's token that `stet serve` keeps in Stet's home, or `None` if there is none."""
    with suppress(OSError, ValueError):
        return (config.home() / TOKEN_FILE).read_text(encoding="ascii").strip()
    return None
