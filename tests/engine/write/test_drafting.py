"""No channel stores a credential or a private span, in any field, and each says what it masked."""

import io
from random import Random

import pytest

import stet
from tests import traces
from tests.traces import left_in

_random = Random(22)
TOKEN, PASSWORD, HIDDEN = "ghp" + "_" + traces.word(_random) * 2, traces.word(_random), traces.word(_random)
KEY_LINES = [(traces.word(_random) * 4)[:64] for _ in range(50)]
PEM = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA " + "PRIVATE KEY-----"])
COMMIT, UUID = "9fceb02d0ae598e95dc970b74767f19372d61af8", "123e4567-e89b-12d3-a456-426614174000"
TEXT = (
    f"Deploy {COMMIT} as {UUID} with {TOKEN} to postgres://app:{PASSWORD}@db/main <private>{HIDDEN}</private>.\n"
    f"{'It takes a while. ' * 40}\n{PEM}\nThat is all."
)
KINDS = {"github token", "password", "private key", "private text"}
TRACES = {
    f"{name} of {secret}": trace
    for secret in (TOKEN[4:], PASSWORD, HIDDEN, *KEY_LINES)
    for name, trace in traces.of_word(secret).items()
}


def assert_clean(mem, db):
    mem.upkeep.export(out := io.StringIO())
    assert left_in(db.parent, TRACES) == set()
    assert not any(trace in out.getvalue().encode() for trace in TRACES.values())
    assert f"Deploy {COMMIT} as {UUID} with [masked: github token]" in out.getvalue()


@pytest.mark.parametrize(
    "write",
    [
        lambda mem: mem.remember(TEXT),
        lambda mem: mem.capture(TEXT),
        lambda mem: mem.for_agent().remember(TEXT),
        lambda mem: mem.add([{"text": TEXT, "role": "tool"}], conversation="c1")[0],
    ],
)
def test_the_library_masks(mem, db, write):
    assert set(write(mem).masked) == KINDS
    assert_clean(mem, db)


def test_the_command_masks(mem, db, cli):
    assert "Masked before storing: github token" in cli("remember", "-", input=TEXT).stdout
    assert_clean(mem, db)


def test_a_note_is_masked_before_it_is_cut(mem, db, tmp_path):
    (note := tmp_path / "deploy.md").write_text(f"# About {TOKEN}\n\n{TEXT}")
    assert set(mem.sources.sync(note).masked) == KINDS
    assert_clean(mem, db)


def test_only_a_person_keeps_a_credential_for_one_write_and_an_import_masks_it_again(mem, db, tmp_path):
    with stet.open(tmp_path / "other.db") as other, (file := tmp_path / "out.jsonl").open("w") as out:
        with pytest.raises(stet.NotPermittedError):
            other.for_agent().remember(TEXT, keep_secrets=True)
        kept = other.history(other.remember(TEXT, keep_secrets=True).id)[0].text
        assert (TOKEN in kept, HIDDEN in kept) == (True, False)
        assert other.remember(f"And {TOKEN}").masked
        other.upkeep.export(out)
    assert set(mem.sources.load(file).masked) == KINDS - {"private text"}
    assert_clean(mem, db)


def test_every_field_is_masked(mem, db):
    both = f"{TOKEN} <private>{HIDDEN}</private>"
    meta = {both: [{"a": both}], "password": PASSWORD, "db": {"api_key": [48211234], "port": 5432}}
    details = {"source": both, "ref": both, "tags": [both], "subjects": [both], "meta": meta}
    stored = mem.history(mem.remember(TEXT, key=both, binding={"branch": both}, **details).id)[0]
    mem.add([{"text": "Hello", "speaker": both}], conversation=both, **details)
    assert stored.meta["db"] == {"api_key": ["[masked: key]"], "port": 5432}
    assert_clean(mem, db)


def test_what_is_all_private_is_not_stored(mem):
    private = f"<private>{HIDDEN}</private> "
    assert (mem.remember(private).outcome, mem.add([{"text": private}])[0].outcome) == ("skipped", "skipped")
    stored = mem.history(mem.remember("Lunch is at noon", key=private, tags=[private, "office"]).id)[0]
    assert (stored.key, stored.tags) == (None, ("office",))


def test_a_rule_with_a_credential_is_refused_rather_than_changed(mem):
    with pytest.raises(stet.InvalidInputError, match="credential"):
        mem.guard.approve(f"deploy --with {TOKEN}")


def test_meta_that_is_nested_without_end_is_refused(mem):
    meta = {}
    for _ in range(400):
        meta = {"a": meta}
    with pytest.raises(stet.InvalidInputError, match="nested"):
        mem.remember("Lunch is at noon", meta=meta)
