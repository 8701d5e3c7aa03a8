"""Sample candidates, have them judged, and return one."""

from dataclasses import dataclass

from midharness.core import events, seeds
from midharness.core.history import History
from midharness.core.selection.briefing import Briefing
from midharness.core.selection.judge import Judge
from midharness.core.selection.sampler import Sampler
from midharness.core.tasks import running


@dataclass
class Selector:
    sampler: Sampler
    judge: Judge
    seed: int

    async def select(self, step: int, history: History) -> events.CandidateSampled:
        seed, judge, emit = seeds.derive(self.seed, step), self.judge, self.judge.emit
        emit(events.StepStarted(step=step, samples=self.sampler.samples))
        emit(started := judge.opening(step, seed))
        async with running(self.sampler.draws(step, history, seed, emit)) as draws:
            ranking = await judge.rank(
                started, draws, lambda: Briefing.of(history, judge.verifier.instructions)
            )
        winner = self.sampler.resolve(ranking.winner, [draw.result() for draw in draws])
        ranking = ranking.model_copy(update={"winner": winner.index})
        emit(events.Selected(step=step, ranking=ranking))
        return winner
