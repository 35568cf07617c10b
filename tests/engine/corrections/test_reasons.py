"""Stores hold these values, and logic depends on them. Rewording one would change how an existing store behaves."""

from stet.model.reasons import BY_PERSON, Reason

STORED = {
    "REPEATS": "it repeats a value on which there is a later word",
    "GOES_BACK": "it goes back to an old value",
    "IN_SOURCE": "its source replaced it",
    "CORRECTED": "a person corrected it",
    "REVERTED": "a person reverted it",
    "SETTLED": "a person chose between them",
}


def test_the_reasons_that_released_stores_hold_keep_their_values():
    assert {name: Reason[name].value for name in STORED} == STORED
    assert STORED["SETTLED"] in BY_PERSON
    assert STORED["REPEATS"] not in BY_PERSON
