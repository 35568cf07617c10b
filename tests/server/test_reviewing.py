"""Review over REST, as each role may."""

import pytest

import stet

RULE, OTHER = "Never push straight to main.", "We always use pnpm in this repo."


def test_an_owner_reviews_and_an_agent_only_drops_and_quotes(connect):
    owner, agent = connect(), connect("agent")
    turns = owner.add([{"text": RULE}, {"text": OTHER}], conversation="one")
    quoted = agent.review.quote(RULE.lower())
    assert [(record.id, record.provenance) for record in owner.review.unreviewed()] == [(quoted.id, "user")]
    for refused in (agent.review.keep, agent.review.drop, agent.review.move):
        with pytest.raises(stet.NotPermittedError):
            refused(quoted.id)
    moved = owner.review.move(owner.review.keep(quoted.id).id)
    assert (owner.review.read(moved.id).memory.project, owner.review.unreviewed()) == (None, [])
    assert owner.erasure.plan(ids=[moved.id]).paired == (turns[0].id,)
    assert [write.outcome for write in agent.review.notice([turns[0].id])] == ["skipped"]
