"""A real server on a loopback port, in this process. Unless a test asks for the model, recall is by keyword."""

from contextlib import ExitStack

import httpx2
import pytest

import stet
import stet.server


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def closing():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def start(db, closing):
    """Starts one more server on the same store."""

    def start(embedder="none", **options):
        return closing(stet.server.running(closing(stet.open(db, embedder=embedder)), port=0, **options))

    return start


@pytest.fixture
def server(start):
    return start()


@pytest.fixture
def connect(server, closing):
    """A remote `Memory`, with a new token."""

    def connect(role="owner", *, tenant="default", projects=(), project="apollo"):
        token, _ = server.tokens.create(tenant, role, projects)
        return closing(stet.open(server.url, token=token, project=project))

    return connect


@pytest.fixture
def http(closing):
    """A plain HTTP client, by default with the owner's token."""

    def http(server, token=...):
        token = server.token if token is ... else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return closing(httpx2.Client(base_url=server.url, headers=headers, trust_env=False, verify=False, timeout=60))

    return http
