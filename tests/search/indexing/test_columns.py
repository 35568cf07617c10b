"""The index's named queries agree with the records, and nothing outside `stet.search` goes around them."""

import ast
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import stet
from stet.model.records import Form, Kind, Record, Role
from stet.search.indexing.index import Index
from stet.search.indexing.segments import Segment

SOURCE = Path(stet.__file__).parent
CODE_TABLES = {"COLUMNS", "DERIVED", "FORM", "KIND", "ROLE", "STATUS"}
START = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.fixture(params=range(3))
def indexed(request):
    """An index, and the random records that it holds."""
    pick = random.Random(request.param).choice
    records = [
        Record(
            id=str(number),
            number=number,
            text="The build is green",
            at=START + timedelta(days=pick(range(9))),
            recorded_at=START,
            form=pick(get_args(Form)),
            kind=pick(get_args(Kind)),
            role=pick(get_args(Role)),
            status=pick(["current", "outdated", "superseded"]),
            pinned=pick([True, False]),
            importance=pick([0.0, 0.5, 1.0]),
            scope=pick(range(3)),
            thread=pick(range(60)),
        )
        for number in range(120)
    ]
    index = Index()
    index.absorb(Segment.of(records, [None] * len(records)))
    index.set_state((record.number, record.status, None, record.pinned) for record in records)
    return index, records


def test_a_record_must_meet_every_criterion(indexed):
    index, records = indexed
    wanted = [r.form in ("turn", "passage") and r.role == "user" and r.scope in (0, 2) for r in records]
    assert index.where(form=("turn", "passage"), role="user", scopes=[0, 2]).tolist() == wanted
    backwards = np.arange(len(records))[::-1]
    assert index.keep(backwards, status="outdated").tolist() == [
        r.number for r in reversed(records) if r.status == "outdated"
    ]


@pytest.mark.parametrize("threads", [[], {7}, range(5, 55)])
def test_any_number_of_threads_can_be_asked_for(indexed, threads):
    index, records = indexed
    assert index.where(threads=threads).tolist() == [record.thread in threads for record in records]


def test_live_records_are_the_memories_that_nothing_replaced_or_erased(indexed):
    index, records = indexed
    index.set_state([(0, "erased", None, False)])
    live = [r for r in records[1:] if r.form in ("statement", "turn", "passage") and r.status != "superseded"]
    assert np.flatnonzero(index.live()).tolist() == [record.number for record in live]
    assert index.count_by_kind(index.live()) == Counter(record.kind for record in live)
    assert index.count_by_scope(index.live()) == Counter(record.scope for record in live)


def test_records_said_at_once_are_ordered_as_they_were_stored(indexed):
    index, records = indexed
    in_order = [record.number for record in sorted(records, key=lambda record: (record.at, record.number))]
    numbers = np.arange(len(records))
    assert index.oldest_first(numbers).tolist() == in_order == index.newest_first(numbers)[::-1].tolist()
    for place, number in enumerate(in_order):
        assert np.flatnonzero(index.said_before(number)).tolist() == sorted(in_order[:place])
        assert np.flatnonzero(index.said_after(number)).tolist() == sorted(in_order[place + 1 :])


def test_a_pin_outweighs_any_importance(indexed):
    index, records = indexed
    rising = sorted(records, key=lambda record: (record.pinned, record.importance))
    assert index.least_important_first(np.arange(len(records))).tolist() == [record.number for record in rising]


def test_changing_a_mask_leaves_the_index_as_it_was(indexed):
    index, records = indexed
    index.pinned()[:] = False
    assert index.pinned().tolist() == [record.pinned for record in records]


def goes_around_the_queries(node):
    """Tell whether a piece of code reads a raw column, a code table, or the index's cache or arrays."""
    match node:
        case ast.Subscript(value=ast.Name(id="index") | ast.Attribute(attr="index")):
            return True
        case ast.Attribute(value=ast.Name(id="index") | ast.Attribute(attr="index"), attr="cache"):
            return True
        case ast.Attribute(value=ast.Attribute(), attr="array"):
            return True
        case ast.ImportFrom(module=str(module), names=names) if module.startswith("stet.search"):
            return any(alias.name in CODE_TABLES for alias in names)
    return False


@pytest.mark.parametrize(
    "code",
    [
        'index["at"]',
        'tx.index["at"]',
        "index.cache",
        "vectors.codes.array",
        "from stet.search.indexing.segments import FORM",
    ],
)
def test_going_around_the_queries_is_recognised(code):
    assert any(map(goes_around_the_queries, ast.walk(ast.parse(code))))


def test_only_search_touches_the_columns():
    outside = [path for path in SOURCE.rglob("*.py") if not path.is_relative_to(SOURCE / "search")]
    found = [
        f"{path.relative_to(SOURCE)}:{node.lineno}"
        for path in outside
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if goes_around_the_queries(node)
    ]
    assert outside and not found, "Use or add a named query in search/indexing/columns.py."
