"""Hold a tournament between a step's candidates, whether they are new or stored."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from midharness.core import events
from midharness.core.actions import Action
from midharness.core.protocols import EventSink
from midharness.core.selection.briefing import Briefing
from midharness.core.selection.results import Comparison, Ranking, Stage
from midharness.core.selection.schedules import Pair, Schedule
from midharness.core.selection.verifiers import Verifier
from midharness.core.tasks import running

Draws = Sequence[Awaitable[events.CandidateSampled]]


@dataclass
class Judge:
    verifier: Verifier
    schedule: Schedule
    emit: EventSink
    known_pieces: set[str] = field(default_factory=set)

    def opening(self, step: int, seed: int, judgement: int = 0) -> events.JudgementStarted:
        return events.JudgementStarted(
            step=step,
            judgement=judgement,
            verifier=self.verifier.name,
            schedule=self.schedule.name,
            model=self.verifier.model.name,
            seed=seed,
            edited_prompt=self.verifier.has_edited_prompt,
        )

    async def rank(
        self, started: events.JudgementStarted, draws: Draws, brief: Callable[[], Briefing]
    ) -> Ranking:
        """`brief` is called only if something has to be compared."""
        return await self.schedule.run(_Tournament(self, started, draws, brief))

    def publish(self, briefing: Briefing) -> Briefing:
        for piece in briefing.pieces:
            if piece.id not in self.known_pieces:
                self.known_pieces.add(piece.id)
                self.emit(piece)
        return briefing


class _Tournament:
    def __init__(
        self,
        judge: Judge,
        started: events.JudgementStarted,
        draws: Draws,
        brief: Callable[[], Briefing],
    ) -> None:
        self._judge, self._draws, self._brief = judge, draws, brief
        self._where = started.model_dump(include={"step", "judgement"})
        self._actions: dict[int, Action] = {}
        self.samples, self.seed = len(draws), started.seed

    async def entrants(self) -> AsyncIterator[int]:
        first_with: dict[object, int] = {}
        # In sample order, so that the result does not depend on which reply was quickest.
        for draw in self._draws:
            candidate = await draw
            if candidate.action is None:
                continue
            index, twin = candidate.index, first_with.get(candidate.action.identity)
            self._judge.emit(events.CandidateEntered(**self._where, index=index, merged_into=twin))
            if twin is None:
                first_with[candidate.action.identity] = index
                self._actions[index] = candidate.action
                yield index

    async def play(
        self, stage: Stage, pairs: Sequence[Pair], pivots: Sequence[int] = ()
    ) -> list[Comparison]:
        self._judge.emit(
            events.StageStarted(
                **self._where, stage=stage, pairs=tuple(pairs), pivots=tuple(pivots)
            )
        )
        async with running(self._compare(stage, a, b) for a, b in pairs) as comparisons:
            return await asyncio.gather(*comparisons)

    async def _compare(self, stage: Stage, a: int, b: int) -> Comparison:
        verdict = await self._judge.verifier.compare(
            self._briefing, self._actions[a], self._actions[b], self.seed
        )
        comparison = Comparison(a=a, b=b, stage=stage, verdict=verdict)
        self._judge.emit(events.Compared(**self._where, comparison=comparison))
        return comparison

    @cached_property
    def _briefing(self) -> Briefing:
        return self._judge.publish(self._brief())
