"""The OpenAPI document, made from the table of operations and the library's own annotations and docstrings."""

import inspect
from dataclasses import MISSING, fields, is_dataclass
from datetime import datetime, timedelta
from types import NoneType
from typing import Any, Literal, get_args, get_origin, is_typeddict

import stet
from stet.facades.operations import Operation
from stet.model.records import Channel
from stet.model.results import Confidence, Hit, Hits
from stet.remote import wire
from stet.server.dispatch import handler
from stet.server.operations import OPERATIONS
from stet.server.tokens import Grant

Schema = dict[str, Any]
_SIMPLE: dict[Any, Schema] = {
    str: {"type": "string"},
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"type": "boolean"},
    NoneType: {"type": "null"},
    datetime: {"type": "string", "format": "date-time"},
    timedelta: {"type": "number", "description": "Seconds."},
    bytes: {"type": "string", "description": "Hexadecimal."},
    Any: {},
}
_FAILURES = {
    400: "An argument cannot be used. Nothing was changed.",
    401: "The token is missing, wrong, expired or revoked.",
    403: "The token's role, tenant or projects do not allow it.",
    404: "No such memory, key or project is visible from here.",
    409: "The store has changed since the erasure was planned.",
    413: "The request is too large.",
    421: "The server does not go by that name.",
    429: "Too many requests.",
    503: "The store or the model is unavailable. See `retryable`.",
}
_PARAMETERS = {
    "project": ("query", str, "A name, or * to read all. Left out: the global scope, or a token's only project."),
    wire.REPOSITORY: ("header", str, 'In place of a name, a git checkout: ["folder", "first commit", "remote"].'),
    wire.CHANNEL: ("header", Channel, "With an owner's token, `agent` acts with an agent's rights."),
    wire.TENANT: ("header", str, "The token's tenant, or one of its users as TENANT/@USER. Percent-encoded."),
    wire.KEY: ("header", str, "Sent again with the same token within a day, the write is not made again."),
}  # fmt: skip


def document() -> Schema:
    schemas = _Schemas()
    error = _object({"type": _SIMPLE[str], "message": _SIMPLE[str], "retryable": _SIMPLE[bool]})
    schemas.named["Failure"] = _object({"error": error})
    paths = {operation.route: {"post": _operation(operation, schemas)} for operation in OPERATIONS.values()}
    paths["/v1/whoami"] = {"get": _getter("whoami", "What this token allows.", _json(schemas.of(Grant)))}
    paths["/metrics"] = {"get": _getter("metrics", "For Prometheus.", {"text/plain": {"schema": _SIMPLE[str]}})}
    health = _getter("health", "Whether the server can reach its store.", _json(_object({"status": _SIMPLE[str]})))
    paths["/health"] = {"get": health | {"security": []}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Stet", "version": stet.__version__, "description": "Long-term memory for AI agents."},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas.named,
            "parameters": {
                name: {"name": name, "in": where, "description": about, "schema": schemas.of(hint)}
                for name, (where, hint, about) in _PARAMETERS.items()
            },
            "responses": {
                str(status): {"description": about, "content": _json(_link("schemas", "Failure"))}
                for status, about in _FAILURES.items()
            },
        },
    }


def _operation(operation: Operation, schemas: "_Schemas") -> Schema:
    function = handler(operation)
    _, *parameters = inspect.signature(function).parameters.values()
    body = {name: schemas.of(hint) for name, hint in wire.hints(function).items()}
    for parameter in (p for p in parameters if isinstance(p.default, str | int | float)):
        body[parameter.name] = body[parameter.name] | {"default": parameter.default}
    required = [p.name for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    result = schemas.of(hint := wire.returned_by(function))
    takes_key = operation.writes and not operation.resumes
    needs = f"Needs the role {operation.role}{', for all projects' if operation.is_tenant_wide else ''}."
    about = dict.fromkeys([inspect.getdoc(operation.function), inspect.getdoc(function), needs])
    return {
        "operationId": operation.member.replace(".", "_"),
        "tags": [operation.member.rpartition(".")[0] or "memories"],
        "description": "\n\n".join(filter(None, about)),
        "parameters": [_link("parameters", name) for name in _PARAMETERS if name != wire.KEY or takes_key],
        "requestBody": {"required": bool(required), "content": _json(_object(body, required))},
        "responses": _responses(_json(result if wire.is_object(hint) else _object({wire.RESULT: result}))),
    }


def _getter(name: str, about: str, content: Schema) -> Schema:
    return {"operationId": name, "tags": ["server"], "description": about, "responses": _responses(content)}


def _responses(content: Schema) -> Schema:
    failures = {str(status): _link("responses", str(status)) for status in _FAILURES}
    return {"200": {"description": "Done.", "content": content}, **failures}


class _Schemas:
    def __init__(self) -> None:
        self.named: dict[str, Schema] = {}
        self._kinds: dict[type, str] = {}

    def of(self, hint: Any) -> Schema:
        parts = get_args(hint)
        if len(alternatives := wire.alternatives(hint)) > 1:
            return {"anyOf": [self.of(part) for part in alternatives]}
        if get_origin(hint) is Literal:
            return {"enum": list(parts)}
        if wire.container(hint) is dict:
            return {"type": "object", "additionalProperties": self.of(parts[1])}
        if get_origin(hint) is tuple and ... not in parts:
            return {"type": "array", "prefixItems": [self.of(part) for part in parts]}
        if wire.container(hint) is list:
            return {"type": "array", "items": self.of(parts[0])}
        return _link("schemas", self._name(hint)) if wire.is_object(hint) else _SIMPLE[hint]

    def _name(self, kind: Any) -> str:
        if kind not in self._kinds:
            is_taken = kind.__name__ in self._kinds.values()
            name = self._kinds[kind] = f"{kind.__module__}.{kind.__name__}" if is_taken else kind.__name__
            self.named[name] = self._described(kind)
        return self._kinds[kind]

    def _described(self, kind: Any) -> Schema:
        hints = (
            {"hits": list[Hit], "confidence": Confidence, "degraded": str | None} if kind is Hits else wire.hints(kind)
        )
        required = list(hints)
        if is_typeddict(kind):
            required = [name for name in hints if name in kind.__required_keys__]
        elif is_dataclass(kind):
            required = [f.name for f in fields(kind) if f.name in hints and f.default is f.default_factory is MISSING]
        about = kind.__doc__ if kind.__doc__ and not kind.__doc__.startswith(f"{kind.__name__}(") else ""
        schema = _object({name: self.of(hint) for name, hint in hints.items()}, required)
        return schema | ({"description": inspect.cleandoc(about)} if about else {})


def _object(properties: dict[str, Schema], required: list[str] | None = None) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties) if required is None else required}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _link(section: str, name: str) -> Schema:
    return {"$ref": f"#/components/{section}/{name}"}
