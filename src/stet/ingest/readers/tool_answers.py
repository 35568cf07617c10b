"""Finds what a person typed that a client files as a tool's result: an answer to a question, or why they refused."""

import json
import re
from typing import Any

from stet.ingest.source_records import Row, inner, parts_of

Answers = list[tuple[str, str]]
"""Each question, which may be empty, with its answer."""

_REFUSALS = ("The user doesn't want to ", "Permission for this tool use was denied")
_REASON_FOLLOWS = re.compile(r"[Tt]he user (?:said|provided the following reason for the rejection):")
_ADVICE_TO_THE_MODEL = "\n\nNote: The user's next message"


def reason_for_refusal(result: Row) -> str:
    """Return what the user typed on refusing one of Claude Code's tools, or ""."""
    text = "\n".join(parts_of(result.get("content"))) if result.get("is_error") else ""
    found = _REASON_FOLLOWS.search(text) if text.startswith(_REFUSALS) else None
    return text[found.end() :].partition(_ADVICE_TO_THE_MODEL)[0].strip() if found else ""


def of_claude_code(result: Any) -> Answers:
    """Return the answers in a result of AskUserQuestion, each with the note that the user added."""
    return _filled(
        [
            (question, [*parts_of(answer), *parts_of(inner(result, "annotations", question, "notes"))])
            for question, answer in _answers_in(result).items()
        ]
    )


def of_codex(arguments: Any, output: Any) -> Answers:
    """Return the answers to request_user_input. Its arguments and its output are JSON in a string."""
    questions = {str(inner(question, "id")): question for question in _questions_in(_parsed(arguments))}
    return _filled(
        [
            (
                inner(questions, id, "question"),
                [part.removeprefix("user_note: ") for part in parts_of(inner(answer, "answers"))],
            )
            for id, answer in _answers_in(_parsed(output)).items()
        ]
    )


def of_gemini(arguments: Any, output: str) -> Answers:
    """Return the answers to ask_user, which names each question by its index."""
    questions = {str(index): question for index, question in enumerate(_questions_in(arguments))}
    answers = _answers_in(_parsed(output))
    return _filled([(inner(questions, index, "question"), parts_of(answer)) for index, answer in answers.items()])


def _filled(answers: list[tuple[Any, list[str]]]) -> Answers:
    joined = (("".join(parts_of(question)), "\n".join(parts).strip()) for question, parts in answers)
    return [(question, answer) for question, answer in joined if answer]


def _questions_in(arguments: Any) -> list[Any]:
    questions = inner(arguments, "questions")
    return questions if isinstance(questions, list) else []


def _answers_in(output: Any) -> Row:
    answers = inner(output, "answers")
    return answers if isinstance(answers, dict) else {}


def _parsed(text: Any) -> Any:
    try:
        return json.loads(text)
    except (ValueError, TypeError, RecursionError):
        return None
