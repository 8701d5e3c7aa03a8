"""Draw a step's candidates from the generator."""

from collections.abc import Coroutine, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from midharness.core import seeds
from midharness.core.actions import (
    BASH_TOOL,
    FENCE_OPENING,
    ActionStyle,
    InvalidActionError,
    close_after_one_command,
    parse_action,
)
from midharness.core.errors import ModelError
from midharness.core.events import CandidateGrew, CandidateSampled
from midharness.core.history import History
from midharness.core.models.protocol import Model, Request
from midharness.core.protocols import EventSink


@dataclass(frozen=True)
class Sampler:
    model: Model
    style: ActionStyle
    samples: int = 8
    temperature: float = 0.8
    max_tokens: int = 16_384

    def draws(
        self, step: int, history: History, seed: int, emit: EventSink
    ) -> Iterator[Coroutine[Any, Any, CandidateSampled]]:
        """One request a sample, each with its own seed: few servers honour `n`."""
        request = Request(history.messages(), self.temperature, self.max_tokens, seed)
        if self.style == "tools":
            request = replace(request, tools=[BASH_TOOL])
        else:
            request = replace(request, opening=FENCE_OPENING, completed=close_after_one_command)
        for index in range(self.samples):
            own_seed = seeds.derive(seed, "sample", index)
            yield self._draw(step, index, replace(request, seed=own_seed), emit)

    @staticmethod
    def resolve(winner: int, candidates: Sequence[CandidateSampled]) -> CandidateSampled:
        """The winner, or if its request failed, the first sample that did arrive."""
        for candidate in (candidates[winner], *candidates):
            if candidate.reply:
                return candidate
        raise ModelError(candidates[0].problem)

    async def _draw(
        self, step: int, index: int, request: Request, emit: EventSink
    ) -> CandidateSampled:
        reply, action, problem = None, None, ""
        try:
            reply = await self.model.complete(
                request, lambda text: emit(CandidateGrew(step=step, index=index, text=text))
            )
            action = parse_action(reply, self.style)
        except (ModelError, InvalidActionError) as error:
            problem = str(error)
        candidate = CandidateSampled(
            step=step, index=index, reply=reply, action=action, problem=problem
        )
        emit(candidate)
        return candidate
