"""Paging through the memory. The index's columns filter and sort it, and only the page is read from the store."""

import re
from collections import Counter
from dataclasses import replace
from datetime import datetime
from itertools import islice

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.recall import recall
from stet.engine.recall.correction_order import CorrectionOrder
from stet.engine.recall.past_state import Past
from stet.model.browsing import Listing, Order, Page
from stet.model.queries import Filter, Query
from stet.model.reasons import BY_PERSON
from stet.model.records import GLOBAL
from stet.model.results import Change, Hits
from stet.search.candidates import Search
from stet.search.indexing.arrays import Mask, Numbers
from stet.search.indexing.index import Index
from stet.search.visibility import View

_MOST_FOUND = 100
_MOST_NEAREST = 5
_UNFINISHED = re.compile(r"(?<!\S)[^\W\d_]{2,40}\Z")
_COMPLETED_FROM = 20  # memories


def browse(session: Session, listing: Listing) -> Page:
    """Return one page of the memories that a listing selects, or that its query finds."""
    if listing.query.strip():
        return _search(session, listing)
    with session.read() as state:
        view = _view(state, listing)
        numbers = _sorted(state.index, np.flatnonzero(view.returnable), listing.order)
        shown, order = numbers[listing.offset :][: listing.limit].tolist(), CorrectionOrder(state, view)
        order.load(shown)
        return Page(memories=[order.hit(number) for number in shown if order.record(number)], total=len(numbers))


def replacements(session: Session, limit: int) -> list[Change]:
    """Return the latest replacements that a rule decided, not a person, and that still stand."""
    with session.read() as state:
        view, at = recall.view_of(state, Filter()), state.index.said_at
        by_rule = (link for link in state.reader.links(relation="replaces") if link.reason not in BY_PERSON)
        links = [t for t in by_rule if view.holds[t.source] and view.exists[t.target] and not view.holds[t.target]]
        links.sort(key=lambda link: (at[link.source], link.source), reverse=True)
        found: list[Change] = []
        while links and len(found) < limit:
            batch, links = links[:limit], links[limit:]
            records = state.fetch(number for link in batch for number in (link.source, link.target))
            pairs = ((records[link.source], records[link.target], link.reason) for link in batch)
            found += [
                Change("replaced", new.at, new, old, reason)
                for new, old, reason in pairs
                if new.text != old.text and new.form == "statement"
            ]
    return found[:limit]


def _view(state: Snapshot, listing: Listing) -> View:
    """Return the view that is narrowed to the listing's filter, form, status and pin."""
    view, index = recall.view_of(state, listing.filter), state.index
    wanted = np.ones(len(index), bool)
    if listing.form:
        wanted &= index.where(form=listing.form)
    if listing.pinned is not None:
        wanted &= _pinned(state, view) == listing.pinned
    if listing.status == "current":
        wanted[_overridden(state, view)] = False
    if listing.status:
        wanted &= view.matchable & view.has_status(listing.status)
        return replace(view, matchable=wanted, returnable=wanted)
    return replace(view, matchable=view.matchable & wanted, returnable=view.returnable & wanted)


def _pinned(state: Snapshot, view: View) -> Mask:
    """Return the mask of the records that are pinned at the view's time."""
    pinned = state.index.pinned()
    if view.past:
        for number, was in Past(state, view.past).states.items():
            pinned[number] = was["pinned"]
    return pinned


def _overridden(state: Snapshot, view: View) -> list[int]:
    """Return the global statements that this project hides with values of its own under their keys."""
    if state.scope.name is None:
        return []
    index = state.index
    stated, is_global = view.holds & index.where(form="statement"), index.where(scopes=[GLOBAL])
    fewer = min(np.flatnonzero(stated & is_global), np.flatnonzero(stated & ~is_global), key=len)
    keys = {record.key for record in state.select(numbers=fewer) if record.key}
    keyed = [number for key in keys for number in index.labelled("key", key).tolist()]
    candidates, order = (
        [number for number in keyed if stated[number] and is_global[number]],
        CorrectionOrder(state, view),
    )
    order.load(candidates)
    return [number for number in candidates if not order.is_shown(number)]


def _sorted(index: Index, numbers: Numbers, order: Order) -> Numbers:
    """Return the records in the given order. With no query to be relevant to, the newest come first."""
    oldest_first = index.oldest_first(numbers)
    if order == "importance":
        return index.least_important_first(oldest_first)[::-1]
    return oldest_first if order == "oldest" else oldest_first[::-1]


def _search(session: Session, listing: Listing) -> Page:
    """Return one page of the memories that match the listing's query.

    It ranks as recall does, so that a person sees what an agent would.
    """
    with session.read() as state:
        text = _completed(state, _view(state, listing), listing.query)
    query = Query(text=text, now=datetime.now(), limit=_MOST_FOUND, filter=listing.filter, explain=True)
    asked = recall.ask(session, query)
    with session.read() as state:
        view = _view(state, listing)
        hits = recall.answer(session, state, query, asked, view)
        search = Search(state.index, view.matchable, asked.question, asked.meaning_in(state))
        matching = _matching(state, hits, search)
        found = [hit for hit in hits if hit.number in matching]
        if listing.order != "relevance":
            by_number = {hit.number: hit for hit in found}
            found = [by_number[n] for n in _sorted(state.index, np.array(sorted(by_number), np.intp), listing.order)]
    page = found[listing.offset :][: listing.limit]
    is_in_doubt = listing.offset == 0 and (not found or hits.confidence != "high")
    nearest = [hit for hit in hits[:_MOST_NEAREST] if hit.number not in matching] if is_in_doubt else []
    return Page(
        memories=page, total=len(found), nearest=nearest, query=text, confidence=hits.confidence, degraded=hits.degraded
    )


def _matching(state: Snapshot, hits: Hits, search: Search) -> set[int]:
    """Return the hits that match, since recall fills its limit with whatever is nearest.

    A hit that is there as the later word on another record matches if that record does.
    """
    matching = {hits[0].number} if hits and hits.confidence != "none" else set()
    matching.update(_plain_matches(search, [hit.number for hit in hits]))
    for hit in hits:
        if hit.number in matching or "later word" not in (hit.explanation or ()):
            continue
        earlier = [hit.number, *state.reader.lineage(hit.number, later=False)]
        earlier += state.index.labelled("key", hit.key).tolist() if hit.key else []
        links = [link for link in state.reader.links(earlier) if link.relation != "derives"]
        ends = {*earlier, *(end for link in links for end in (link.source, link.target))}
        if _plain_matches(search, [number for number in ends if search.allowed[number]]):
            matching.add(hit.number)
    return matching


def _plain_matches(search: Search, wanted: list[int]) -> list[int]:
    """Return those of the records that match by a word, by meaning, or by the period or kind asked for."""
    if not wanted:
        return []
    numbers = np.array(wanted, np.intp)
    matches = (search.keywords.scores[numbers] > 0) | (search.relevance(numbers) > 0)
    matches |= search.said_within(numbers) | search.is_of_kind(numbers)
    return list(numbers[matches].tolist())


def _completed(state: Snapshot, view: View, text: str) -> str:
    """Return the query with its last word completed, if that is still being typed.

    The index holds only hashes of whole words, so the texts are read.
    """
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
