"""Each step that uses a language model, against a real one of 135 million parameters.

It is too small to keep to a format, which makes it a fair test of the fallbacks. When llama.cpp holds it to a
grammar, the steps also go through.
"""

import os
import sys
from functools import partial

from serving import ADDRESS, KEY, configure, serving, stet

from stet import llm
from stet import open as open_store

TURNS = [
    {"text": "My greyhound is called Pixel."},
    {"text": "How nice!", "role": "assistant"},
    {"text": "I moved to Lisbon last month."},
]
QUESTION = "What is my dog's name?"


def chat(api: str = "openai", **options: object) -> llm.Chat:
    options = {"temperature": 0, "max_tokens": 48, **options}
    return llm.Chat(f"{ADDRESS}/v1", "smollm", "LLAMA_KEY", api=api, timeout=300, options=options)


def main(program: str, model: str) -> None:
    os.environ["LLAMA_KEY"] = KEY
    configure("[llm]", 'model = "smollm"', "timeout = 300", "options = {temperature = 0, max_tokens = 48}")
    with serving(program, model, "--ctx-size", "4096"), open_store(project=None) as mem:
        mem.add(TURNS, conversation="c")
        assert "Pixel" in stet("ask", QUESTION)["answer"]
        answer = llm.augment(QUESTION, mem=mem, llm_call=chat("anthropic"))
        assert "Pixel" in answer and answer.degraded is None
        assert "401" in stet("ask", QUESTION, key="another")["degraded"]

        local, recall = [hit.id for hit in mem.recall(QUESTION)], partial(llm.recall, mem, QUESTION, escalate="always")
        free, held = recall(llm_call=chat()), recall(llm_call=chat(grammar='root ::= "[" [1-3] "]"'))
        print("Left free, as a filter:", free.degraded or "it picked")
        assert sorted(hit.id for hit in free) == sorted(hit.id for hit in held) == sorted(local)
        assert held.escalated and held.degraded is None

        for step in ("extract", "distil"):
            derived = stet(step, "c")
            print(f"Left free, to {step}:", derived["degraded"] or derived["facts"])
            assert len(derived["sources"]) == 3 and (derived["facts"] or derived["degraded"])
        derived = llm.extract(mem, "c", llm_call=chat(grammar='root ::= "[" [1-3] "] " [A-Z] [a-zA-Z ]{10,60} "."'))
        facts = mem.review.browse(form="statement").memories
        print("Held to the format:", [fact.text for fact in facts])
        assert facts and {fact.provenance for fact in facts} == {"observation"}
        mem.erasure.apply(mem.erasure.plan(ids=derived.sources))
        assert not mem.review.browse().total
    print("Passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
