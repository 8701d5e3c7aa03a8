"""Judge stored candidates again. The new verifier is given the evidence that the first one had."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from midharness.core import assembly, events
from midharness.core.errors import UsageError
from midharness.core.protocols import EventSink
from midharness.core.selection.briefing import Briefing
from midharness.core.selection.judge import Judge
from midharness.core.selection.results import Comparison
from midharness.core.selection.schedules import Pair
from midharness.core.settings import Settings
from midharness.core.settings_sources import load_settings, stored_settings
from midharness.core.step_view import StepView
from midharness.core.view import SessionView


@dataclass(frozen=True)
class Rejudging:
    steps: Sequence[int] = ()
    """If empty, all that had a tournament."""
    pair: Pair | None = None
    """Judge only these two, shown in this order."""
    of: int = 0
    """The judgement beside whose verdict that pair's is kept."""
    flags: Mapping[str, Any] = field(default_factory=dict)
    prompt: str = ""
    """An edited template."""


def settings_for(view: SessionView, flags: Mapping[str, Any]) -> Settings:
    if view.imported:
        return load_settings(Path.cwd(), flags).settings
    stored = view.settings
    if flags.get("model"):  # It is meant for the verifier: nothing else is called.
        stored = {key: value for key, value in stored.items() if not key.startswith("verifier_")}
    return stored_settings(stored, flags)


async def rejudge(
    view: SessionView, wanted: Rejudging, store: EventSink, display: EventSink
) -> int:
    """Return the new judgement's number."""

    def emit(event: events.Event | events.Progress) -> None:
        store(event)
        display(event)

    steps, number = _steps(view, wanted), time.time_ns() // 1000
    settings = settings_for(view, wanted.flags)
    async with AsyncExitStack() as stack:
        judge = await assembly.open_judge(
            settings, assembly.Models(stack, display), emit, wanted.prompt
        )
        judge.known_pieces = set(view.prompt_pieces)
        for step in steps:
            assert step.judgement
            call = step.judgement.comparisons[0].verdict.calls[0]
            directory = view.directory_before(step.number)
            briefing = Briefing.again(
                call, view.prompt_pieces, judge.verifier.instructions, directory
            )
            # The same seed gives the same ring, so that any difference is the verifier's.
            started = judge.opening(step.number, step.judgement.started.seed, number)
            if wanted.pair:
                emit(await _one_pair(judge, started, step, judge.publish(briefing), wanted))
            else:
                await _whole_step(judge, started, step, briefing)
    return number


def can_rejudge(step: StepView) -> bool:
    comparisons = step.judgement.comparisons if step.judgement and step.winner else []
    return bool(comparisons and comparisons[0].verdict.calls)


def _steps(view: SessionView, wanted: Rejudging) -> list[StepView]:
    possible = {step.number: step for step in view.steps if can_rejudge(step)}
    if not possible:
        raise UsageError("No step of this session compared candidates. Choose another session.")
    if lacking := set(wanted.steps) - possible.keys():
        numbers = ", ".join(map(str, possible))
        raise UsageError(f"Step {min(lacking)} compared no candidates. These did: {numbers}.")
    steps = [possible[number] for number in sorted(set(wanted.steps) or possible)]
    if wanted.pair and len(steps) > 1:
        raise UsageError("A pair belongs to one step. Give one --step.")
    if wanted.pair and not steps[0].judgements[wanted.of].between(*wanted.pair):
        raise UsageError("Those two were not compared. See `midharness show --verdicts`.")
    return steps


async def _whole_step(
    judge: Judge, started: events.JudgementStarted, step: StepView, briefing: Briefing
) -> None:
    draws = [asyncio.Future[events.CandidateSampled]() for _ in step.candidates]
    for draw, (_, candidate) in zip(draws, sorted(step.candidates.items()), strict=True):
        draw.set_result(candidate)
    judge.emit(started)
    ranking = await judge.rank(started, draws, lambda: briefing)
    judge.emit(events.Selected(step=step.number, judgement=started.judgement, ranking=ranking))


async def _one_pair(
    judge: Judge,
    started: events.JudgementStarted,
    step: StepView,
    briefing: Briefing,
    wanted: Rejudging,
) -> events.VerdictRetried:
    assert wanted.pair
    a, b = wanted.pair
    old = step.judgements[wanted.of].between(a, b)
    first, second = step.candidates[a].action, step.candidates[b].action
    assert old and first and second
    verdict = await judge.verifier.compare(briefing, first, second, started.seed)
    new = Comparison(a=a, b=b, stage=old.stage, verdict=verdict)
    return events.VerdictRetried(
        step=step.number, judgement=wanted.of, judge=started, comparison=new
    )
