"""A record refuses a misspelt field, and its typed views read what released stores hold."""

from datetime import UTC, datetime

import pytest

from stet.model.file_anchors import FileAnchor, anchored_path
from stet.model.governance import ApprovalTerms
from stet.model.items import anchor_of, key_of
from stet.model.records import Record
from stet.model.results import Hit

NOW = datetime(2026, 1, 1, tzinfo=UTC)
RECORD = Record(id="a", text="Deploy on Tuesdays", at=NOW, recorded_at=NOW)


def test_a_misspelt_field_is_refused():
    with pytest.raises(TypeError, match="'pined'"):
        RECORD._replace(pined=True)
    with pytest.raises(TypeError, match="'scor'"):
        Hit.of(RECORD, scor=1.0)


def test_only_a_hit_takes_the_fields_of_a_hit():
    assert Hit.of(RECORD)._replace(score=2.0, pinned=True) == Hit.of(RECORD._replace(pinned=True), score=2.0)
    with pytest.raises(TypeError, match="'score'"):
        RECORD._replace(score=2.0)


def test_the_terms_of_an_approval_are_stored_under_their_released_names():
    stored = {"once": True, "exact": False, "everywhere": True}
    terms = ApprovalTerms.of(RECORD._replace(form="approval", meta=stored))
    assert terms == ApprovalTerms(once=True, exact=False, everywhere=True)
    assert terms.as_meta() == stored


def test_a_file_anchor_is_stored_under_its_released_names():
    stored = {"path": "/notes.md", "opening": "ab", "digest": "cd", "lines": 2}
    anchor = FileAnchor.of(RECORD._replace(anchor=stored))
    assert anchor.has_passage and anchor.as_stored() == stored
    assert FileAnchor("/notes.md").as_stored() == {"path": "/notes.md", "opening": "-", "digest": "-", "lines": 1}
    assert not FileAnchor("/notes.md").has_passage


def test_an_item_is_anchored_in_no_file():
    item = RECORD._replace(form="item", anchor=anchor_of("settings/path", {"path": "/etc"}))
    assert (key_of(item), anchored_path(item)) == ("settings/path", None)
