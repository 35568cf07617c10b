"""Choosing and loading the model that judges corrections, and keeping its work outside the write lock."""

import threading
import time
from concurrent.futures import Future
from typing import TYPE_CHECKING

from stet import encoders
from stet.encoders import cache
from stet.engine.core.model_loader import NONE, ModelLoader
from stet.errors import ModelError
from stet.model.changes import TenantHead
from stet.model.embedding import Opinion
from stet.text import text_cache
from stet.text.words import language_of, tokens

if TYPE_CHECKING:
    from stet.encoders.judge import TrainedJudge, UntrainedJudge

_RETRY_AFTER = 3600.0  # seconds after a failure, for every process on the machine
_PATIENCE = 5.0  # seconds that a server's write waits for the judge to load
_SURE_ABROAD = 0.8  # it was trained on English, so in other languages only a sure correction counts
_UNJUDGED = "Stored, but only the plain rules looked for a correction."
_loads: dict[str, Future["TrainedJudge | UntrainedJudge"]] = {}
_loading = threading.Lock()


class Judging:
    """A `Judge` that works in two passes.

    While rehearsing, it only notes the pairs that it is asked about. `deliberate` then runs the model on them, with no
    lock held, and the second pass gets those opinions.
    """

    def __init__(self, models: ModelLoader, name: str) -> None:
        self._models, self._name = models, name
        self._model: TrainedJudge | UntrainedJudge | None = None
        self._is_rehearsing = True
        self.asked: dict[tuple[str, str], None] = {}
        self.trouble: str | None = None

    def __call__(self, earlier: str, later: str) -> Opinion | None:
        if self._is_rehearsing:
            self.asked[earlier, later] = None
            return None
        try:
            opinion = _opinion(self._model, earlier, later) if self._model else None
        except ModelError as error:
            self.trouble = f"{_UNJUDGED} {error}"
            return None
        if opinion is None or _is_english(f"{earlier} {later}"):
            return opinion
        return opinion if opinion.corrects >= _SURE_ABROAD else None

    def deliberate(self) -> None:
        """Load the model if any pair was asked about, and judge those pairs."""
        self._is_rehearsing = False
        if not self.asked:
            return
        try:
            self._model = _loaded(self._models, self._name)
        except ModelError as error:
            self.trouble = f"{_UNJUDGED} {error}"
        for pair in self.asked:
            self(*pair)


def for_write(models: ModelLoader, head: TenantHead) -> Judging | None:
    """Return the judge that a store's policy asks for, not yet loaded. With no embedder, no model is the default."""
    name = head.policy.judge or (NONE if models.chosen(head) == NONE else encoders.JUDGE_BASE)
    return Judging(models, name) if name != NONE and head.policy.revision else None


def fetch(models: ModelLoader, name: str | None) -> None:
    """Download and prepare a judge now, even after a recent failure. `None` is Stet's own."""
    name = name or encoders.JUDGE_BASE
    encoders.load_judge(name, models.threads)
    if cache.read_note(_failure_note(name)):
        cache.write_note(_failure_note(name), "")


def _loaded(models: ModelLoader, name: str) -> "TrainedJudge | UntrainedJudge":
    """Return the named judge, which is loaded once in a process. A server waits for it only briefly."""
    with _loading:
        future = _loads.get(name)
        is_mine = future is None or (future.done() and future.exception() is not None)
        if future is None or is_mine:
            future = _loads[name] = Future()
    if is_mine and models.in_background:
        threading.Thread(target=_load, args=(future, name, models.threads), name="stet-judge", daemon=True).start()
    elif is_mine:
        _load(future, name, models.threads)
    try:
        return future.result(_PATIENCE if models.in_background else None)
    except TimeoutError:
        raise ModelError("The judge is still loading.") from None


def _load(future: Future["TrainedJudge | UntrainedJudge"], name: str, threads: int) -> None:
    """Load the judge, unless that failed a short while ago: every try costs a wait on a network that is down."""
    failed_at, _, failure = cache.read_note(_failure_note(name)).partition(" ")
    if failed_at.isdigit() and 0 <= time.time() - int(failed_at) < _RETRY_AFTER:
        future.set_exception(ModelError(failure))
        return
    try:
        future.set_result(encoders.load_judge(name, threads))
    except ModelError as error:
        failure = f"{error} Stet tries again in an hour, or at `stet init`."
        cache.write_note(_failure_note(name), f"{int(time.time())} {failure}")
        future.set_exception(ModelError(failure))
    except BaseException:
        future.set_exception(ModelError("Loading the judge was interrupted."))
        raise


def _failure_note(name: str) -> str:
    """Return the name of the cached note about a judge's last failure to load."""
    return f"failures/{cache.short_digest(name)}"


@text_cache(4096)
def _opinion(model: "TrainedJudge | UntrainedJudge", earlier: str, later: str) -> Opinion:
    """Return a model's opinion of two sentences, which is cached."""
    return model.opinion(earlier, later)


def _is_english(text: str) -> bool:
    """Tell whether a text is in English, which the judge was trained on."""
    letters = [char for char in text if char.isalpha()]
    return sum(map(str.isascii, letters)) >= 0.9 * len(letters) and language_of(tokens(text)) == "en"
