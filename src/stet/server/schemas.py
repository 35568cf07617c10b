"""Reads requests and describes them in JSON Schema, with pydantic, from the library's own annotations.

Plain arguments, such as a text or a limit, go to the library unchecked, so that a remote caller gets the same error as
a local one. Pydantic checks what the library cannot: which fields are there, the values that JSON has to encode, and
the fields of dataclasses.
"""

import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Annotated, Any, Literal, NotRequired, Union, get_args, get_origin, is_typeddict

import typing_extensions
from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    SkipValidation,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    WrapValidator,
)
from pydantic.json_schema import GenerateJsonSchema

from stet.errors import InvalidInputError
from stet.model.results import Confidence, Hit, Hits
from stet.remote import wire

Schema = dict[str, Any]
Function = Callable[..., Any]


def arguments_for(function: Function, body: Mapping[str, Any]) -> dict[str, Any]:
    """Return a request's body as the function's arguments.

    Raises:
        InvalidInputError: A field is missing, unknown or of the wrong type. The message names the first.
    """
    if "project" in body and "project" not in wire.hints(function):
        raise InvalidInputError("The project is no part of the body. Put it in the address, as ?project=NAME.")
    if "self" in body:  # it would collide with a method's first parameter
        raise InvalidInputError(_wrong_fields("there is no field 'self'", function))
    try:
        arguments: dict[str, Any] = _validator(function).validate_python(body)
    except ValidationError as error:
        raise InvalidInputError(_explain(error, function)) from None
    return arguments


def json_schemas(hints: Iterable[Any], functions: Iterable[Function]) -> tuple[dict[Any, Schema], dict[str, Schema]]:
    """Return the schema of each type and of each function's request, and the named schemas that these refer to."""
    adapters = {hint: TypeAdapter(_json_type(hint)) for hint in hints}
    requests = {function: _validator(function) for function in functions}
    found, definitions = TypeAdapter.json_schemas(
        [(key, "validation", adapter) for key, adapter in (adapters | requests).items()],
        ref_template="#/components/schemas/{model}",
        schema_generator=_SchemaGenerator,
    )
    schemas, named = {key: schema for (key, _), schema in found.items()}, definitions["$defs"]
    for function in requests:  # a request belongs to one route, so it needs no name
        schemas[function] = named.pop(schemas[function]["$ref"].rpartition("/")[2])
    return schemas, named


class _SchemaGenerator(GenerateJsonSchema):
    """Leaves out titles, which repeat the names, and keeps the fields in the order of the code."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def typed_dict_schema(self, schema: Any) -> Schema:
        described = super().typed_dict_schema(schema)
        return {key: value for key, value in described.items() if key not in ("title", "additionalProperties")}

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        return value


def _explain(error: ValidationError, function: Function) -> str:
    """Return the first problem as one line, with a remedy."""
    problem = error.errors()[0]
    name = ".".join(map(str, problem["loc"]))[:100]
    if problem["type"] == "missing" and len(problem["loc"]) == 1:
        return _wrong_fields(f"missing a required argument: {name!r}", function)
    if problem["type"] == "missing":
        return f"{name!r} is missing. Give it as /openapi.json describes it."
    if problem["type"] == "extra_forbidden":
        return _wrong_fields(f"there is no field {name!r}", function)
    remedy = problem["msg"].removeprefix("Value error, ")
    return f"{name!r} cannot be {json.dumps(problem['input'])[:40]}. {remedy}."


def _wrong_fields(problem: str, function: Function) -> str:
    return f"The request is wrong: {problem}. Its fields are: {', '.join(wire.hints(function)) or 'none'}."


def _encoded(json_type: Any, decode: Callable[[Any], Any], wanted: str, schema: Schema) -> Any:
    """Return the type of a value that travels as `json_type`. `wanted` tells the caller what to give."""

    def validate(value: Any, check: Callable[[Any], Any]) -> Any:
        try:
            return decode(check(value))
        except (ValueError, OverflowError):
            raise ValueError(f"Give {wanted}") from None

    return Annotated[json_type, WrapValidator(validate), WithJsonSchema(schema)]


_PLAIN = {str: StrictStr, int: StrictInt, float: StrictFloat}
_ENCODED = {
    bool: _encoded(StrictBool, bool, "true or false", {"type": "boolean"}),
    bytes: _encoded(StrictStr, bytes.fromhex, "hexadecimal digits", {"type": "string", "description": "Hexadecimal."}),
    datetime: _encoded(
        StrictStr,
        datetime.fromisoformat,
        "a time such as 2025-03-01T09:30:00Z",
        {"type": "string", "format": "date-time"},
    ),
    timedelta: _encoded(
        StrictFloat,
        lambda seconds: timedelta(seconds=seconds),
        "a number of seconds",
        {"type": "number", "description": "Seconds."},
    ),
}


@cache
def _validator(function: Function) -> TypeAdapter[Any]:
    """Return the validator of a function's request, which has a field for each parameter but the first."""
    parameters = inspect.signature(function).parameters
    members, required = {}, []
    for name, hint in wire.hints(function).items():
        members[name] = _argument_type(hint)
        default = parameters[name].default if name in parameters else None  # else it is one of the **keywords
        if default is inspect.Parameter.empty:
            required.append(name)
        elif isinstance(default, str | int | float):
            members[name] = Annotated[members[name], Field(json_schema_extra={"default": default})]
    checks_names_itself = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return TypeAdapter(_typed_dict("Request", members, required, extra="allow" if checks_names_itself else "forbid"))


