"""Sample candidates, have them judged, and return one."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from midharness.core import events, seeds
from midharness.core.actions import Action
from midharness.core.history import History
from midharness.core.protocols import EventSink
from midharness.core.selection.briefing import Briefing
from midharness.core.selection.results import Comparison, Stage
from midharness.core.selection.sampler import Sampler
from midharness.core.selection.schedules import Pair, Schedule
from midharness.core.selection.verifiers import Verifier
from midharness.core.tasks import running


@dataclass
class Selector:
    sampler: Sampler
    verifier: Verifier
    schedule: Schedule
    seed: int
    emit: EventSink
    emitted_pieces: set[str] = field(default_factory=set)

    async def select(self, step: int, history: History) -> events.CandidateSampled:
        seed = seeds.derive(self.seed, step)
        self.emit(events.StepStarted(step=step, samples=self.sampler.samples))
        self.emit(
            events.JudgementStarted(
                step=step,
                verifier=self.verifier.name,
                schedule=self.schedule.name,
                model=self.verifier.model.name,
                seed=seed,
            )
        )
        async with running(self.sampler.draws(step, history, seed, self.emit)) as draws:
            ranking = await self.schedule.run(_Tournament(self, step, history, seed, draws))
        winner = self.sampler.resolve(ranking.winner, [draw.result() for draw in draws])
        ranking = ranking.model_copy(update={"winner": winner.index})
        self.emit(events.Selected(step=step, ranking=ranking))
        return winner


class _Tournament:
    def __init__(
        self,
        selector: Selector,
        step: int,
        history: History,
        seed: int,
        draws: Sequence[asyncio.Task[events.CandidateSampled]],
    ) -> None:
        self._selector, self._emit = selector, selector.emit
        self._step, self._history, self._draws = step, history, draws
        self._actions: dict[int, Action] = {}
        self.samples, self.seed = len(draws), seed

    async def entrants(self) -> AsyncIterator[int]:
        first_with: dict[object, int] = {}
        # In sample order, so that the result does not depend on which reply was quickest.
        for draw in self._draws:
            candidate = await draw
            if candidate.action is None:
                continue
            index, twin = candidate.index, first_with.get(candidate.action.identity)
            self._emit(events.CandidateEntered(step=self._step, index=index, merged_into=twin))
            if twin is None:
                first_with[candidate.action.identity] = index
                self._actions[index] = candidate.action
                yield index

    async def play(
        self, stage: Stage, pairs: Sequence[Pair], pivots: Sequence[int] = ()
    ) -> list[Comparison]:
        self._emit(
            events.StageStarted(
                step=self._step, stage=stage, pairs=tuple(pairs), pivots=tuple(pivots)
            )
        )
        async with running(self._compare(stage, a, b) for a, b in pairs) as comparisons:
            return await asyncio.gather(*comparisons)

    async def _compare(self, stage: Stage, a: int, b: int) -> Comparison:
        verdict = await self._selector.verifier.compare(
            self._briefing, self._actions[a], self._actions[b], self.seed
        )
        comparison = Comparison(a=a, b=b, stage=stage, verdict=verdict)
        self._emit(events.Compared(step=self._step, comparison=comparison))
        return comparison

    @cached_property
    def _briefing(self) -> Briefing:
        briefing = Briefing.of(self._history, self._selector.verifier.instructions)
        for piece in briefing.pieces:
            if piece.id not in self._selector.emitted_pieces:
                self._selector.emitted_pieces.add(piece.id)
                self._emit(piece)
        return briefing
