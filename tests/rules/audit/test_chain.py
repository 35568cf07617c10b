"""The chain's bytes. Stores and receipts that exist depend on them, so each is worked out here a second time."""

import hashlib
import hmac
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from stet.model.changes import AddLink, Erase, Event, Insert, Project, RemoveLink, SetState
from stet.model.governance import Signed
from stet.model.plain import plain
from stet.model.records import Link, Record
from stet.rules.audit import chain, signing

ONE, TWO = (datetime.fromtimestamp(second, UTC) for second in (1, 2))
RECORD = Record(id="abc", text="PIN 4821", at=ONE, recorded_at=TWO, number=7)
COMMITTED = (
    b'[7,"abc",0,0,null,"statement","fact","user","user","library",0.5,1000000,2000000,null,'
    b'"PIN 4821",null,null,null,null,null,null,[],[],{},{},{}]'
)
RETIRED = replace(RECORD, status="superseded", until=TWO, pinned=True, closed=True, lines=(3, 4))
LINK, LINKED = Link(7, "replaces", 5, "why"), '{"reason":"why","relation":"replaces","target":5}'


def entry_for(change):
    return chain.entry_for(change, 9, b"before", "acme", "cli", ONE)


@pytest.mark.parametrize(
    ("change", "op", "number", "data", "salt"),
    [
        (Insert(RECORD, b"salt"), "store", 7, '{"id":"abc"}', b"salt"),
        (SetState(replace(RECORD, pinned=True)), "state", 7, '{"id":"abc","pinned":true}', None),
        (SetState(RECORD, TWO), "state", 7, '{"id":"abc","known_at":2000000}', None),
        (Erase(replace(RECORD, status="erased")), "erase", 7, '{"id":"abc","status":"erased"}', b""),
        (AddLink(LINK), "link", 7, LINKED, None),
        (RemoveLink(LINK), "unlink", 7, LINKED, None),
        (Event("check", {"use": "answer"}), "check", None, '{"use":"answer"}', None),
    ],
)
def test_each_change_has_its_entry_and_its_hash(change, op, number, data, salt):
    digest = b"" if salt is None else hmac.digest(salt, COMMITTED, "sha256")
    quoted = data.replace('"', r"\"")
    hashed = f'before["acme",9,1000000,"cli","{op}",{number or "null"},"{quoted}","{digest.hex()}"]'
    entry = entry_for(change)
    assert (entry.seq, entry.at, entry.channel) == (9, ONE, "cli")
    assert (entry.op, entry.number, entry.data, entry.digest) == (op, number, data, digest)
    assert entry.hash == chain.seal(entry, b"before", "acme") == hashlib.sha256(hashed.encode()).digest()


@pytest.mark.parametrize("record", [RECORD, RETIRED])
def test_a_state_is_read_back_from_its_entry(record):
    names = "status", "until", "pinned", "closed", "lines"
    assert chain.state_in(entry_for(SetState(record))) == {name: getattr(record, name) for name in names}


def test_an_imported_state_was_known_when_the_other_store_knew_it():
    assert [chain.known_at(entry_for(SetState(RECORD, known))) for known in (None, TWO)] == [ONE, TWO]


def test_a_project_is_part_of_the_first_that_has_its_name():
    projects = [Project(number=number, name=name, enabled=False) for number, name in enumerate("abb", 1)]
    assert chain.project_state(projects[2], projects) == {"number": 3, "enabled": False, "part_of": 2}


def test_a_signature_is_ed25519_of_the_sorted_json_under_a_key_drawn_from_the_secret():
    key = Ed25519PrivateKey.from_private_bytes(hmac.digest(b"secret", b'["signing"]', "sha256"))
    public = key.public_key().public_bytes_raw().hex()
    message = f'{{"at":"1970-01-01T00:00:01+00:00","hash":"ff","public_key":"{public}","seq":9}}'
    head = signing.signed(Signed(seq=9, hash="ff", at=ONE), b"secret")
    assert (head.public_key, head.signature) == (public, key.sign(message.encode()).hex())


def test_only_what_was_signed_is_genuine_and_only_under_its_own_key():
    head = signing.signed(Signed(seq=9, hash="ff", at=ONE), b"secret")
    assert signing.is_genuine(head) and signing.is_genuine(plain(head), head.public_key)
    assert not signing.is_genuine(head, signing.public_key(b"another"))
    for forged in (replace(head, seq=8), replace(head, signature="zz"), replace(head, public_key=None), {}, "text"):
        assert not signing.is_genuine(forged)
