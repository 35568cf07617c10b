"""A prompt that is erased while it is being answered does not return with the transcript."""

import pytest

from tests.hooks.conftest import replied, typed


@pytest.mark.parametrize("prompt_id", [None, "p1"])
@pytest.mark.parametrize("is_restarted", [False, True])
def test_neither_it_nor_a_reply_that_repeats_it_is_stored_at_the_stop(host, mem, prompt_id, is_restarted):
    prompt, transcript = "Mia now lives at 22 Heron Close.", host.transcript("s1")
    host.write("s1", typed(prompt, promptId=prompt_id))
    host.ask(prompt, prompt_id=prompt_id, transcript_path=transcript)
    mem.erasure.apply(mem.erasure.plan(containing="Heron"))
    if is_restarted:
        host.restart()
    host.write("s1", replied("I have it: Heron Close."), replied("Anything else?"))
    host("Stop", transcript_path=transcript)
    mem.sources.load(transcript, here=True)
    assert [hit.text for hit in mem.review.browse().memories] == ["Anything else?"]
