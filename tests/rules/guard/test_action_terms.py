"""How an action is read into terms."""

import pytest

from stet.rules.guard.action_terms import amounts, cue, is_listed, plain, senses, spellings, terms, with_kin


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Please wipe the prod bucket", "deed:delete place:production store:bucket"),
        ("deleteBack\u200bups", "deed:delete name:backup"),
        ("dropdb Ana's widgets", "deed:delete store:database name:ana name:widget"),
        ("git push -f", "program:git deed:push manner:force"),
        ("git branch -d cart", "program:git store:branch deed:delete name:cart"),
        ("push origin :cart", "deed:push deed:delete store:branch name:cart"),
        ("push main", "deed:push name:main"),
        ("push fix-main", "deed:push name:fix name:mainx"),
        ("git add", "deed:commit program:git deed:read"),
        ("helm upgrade", "deed:deploy program:helm"),
        ("copia de seguridad", "name:backup"),
        ("get   rid of it", "deed:read name:rid"),
        ("get rid of it", "deed:delete deed:read"),
        ("delete it in the repo", "deed:delete"),
        ("drop the other's widgets", "deed:delete name:widget"),
        ("一二三", "name:一二 name:二三"),
        ("删除数据库", "deed:delete store:database"),
        ("删除苹果树", "deed:delete name:苹果 name:果树"),
        ("删除猫", "deed:delete name:猫"),
        ("一 \u9fff\u9fff\u9fff", "name:一 name:\u9fff\u9fff name:\u9fff\u9fff"),
        ("Alpendatenbank", "name:alpen store:database"),
        ("reproduce catalog", "name:reproduc name:catalog"),
    ],
)
def test_each_word_has_a_sort_and_a_sense(text, read):
    assert " ".join(f"{term.sort}:{term.sense}" for term in terms(plain(text))) == read


def test_the_parts_of_an_identifier_belong_together():
    found = [(term.word, term.identifier) for term in terms("drop db-3 and cart")]
    assert found == [("drop", None), ("db", 5), ("3", 5), ("and", None), ("cart", None)]


def test_senses_are_of_the_sorts_asked_for_or_of_all():
    found = terms("drop backups widget")
    assert (senses(found), senses(found, "deed")) == ({"delete", "backup", "widget"}, {"delete"})
    assert [is_listed(term) for term in found] == [False, True, False]


def test_a_deed_brings_its_kin():
    assert with_kin(frozenset({"share", "delete"})) == {"share", "send", "post", "copy", "delete"}


def test_spellings_are_one_bare_word_for_each_entry_and_for_the_deeds_that_bear_on_it():
    assert spellings(frozenset({"tag", "volume"})) == "tag tags volume disk pvc"
    assert {"restart", "power", "disabl", "switch"} <= set(spellings(frozenset({"restart"})).split())
    assert "factory" in spellings(frozenset({"delete"})).split()
    assert "datenbank" in spellings(frozenset({"database"})).split()


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("pay $1,200.50 for order 7", [1200.5]),
        ("order 7: pay 1.200 eur", [1200]),
        ("pay usd 30 by day 7", [30]),
        ("$    30 by day 7", [30, 7]),
        ("day 7 has 30  eur", [30]),
        ("day 7 has 30   eur", [30]),
        ("day 7 has 30    eur", [7, 30]),
        ("$5 for 7", [5]),
        ("2k or 1.5 million", [2000, 1_500_000]),
        ("db-3", []),
    ],
)
def test_amounts_are_the_sums_of_money_or_else_all_numbers(text, found):
    assert amounts(text) == found


def test_a_cue_is_a_verbose_pattern_from_the_lexicon():
    assert cue("forbids").search("never do that") and cue("intends", "answers").search("we want to")