def _argument_type(hint: Any) -> Any:
    """Return the type of an argument, leaving to the library all that it can check by itself."""
    json_type, parts = _json_type(hint), list(_parts(hint))
    takes_any_object = Mapping[str, Any] in wire.alternatives(hint)
    if takes_any_object or not any(part in _ENCODED or wire.is_object(part) for part in parts):
        return Annotated[json_type, SkipValidation]
    if any(is_dataclass(part) for part in parts):
        return json_type
    return Annotated[json_type, WrapValidator(lambda value, check: None if value is None else check(value))]


def _parts(hint: Any) -> Iterator[Any]:
    yield hint
    for part in get_args(hint):
        yield from _parts(part)


def _json_type(hint: Any) -> Any:
    """Return the type that pydantic reads and describes in place of one of the library's."""
    parts = get_args(hint)
    if wire.is_object(hint):
        return _object_type(hint)
    if len(wire.alternatives(hint)) > 1:
        return Union[*map(_json_type, parts)]
    if get_origin(hint) is tuple:
        return tuple[*map(_json_type, parts)]  # type: ignore[misc]
    if wire.container(hint) is list:
        return list[_json_type(parts[0])]  # type: ignore[misc]
    if wire.container(hint) is dict:
        return dict[str, _json_type(parts[1])]  # type: ignore[misc]
    return _PLAIN.get(hint) or _ENCODED.get(hint) or hint


@cache
def _object_type(kind: Any) -> Any:
    """Return the type of a class as a JSON object. It has the public fields only."""
    about = "" if (kind.__doc__ or "").startswith(f"{kind.__name__}(") else kind.__doc__  # a dataclass makes one up
    if kind is Hits:
        members = {"hits": _json_type(list[Hit]), "confidence": Confidence, "degraded": str | None}
        return _typed_dict("Hits", members, members, about=about)
    if is_typeddict(kind):
        members = {name: _argument_type(hint) for name, hint in wire.hints(kind).items()}
        return _typed_dict(kind.__name__, members, kind.__required_keys__, about=about, extra="allow")
    members = {name: _json_type(hint) for name, hint in wire.hints(kind).items()}
    required = [field.name for field in fields(kind) if field.default is MISSING and field.default_factory is MISSING]
    as_dict = _typed_dict(kind.__name__, members, required, about=about)
    return Annotated[as_dict, AfterValidator(partial(wire.instance_of, kind))]


def _typed_dict(
    name: str,
    members: Mapping[str, Any],
    required: Iterable[str],
    *,
    about: str | None = None,
    extra: Literal["allow", "ignore", "forbid"] = "ignore",
) -> Any:
    marked = {key: hint if key in required else NotRequired[hint] for key, hint in members.items()}
    make: Any = typing_extensions.TypedDict  # pydantic refuses that of `typing` before Python 3.12
    made = make(name, marked)
    made.__doc__, made.__pydantic_config__ = about, ConfigDict(extra=extra)
    return made
