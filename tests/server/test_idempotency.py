from concurrent.futures import ThreadPoolExecutor

import pytest

import stet
from stet.errors import StoreBusyError
from stet.model.changes import KeyValue
from stet.store.sqlite.tables import Tables

TURN = {"items": [{"text": "yes"}], "conversation": "c"}


@pytest.fixture
def pair(start, http):
    """Clients of two servers on one store, with one token."""
    one, other = start(), start()
    token, _ = one.tokens.create("default", "owner")
    clients = http(one, token), http(other, token)
    clients[0].post("/v1/turns", json={"items": [{"text": "first"}, {"text": "second"}], "conversation": "c"})
    return clients


def post(client, path, body, key="k"):
    return client.post(f"/v1/{path}", json=body, headers={"Idempotency-Key": key})


def records(client):
    return client.post("/v1/audit/verify").json()["records"]


def test_a_write_sent_to_two_servers_at_once_is_made_once(pair):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda client: post(client, "turns", TURN).json(), pair * 4))
    assert replies == replies[:1] * 8 and replies[0]["result"][0]["outcome"] == "stored"
    assert records(pair[0]) == 3
    post(pair[0], "turns", TURN | {"conversation": "d"}, "another")
    assert records(pair[0]) == 4


def test_a_late_retry_does_not_undo_a_correction(pair):
    first = post(pair[0], "memories", old := {"text": "Staging is db-3", "key": "db", "reaffirm": True}).json()
    post(pair[0], "memories", {"text": "Staging is db-7", "key": "db"}, "later")
    assert post(pair[1], "memories", old).json() == first
    assert pair[1].post("/v1/history", json={"key_or_id": "db"}).json()["result"][-1]["text"] == "Staging is db-7"


def test_a_key_serves_one_request_of_one_token(pair, start, http):
    post(pair[0], "memories", {"text": "Staging is db-3"})
    assert "another request" in post(pair[1], "memories", {"text": "Staging is db-7"}).json()["error"]["message"]
    assert post(http(start()), "memories", {"text": "Lunch is at noon"}).json()["outcome"] == "stored"


def test_the_key_and_the_write_stand_or_fall_together(pair, monkeypatch):
    def put(self, value, put=Tables.put):
        if isinstance(value, KeyValue):
            raise StoreBusyError("The connection was lost.")
        put(self, value)

    many = {"items": [{"text": f"turn {n}"} for n in range(600)]}
    with monkeypatch.context() as patch:
        patch.setattr(Tables, "put", put)
        failed = post(pair[0], "turns", many)
    assert failed.status_code == 503 and failed.json()["error"]["retryable"]
    assert records(pair[0]) == 2 and not pair[0].post("/v1/recall", json={"query": "turn"}).json()["hits"]
    assert post(pair[1], "turns", many).status_code == 200
    assert pair[0].post("/v1/audit/verify").json() | {"entries": 0} == {
        "ok": True, "entries": 0, "records": 602, "erased": 0, "problem": None, "seq": None, "id": None,
        "is_foreign": False,
    }  # fmt: skip


def test_a_retried_check_gets_the_one_off_approval_that_it_used(pair):
    post(pair[0], "guard/approve", {"action": "drop table x", "once": True}, "approve")
    decisions = [
        post(c, "guard/check", {"action": "drop table x"}, key) for c, key in zip(pair * 2, "aab", strict=False)
    ]
    assert [reply.json()["decision"] for reply in decisions] == ["allow", "allow", "ask"]


def test_a_retried_erasure_gets_its_receipt_and_no_retry_brings_the_words_back(pair, db):
    asked = [
        ("memories", {"text": "The vault code is kumquat", "key": "vault"}),
        ("review/pin", {"key_or_id": "vault"}),
        ("guard/forbid", {"rule": "eat kumquat*"}),
        ("guard/check", {"action": "eat kumquat"}),
    ]
    assert "kumquat" in "".join(post(pair[0], path, body, path).text for path, body in asked)
    plan = pair[0].post("/v1/erasure/plan", json={"containing": "kumquat"}).json()
    receipts = [post(client, "erasure/apply", {"plan": plan}).json() for client in pair]
    assert receipts[0] == receipts[1] and receipts[0]["state"] == "scrubbed" and stet.is_genuine(receipts[1])
    retried = [post(pair[1], path, body, path) for path, body in asked]
    assert all(reply.status_code == 200 and "kumquat" not in reply.text for reply in retried)
    assert not any(b"kumquat" in file.read_bytes() for file in db.parent.iterdir())
    assert post(pair[1], "erasure/apply", {"plan": plan}, "anew").status_code == 409
