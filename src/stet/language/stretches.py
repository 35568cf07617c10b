"""Widening a picked sentence to a stretch of its prompt that means the same when it is read alone."""

import re
from collections.abc import Sequence

from stet.language.typed import Span
from stet.model.lasting import Lasting
from stet.text import lexicon

_WHOLE = 200  # characters: a passage this short is kept whole
_LONGEST = 600  # a longer stretch is no statement
_MOST = 12  # stretches of one prompt
_FRAGMENT = 30  # a shorter sentence seldom stands by itself
_PLAINLY_PASSING = 0.3  # the probability below which a sentence is only the occasion for its neighbour

_LINKS = {name: re.compile(pattern, re.VERBOSE) for name, pattern in lexicon.load("lasting")["links"].items()}
_TYPED_GAP = re.compile(r"\s*(?:(?:[-*•]|\d{1,2}[.)]|[A-Za-z]\))\s+)?")


def stretches(prompt: str, spans: Sequence[Span], probabilities: Sequence[float], least: float) -> list[Lasting]:
    """Return the stretches around the sentences that reach the probability `least`, in order and apart.

    `spans` are the prompt's typed sentences. A stretch never crosses what was pasted between them.
    """
    picked = [place for place, probability in enumerate(probabilities) if probability >= least]
    ranges: list[range] = []
    for place in picked:
        places = _widen(prompt, spans, place, picked)
        if ranges and places.start < ranges[-1].stop:
            earlier = ranges.pop()
            joined = range(min(earlier.start, places.start), max(earlier.stop, places.stop))
            if len(_text(prompt, spans, joined)) <= _LONGEST:
                places = joined
            else:
                ranges.append(earlier)
                places = range(earlier.stop, places.stop)
        if places:
            ranges.append(places)
    found = {_text(prompt, spans, places): places for places in ranges if any(place in picked for place in places)}
    kept = [
        Lasting(text, max(probabilities[place] for place in places), _core(prompt, spans, probabilities, places))
        for text, places in found.items()
        if len(text) <= _LONGEST
    ]
    surest = sorted(kept, key=lambda lasting: -lasting.probability)[:_MOST]
    return [lasting for lasting in kept if lasting in surest]


def _widen(prompt: str, spans: Sequence[Span], place: int, picked: Sequence[int]) -> range:
    """Return the places of the sentences that are kept with the one at `place`."""
    passage = _passage(prompt, spans, place)
    is_alone = all(other == place or other not in passage for other in picked)
    if is_alone and len(_text(prompt, spans, passage)) <= _WHOLE:
        return passage
    first = last = place
    if first - 1 in passage and _needs_previous(prompt, spans, place, picked):
        first -= 1
    while last + 1 in passage and _has("against", prompt, spans[last + 1]):
        if len(_text(prompt, spans, range(first, last + 2))) > _LONGEST:
            break
        last += 1
    return range(first, last + 1)


def _core(prompt: str, spans: Sequence[Span], probabilities: Sequence[float], places: range) -> str:
    """Return a stretch without the plainly passing sentences at its ends, but for those that are tied to the rest."""
    first, last = places[0], places[-1]
    while first < last and probabilities[first] < _PLAINLY_PASSING and not _leans_back(prompt, spans, first + 1):
        first += 1
    while first < last and probabilities[last] < _PLAINLY_PASSING and not _has("against", prompt, spans[last]):
        last -= 1
    return _text(prompt, spans, range(first, last + 1))


def _leans_back(prompt: str, spans: Sequence[Span], place: int) -> bool:
    """Tell whether a word or a colon ties a sentence to the one before it."""
    previous = spans[place - 1]
    is_introduced = prompt[previous[1] - 1] in ":："
    return is_introduced or _has("back", prompt, spans[place]) or _has("retraction", prompt, previous)


def _needs_previous(prompt: str, spans: Sequence[Span], place: int, picked: Sequence[int]) -> bool:
    """Tell whether a sentence cannot be understood without the one before it."""
    (start, end), previous = spans[place], spans[place - 1]
    if end - previous[0] > _LONGEST:
        return False
    is_same_line = "\n" not in prompt[previous[1] : start]
    is_fragment = end - start < _FRAGMENT and is_same_line and place - 1 not in picked
    is_introduced = prompt[previous[1] - 1] in ":：" and place + 1 not in picked
    return is_fragment or is_introduced or _has("back", prompt, spans[place]) or _has("retraction", prompt, previous)


def _passage(prompt: str, spans: Sequence[Span], place: int) -> range:
    """Return the places of the sentences around `place` with nothing pasted between them."""
    first = last = place
    while first > 0 and _TYPED_GAP.fullmatch(prompt, spans[first - 1][1], spans[first][0]):
        first -= 1
    while last + 1 < len(spans) and _TYPED_GAP.fullmatch(prompt, spans[last][1], spans[last + 1][0]):
        last += 1
    return range(first, last + 1)


def _has(link: str, prompt: str, span: Span) -> bool:
    """Tell whether a sentence has one of the lexicon's words that tie it to a neighbour."""
    return bool(_LINKS[link].search(prompt[slice(*span)].lower().replace("’", "'")))


def _text(prompt: str, spans: Sequence[Span], places: range) -> str:
    """Return the prompt from the first of these sentences to the last."""
    return prompt[spans[places[0]][0] : spans[places[-1]][1]]
