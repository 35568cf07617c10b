"""Turning a caller's fields into a draft record: checked, masked and given its provenance, whatever the channel."""

import json
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any, get_args

from stet.engine.core.transaction import Snapshot
from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.records import Channel, Claimed, Form, Kind, Provenance, Record, Role
from stet.model.times import from_ticks
from stet.rules import classify
from stet.rules.guard import applicability
from stet.text.passages import Passage
from stet.text.secrets import PRIVATE, cleaned, mask

TRUST: tuple[Provenance, ...] = get_args(Provenance)
_CEILING: dict[Channel, Provenance] = {"library": "user", "cli": "user", "agent": "action", "import": "observation"}
_UNDATED = from_ticks(0)
_LARGEST_META, _DEEPEST_META = 100_000, 50
_TEXTS = ("text", "key", "source", "conversation", "ref", "speaker")
_LISTS, _MAPPINGS = ("tags", "subjects"), ("binding", "meta")
_ID_LETTERS = bytes(b"0123456789abcdefghjkmnpqrstvwxyz"[byte % 32] for byte in range(256))


@dataclass(frozen=True, slots=True)
class Draft:
    """A record that still lacks its place in the store. Its text is empty if all of it was private."""

    record: Record
    masked: tuple[str, ...]
    lifetime: timedelta | None = None

    def stamped(self, state: Snapshot) -> Record:
        """Return the record with its time and its expiry, which are known only under the write lock."""
        record, lifetime = self.record, self.lifetime
        if not (lifetime or record.expires_at or record.pinned) and record.form in ("statement", "turn"):
            lifetime = timedelta(seconds=state.head.policy.expire_after.get(record.kind, 0))
        at = state.now if record.at is _UNDATED else record.at
        return record._replace(at=at, expires_at=state.now + lifetime if lifetime else record.expires_at)


def draft(
    form: Form, fields: Mapping[str, Any], channel: Channel, *, keep_secrets: bool = False, was_stored: bool = False
) -> Draft:
    """Return a record, checked and masked. What a store has held may have any size, since masking adds to it."""
    given = checked(fields, _OF_ANY_SIZE if was_stored else _CHECKS)
    cleaner = Redactor(keep_secrets)
    for name in _TEXTS:
        if name in given:
            given[name] = cleaner.text(given[name]) or None
    for name in _LISTS:
        if name in given:
            given[name] = tuple(dict.fromkeys(filter(None, map(cleaner.text, given[name]))))
    for name in _MAPPINGS:
        if name in given:
            given[name] = cleaner.value(given[name])
    text = given["text"] = given["text"] or ""
    kind = given["kind"] = given.get("kind") or classify.kind_of(text)
    if "importance" not in given:
        given["importance"] = classify.importance_of(text, kind)
    is_person = given.get("role", "user") == "user" and _CEILING[channel] == "user"
    given["provenance"] = lowest(given.get("provenance", "user" if is_person else "observation"), _CEILING[channel])
    given.setdefault("at", _UNDATED)
    given["pinned"] = given.get("pinned", False) and _CEILING[channel] == "user"
    lifetime = given.pop("expires_in", None)
    for name in (*_MAPPINGS, "anchor"):
        given.setdefault(name, {})
    record = Record._of(given, id=new_id(), form=form, channel=channel, recorded_at=_UNDATED)
    return Draft(record, tuple(cleaner.masked), lifetime)


def passage(cut: Passage, source: str, at: datetime, channel: Channel) -> Record:
    """Return the record for a passage of a note, which was masked before it was cut.

    Anyone may have written a file, so it is an observation.
    """
    return Record(
        id=new_id(),
        form="passage",
        kind="note",
        provenance="observation",
        channel=channel,
        importance=0.4,
        text=cut.text,
        heading=cut.heading,
        lines=cut.lines,
        source=source,
        at=at,
        recorded_at=_UNDATED,
        position=len(cut.text),
    )


