"""Choosing which of the rules from files a reader is told, and when."""

from collections.abc import Iterable, Sequence

from stet.engine.core.transaction import Snapshot
from stet.engine.sources import rule_files
from stet.ingest import rule_paths
from stet.ingest.front_matter import entries
from stet.model.records import RULE_KINDS, Record


def current_rules(state: Snapshot) -> list[Record]:
    """Return the rules that hold here: shared ones first, then those worded as rules, in their files' order."""
    index, visible = state.index, state.scope.visible
    rules = rule_files.stored(state).values()
    found = [rule for rule in rules if index.is_current(rule.number) and rule.scope in visible]
    return sorted(found, key=lambda rule: (not rule.is_shared, bool(rule.reach), rule.kind not in RULE_KINDS))


def loaded_by(state: Snapshot, client: str | None) -> set[int]:
    """Return the numbers of the rules that a client loads by itself, with their copies in other files."""
    if client is None or not rule_files.stored(state):
        return set()
    loaded = set()
    for file in rule_files.followed(state).values():
        is_nested = "rule_folder" in file.rules[-1].meta
        if rule_paths.is_loaded_by(client, file.path, is_nested=is_nested):
            current = set(file.holding(state))
            loaded |= {(rule.text, rule.reach) for rule in file.rules if rule.number in current}
    return {rule.number for rule in current_rules(state) if (rule.text, rule.reach) in loaded}


def ids_of(state: Snapshot, numbers: Iterable[int]) -> set[str]:
    """Return the ids of the rules that have these numbers."""
    rules = rule_files.stored(state)
    return {rules[number].id for number in numbers}


def for_files(state: Snapshot, files: Sequence[str]) -> list[Record]:
    """Return the rules for a folder or a glob that any of these files falls under."""
    fits: dict[str, bool] = {}
    found = []
    for rule in current_rules(state):
        if rule.reach and rule.reach not in fits:
            folder, globs = rule.meta.get("rule_folder", ""), entries(rule.meta.get("globs", ""))
            fits[rule.reach] = any(rule_paths.applies_to(file, folder, globs) for file in files)
        if rule.reach and fits[rule.reach]:
            found.append(rule)
    return found
