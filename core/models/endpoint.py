"""A model behind any OpenAI-compatible endpoint."""

import asyncio
import math
import os
import re
import time
from collections.abc import Callable
from typing import Any

import httpx2
import openai

from midharness.core.errors import ModelSetupError
from midharness.core.models import failures
from midharness.core.models.address import Address
from midharness.core.models.prices import price
from midharness.core.models.protocol import OnText, Reply, Request, Usage
from midharness.core.models.stream import StreamedReply

ATTEMPTS = 4
CONCURRENT_CALLS = 32
SILENCE_SECONDS = 600
CALL_SECONDS = 1800

# A faulty server's chunks can have any shape, so errors from reading them count as its faults.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError)


class EndpointModel:
    def __init__(self, address: Address, on_notice: Callable[[str], None]) -> None:
        if address.is_openai and not address.key:
            raise ModelSetupError(
                f"{address.model} is taken to be an OpenAI model, but {address.key_variable} is "
                f"not set. Set it, or give {address.flag_prefix}base-url for another server, or "
                "write local:NAME to run a Hugging Face model in-process."
            )
        self.name = address.model
        self._address, self._on_notice = address, on_notice
        self._slots = asyncio.Semaphore(CONCURRENT_CALLS)
        self._refused: set[str] = set()
        self._reached = False
        self._client = openai.AsyncOpenAI(
            api_key=address.key or "none",
            base_url=address.base_url,
            max_retries=0,
            timeout=httpx2.Timeout(SILENCE_SECONDS, connect=10),
            default_headers=None if address.is_openai else _without_openai_headers(address),
        )

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        attempt = 1
        while True:
            options = self._options(request)
            try:
                async with self._slots, asyncio.timeout(CALL_SECONDS):
                    return await self._stream(request, options, on_text)
            except (openai.APIError, httpx2.HTTPError, TimeoutError, *_MALFORMED) as error:
                if refused := failures.refused_options(error, options):
                    self._refused |= refused
                    continue
                failure = failures.explain(error, self._address)
                unreachable = isinstance(error, openai.APIConnectionError)
                if attempt == ATTEMPTS and unreachable and not self._reached:
                    raise ModelSetupError(str(failure)) from None
                if attempt == ATTEMPTS or not failures.is_passing(error):
                    raise failure from None
                # A first connection error is mostly an idle connection that the server has closed.
                if attempt > 1 or not unreachable:
                    self._on_notice(f"Trying again. {failure}")
                    await asyncio.sleep(failures.delay(error, attempt))
                attempt += 1

    def _options(self, request: Request) -> dict[str, Any]:
        """Parameters that a run can do without, less those that this server has refused."""
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        options: dict[str, Any] = {
            limit: request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed,
            "stream_options": {"include_usage": True},
        }
        if request.labels and not self._refused & {"logprobs", "top_logprobs"}:
            options |= {"logprobs": True, "top_logprobs": 20}
        if request.json_schema:
            schema = {"name": "reply", "strict": True, "schema": request.json_schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        if not request.thinking:
            options["chat_template_kwargs"] = {"enable_thinking": False}
        return {name: value for name, value in options.items() if name not in self._refused}

    async def _stream(
        self, request: Request, options: dict[str, Any], on_text: OnText | None
    ) -> Reply:
        started, streamed = time.monotonic(), StreamedReply()
        body = {"messages": request.messages, **options}
        if request.tools:
            body["tools"] = request.tools
        # Through `extra_body`, provider fields in the history go back untouched.
        chunks = await self._client.chat.completions.create(
            model=self.name, messages=[], stream=True, extra_body=body
        )
        self._reached = True
        async with chunks:
            async for chunk in chunks:
                streamed.add(chunk.to_dict(warnings=False))
                if on_text:
                    on_text(streamed.preview)
        if streamed.finish_reason is None:
            raise failures.BrokenStreamError
        return Reply(
            message=streamed.message,
            cut_off=streamed.finish_reason in ("length", "content_filter", "error"),
            label_logprobs=_label_logprobs(streamed.first_token_options, request.labels),
            usage=self._usage(streamed.usage),
            seconds=time.monotonic() - started,
        )

    def _usage(self, reported: dict[str, Any] | None) -> Usage:
        if not reported:
            return Usage(cost=None, known=False)
        prompt, output = reported.get("prompt_tokens") or 0, reported.get("completion_tokens") or 0
        cached = (reported.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        cost = price(self._address, prompt, cached, output)
        return Usage(input_tokens=prompt, cached_tokens=cached, output_tokens=output, cost=cost)


def _label_logprobs(options: list[tuple[str, float]], labels: tuple[str, ...]) -> dict[str, float]:
    """A label with and without a leading space is two tokens, so their chances add up."""
    chances = {
        label: sum(math.exp(logprob) for token, logprob in options if token.strip() == label)
        for label in labels
    }
    return {label: math.log(chance) for label, chance in chances.items() if chance}


def _without_openai_headers(address: Address) -> dict[str, Any]:
    """The SDK sends the user's OpenAI account details to any host unless each is struck out."""
    custom = re.findall(r"^\s*([^:\n]+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""), re.M)
    names = ["OpenAI-Organization", "OpenAI-Project", *custom]
    struck = {name: openai.omit for name in names if name.lower() != "authorization"}
    return {**struck, "Authorization": f"Bearer {address.key or 'none'}"}
