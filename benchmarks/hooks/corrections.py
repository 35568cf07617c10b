"""Claude Code is told a decision, and in another conversation its correction. What is Codex then told?"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from benchmarks.hooks.host import Host, scratch

WORDINGS = Path(__file__).parent / "wordings"
_LINE = re.compile(r"^- \S+ (?:user: )?(.*) \[(.*)\]$", re.MULTILINE)


def measure(name: str, *, failures: bool = False) -> Iterator[str]:
    """Each case has a project of its own. The assistant repeats the value in its reply, as real ones do."""
    sheet, counts, missed = tomllib.loads((WORDINGS / f"{name}.toml").read_text()), Counter[str](), []
    with scratch() as host:
        for number, (decision, correction, prompt, old, new) in enumerate(sheet["corrections"]):
            host.converse(project := f"corrected {number}", decision, f"Understood, {old} it is.")
            before = _told(host, project, prompt)
            host.converse(project, correction, f"Understood, {new} it is.")
            after = _told(host, project, prompt)
            stale = [marks for text, marks in after if _has(text, old) and text not in correction]
            is_told = any(_has(text, new) for text, _ in after)
            results = {
                "the decision is told": any(_has(text, old) for text, _ in before),
                "then its correction": is_told,
                "with the old value absent, or marked": is_told
                and all("probably corrected" in marks for marks in stale),
                "absent": is_told and not stale,
            }
            counts.update(results)
            missed += [f"  {decision} => {correction} -> {after}"] * (not all(results.values()))
        kept = 0
        for number, (first, second, prompt, value) in enumerate(sheet["both_true"]):
            for said in (first, second):
                host.converse(project := f"both {number}", said, "Understood.")
            after = _told(host, project, prompt)
            kept += (is_kept := any(_has(text, value) and text in first for text, _ in after))
            missed += [f"  {first} | {second} -> {after}"] * (not is_kept)
    told = "; ".join(f"{what}: {count}" for what, count in counts.items())
    yield f"{name}: of {len(sheet['corrections'])}, {told}. Of {len(sheet['both_true'])} look-alikes, told: {kept}"
    yield from missed if failures else ()


def _told(host: Host, project: str, prompt: str) -> list[tuple[str, str]]:
    """Each memory in a new conversation's first request, and its marks."""
    brief = host.told("codex", project, "SessionStart", session := str(uuid4()), source="startup")
    # With a transcript to come, a prompt that lays nothing down is not stored yet.
    recalled = host.told("codex", project, "UserPromptSubmit", session, prompt=prompt, transcript_path="later")
    return _LINE.findall(f"{brief}\n{recalled}")


def _has(text: str, value: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(value)}", text))
