"""The wording of a verifier's prompt, in a form that a person can edit."""

import re
from dataclasses import dataclass
from functools import cache
from string import Template

from midharness.core import prompts
from midharness.core.actions import FINISH_MARKER
from midharness.core.errors import UsageError

DIVIDER = "=== question ==="


@dataclass(frozen=True)
class PromptTemplate:
    """The task and the history go between the two parts."""

    instructions: str
    question: str
    """With $a and $b for the candidates, and $state for the shell's directory."""

    @classmethod
    def parse(cls, text: str, verifier: str) -> "PromptTemplate":
        """With no divider, the text is the instructions alone."""
        text = "\n".join(text.splitlines())
        instructions, *rest = re.split(rf"(?im)^\s*{DIVIDER}\s*$", text, maxsplit=1)
        question = rest[0].strip() if rest else builtin(verifier).question
        if not (instructions.strip() and {"a", "b"} <= {*Template(question).get_identifiers()}):
            raise UsageError(
                f"The prompt needs instructions and, after a line `{DIVIDER}`, a question that "
                "holds $a and $b. Start from `midharness rejudge --show-prompt`."
            )
        return cls(instructions.strip(), question)

    @property
    def text(self) -> str:
        return f"{self.instructions}\n\n{DIVIDER}\n{self.question}"

    def ask(self, state: str, a: str, b: str) -> str:
        return Template(self.question).safe_substitute(state=state, a=a, b=b)


@cache
def builtin(verifier: str) -> PromptTemplate:
    return PromptTemplate(
        prompts.render("verifier", marker=FINISH_MARKER, form=prompts.render(verifier)),
        prompts.render(f"{verifier}_question", state="$state", a="$a", b="$b"),
    )
