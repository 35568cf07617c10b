"""Paging through the memory. The index's columns filter and sort it, and only the page is read from the store."""

import re
from collections import Counter
from dataclasses import replace
from datetime import datetime
from itertools import compress, islice

import numpy as np

from stet.engine import recall
from stet.engine.precedence import Precedence
from stet.engine.session import Session
from stet.engine.transaction import Snapshot
from stet.model.browsing import Listing, Order, Page
from stet.model.queries import Filter, Query
from stet.model.reasons import BY_PERSON
from stet.model.results import Change, Hit, Hits
from stet.search.arrays import Numbers
from stet.search.candidates import Search
from stet.search.index import Index
from stet.search.segments import FORM, STATUS
from stet.search.visibility import View

_MOST_FOUND = 100
_UNFINISHED = re.compile(r"(?<!\S)[^\W\d_]{2,40}\Z")
_COMPLETED_FROM = 20  # memories


def browse(session: Session, listing: Listing) -> Page:
    if listing.query.strip():
        return _search(session, listing)
    with session.read() as state:
        view = _view(state, listing)
        numbers = _sorted(state.index, np.flatnonzero(view.returnable), listing.order)
        shown, order = numbers[listing.offset :][: listing.limit].tolist(), Precedence(state, view)
        order.load(shown)
        return Page(memories=[order.hit(number) for number in shown if order.record(number)], total=len(numbers))


def replacements(session: Session, limit: int) -> list[Change]:
    """Those that a rule decided, and that still stand."""
    with session.read() as state:
        view, at = recall.view_of(state, Filter()), state.index["at"]
        by_rule = (tie for tie in state.reader.links(relation="replaces") if tie.reason not in BY_PERSON)
        ties = [t for t in by_rule if view.holds[t.source] and view.exists[t.target] and not view.holds[t.target]]
        ties.sort(key=lambda tie: (at[tie.source], tie.source), reverse=True)
        found: list[Change] = []
        while ties and len(found) < limit:
            batch, ties = ties[:limit], ties[limit:]
            records = state.fetch(number for tie in batch for number in (tie.source, tie.target))
            pairs = ((records[tie.source], records[tie.target], tie.reason) for tie in batch)
            found += [
                Change("replaced", new.at, new, old, reason) for new, old, reason in pairs if new.text != old.text
            ]
    return found[:limit]


def _view(state: Snapshot, listing: Listing) -> View:
    view, index = recall.view_of(state, listing.filter), state.index
    wanted = np.ones(len(index), bool)
    if listing.form:
        wanted &= index["form"] == FORM[listing.form]
    if listing.pinned is not None:
        wanted &= index["pinned"] == listing.pinned
    if listing.status:
        wanted &= view.matchable & (view.status == STATUS[listing.status])
        return replace(view, matchable=wanted, returnable=wanted)
    return replace(view, matchable=view.matchable & wanted, returnable=view.returnable & wanted)


def _sorted(index: Index, numbers: Numbers, order: Order) -> Numbers:
    """With no query to be relevant to, the newest come first."""
    oldest_first: Numbers = numbers[index["at"][numbers].argsort(kind="stable")]
    if order == "importance":
        weight = index["importance"][oldest_first] + np.uint16(256) * index["pinned"][oldest_first]
        oldest_first = oldest_first[weight.argsort(kind="stable")]
    return oldest_first if order == "oldest" else oldest_first[::-1]


def _search(session: Session, listing: Listing) -> Page:
    """By the same ranking as recall, so that what a person sees is what an agent would."""
    with session.read() as state:
        text = _completed(state, _view(state, listing), listing.query)
    query = Query(text=text, now=datetime.now(), limit=_MOST_FOUND, filter=listing.filter, explain=True)
    asked = recall.ask(session, query)
    with session.read() as state:
        view = _view(state, listing)
        hits = recall.answer(session, state, query, asked, view)
        found = _related(hits, Search(state.index, view.matchable, asked.question, asked.meaning_in(state)))
        if listing.order != "relevance":
            by_number = {hit.number: hit for hit in found}
            found = [by_number[n] for n in _sorted(state.index, np.array(sorted(by_number), np.intp), listing.order)]
    page = found[listing.offset :][: listing.limit]
    return Page(memories=page, total=len(found), query=text, confidence=hits.confidence, degraded=hits.degraded)


def _related(hits: Hits, search: Search) -> list[Hit]:
    """Recall fills its limit with whatever is nearest. A person expects to see only what matches."""
    if not hits:
        return []
    numbers = np.array([hit.number for hit in hits], np.intp)
    is_related = (search.keywords.scores[numbers] > 0) | (search.relevance(numbers) > 0)
    is_related |= search.said_within(numbers) | search.is_of_kind(numbers)
    is_related |= np.array(["later word" in (hit.explanation or ()) for hit in hits])
    is_related[0] |= hits.confidence != "none"
    return list(compress(hits, is_related))


def _completed(state: Snapshot, view: View, text: str) -> str:
    """The index holds only hashes of whole words, so a word that is still being typed is completed from the texts."""
    index, last = state.index, _UNFINISHED.search(text)
    if not last or any(view.matchable[matches.numbers].any() for matches in index.find(index.terms(last[0]))):
        return text
    start = last[0].lower()
    whole = re.compile(rf"\b{start}[^\W\d_]*")
    seen = (
        whole.findall(content.lower()) for number, content in state.reader.contents(start) if view.matchable[number]
    )
    counts = Counter(word for words in islice(filter(None, seen), _COMPLETED_FROM) for word in set(words))
    return text[: last.start()] + min(counts, key=lambda word: (-counts[word], word), default=last[0])
