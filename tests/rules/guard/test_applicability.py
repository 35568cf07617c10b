"""Whether a memory may drive an action, and the reasons that are given."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from stet.errors import InvalidInputError
from stet.model.records import Record
from stet.rules.guard.applicability import assess, checked_binding, differing, reserved_in

NOW = datetime(2025, 1, 1, tzinfo=UTC)
RECORD = Record(id="a", text="Lunch is at noon", at=NOW, recorded_at=NOW)
LASTING, EXPIRED = replace(RECORD, expires_at=NOW.replace(year=2026)), replace(RECORD, expires_at=NOW)
RETIRED, BOUND = replace(RECORD, status="superseded"), replace(RECORD, binding={"branch": "main"})
PARENT = "what it was derived from was retired or has changed"
UNKNOWN = "the branch that it is bound to cannot be checked, as the present one is unknown"


@pytest.mark.parametrize(
    ("record", "freshness", "parents", "environment", "status", "reasons"),
    [
        (LASTING, "FRESH", [LASTING], {}, "MATCH", []),
        (BOUND, "FRESH", [], {"branch": "main"}, "MATCH", []),
        (RECORD, "ORPHANED", [], {"verdict": "ok"}, "REJECT", ["the caller supplied verdict, which is Stet's to say"]),
        (RETIRED, "UNCHECKABLE", [], {}, "UNRESOLVABLE", ["it has no source that can be read again"]),
        (RETIRED, "ORPHANED", [], {}, "ORPHAN", ["its source is gone"]),
        (RETIRED, "DRIFTED", [], {}, "DRIFT", ["its source has changed"]),
        (RETIRED, "FRESH", [None], {}, "REVALIDATE", ["it is superseded", PARENT]),
        (RECORD, "FRESH", [RECORD, RETIRED], {}, "REVALIDATE", [PARENT]),
        (EXPIRED, "FRESH", [EXPIRED], {}, "REVALIDATE", [PARENT, "it has expired"]),
        (BOUND, "FRESH", [None], {"branch": "cart"}, "REVALIDATE", [PARENT, "it is bound to another branch"]),
        (BOUND, "FRESH", [], {}, "REVALIDATE", [UNKNOWN]),
    ],
)
def test_the_first_status_that_fits_comes_with_its_reasons(record, freshness, parents, environment, status, reasons):
    found = assess(record, freshness, parents, environment, NOW)
    assert (found.status, list(found.reasons)) == (status, reasons)


@pytest.mark.parametrize(
    ("name", "bound", "present", "agrees"),
    [
        ("commit", "abc1234", "abc1234def", True),
        ("commit", "abc1234def", "abc1234", True),
        ("commit", "abc123", "abc1234def", False),
        ("commit", "abc1234", "abc9999def", False),
        ("branch", "release", "release-2", False),
    ],
)
def test_only_a_commit_may_be_abbreviated(name, bound, present, agrees):
    assert differing({name: bound}, {name: present}) == ([] if agrees else [name])


def test_a_reserved_name_is_known_in_any_case_and_behind_underscores():
    assert reserved_in({"Verdict": 1, "__status": 1, "status_": 1, "branch": 1, 7: 1}) == ["Verdict", "__status"]


def test_a_binding_is_a_dict_of_known_fields_and_texts():
    assert checked_binding({"branch": "main"}) == {"branch": "main"}
    for wrong, said in [
        ("main", "^A binding is a dict"),
        ({"x" * 50: "1"}, f"^A memory cannot be bound to '{'x' * 40}'. Use any of: repository, branch, "),
        ({"branch": 7}, "branch"),
    ]:
        with pytest.raises(InvalidInputError, match=said):
            checked_binding(wrong)
