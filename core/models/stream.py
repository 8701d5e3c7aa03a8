"""Put a streamed chat completion back together."""

import json
from typing import Any
from uuid import uuid4

from midharness.core.models.protocol import Message
from midharness.core.text import well_formed

_TEXT_FIELDS = ("reasoning", "reasoning_content", "content")
_PREVIEW = 4000
_LOWEST_LOGPROB = -9999.0


class StreamedReply:
    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self.usage: dict[str, Any] | None = None
        self.first_token_options: list[tuple[str, float]] = []
        self._texts = dict.fromkeys(_TEXT_FIELDS, "")
        self._calls: list[dict[str, Any]] = []
        self._call_at: dict[int, dict[str, Any]] = {}
        self._details: list[Any] = []

    def add(self, chunk: dict[str, Any]) -> None:
        self.usage = chunk.get("usage") or self.usage
        for choice in (chunk.get("choices") or [])[:1]:
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            delta = choice.get("delta") or {}
            for name in _TEXT_FIELDS:
                self._texts[name] += delta.get(name) or ""
            self._details += delta.get("reasoning_details") or []
            for part in delta.get("tool_calls") or []:
                self._add_call(part)
            tokens = (choice.get("logprobs") or {}).get("content")
            if tokens and not self.first_token_options:
                self.first_token_options = [
                    (option["token"], max(option["logprob"], _LOWEST_LOGPROB))
                    for option in tokens[0].get("top_logprobs") or []
                    if option.get("logprob") is not None
                ]

    @property
    def preview(self) -> str:
        arguments = (call["function"]["arguments"] for call in self._calls)
        return well_formed("\n".join(filter(None, [*self._texts.values(), *arguments]))[-_PREVIEW:])

    @property
    def message(self) -> Message:
        fields = self._texts | {"tool_calls": self._calls, "reasoning_details": self._details}
        message = {"role": "assistant", "content": ""} | {k: v for k, v in fields.items() if v}
        cleaned: Message = json.loads(well_formed(json.dumps(message, ensure_ascii=False)))
        return cleaned

    def _add_call(self, part: dict[str, Any]) -> None:
        index, function = part.get("index") or 0, part.get("function") or {}
        call = self._call_at.get(index)
        # Some servers give every call index 0; a new name and id then start the next call.
        if call is None or (function.get("name") and part.get("id") not in (None, "", call["id"])):
            call = self._call_at[index] = {
                "id": part.get("id") or f"call_{uuid4().hex[:12]}",
                "type": "function",
                "function": {"name": "", "arguments": ""},
            }
            self._calls.append(call)
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += function.get("arguments") or ""
        if part.get("extra_content"):
            call["extra_content"] = part["extra_content"]
