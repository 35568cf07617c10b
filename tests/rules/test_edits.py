"""One thing exchanged, in a sentence whose shape tells nothing."""

import pytest

from stet.rules.edits import is_an_edit
from stet.rules.overlap import Overlap
from stet.text.claims import claims
from tests.rules.tables import rows
from tests.rules.test_findings import found, verdict

EDITS = """
Our uptime goal is 99.9% => The contract takes the uptime goal from 99.9% to 99.95% => yes
Experiments are tracked in Weft => We moved experiment tracking off Weft and onto Loom => yes
Experiments are tracked in Weft => We export experiment tracking from Weft for Loom => no
Idle guest accounts are purged after 60 days => Purge guest accounts after 21 days instead of 60 days => yes
Guest accounts last 60 days => Accounts get 21 days instead of 60 days => yes
Guest sessions last 60 days => Accounts get 21 days instead of 60 days => no
Accounts last 60 days => Accounts get a banner instead of 60 days => no
Embeddings are stored in Weft => We keep embeddings in loom now => yes
Embeddings are stored in Weft => We keep embeddings in loom => no
Embeddings are stored in Weft => We keep embeddings with loom now => no
Tenants can export to PDF => Tenants can now export to Excel => no
The cache is Weft => The cache is slow now => no
we indent with tidy => actually, indent with neat => yes
we indent with tidy => actually, indent in neat => yes
we indent with tidy => indent went back in neat => yes
we indent with tidy => we indent in neat, not tidy => yes
we indent with tidy => we dropped tidy, indent in neat => yes
we indent with tidy => tidy is out, indent in neat => yes
the theme is tidy => we changed the theme to neat => yes
the theme is tidy => we are changing the theme to neat => yes
the theme is tidy => set the theme to neat => yes
the theme is tidy => to be neat, we changed the theme => no
The build takes 6 minutes => The build was moved to Weft => no
Weft => Actually, Loom => no
Database backups run at 02:00 => Backups now start at 04:30 => yes
Database backups run at 02:00 => Backups now start at 04:30, the disk was busy => yes
Database backups run at 02:00 => Photo backups now start at 04:30 => no
Database backups run at 02:00 => Now it starts at 04:30 => no
Database backups are in Weft => Actually, backups use Loom => no
The client's timeout is 10 seconds => The server's timeout was raised to 60 seconds => no
The backup interval is 2 hours => The backup window is now 6 hours => no
"""
POOL, SMALLER = "the db connection pool is capped at 40", "pool cap is down to 16, we were exhausting connections"


@pytest.mark.parametrize(("old", "new", "expected"), rows(EDITS))
def test_an_edit_keeps_the_subject_and_says_that_it_changes_the_value(old, new, expected):
    assert is_an_edit(Overlap(claims(old)[0], claims(new)[0])) == (expected == "yes")


@pytest.mark.parametrize(("cosine", "strength"), [(0.44, None), (0.45, 0.45), (0.9, 0.9), (None, 0.45)])
def test_an_edit_is_linked_if_it_is_close_in_meaning(cosine, strength):
    finding = found(POOL, SMALLER, cosine)
    assert (finding and finding.strength) == strength


def test_an_edit_retires_nothing():
    assert verdict(POOL, SMALLER) == "follows, probably"


@pytest.mark.parametrize(("cue", "expected"), [("Correction:", "follows, probably"), ("Now", "nothing")])
def test_what_was_is_edited_only_by_a_correction(cue, expected):
    assert verdict("The party was in Leeds", f"{cue} the party is in York") == expected
