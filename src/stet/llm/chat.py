"""A language model behind an OpenAI-compatible or an Anthropic endpoint, and the ones that `[llm]` names."""

import json
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from stet import config
from stet.encoders.endpoint import Service, key_for
from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.encoding import Endpoint

Api = Literal["openai", "anthropic"]
Tier = Literal["filter", "flagship"]
TIMEOUT = 60.0
_LONGEST_WAIT = 3600
_ANTHROPIC = {"anthropic-version": "2023-06-01"}
_ROOM = 2048  # tokens of a reply. Anthropic wants a limit, and OpenAI's models differ in what they call theirs


@dataclass(frozen=True)
class Chat:
    """A model to give as `llm_call`. Whatever a step shows to it is sent to `url`."""

    url: str
    model: str
    key_variable: str | None = None
    """The name of the environment variable that holds the API key."""
    _: KW_ONLY
    api: Api = "openai"
    timeout: float = TIMEOUT
    options: dict[str, Any] = field(default_factory=dict)
    """Added to each request, such as `temperature` or `max_tokens`."""

    def __post_init__(self) -> None:
        Endpoint(self.url, self.model)
        checks.choice(self.api, Api, "api")
        checked_timeout(self.timeout)
        if self.key_variable is not None and not str(self.key_variable).isidentifier():
            raise InvalidInputError("key_variable is not the name of a variable. Give the name, and not the key.")

    def __call__(self, system: str, prompt: str) -> str:
        key, asked = key_for(Endpoint(self.url, self.model, self.key_variable)), {"role": "user", "content": prompt}
        if self.api == "anthropic":
            url = self.url.rstrip("/").removesuffix("/messages").removesuffix("/v1") + "/v1/messages"
            headers = _ANTHROPIC | ({"x-api-key": key} if key else {})
            request = {"system": system, "messages": [asked], "max_tokens": _ROOM}
        else:
            url = self.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            request = {"messages": [{"role": "system", "content": system}, asked]}
        service = Service(f"The model at {self.url}", url, headers, self.timeout)
        answer = service.post({"model": self.model, **request, **self.options})
        try:
            return self._text(json.loads(answer))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise service.failure("did not answer with a message") from None

    def _text(self, answer: Any) -> str:
        """Of a reply that ran out of room, the last line is left out: half a fact may say something else."""
        if self.api == "anthropic":
            content, is_cut = answer["content"], answer.get("stop_reason") == "max_tokens"
        else:
            choice = answer["choices"][0]
            content, is_cut = choice["message"]["content"] or "", choice.get("finish_reason") == "length"
        text = content if isinstance(content, str) else "".join(p["text"] for p in content if p["type"] == "text")
        return text.rpartition("\n")[0] if is_cut else text


@dataclass(frozen=True, kw_only=True)
class _Table(Chat):
    flagship: dict[str, Any] | None = None


def configured(tier: Tier = "filter") -> Chat:
    """`[llm]` is the cheap model. `[llm.flagship]` inherits from it, unless its own url would get the key."""
    settings = config.load()
    if not settings.llm:
        raise InvalidInputError(
            f"No language model is set up. Add [llm] with a url and a model to {config.home() / 'config.toml'}, "
            "or in Python give llm_call."
        )
    cheap = settings.table("llm", _Table)
    if tier == "filter" or not cheap.flagship:
        return cheap
    inherited = {} if "url" in cheap.flagship else settings.llm
    return replace(settings, llm={**inherited, **cheap.flagship}).table("llm", _Table)


def checked_timeout(seconds: object) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds <= _LONGEST_WAIT:
        raise InvalidInputError(f"The timeout cannot be used. Give a number of seconds, up to {_LONGEST_WAIT:,}.")
    return seconds
