"""The part of a verifier's prompt that all of a step's comparisons share.

It comes first, and each step only adds to it, so a server can cache it and the store can hold each
piece once.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Literal

from midharness.core.actions import Action
from midharness.core.events import PromptExtended
from midharness.core.history import History
from midharness.core.models.protocol import Message
from midharness.core.selection.results import VerifierCall

SHOWN_CHARACTERS = 6000

Pieces = Mapping[str, PromptExtended]


@dataclass(frozen=True)
class Briefing:
    pieces: list[PromptExtended]
    state: str = ""

    @classmethod
    def of(cls, history: History, instructions: str) -> "Briefing":
        return cls._chained(instructions, _texts(history), history.directory)

    @classmethod
    def again(
        cls, call: VerifierCall, pieces: Pieces, instructions: str, directory: str
    ) -> "Briefing":
        """The evidence that a stored call was given, under other instructions."""
        return cls._chained(instructions, (p.text for p in _chain(call, pieces)[1:]), directory)

    @classmethod
    def _chained(cls, instructions: str, texts: Iterable[str], directory: str) -> "Briefing":
        pieces: list[PromptExtended] = []
        for text in (instructions, *texts):
            parent = pieces[-1].id if pieces else None
            role: Literal["system", "user"] = "user" if pieces else "system"
            digest = blake2b(f"{parent}{role}{text}".encode(), digest_size=8).hexdigest()
            pieces.append(PromptExtended(id=digest, parent=parent, role=role, text=text))
        return cls(pieces, f"The shell is in {directory or 'the project folder'}.")

    @property
    def id(self) -> str:
        return self.pieces[-1].id

    def messages(self, question: str) -> list[Message]:
        system, *rest = self.pieces
        return [
            {"role": "system", "content": system.text},
            {"role": "user", "content": "\n\n".join([*(piece.text for piece in rest), question])},
        ]


def as_sent(call: VerifierCall, pieces: Pieces) -> list[Message]:
    """Rebuild the exact messages of a stored call."""
    return Briefing(_chain(call, pieces)).messages(call.question)


def _chain(call: VerifierCall, pieces: Pieces) -> list[PromptExtended]:
    chain = [pieces[call.prompt]]
    while (parent := chain[-1].parent) is not None:
        chain.append(pieces[parent])
    return chain[::-1]


def quoted(action: Action) -> str:
    """Inline where that is unambiguous: a small model judges better so."""
    if len(action.text) > SHOWN_CHARACTERS or re.search(r"[`\r\n]", action.text):
        return f"\n{_fenced(action)}"
    return f"`{action.text}`"


def _fenced(action: Action) -> str:
    text, half = action.text, SHOWN_CHARACTERS // 2
    if len(text) > SHOWN_CHARACTERS:
        mark = "[shortened for display only; the real command is complete]"
        text = f"{text[:half]}\n{mark}\n{text[-half:]}"
    return _in_fence(text)


def _in_fence(text: str) -> str:
    """A fence longer than any inside, so that the text cannot pose as part of the prompt."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _texts(history: History) -> Iterator[str]:
    yield history.task
    for turn in history.turns:
        if isinstance(turn, str):
            yield turn
        elif turn.action:
            result = _in_fence("\n".join(turn.observations))
            yield f"The agent ran:\n{_fenced(turn.action)}\nResult:\n{result}"
