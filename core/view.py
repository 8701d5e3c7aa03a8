"""The state of a session, folded from its events. Live screens and replays use the same fold."""

from dataclasses import dataclass, field
from typing import Literal

from midharness.core import events
from midharness.core.models.protocol import Usage
from midharness.core.protocols import EventSink
from midharness.core.selection import scoring
from midharness.core.selection.results import Comparison, Ranking, Standing

Phase = Literal["sample", "all", "ring", "pivot", "approve", "run", "done"]


@dataclass
class JudgementView:
    started: events.JudgementStarted
    entrants: list[int] = field(default_factory=list)
    merged: dict[int, int] = field(default_factory=dict)
    """For each duplicate, the entrant that stands for it."""
    stages: list[events.StageStarted] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    ranking: Ranking | None = None

    def apply(self, event: events.JudgementEvent) -> None:
        match event:
            case events.CandidateEntered(merged_into=int(twin)):
                self.merged[event.index] = twin
            case events.CandidateEntered():
                self.entrants.append(event.index)
            case events.StageStarted():
                self.stages.append(event)
            case events.Compared():
                self.comparisons.append(event.comparison)
            case events.Selected():
                self.ranking = event.ranking

    @property
    def standings(self) -> tuple[Standing, ...]:
        """The result, or the table so far."""
        if self.ranking:
            return self.ranking.standings
        return scoring.standings(self.entrants, self.comparisons, self.started.seed)

    @property
    def pivots(self) -> set[int]:
        return {pivot for stage in self.stages for pivot in stage.pivots}

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return [pair for stage in self.stages for pair in stage.pairs]

    def between(self, one: int, other: int) -> Comparison | None:
        return next((c for c in self.comparisons if {c.a, c.b} == {one, other}), None)

    @property
    def favoured_position(self) -> Literal["A", "B"] | None:
        """The position that won every call, if one did and that leaves the result in doubt."""
        verdicts = [c.verdict for c in self.comparisons if c.verdict.preference is not None]
        leans = [call.prefers_first_shown or 0 for verdict in verdicts for call in verdict.calls]
        # Asking in both orders cancels the bias; any preference that is left is real.
        real = any(len(v.calls) > 1 and abs((v.preference or 0) - 0.5) > 0.001 for v in verdicts)
        if real or len(leans) < 2:
            return None
        return "A" if min(leans) > 0.5 else "B" if max(leans) < 0.5 else None


@dataclass
class CommandView:
    command: str
    output: list[str] = field(default_factory=list)
    outcome: events.Outcome | None = None


@dataclass
class StepView:
    number: int
    samples: int
    drafts: dict[int, str] = field(default_factory=dict)
    candidates: dict[int, events.CandidateSampled] = field(default_factory=dict)
    judgements: dict[int, JudgementView] = field(default_factory=dict)
    request: events.ApprovalRequested | None = None
    decision: events.ApprovalDecided | None = None
    commands: list[CommandView] = field(default_factory=list)

    def apply(self, event: events.StepEvent) -> None:
        match event:
            case events.CandidateGrew():
                self.drafts[event.index] = event.text
            case events.CandidateSampled():
                self.drafts.pop(event.index, None)
                self.candidates[event.index] = event
            case events.JudgementStarted():
                self.judgements[event.judgement] = JudgementView(event)
            case events.JudgementEvent():
                self.judgements[event.judgement].apply(event)
            case events.ApprovalRequested():
                self.request = event
            case events.ApprovalDecided():
                self.decision = event
            case events.CommandStarted():
                self.commands.append(CommandView(event.command))
            case events.OutputArrived():
                self.commands[-1].output.append(event.text)
            case events.CommandFinished():
                self.commands[-1].outcome = event.outcome

    @property
    def judgement(self) -> JudgementView | None:
        """The one that chose what ran."""
        return self.judgements.get(0)

    @property
    def winner(self) -> events.CandidateSampled | None:
        ranking = self.judgement and self.judgement.ranking
        return self.candidates[ranking.winner] if ranking else None

    @property
    def rejected(self) -> bool:
        return self.decision is not None and not self.decision.approved

    @property
    def phase(self) -> Phase:
        if not self.winner:
            stages = self.judgement.stages if self.judgement else []
            return stages[-1].stage if stages else "sample"
        if self.request and not self.decision:
            return "approve"
        to_run = len(self.winner.action.calls) if self.winner.action and not self.rejected else 0
        return "run" if sum(bool(c.outcome) for c in self.commands) < to_run else "done"


@dataclass
class SessionView:
    started: events.SessionStarted | None = None
    ended: events.SessionEnded | None = None
    preparing: events.Preparing | None = None
    notices: list[str] = field(default_factory=list)
    prompt_pieces: dict[str, events.PromptExtended] = field(default_factory=dict)
    steps: list[StepView] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def apply(self, event: events.Event | events.Progress) -> None:
        if spent := usage_of(event):
            self.usage += spent
        match event:
            case events.SessionStarted():
                self.started = event
            case events.SessionEnded():
                self.ended = event
            case events.Preparing():
                self.preparing = event
            case events.Notice():
                self.notices.append(event.text)
            case events.PromptExtended():
                self.prompt_pieces[event.id] = event
            case events.StepStarted():
                self.steps.append(StepView(event.step, event.samples))
            case _:
                self.steps[event.step - 1].apply(event)


def usage_of(event: events.Event | events.Progress) -> Usage | None:
    """What an event cost. Losers and invalid replies count like any other."""
    match event:
        case events.CandidateSampled() if event.reply:
            return event.reply.usage
        case events.Compared():
            return sum((c.reply.usage for c in event.comparison.verdict.calls if c.reply), Usage())
    return None


class Journal:
    """An event sink that passes each event to `sinks` in order, and keeps the view."""

    def __init__(self, *sinks: EventSink) -> None:
        self.view = SessionView()
        self._sinks = sinks

    def __call__(self, event: events.Event | events.Progress) -> None:
        for sink in self._sinks:
            sink(event)
        self.view.apply(event)
