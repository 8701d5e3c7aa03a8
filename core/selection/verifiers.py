"""How two actions are compared."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Protocol

from midharness.core.actions import Action
from midharness.core.errors import ModelError
from midharness.core.models.protocol import Model, Reply, Request
from midharness.core.selection import verdicts
from midharness.core.selection.briefing import Briefing, quoted
from midharness.core.selection.results import Verdict, VerifierCall
from midharness.core.selection.template import PromptTemplate, builtin


class Verifier(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def model(self) -> Model: ...

    @property
    def instructions(self) -> str: ...

    @property
    def has_edited_prompt(self) -> bool: ...

    async def compare(self, briefing: Briefing, a: Action, b: Action, seed: int) -> Verdict: ...


@dataclass(frozen=True)
class Form:
    """What a verifier is asked to write, and how that is read."""

    request: Request
    read: Callable[[Reply, str], Verdict]


_GREEDY = Request(messages=(), temperature=0, max_tokens=2048, seed=0, thinking=False)
FORMS = {
    "pairwise": Form(
        replace(_GREEDY, json_schema=verdicts.REASONED_SCHEMA, opening='{"reasoning": "'),
        verdicts.read_reasoned,
    ),
    "decision": Form(
        replace(_GREEDY, max_tokens=1, labels=("A", "B"), opening="The correct answer is"),
        verdicts.read_decision,
    ),
}


@dataclass(frozen=True)
class ModelVerifier:
    name: str
    model: Model
    both_orders: bool = False
    """Also ask with A and B swapped, and average. This cancels a model's taste for one position."""
    edited: PromptTemplate | None = None

    @property
    def instructions(self) -> str:
        return self._template.instructions

    @property
    def has_edited_prompt(self) -> bool:
        return self._template != builtin(self.name)

    @property
    def _template(self) -> PromptTemplate:
        return self.edited or builtin(self.name)

    async def compare(self, briefing: Briefing, a: Action, b: Action, seed: int) -> Verdict:
        orders = (False, True) if self.both_orders else (False,)
        answers = await asyncio.gather(*(self._ask(briefing, a, b, seed, swap) for swap in orders))
        return answers[0] if len(answers) == 1 else _averaged(*answers)

    async def _ask(
        self, briefing: Briefing, a: Action, b: Action, seed: int, swapped: bool
    ) -> Verdict:
        """The verdict is in the order shown."""
        form, (first, second) = FORMS[self.name], (b, a) if swapped else (a, b)
        question = self._template.ask(briefing.state, quoted(first), quoted(second))
        reply = None
        try:
            request = replace(form.request, messages=briefing.messages(question), seed=seed)
            reply = await self.model.complete(request)
            verdict = form.read(reply, question)
        except ModelError as error:
            verdict = verdicts.invalid(str(error))
        call = VerifierCall(
            prompt=briefing.id,
            question=question,
            swapped=swapped,
            reply=reply,
            prefers_first_shown=verdict.preference,
        )
        return verdict.model_copy(update={"calls": (call,)})


def _averaged(forward: Verdict, swapped: Verdict) -> Verdict:
    calls = forward.calls + swapped.calls
    if forward.preference is None or swapped.preference is None:
        return Verdict(preference=None, problem=forward.problem or swapped.problem, calls=calls)
    return Verdict(
        preference=fmean([forward.preference, 1 - swapped.preference]),
        weight=fmean([forward.weight, swapped.weight]),
        reasoning=forward.reasoning
        and f"{forward.reasoning}\n\nWith A and B swapped: {swapped.reasoning}",
        calls=calls,
    )
