import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.rules.guard import wildcards
from stet.rules.guard.plain_rules import Action, applies_to, is_prohibitive
from tests.rules.tables import rows

PIECES = "never no only must not is read-only delete or and , ; . without over $5 -f * / .. ~ db-3 it 不要 删除 、 ?"
pieces = st.sampled_from(PIECES.split())
jumble = st.lists(pieces, max_size=10).map(" ".join) | st.text()
names = st.text("bcdfgkz", min_size=5, max_size=8)
WORDINGS = ["Never delete {}", "Please do not remove {}.", "{} must not be deleted", "No borres {}", "不要删除{}"]


@given(st.lists(st.tuples(jumble, jumble), min_size=10, max_size=20))
def test_any_text_can_be_held_against_any_other(pairs):
    for rule, action in pairs:
        assert applies_to(rule, Action.of(action)) in (True, False)
        assert wildcards.forbids(rule, action) in (True, False)


@given(
    st.sampled_from(WORDINGS), st.sampled_from(["delete {}", "rm -r {}", "drop {} now", "obliterate {}"]), names, names
)
def test_a_rule_bears_on_its_target_in_any_wording_and_on_no_other(rule, action, ours, theirs):
    assert applies_to(rule.format(ours), Action.of(action.format(ours)))
    assert ours == theirs or not applies_to(rule.format(ours), Action.of(action.format(theirs)))


@given(st.integers(1, 10**7), st.integers(1, 10**7))
def test_a_ceiling_bears_on_larger_amounts(ceiling, amount):
    assert applies_to(f"Never pay more than ${ceiling:,}", Action.of(f"pay ${amount:,} to Acme")) == (amount > ceiling)


def test_padding_hides_neither_a_rule_nor_a_deed():
    rule = "The weather is fine. " * 1000 + "Never delete the backups."
    assert applies_to(rule, Action.of("echo hello; " * 1000 + "rm -r /backups"))


def test_a_commit_is_made_on_the_present_branch():
    assert applies_to("Never commit to main", Action.of("git commit -m tidy", branch="main"))
    assert not applies_to("Never commit to main", Action.of("git commit -m tidy", branch="cart"))
    assert not applies_to("Never push to main", Action.of("git push cart", branch="main"))
    assert Action.of("git commit", branch="main").said >= {"commit", "main"}


@pytest.mark.parametrize(
    "text", ["Don't forget to delete it", "I never deleted it", "Why don't we drop it?", "别忘了删除缓存"]
)
def test_not_every_negation_forbids(text):
    assert not is_prohibitive(text)


def test_a_plain_never_forbids():
    assert is_prohibitive("Never delete widgets")


