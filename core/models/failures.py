"""What an endpoint's failure means: try again, drop a parameter, or tell the user what to fix."""

import re
from collections.abc import Iterable

import httpx2
import openai

from midharness.core.errors import MidharnessError, ModelError, ModelSetupError
from midharness.core.models.address import Address
from midharness.core.text import well_formed

FIRST_DELAY = 0.5
LONGEST_DELAY = 60.0

_OVERFLOW = re.compile(r"context[ _](length|size)|maximum (model|allowed) length", re.IGNORECASE)


class BrokenStreamError(ValueError):
    def __init__(self) -> None:
        super().__init__("the reply was not a complete stream of chat completion chunks")


def refused_options(error: Exception, sent: Iterable[str]) -> set[str]:
    if _status(error) not in (400, 422):
        return set()
    return {name for name in sent if re.search(rf"\b{name}\b", str(error))}


def is_passing(error: Exception) -> bool:
    status = _status(error)
    return status is None or status in (408, 409, 429) or status >= 500


def delay(error: Exception, attempt: int) -> float:
    if isinstance(error, openai.APIStatusError):
        asked = error.response.headers.get("retry-after", "")
        if re.fullmatch(r"\d+(\.\d+)?", asked):
            return min(float(asked), LONGEST_DELAY)
    return FIRST_DELAY * 2.0 ** (attempt - 1)


def explain(error: Exception, address: Address) -> MidharnessError:
    url, flag, status = address.base_url, address.flag_prefix, _status(error)
    said = _server_words(error, address.key)
    if status in (401, 403):
        state = "refused the key in" if address.key else "needs a key in"
        return ModelSetupError(f"{url} {state} {address.key_variable}. Set that to a valid key.")
    if status == 404:
        return ModelSetupError(
            f"{url} does not know the model {address.model} or that path ({said}). "
            f"Check {flag}model, and {flag}base-url, which usually ends in /v1."
        )
    if _OVERFLOW.search(said):
        return ModelError(
            f"The history has outgrown the context of {address.model} ({said}). "
            "Give the server a longer context, or the agent a smaller task."
        )
    if status and re.search(r"\btool", said):
        return ModelError(f"{url} failed on tool calls ({said}). Try --actions fenced.")
    if isinstance(error, (TimeoutError, openai.APITimeoutError, httpx2.TimeoutException)):
        return ModelError(f"{url} did not answer in time. Check the server and its load.")
    if isinstance(error, openai.APIConnectionError):
        return ModelError(f"Cannot reach {url}. Start the server, or correct {flag}base-url.")
    cause = f"HTTP {status}: {said}" if status else said
    return ModelError(f"{url} failed ({cause}). Check {flag}base-url, {flag}model and the server.")


def _status(error: Exception) -> int | None:
    return error.status_code if isinstance(error, openai.APIStatusError) else None


def _server_words(error: Exception, key: str) -> str:
    body = getattr(error, "body", None)
    words = str(body.get("message", body) if isinstance(body, dict) else error)
    if key:
        words = words.replace(key, "[key]")
    return well_formed(" ".join(words.split())[:300])
