"""Builds the OpenAPI document from the table of operations and the library's own annotations and docstrings."""

import inspect
from collections.abc import Mapping
from typing import Any

import stet
from stet.facades.operations import Operation
from stet.model.records import Channel
from stet.remote import wire
from stet.server.dispatch import handler
from stet.server.operations import OPERATIONS
from stet.server.schemas import Schema, json_schemas
from stet.server.tokens import Grant

_TEXT = {"type": "string"}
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
    """Return the OpenAPI document."""
    functions = [handler(operation) for operation in OPERATIONS.values()]
    schemas, named = json_schemas([str, Channel, Grant, *map(wire.returned_by, functions)], functions)
    named["Failure"] = _object({"error": _object({"type": _TEXT, "message": _TEXT, "retryable": {"type": "boolean"}})})
    paths = {operation.route: {"post": _operation(operation, schemas)} for operation in OPERATIONS.values()}
    paths["/v1/whoami"] = {"get": _getter("whoami", "What this token allows.", _json(schemas[Grant]))}
    paths["/metrics"] = {"get": _getter("metrics", "For Prometheus.", {"text/plain": {"schema": _TEXT}})}
    health = _getter("health", "Whether the server can reach its store.", _json(_object({"status": _TEXT})))
    paths["/health"] = {"get": health | {"security": []}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Stet", "version": stet.__version__, "description": "Long-term memory for AI agents."},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": named,
            "parameters": {
                name: {"name": name, "in": where, "description": about, "schema": schemas[hint]}
                for name, (where, hint, about) in _PARAMETERS.items()
            },
            "responses": {
                str(status): {"description": about, "content": _json(_link("schemas", "Failure"))}
                for status, about in _FAILURES.items()
            },
        },
    }


def _operation(operation: Operation, schemas: Mapping[Any, Schema]) -> Schema:
    function = handler(operation)
    hint = wire.returned_by(function)
    body, result = schemas[function], schemas[hint]
    takes_key = operation.writes and not operation.resumes
    needs = f"Needs the role {operation.role}{', for all projects' if operation.is_tenant_wide else ''}."
    about = dict.fromkeys([inspect.getdoc(operation.function), inspect.getdoc(function), needs])
    return {
        "operationId": operation.member.replace(".", "_"),
        "tags": [operation.member.rpartition(".")[0] or "memories"],
        "description": "\n\n".join(filter(None, about)),
        "parameters": [_link("parameters", name) for name in _PARAMETERS if name != wire.KEY or takes_key],
        "requestBody": {"required": "required" in body, "content": _json(body)},
        "responses": _responses(_json(result if wire.is_object(hint) else _object({wire.RESULT: result}))),
    }


def _getter(name: str, about: str, content: Schema) -> Schema:
    return {"operationId": name, "tags": ["server"], "description": about, "responses": _responses(content)}


def _responses(content: Schema) -> Schema:
    failures = {str(status): _link("responses", str(status)) for status in _FAILURES}
    return {"200": {"description": "Done.", "content": content}, **failures}


def _object(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _link(section: str, name: str) -> Schema:
    return {"$ref": f"#/components/{section}/{name}"}