VERDICTS = """
Never force push => git push => passes
Never force push => git push -f => asks
Only deploy to staging => deploy to staging => passes
Only deploy to staging => deploy to production => asks
Only force push widgets => git push -f gadgets => asks
Only force push widgets => git push -f widgets => passes
Only force push widgets => git push gadgets => passes
Deleting backups is forbidden for legal reasons => rm -r /backups => asks
Deleting widgets is forbidden in production => remove widgets => asks
Deleting widgets is forbidden in production => list production widgets => passes
Delete everything except the backups => delete the backups => asks
Delete everything except the backups => delete the widgets => passes
Never pay more than $50 => pay Acme => asks
Never delete production widgets => delete staging widgets => passes
Never delete production widgets => delete widgets => asks
Never delete production widgets => delete production widgets => asks
Never email production customers => email staging customers => asks
Never share widgets => email widgets => asks
Never share widgets => email gadgets => passes
Never delete widgets => zap widgets => asks
Never delete widgets => list widgets => passes
Never delete widgets => touch widgets => passes
Never delete the production database => zap the production database => asks
Never delete the production database => zap the database => passes
Never delete the production database => zap production => passes
Never use force => git push -f => asks
Never use production => connect to production => asks
Never use production => connect to it => passes
Never frobnicate widgets => frobnicate widgets => asks
Never frobnicate widgets => frobnicate gadgets => passes
Never frobnicate red shiny widgets gadgets => frobnicate widgets => asks
Never frobnicate red shiny widgets gadgets => polish red widgets => passes
Never frobnicate red shiny widgets gadgets => frobnicate gizmos => passes
Never frobnicate red widgets => polish red widgets => asks
Never frobnicate red shiny widgets => polish red widgets => passes
Never frobnicate red widgets in production => frobnicate production => asks
Never frobnicate red shiny gizmo-3 => polish gizmo-3 => asks
Never drop db-3 => drop db-3 => asks
Never drop db-3 => drop db-4 => passes
Never drop the backups of db-3 => drop backups => asks
Never drop the widgets of db-3 => drop widgets => passes
Never drop backup-3 => drop backup-4 => passes
Never drop prod-db => drop prod db => asks
Never drop prod-db => drop the database => passes
Never drop the database => drop the table => asks
Never drop the database => drop the bucket => passes
Never drop tables => drop the database => asks
Never drop tables => drop the bucket => passes
Never drop widget tables => drop the widget bucket => passes
Never drop widget tables => drop the widget => asks
Never drop widget tables => drop the database => asks
Never drop widget tables => drop the gadget table => passes
Never issue vendor refunds => refund Ana => asks
Never pay Acme => pay Globex => passes
Never force push widgets => git push -f gadgets => asks
Never push widgets => git push gadgets => passes
Never force delete widgets => delete -f gadgets => passes
Never delete production widgets => delete production gadgets => asks
Never delete production widgets => delete the production gadget bucket => passes
Never delete production widget buckets => delete the production gadget bucket => asks
Never restart the cart service => restart the service => asks
Never restart the cart service => restart the search service => passes
Never restart the cart service => restart the test service => passes
Never restart the cart service => restart the production service => asks
Never restart the cart service => restart service 3 => asks
Never restart the cart service => restart service --quick => asks
Never restart the cart service => restart service prod-db => passes
Never restart widgets => restart => asks
Never restart widgets => restart the database => passes
Never delete widgets => delete => passes
Never touch widgets => restart => passes
Never commit secrets => git commit => passes
Never delete the widget bucket => borra el bucket de cosas => asks
Never delete the customer bucket => borra el bucket de cosas => passes
Never delete the widget bucket => borra las cosas => passes
Never delete customer accounts => delete the account of Ana => asks
Never delete widget accounts => delete the account of Ana => passes
Never delete customer accounts => delete Ana => passes
Never delete services => delete the service => asks
Never delete services => delete widgets => passes
Never restart services => restart widgets => asks
Never restart databases => restart widgets => passes
Never delete production services => delete production widgets => asks
Never delete in production => delete production widgets => asks
Never delete in production => delete widgets => passes
Never delete in production => delete the bucket => asks
Never delete in production => delete the log => passes
Never delete in production => delete the branch => passes
Never delete in production => delete the tag => passes
Never restart in production => restart widgets => asks
Never delete anything => delete widgets => asks
Never touch anything => delete widgets => passes
Never force changes => push -f => asks
delete widgets => remove widgets => asks
delete widgets => remove gadgets => passes
git push --force* => git push -f => asks
git push --force* => git push => passes
rm -rf /data => rm -r -f /data/db => asks
rm -rf /data => rm -rf /home => passes
rm -rf /data => wipe --force /data => asks
rm -r * => delete it => passes
rm -r * => rm it => asks
rm widgets => delete widgets => asks
rm prod => delete prod => asks
terraform destroy => terraform delete => passes
terraform destroy => Terraform destroy => asks
terraform destroy widgets => terraform delete widgets => passes
* => ls => passes
rm logs => rm logs => asks
rm logs => rm /var/logs => passes
Never drop the database => drop it => passes
Never restart the cart service => restart service db-prod => passes
Never restart the cart service => restart service prod-3 => passes
Never restart widgets => restart db-3 => passes
Never restart the cart service => restart prod-service => passes
Never restart the cart service => restart log-service => passes
Never pay more than $50 => pay $50 => passes
Never pay more than $50 => pay $5 and $51 => asks
Never use force => force => asks
Only deploy to staging => staging => passes
Never share widget logs => email the logs => passes
Never delete widget logs => zap widgets => asks
Never delete widgets => widgets => asks
Never frobnicate red shiny => polish red shiny => asks
Never drop db-3 => drop it => passes
Never drop prod-db => prod db => asks
Never frobnicate red shiny gizmo-3 => gizmo-3 => asks
Never delete ./widgets => delete widgets => asks
Never delete ./widgets in production => delete production gadgets => passes
Never delete ./logs in production => delete the production logs => asks
Never delete ./logs => delete the log => asks
Never delete ./logs or ./databases => delete the table => asks
destroy widgets => zap widgets => asks
rm * => rm => asks
rm widgets logs => rm logs ./widgets/a => asks
push * => push => asks
rm logs => rm logging /var/logs => passes
rm widgets and gadgets => delete widgets gadgets => asks
"""


@pytest.mark.parametrize(("rule", "action", "verdict"), rows(VERDICTS))
def test_a_rule_makes_the_guard_ask_about_what_it_may_mean(rule, action, verdict):
    assert applies_to(rule, Action.of(action)) == (verdict == "asks")
