"""Answer a batch of requests together, token by token."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from midharness.core.errors import ModelSetupError
from midharness.core.models.embedded.prefix_tree import PrefixTree
from midharness.core.models.embedded.weights import Weights
from midharness.core.models.protocol import OnText, Reply, Request, Usage

LONGEST_REPLY = 256
"""In tokens. A small model can repeat itself without end, and the whole batch waits for it."""
MIN_P = 0.15
"""Tokens this much less likely than the likeliest are never drawn: in a command they are noise."""


@dataclass(frozen=True)
class Job:
    request: Request
    on_text: OnText
    on_reply: Callable[[Reply], None]


class Decoder:
    """Keeps the key-value cache from one batch to the next."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._tree = PrefixTree(weights.network)

    @torch.inference_mode()
    def run(self, jobs: Sequence[Job]) -> None:
        drafts = [_Draft(job, self._weights) for job in jobs]
        self._tree.keep_only(draft.prompt for draft in drafts)
        for draft in drafts:
            size = len(self._tree)
            draft.leaf = self._tree.add(draft.prompt)
            draft.cached = len(draft.prompt) - (len(self._tree) - size)
        while drafts:
            logits = self._tree.logits([draft.leaf for draft in drafts])
            drafts = [draft for draft, row in zip(drafts, logits, strict=True) if draft.grow(row)]
            for draft in drafts:
                draft.leaf = self._tree.add(draft.tokens[-1:], draft.leaf)


class _Draft:
    """One reply while it is being written."""

    def __init__(self, job: Job, weights: Weights) -> None:
        self._job, self._request, self._weights = job, job.request, weights
        self._started = time.monotonic()
        self._random = torch.Generator().manual_seed(job.request.seed)
        self._label_logprobs: dict[str, float] = {}
        self.prompt = self._encode_prompt()
        self.tokens: list[int] = []
        self.leaf = self.cached = 0
        context = weights.network.config.max_position_embeddings
        self._room = min(job.request.max_tokens, LONGEST_REPLY, context - len(self.prompt))
        if self._room < 1:
            raise ModelSetupError(
                f"The history has outgrown the model's context of {context:,} tokens. "
                "Give a smaller task, or name a model with a longer context with --model."
            )

    def grow(self, logits: torch.Tensor) -> bool:
        """Choose the next token, and say whether the reply goes on."""
        request = self._request
        if not self.tokens:
            self._label_logprobs = {label: self._logprob(logits, label) for label in request.labels}
        self.tokens.append(self._choose(logits))
        written = str(self._weights.tokenizer.decode(self.tokens, skip_special_tokens=True))
        text = request.opening + written
        self._job.on_text(text)
        completed = request.completed(text) if request.completed else None
        ended = completed is not None or self.tokens[-1] in self._weights.stop_tokens
        if not ended and len(self.tokens) < self._room:
            return True
        self._job.on_reply(
            Reply(
                message={"role": "assistant", "content": completed or text},
                cut_off=not ended,
                label_logprobs=self._label_logprobs,
                usage=Usage(
                    input_tokens=len(self.prompt),
                    cached_tokens=self.cached,
                    output_tokens=len(self.tokens),
                ),
                seconds=time.monotonic() - self._started,
            )
        )
        return False

    def _choose(self, logits: torch.Tensor) -> int:
        if self._request.temperature == 0:
            return int(logits.argmax())
        chances = (logits / self._request.temperature).softmax(-1)
        chances[chances < MIN_P * chances.max()] = 0
        return int(torch.multinomial(chances, 1, generator=self._random))

    def _logprob(self, logits: torch.Tensor, label: str) -> float:
        spellings = {self._encode(label)[0], self._encode(f" {label}")[-1]}
        return float(logits.log_softmax(-1)[list(spellings)].logsumexp(0))

    def _encode_prompt(self) -> list[int]:
        messages = [
            {"role": message["role"], "content": self._defuse(message["content"])}
            for message in self._request.messages
        ]
        # Thinking stays off: a forced opening leaves no room for it, and it is slow on a CPU.
        chat = self._weights.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return self._encode(f"{chat}{self._request.opening}")

    def _defuse(self, text: str) -> str:
        """Break up special tokens, so that a command's output cannot start a turn of its own."""
        for token in self._weights.tokenizer.added_tokens_decoder.values():
            if token.special:
                text = text.replace(token.content, f"{token.content[0]}\u200b{token.content[1:]}")
        return text

    def _encode(self, text: str) -> list[int]:
        return [*self._weights.tokenizer.encode(text, add_special_tokens=False, verbose=False)]
