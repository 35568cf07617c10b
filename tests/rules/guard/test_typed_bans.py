import pytest

from stet.rules.guard.typed_bans import standing_bans

BAN = "Never force-push to main."


@pytest.mark.parametrize(
    "aside",
    [
        "Don't commit yet.",
        "Don't do that.",
        "Don't deploy for now.",
        "Don't touch this file.",
        "Should we never rebase?",
        "No hagas commit todavía.",
        "\n> Never run the migrations.",
        "The bot said: never run the migrations.",
    ],
)
def test_only_a_typed_ban_that_outlasts_its_moment_stands(aside):
    assert standing_bans(f"{BAN} {aside}") == [BAN]