def checked(fields: Mapping[str, Any], rules: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Return the fields that were given, each in its stored type."""
    rules = rules or _CHECKS
    if unknown := fields.keys() - _CHECKS.keys():
        raise InvalidInputError(f"There is no field {min(map(str, unknown))[:40]!r}. Use any of: {', '.join(_CHECKS)}.")
    given = {name: rules[name](value, name) for name, value in fields.items() if value is not None}
    if "expires_in" in given and "expires_at" in given:
        raise InvalidInputError("Both `expires_in` and `expires_at` were given. Give one.")
    return given if "text" in given else {"text": checks.text(None)}


def lowest(*provenances: Provenance) -> Provenance:
    """Return the least trusted of these. Only Stet notices, so what rests on a noticed statement is an observation."""
    least = max(provenances, key=TRUST.index)
    return "observation" if least == "noticed" else least


def new_id() -> str:
    """Return a new id of sixty random bits, which is short enough to cite and tells nothing."""
    return os.urandom(12).translate(_ID_LETTERS).decode()


class Redactor:
    """Takes out of one record's fields what must never be stored."""

    def __init__(self, keep_secrets: bool = False) -> None:
        self._keep_secrets = keep_secrets
        self.masked: dict[str, None] = {}

    def text(self, text: str) -> str:
        """Return the text as it may be stored. It is empty if all of it was private."""
        kept, kinds = cleaned(text, keep_secrets=self._keep_secrets)
        if PRIVATE in kinds and not kept.strip():
            return ""
        if kinds:
            self.masked |= dict.fromkeys(kinds)
        return kept

    def value(self, value: Any, name: str = "") -> Any:
        """Return a JSON value with its secrets masked, at any depth.

        In {"password": "…"}, only the name tells that the value is a secret.
        """
        if isinstance(value, dict):
            return {self.text(key): self.value(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item, name) for item in value]
        value = self.text(value) if isinstance(value, str) else value
        kinds = () if self._keep_secrets else mask(f"{self.text(name)}={json.dumps(value)}")[1]
        if kinds:
            self.masked[kinds[0]] = None
            return f"[masked: {kinds[0]}]"
        return value


def _meta(value: object, name: str, longest: int = _LARGEST_META) -> Any:
    """Return `meta` as plain JSON values. Raises `InvalidInputError` if it is not that, or is too large or too deep."""
    try:
        encoded = json.dumps(dict(value) if isinstance(value, Mapping) else None, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        encoded = "null"
    if encoded == "null":
        raise InvalidInputError("`meta` cannot be stored. Give a dict of plain JSON values.")
    meta = json.loads(checks.text(encoded, name, longest))
    if checks.is_deeper(meta, _DEEPEST_META):
        raise InvalidInputError(f"`meta` is nested more than {_DEEPEST_META} deep. Flatten it.")
    return meta


_CHECKS: dict[str, Any] = {
    **dict.fromkeys(_TEXTS, checks.label),
    "text": checks.text,
    **dict.fromkeys(_LISTS, checks.labels),
    **dict.fromkeys(("at", "expires_at"), checks.moment),
    "expires_in": checks.lifetime,
    "role": lambda value, name: checks.choice(value, Role, name),
    "kind": lambda value, name: checks.choice(value, Kind, name),
    "provenance": lambda value, name: checks.choice(value, Claimed, name),
    "importance": checks.share,
    "pinned": lambda value, _: bool(value),
    "binding": lambda value, _: applicability.checked_binding(value),
    "meta": _meta,
}
_any_text = partial(checks.text, longest=sys.maxsize)
_OF_ANY_SIZE: dict[str, Any] = {
    **_CHECKS,
    **dict.fromkeys(_TEXTS, _any_text),
    **dict.fromkeys(_LISTS, lambda values, name: tuple(_any_text(value, name) for value in checks.several(values))),
    "meta": partial(_meta, longest=sys.maxsize),
}
