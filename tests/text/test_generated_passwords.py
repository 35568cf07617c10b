"""No generated password survives in any form that names it."""

import pytest

from benchmarks.masking import FORMS, survivors
from stet.text.secrets import mask


@pytest.mark.parametrize(("form", "spell"), FORMS, ids=[form for form, _ in FORMS])
def test_no_generated_password_survives(form, spell):
    assert survivors(form, spell, 100) == []


@pytest.mark.parametrize("form", ['DB_PASSWORD="{}"', '{{"password": "{}"}}', "password: '{}'", 'My password is "{}"'])
@pytest.mark.parametrize("phrase", ["purple monkey dishwasher tango", "gravel-mouse-lantern-brisk", "Autumn2031!"])
def test_a_quoted_passphrase_goes_whole(form, phrase):
    assert mask(form.format(phrase))[0] == form.format("[masked: password]")
