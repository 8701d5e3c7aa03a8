"""Everything that happens in a session. Screens, printed output and storage all read this stream.

Steps count from 1 and candidates from 0. A step can be judged more than once, so the events of a
judgement carry its number; 0 is the one that chose what ran.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from midharness.core.actions import Action
from midharness.core.models.protocol import Reply
from midharness.core.record import Record
from midharness.core.risk import Risk
from midharness.core.selection.results import Comparison, Ranking, Stage

Status = Literal["finished", "error", "limit", "needs_approval", "interrupted"]


class SessionStarted(Record):
    type: Literal["session_started"] = "session_started"
    id: str
    task: str
    model: str
    project: str | None = None
    """None where no sandbox of ours runs the commands."""
    settings: dict[str, Any] = {}


class Notice(Record):
    type: Literal["notice"] = "notice"
    text: str


class PromptExtended(Record):
    """A piece of text that follows piece `parent`. A prompt is the chain that leads to its last."""

    type: Literal["prompt_extended"] = "prompt_extended"
    id: str
    parent: str | None
    role: Literal["system", "user"]
    text: str


class SessionEnded(Record):
    type: Literal["session_ended"] = "session_ended"
    status: Status
    message: str


class StepEvent(Record):
    step: int


class StepStarted(StepEvent):
    type: Literal["step_started"] = "step_started"
    samples: int


class CandidateSampled(StepEvent):
    type: Literal["candidate_sampled"] = "candidate_sampled"
    index: int
    reply: Reply | None = None
    action: Action | None = None
    problem: str = ""
    """Why there is no action."""


class JudgementEvent(StepEvent):
    judgement: int = 0


class JudgementStarted(JudgementEvent):
    type: Literal["judgement_started"] = "judgement_started"
    verifier: str
    schedule: str
    model: str
    seed: int


class CandidateEntered(JudgementEvent):
    """A valid candidate joins the tournament, or merges into one that has."""

    type: Literal["candidate_entered"] = "candidate_entered"
    index: int
    merged_into: int | None = None


class StageStarted(JudgementEvent):
    type: Literal["stage_started"] = "stage_started"
    stage: Stage
    pairs: tuple[tuple[int, int], ...]
    pivots: tuple[int, ...] = ()


class Compared(JudgementEvent):
    type: Literal["compared"] = "compared"
    comparison: Comparison


class Selected(JudgementEvent):
    type: Literal["selected"] = "selected"
    ranking: Ranking


class ApprovalRequested(StepEvent):
    type: Literal["approval_requested"] = "approval_requested"
    action: Action
    risks: tuple[Risk, ...]


class ApprovalDecided(StepEvent):
    type: Literal["approval_decided"] = "approval_decided"
    approved: bool


class CommandStarted(StepEvent):
    type: Literal["command_started"] = "command_started"
    command: str


class OutputArrived(StepEvent):
    type: Literal["output_arrived"] = "output_arrived"
    text: str


class Outcome(Record):
    """How a command ended. Its output is in the `OutputArrived` events before it."""

    exit_status: int
    seconds: float
    directory: str
    characters: int
    """The length of the output, counting what was cut."""
    timed_out: bool = False
    note: str = ""
    """What the model and the user should know: a limit that was hit, a shell that restarted."""


class CommandFinished(StepEvent):
    type: Literal["command_finished"] = "command_finished"
    outcome: Outcome


Event = Annotated[
    SessionStarted
    | Notice
    | PromptExtended
    | StepStarted
    | CandidateSampled
    | JudgementStarted
    | CandidateEntered
    | StageStarted
    | Compared
    | Selected
    | ApprovalRequested
    | ApprovalDecided
    | CommandStarted
    | OutputArrived
    | CommandFinished
    | SessionEnded,
    Field(discriminator="type"),
]


class Preparing(Record):
    text: str
    share_done: float | None = None


class CandidateGrew(StepEvent):
    index: int
    text: str


Progress = Preparing | CandidateGrew
"""Shown live but not stored, since the next event supersedes it."""
