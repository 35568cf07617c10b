"""What the harness asks of its `AgentWrapper`: `send_message`, `save_agent` and `load_agent`."""

import re
import shutil
import time
from pathlib import Path
from typing import Any

import stet
from stet.text.passages import passages
from stet.text.sentences import sentences

_NUMBER = re.compile(r"(?:(.*:)\s+)?(\d+)\.")  # of a list's entry, perhaps after the words that open the list
_ASKED = re.compile(r"(?:Now Answer the Question|Here is the conversation):\s*(.*)", re.DOTALL)  # as its RAG agents do


class StetAgent:
    """`stet_unit` is `passage`, to store raw text, or `sentence`, to store statements that may revise each other."""

    def __init__(self, agent_config: dict[str, Any], dataset_config: dict[str, Any], load_agent_from: str) -> None:
        self._config, self._dataset = agent_config, dataset_config
        self._unit = agent_config.get("stet_unit", "passage")
        if self._unit not in ("passage", "sentence"):
            raise ValueError(f"There is no stet_unit {self._unit!r}. Use passage or sentence.")
        # The harness takes the folder's existence to mean that all is memorized, so the store is built beside it.
        self._saved = Path(load_agent_from)
        self._building = self._saved.with_name(f"{self._saved.name}.partial")
        shutil.rmtree(self._building, ignore_errors=True)
        self._mem = stet.open((self._saved if self._saved.exists() else self._building) / "memory.db")
        self._memorizing_time, self._passages = 0.0, 0
        self._number: str | None = None

    def send_message(
        self, message: str, memorizing: bool = False, query_id: int | None = None, context_id: int | None = None
    ) -> str | dict[str, Any]:
        start = time.perf_counter()
        if memorizing:
            (self._state if self._unit == "sentence" else self._add)(message)
            self._memorizing_time += time.perf_counter() - start
            return "Memorized"
        question = asked[1] if (asked := _ASKED.search(message)) else message
        hits = self._mem.recall(question, limit=self._config.get("retrieve_num", 10))
        texts = (f"{hit.ref}. {hit.text}" if hit.form == "statement" and hit.ref else hit.text for hit in hits)
        quoted = (f"Memory {place}:\n{text}\n" for place, text in enumerate(texts, 1))
        output, input_len, output_len = self.read("\n".join([*quoted, message]))
        built, self._memorizing_time = self._memorizing_time, 0.0
        times = {"memory_construction_time": built, "query_time_len": time.perf_counter() - start}
        return {"output": output, "input_len": input_len, "output_len": output_len, **times}

    def save_agent(self) -> None:
        self._mem.close()
        self._building.rename(self._saved)
        self.load_agent()

    def load_agent(self) -> None:
        self._mem.close()
        self._mem = stet.open(self._saved / "memory.db")

    def read(self, prompt: str) -> tuple[str, int, int]:
        """The reader's answer, and the tokens in and out. Both imports come with the harness."""
        from openai import OpenAI
        from utils.templates import get_template

        system = get_template(self._dataset["sub_dataset"], "system", self._config["agent_name"])
        reply = OpenAI().chat.completions.create(
            model=self._config["model"],
            messages=[{"role": "system", "content": system}, {"role": "user", "content": prompt}],
            temperature=self._config.get("temperature", 0.0),
            max_tokens=self._dataset["generation_max_length"],
        )
        return reply.choices[0].message.content or "", reply.usage.prompt_tokens, reply.usage.completion_tokens

    def _add(self, chunk: str) -> None:
        cuts = enumerate(passages(chunk, markdown=False), self._passages)
        self._passages += len(
            self._mem.add([{"text": cut.text, "ref": str(n)} for n, cut in cuts], conversation="text")
        )

    def _state(self, chunk: str) -> None:
        """A list's number is a label and no part of the statement. It may be the last thing in a chunk."""
        for sentence in sentences(chunk):
            numbered = _NUMBER.fullmatch(sentence)
            if text := numbered[1] if numbered else sentence:
                self._mem.remember(text, ref=self._number)
            self._number = numbered[2] if numbered else None
