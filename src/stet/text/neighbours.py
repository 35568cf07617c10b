"""Many words have several parts to play, and their neighbours tell which: "the move" is a noun, "we move" a verb."""

from collections.abc import Sequence

from stet.text.tagging import EDGE, NOUNS, NUMERIC, VERBS, Word

JOINTS = ("to", "from", "with", "preposition", "of")
COPULAS = ("copula", "was")
_NOUN_AFTER_ARTICLE = VERBS | {"filler", "order", "change", "changing", "fix", "hedge", "drop", "back", "swap"}
_ONLY_ALONE = ("update", "edit", "correct", "wait", "typo", "sorry", "wrong", "incorrect")


def in_context(words: Sequence[Word]) -> tuple[Word, ...]:
    """Take from each word the tags that its neighbours rule out."""
    settled: list[Word] = []
    for before, word, after in zip([EDGE, *words], words, [*words[1:], EDGE], strict=False):
        tags = set(word.tags)
        opens, closes = before.has("pause", "colon", "but", "filler", "and"), after.has("pause", "colon")
        if (before.has("definite", "indefinite") or before.text.endswith(" the")) and " " not in word.text:
            tags -= _NOUN_AFTER_ARTICLE
        if before.has(*JOINTS) and not word.is_han and (word.sorts or before.text != "to"):
            tags -= VERBS
        is_a_protest = (
            before is EDGE and word.text == "wrong" and any(w.has("pause") for w in words[:3])
        )  # "wrong port,"
        if word.text in _ONLY_ALONE and not (closes or is_a_protest):
            tags.discard("fix")
        if (
            word.text in ("no", "nope")
            and before is EDGE
            and (after.has("pause", "we") or after.text in ("the", "it's"))
        ):
            tags = {"fix"}
        if word.text == "going to" and (after.sorts or after.has("definite")):
            tags = {"to"}
        if word.has("gone") and (after.is_content or after.has("of")) and not word.is_han:
            tags = {"copula"} if word.text.startswith(("is", "are", "'s")) else tags  # "is out of memory"
        if (before.has("negation") and not word.is_han) or (word.text in ("stopped", "killed") and after.sorts):
            tags.discard("drop")  # "don't quit", and what is done to a process
        if word.text in ("scratch", "scrap", "ditch") and not (opens and after.sorts):
            tags.discard("drop")  # "from scratch"
        if word.text in ("since", "desde") and (after.sorts & {"weekday", "date"} or after.has("change")):
            tags = {"lately"}
        if word.text == "too" and not closes:
            tags = {"filler"}
        if not (opens or before.has("we", "self")) or after.has(*COPULAS):
            tags.discard("order")
        if before.text.rpartition(" ")[2] in ("is", "are", "be") and not after.has("to") and not word.has("drop"):
            tags.discard("change")  # "images are resized" tells of a habit
        if word.text == "'s":
            is_verb = after.text.endswith("ed") or not after.is_content or NUMERIC in after.sorts
            tags = {"copula"} if is_verb and not after.has("past") and after.text != "new" else {"filler"}
        if word.has("future") and word.text.endswith("ll"):
            tags.add("will")
        if "question" in tags and not word.is_han and (settled or word.has("copula")) and before is not EDGE:
            tags.discard("question")
        sorts = word.sorts if tags <= NOUNS else frozenset()
        ends_subject = before.is_content and not before.has(*VERBS) and after.has(*COPULAS, *VERBS)
        is_label = ends_subject or "name" in after.sorts
        sorts |= {"label"} if "number" in sorts and is_label and not after.is_han else set()  # as in "gate 7 is"
        settled.append(Word(word.key, frozenset(tags), sorts, word.senses, word.text))
    return tuple(settled)
