"""Calls a language model behind an OpenAI-compatible or an Anthropic endpoint, such as those that `[llm]` names."""

import json
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from stet import config
from stet.encoders.endpoint import Service, key_for, openai_headers, with_route
from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.embedding import Endpoint

Api = Literal["openai", "anthropic"]
Tier = Literal["filter", "flagship"]
TIMEOUT = 60.0
_LONGEST_WAIT = 3600
_ANTHROPIC = {"anthropic-version": "2023-06-01"}
# Tokens of a reply, with its thinking. Anthropic wants a limit, and OpenAI's models differ in what they call theirs.
_ROOM = 8192
_CUT_SHORT = ("length", "max_tokens", "model_context_window_exceeded", "pause_turn")
_DECLINED = ("refusal", "content_filter")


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
    """Added to each request, such as `temperature`."""

    def __post_init__(self) -> None:
        Endpoint(self.url, self.model)
        checks.choice(self.api, Api, "api")
        checked_timeout(self.timeout)
        if self.key_variable is not None and not str(self.key_variable).isidentifier():
            raise InvalidInputError("key_variable is not the name of a variable. Give the name, and not the key.")

    def __call__(self, system: str, prompt: str) -> str:
        """Return the model's reply. If it was cut short, its last line is left out: half a fact may mislead."""
        service, request = self._prepare(system, prompt)
        answer = service.post({"model": self.model, **request, **self.options})
        try:
            text, ending = self._text_and_ending(json.loads(answer))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise service.failure("did not answer with a message") from None
        if ending in _DECLINED:
            raise service.failure("declined to answer", "Try another model.")
        if ending not in _CUT_SHORT:
            return text
        whole_lines = text.rpartition("\n")[0]
        if not whole_lines.strip():
            limit = "max_tokens" if self.api == "anthropic" or "max_tokens" in self.options else "max_completion_tokens"
            remedy = f"Raise {limit} in its options, or try a model that thinks less or has a larger context."
            raise service.failure("ran out of room before it finished a line", remedy)
        return whole_lines

    def _prepare(self, system: str, prompt: str) -> tuple[Service, dict[str, object]]:
        """Return the service to ask, and the request in its format."""
        endpoint, asked = Endpoint(self.url, self.model, self.key_variable), {"role": "user", "content": prompt}
        request: dict[str, object]
        if self.api == "anthropic":
            url, key = with_route(self.url, "v1", "messages"), key_for(endpoint)
            headers = _ANTHROPIC | ({"x-api-key": key} if key else {})
            request = {"system": system, "messages": [asked], "max_tokens": _ROOM + self._thinking_budget()}
        else:
            url, headers = with_route(self.url, "chat/completions"), openai_headers(endpoint)
            request = {"messages": [{"role": "system", "content": system}, asked]}
        return Service(f"The model at {self.url}", url, headers, self.timeout), request

    def _thinking_budget(self) -> int:
        """Return the tokens that the options set aside for thinking, which Anthropic counts within the limit."""
        match self.options:
            case {"thinking": {"budget_tokens": int(tokens)}}:
                return tokens
        return 0

    def _text_and_ending(self, answer: Any) -> tuple[str, object]:
        """Return the text of an answer, and the service's reason for ending it."""
        if self.api == "anthropic":
            content, ending = answer["content"], answer.get("stop_reason")
        else:
            choice = answer["choices"][0]
            content = choice["message"].get("content") or ""
            ending = "refusal" if choice["message"].get("refusal") else choice.get("finish_reason")
        text = content if isinstance(content, str) else "".join(p["text"] for p in content if p["type"] == "text")
        return text, ending


@dataclass(frozen=True, kw_only=True)
class _Table(Chat):
    flagship: dict[str, Any] | None = None


def configured(tier: Tier = "filter") -> Chat:
    """Return the model that `config.toml` sets for a tier.

    `[llm]` is the cheap one, and `[llm.flagship]` inherits from it unless it has a url of its own, which would get the
    key.
    """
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
    """Return a timeout in seconds, or raise `InvalidInputError` if it is no number or out of range."""
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds <= _LONGEST_WAIT:
        raise InvalidInputError(f"The timeout cannot be used. Give a number of seconds, up to {_LONGEST_WAIT:,}.")
    return seconds
