"""Turn settings into the models, selector and opening history that they describe."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from midharness.core import prompts
from midharness.core.actions import FINISH_MARKER, ActionStyle
from midharness.core.errors import UsageError
from midharness.core.events import Notice, Preparing
from midharness.core.history import History
from midharness.core.models.address import Address, generator_address, verifier_address
from midharness.core.models.embedded.model import EmbeddedModel, Runtime
from midharness.core.models.protocol import Model
from midharness.core.protocols import EventSink
from midharness.core.selection.judge import Judge
from midharness.core.selection.sampler import Sampler
from midharness.core.selection.schedules import SCHEDULES
from midharness.core.selection.selector import Selector
from midharness.core.selection.template import PromptTemplate
from midharness.core.selection.verifiers import ModelVerifier
from midharness.core.settings import LOCAL, Settings
from midharness.core.text import clip

# The embedded model reads tens of tokens a second on a CPU, and has a short context.
EMBEDDED_OUTPUT_KEPT = 600
FILES_NAMED = 40
GUIDE_KEPT = 16_000


def action_style(settings: Settings) -> ActionStyle:
    if not generator_address(settings).is_local:
        return settings.actions or "tools"
    if settings.actions == "tools":
        raise UsageError("A local: model has no tool calling here. Use --actions fenced.")
    return "fenced"


def check(settings: Settings) -> None:
    """Refuse settings that cannot work together, before anything is started."""
    action_style(settings)
    for name in settings.env:
        if name not in os.environ:
            raise UsageError(f"--env names {name}, which is not set. Export it first.")
    for address in (generator_address(settings), verifier_address(settings)):
        if settings.max_cost and not address.is_local:
            from midharness.core.models.prices import price

            if price(address, 1, 0, 1) is None:
                raise UsageError(
                    f"The price of {address.model} at {address.base_url} is not known, so "
                    "--max-cost cannot be kept. Limit the run with --max-steps instead."
                )


def opening_history(
    settings: Settings, task: str, files: Sequence[str], guide: str = ""
) -> History:
    """`guide` is the project's AGENTS.md."""
    style, named = action_style(settings), [*files[:FILES_NAMED]]
    if len(files) > FILES_NAMED:
        named.append(f"and {len(files) - FILES_NAMED} more")
    embedded = generator_address(settings).is_local or verifier_address(settings).is_local
    opening = [prompts.render("task", task=task, files=" ".join(named) or "none")]
    if guide:
        kept = EMBEDDED_OUTPUT_KEPT if embedded else GUIDE_KEPT
        opening.append(prompts.render("guide", guide=clip(guide, kept)))
    if settings.check:
        opening.append(prompts.render("check", command=settings.check))
    instructions = prompts.render(
        f"agent_{style}",
        marker=FINISH_MARKER,
        timeout=f"{settings.timeout:g}",
        network=prompts.render(_network_prompt(settings)),
    )
    history = History(instructions, "\n\n".join(opening), style)
    if embedded:
        history.output_kept = EMBEDDED_OUTPUT_KEPT
    return history


def _network_prompt(settings: Settings) -> str:
    if settings.network:
        return "network_on"
    # The embedded model is told no more than it can use.
    brief = generator_address(settings).is_local or settings.approve == "never"
    return "network_off" if brief else "network_asked"


@asynccontextmanager
async def open_selector(settings: Settings, emit: EventSink) -> AsyncIterator[Selector]:
    async with AsyncExitStack() as stack:
        models = Models(stack, emit)
        generator = await models.open(generator_address(settings))
        sampler = Sampler(generator, action_style(settings), settings.n)
        yield Selector(sampler, await open_judge(settings, models, emit), settings.seed or 0)


def verifier_form(settings: Settings) -> tuple[str, bool]:
    """Its name, and whether it asks in both orders."""
    # A small model writes poor verdicts slowly and favours one position; see docs/models.md.
    is_local = verifier_address(settings).is_local
    name = settings.verifier or ("decision" if is_local else "pairwise")
    by_default = is_local and name == "decision"
    return name, by_default if settings.both_orders is None else settings.both_orders


async def open_judge(
    settings: Settings, models: "Models", emit: EventSink, prompt: str = ""
) -> Judge:
    name, both_orders = verifier_form(settings)
    edited = PromptTemplate.parse(prompt, name) if prompt else None
    model = await models.open(verifier_address(settings))
    return Judge(
        ModelVerifier(name, model, both_orders, edited), SCHEDULES[settings.schedule], emit
    )


class Models:
    """Opens models, each set of weights once, and leaves closing them to `stack`."""

    def __init__(self, stack: AsyncExitStack, emit: EventSink) -> None:
        self._stack, self._emit = stack, emit
        self._runtimes: dict[str, Runtime] = {}
        self._last_notice = ""

    async def open(self, address: Address) -> Model:
        if address.is_local:
            return EmbeddedModel(await self._runtime(address.model.removeprefix(LOCAL)))
        from midharness.core.models.endpoint import EndpointModel

        model = EndpointModel(address, self._notice)
        self._stack.push_async_callback(model.close)
        return model

    async def _runtime(self, name: str) -> Runtime:
        if name not in self._runtimes:
            runtime = self._runtimes[name] = Runtime(name)
            self._stack.callback(runtime.close)
            await runtime.load(
                lambda text, share: self._emit(Preparing(text=text, share_done=share))
            )
        return self._runtimes[name]

    def _notice(self, text: str) -> None:
        """Parallel calls tend to fail alike; say so once."""
        if text != self._last_notice:
            self._last_notice = text
            self._emit(Notice(text=text))
