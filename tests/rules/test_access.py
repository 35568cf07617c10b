"""What is not granted is refused, at the one door that every surface uses."""

from operator import attrgetter

import pytest

import stet
from stet.engine.core.session import Session
from stet.facades import operations
from stet.rules.access import Caller


def test_a_caller_that_was_granted_nothing_reads_no_file_and_changes_nothing(mem, tmp_path):
    file = tmp_path / "hosts.md"
    file.write_text("The staging database is db-3\n")
    mem.for_project(None).remember("The staging database is db-3", source=str(file))
    file.unlink()
    nobody = stet.Memory(Session(mem._session.backend, Caller(tenant="default")))

    assert mem.recall("staging database")[0].origin == "ORPHANED"
    assert nobody.recall("staging database")[0].origin is None
    with pytest.raises(stet.NotPermittedError, match="role reader"):
        nobody.remember("The staging database is db-7")
    with pytest.raises(stet.NotPermittedError, match="not for this project"):
        nobody.for_project("apollo").recall("staging database")
    with pytest.raises(stet.NotPermittedError, match="other projects"):
        nobody.audit.head()


def test_an_agent_is_refused_every_operation_of_an_owner(mem):
    from stet.server.operations import OPERATIONS

    owners = [operation.member for operation in operations.DECLARED.values() if operation.role == "owner"]
    assert {"revert", "guard.approve", "shelf.get", "upkeep.export"} <= set(owners) & OPERATIONS.keys()
    assert {"upkeep.restore", "machines.sync"} <= set(owners)
    for member in owners:
        with pytest.raises(stet.NotPermittedError, match="Only a person may"):
            attrgetter(member)(mem.for_agent())()


def test_an_operation_that_names_no_role_is_for_a_person_alone(mem, monkeypatch):
    monkeypatch.setattr(operations, "DECLARED", {})

    class Extra(operations.Facade):
        @operations.operation()
        def tenant(self):
            return self._session.tenant

    assert Extra(mem._session).tenant() == "default"
    with pytest.raises(stet.NotPermittedError, match="Only a person may"):
        Extra(mem.for_agent()._session).tenant()


@pytest.mark.parametrize(("role", "is_person"), [("reader", False), ("agent", False), ("owner", True)])
def test_only_an_owners_token_can_claim_to_be_a_person(role, is_person):
    caller = Caller.with_token(tenant="acme", role=role, projects=None, channel="cli", may_read_files=False)
    assert (caller.is_person, caller.may_choose_models) == (is_person, False)
