"""Read a verifier's reply."""

import json
import math
import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from midharness.core.models.protocol import Reply
from midharness.core.selection.results import Verdict
from midharness.core.selection.scoring import margin_weight
from midharness.core.text import well_formed

_Score = Annotated[float, Field(ge=1, le=10)]


class _Scores(BaseModel):
    A: _Score
    B: _Score


class _Reasoned(BaseModel):
    reasoning: str = ""
    scores: _Scores
    winner: Annotated[Literal["A", "B", "TIE"], BeforeValidator(lambda w: str(w).strip().upper())]


def _object(**properties: object) -> dict[str, Any]:
    closed = {"required": [*properties], "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


_POINTS = {"type": "integer", "enum": [*range(1, 11)]}
REASONED_SCHEMA = _object(
    reasoning={"type": "string"},
    scores=_object(A=_POINTS, B=_POINTS),
    winner={"type": "string", "enum": ["A", "B", "TIE"]},
)
"""What is asked for. Reading is more forgiving, since not every server enforces it."""


def invalid(problem: str, reasoning: str = "") -> Verdict:
    return Verdict(preference=None, problem=problem, reasoning=reasoning)


def read_reasoned(reply: Reply, question: str) -> Verdict:
    if reply.cut_off:
        return invalid("the reply was cut off")
    found = _own_json(reply.text, question)
    if found is None:
        return invalid("the reply holds no JSON verdict")
    try:
        parsed = _Reasoned.model_validate(found)
    except ValidationError as error:
        fault = error.errors()[0]
        return invalid(f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}")
    a, b, reasoning = parsed.scores.A, parsed.scores.B, well_formed(parsed.reasoning)
    if a != b and parsed.winner != ("A" if a > b else "B"):
        return invalid(f"the winner {parsed.winner} contradicts the scores {a:g}:{b:g}", reasoning)
    return Verdict(
        preference={"A": 1.0, "B": 0.0, "TIE": 0.5}[parsed.winner],
        weight=margin_weight(a, b),
        scores=(a, b),
        reasoning=reasoning,
    )


def read_decision(reply: Reply, question: str) -> Verdict:
    """The softmax of the two labels. A server without log-probabilities gives a plain vote."""
    if reply.label_logprobs:
        a, b = (math.exp(reply.label_logprobs.get(label, -math.inf)) for label in "AB")
        if a + b:
            return Verdict(preference=a / (a + b))
    if reply.text in ("A", "B"):
        return Verdict(preference=float(reply.text == "A"))
    return invalid("the reply is neither A nor B")


def _own_json(text: str, question: str) -> object:
    """The last outermost JSON object with a winner that is not a quotation from a candidate."""
    decoder, found, end = json.JSONDecoder(strict=False), None, 0
    quoted = _letters(question)
    for brace in re.finditer(r'\{\s*"', text):
        if brace.start() < end:
            continue
        try:
            value, end = decoder.raw_decode(text, brace.start())
        except (ValueError, RecursionError):
            continue
        if "winner" in value and _letters(text[brace.start() : end]) not in quoted:
            found = value
    return found


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)
