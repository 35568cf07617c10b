"""What no route may skip."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import stet
from stet.server import logs
from stet.server.middleware import Buckets
from stet.server.operations import OPERATIONS

ROUTES = [
    *(("POST", operation.route) for operation in OPERATIONS.values()),
    ("POST", "/mcp"), ("GET", "/mcp"), ("GET", "/v1/whoami"), ("GET", "/openapi.json"), ("GET", "/metrics"),
    ("POST", "/v1/links"), ("GET", "/v1/recall"), ("GET", "/nowhere"), ("GET", "/health/"), ("OPTIONS", "/v1/recall"),
]  # fmt: skip


def test_a_missing_wrong_or_revoked_token_gets_nothing_on_any_route(start, http):
    server, other = start(), start()
    revoked, grant = other.tokens.create("default", "owner")
    assert http(server, revoked).get("/v1/whoami").json()["id"] == grant.id
    other.tokens.revoke(grant.id)
    for token in (None, "wrong", "stet_" + "0" * 48, revoked, other.token, grant.digest):
        client = http(server, token)
        replies = [client.request(method, route, json={"text": "x"}) for method, route in ROUTES]
        assert {(reply.status_code, reply.text) for reply in replies} == {(401, replies[0].text)}
        assert replies[0].headers["WWW-Authenticate"] == "Bearer"
        assert client.get("/health").json() == {"status": "ok"}
    assert http(server, None).get("/v1/whoami", params={"token": server.token}).status_code == 401


def test_a_foreign_host_or_origin_is_refused_on_every_route(server, http):
    client, port = http(server), server.url.rpartition(":")[2]
    for method, route in [*ROUTES, ("GET", "/health"), ("GET", "/"), ("POST", "/inspector/session")]:
        assert client.request(method, route, headers={"Host": f"evil.test:{port}"}).status_code == 421, route
        assert client.request(method, route, headers={"Origin": "http://evil.test"}).status_code == 403, route
    for host in ("localhost.evil.test", "evil.test@localhost", "[", "0.0.0.0"):
        assert client.get("/health", headers={"Host": host}).status_code == 421
    for origin in ("null", "http://127.0.0.1:1", "http://127.0.0.1", f"{server.url}.evil.test"):
        assert client.get("/health", headers={"Origin": origin}).status_code == 403
    assert client.get("/health", headers={"Origin": server.url}).status_code == 200
    assert client.get("/health", headers={"Host": f"[::1]:{port}"}).status_code == 200


def test_a_name_can_be_allowed(start, http):
    client = http(start(allowed_hosts=("Memory.Example.test",)))
    assert client.get("/health", headers={"Host": "memory.example.test:443"}).status_code == 200
    assert client.get("/health", headers={"Origin": "https://memory.example.test"}).status_code == 200
    assert client.get("/health", headers={"Origin": "http://memory.example.test"}).status_code == 403


def test_a_body_is_limited_whether_or_not_it_says_its_length(start, http):
    client = http(server := start(max_body=2000))
    for route in ("/v1/memories", "/mcp"):
        assert client.post(route, json={"text": "x" * 2000}).status_code == 413
        assert client.post(route, content=iter([b" " * 1500] * 2)).status_code == 413
    assert client.post("/v1/memories", json={"text": "x" * 1900}).json()["outcome"] == "stored"
    with stet.open(server.url, token=server.token) as remote, pytest.raises(stet.InvalidInputError, match="2,000 b"):
        remote.remember("x" * 1_900_000)


@pytest.fixture
def stopped_clock(monkeypatch):
    """No bucket fills again, however slowly the requests go."""
    monkeypatch.setattr("stet.server.middleware.Buckets", lambda rate: Buckets(rate, lambda: 0.0))


def test_each_token_has_its_own_rate(start, http, stopped_clock):
    server = start(rate=1)
    greedy, modest, stranger = http(server), http(server, server.tokens.create("a", "reader")[0]), http(server, "x")
    *admitted, refused = (greedy.get("/v1/whoami") for _ in range(11))
    assert ({reply.status_code for reply in admitted}, refused.status_code) == ({200}, 429)
    assert refused.headers["Retry-After"] == "1" and refused.json()["error"]["retryable"]
    assert {stranger.get("/v1/whoami").status_code for _ in range(11)} == {401, 429}
    assert modest.get("/v1/whoami").status_code == stranger.get("/health").status_code == 200


@pytest.mark.parametrize("route", ["/health", "/", "/inspector/session", "/metrics", "/mcp", "/openapi.json", "/no"])
def test_no_route_is_without_limits(start, http, stopped_clock, route):
    client = http(start(rate=1, max_body=20_000))
    assert client.post(route, content=b" " * 20_001).status_code == 413
    assert any(client.head(route).status_code == 429 for _ in range(10))


def test_a_tenant_that_is_held_up_holds_up_no_other(postgres, closing, http):
    mem = closing(stet.open(postgres, embedder="none"))
    server = closing(stet.server.running(mem, port=0))
    slow, other = (http(server, server.tokens.create(tenant, "reader")[0]) for tenant in ("slow", "other"))
    with ThreadPoolExecutor(45) as pool, mem.for_tenant("slow")._session.read():
        waiting = [pool.submit(slow.post, "/v1/recall", json={"query": "x"}) for _ in range(45)]
        while "stet_requests_active 46" not in other.get("/metrics").text:
            time.sleep(0.05)
        assert other.post("/v1/recall", json={"query": "x"}).is_success and other.get("/health").is_success
    assert all(reply.result().is_success for reply in waiting)


def test_a_bucket_fills_again():
    now = [0.0]
    buckets = Buckets(4, lambda: now[0])
    assert sum(buckets.admit("a") for _ in range(100)) == 40
    now[0] = 2
    assert sum(buckets.admit("a") for _ in range(100)) == 8


def test_a_fault_within_an_argument_is_told_in_one_line_with_its_place(server, http):
    client = http(server)
    for route, body, said in [
        ("turns", {"items": [{"text": "x"}, {"text": "y", "at": 5}]}, "'items.1.at' cannot be 5. Give a time"),
        ("sources/load", {"batch": "b", "items": [{"text": "x", "tags": [7]}]}, "'items.0.tags.0' cannot be 7"),
        ("erasure/apply", {"plan": {"request": {}, "copies": []}}, "'plan.targets' is missing"),
        ("history", {"key_or_id": "k", "col\nour": 1}, "Its fields are: key_or_id."),
    ]:
        reply = client.post(f"/v1/{route}", json=body)
        message = reply.json()["error"]["message"]
        assert reply.status_code == 400 and said in message and "\n" not in message, route


def test_a_bad_request_gets_a_clear_error(server, http):
    client = http(server)
    for body, said in [
        (b"{", "not a JSON object"),
        (b"[]", "not a JSON object"),
        (b'{"text": "\xff"}', "not a JSON object"),
        (b"[" * 100_000, "too deep"),
        (b"{}", "missing a required argument: 'text'"),
        (b'{"text": 5}', "Give a string"),
        (b'{"text": "x", "importance": "0.5"}', "cannot be '0.5'"),
        (b'{"text": "x", "self": 1}', "Its fields are"),
        (b'{"text": "x", "tenant": "acme"}', "no field 'tenant'"),
        (b'{"text": "x", "project": "apollo"}', "?project=NAME"),
        (b'{"text": "x", "at": "soon"}', "Give a time"),
        (b'{"text": "x", "reaffirm": "no"}', "true or false"),
        (b'{"text": "x", "expires_in": 1e999}', "number of seconds"),
    ]:
        reply = client.post("/v1/memories", content=body)
        assert reply.status_code == 400 and said in reply.json()["error"]["message"], body[:50]
    assert client.get("/v1/recall").status_code == 405
    assert client.post("/v1/nothing").json()["error"]["type"] == "NotFoundError"


def test_neither_logs_nor_metrics_hold_content(start, http, caplog, monkeypatch):
    def fail(_, query):
        raise RuntimeError(query.text)

    caplog.set_level(logging.INFO, "stet")
    caplog.handler.setFormatter(logs.WithoutContent())
    client = http(server := start(log_requests=True))
    monkeypatch.setattr("stet.engine.recall.recall.recall", fail)
    assert client.post("/v1/memories?project=zanzibar", json={"text": "zanzibar"}).status_code == 200
    assert client.post("/v1/history", json={"key_or_id": "zanzibar"}).status_code == 404
    assert client.get("/zanzibar").status_code == 404
    failed = client.post("/v1/recall", json={"query": "zanzibar"})
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "recall"}}
    call["params"]["arguments"] = {"query": "zanzibar"}
    assert client.post("/mcp", json=call).json()["result"]["isError"]
    metrics = client.get("/metrics").text
    assert failed.status_code == 500 and "RuntimeError at test_middleware.py" in caplog.text
    assert "/v1/memories 200" in caplog.text
    assert 'stet_requests_total{route="/v1/history",status="404"} 1.0' in metrics
    told = caplog.text + metrics + failed.text
    assert "zanzibar" not in told and server.token not in told


def test_health_tells_when_the_store_is_gone_and_no_more(db, http):
    with stet.open(db, embedder="none") as mem, stet.server.running(mem, port=0) as server:
        mem.close()
        for reply in (http(server, None).get("/health"), http(server, "stet_x").get("/v1/whoami")):
            assert reply.status_code == 503 and db.name not in reply.text
