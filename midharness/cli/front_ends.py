"""Show a run in the app or as text, and end the process with its status."""

import asyncio
import signal
import sys
import termios
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import click
from rich.console import Console

from midharness.cli.wiring import Run
from midharness.core import events
from midharness.core.errors import MidharnessError
from midharness.core.protocols import EventSink
from midharness.tui.printer import Printer, print_json
from midharness.tui.render import approval, status
from midharness.tui.render.text import visible

EXIT_STATUSES = {"finished": 0, "limit": 3, "needs_approval": 4, "interrupted": 130}


def in_app(run: Run, task: str | None) -> NoReturn:
    from midharness.tui.run_app import RunApp

    app = RunApp(run, task)

    async def main() -> None:
        _on_stop_signals(app.exit)
        await app.run_async()

    try:
        asyncio.run(main())
    finally:
        ending = app.finish()
    if app.return_code:
        sys.exit(app.return_code)
    _exit(run, ending)


def headless(run: Run, task: str, as_json: bool) -> NoReturn:
    sink: EventSink = print_json if as_json else Printer(Console())
    progress = _ProgressLines()

    def display(event: events.Event | events.Progress) -> None:
        if isinstance(event, events.Preparing):
            progress.show(event)
        sink(event)

    async def ask(request: events.ApprovalRequested) -> events.ApprovalDecided | None:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return None
        if as_json or not sys.stdout.isatty():
            Console(stderr=True).print(approval.whole_command(request), approval.reasons(request))
        answer = await _input("Run it? [y/N] ")
        return events.ApprovalDecided(step=request.step, approved=answer in ("y", "yes"))

    async def main() -> events.SessionEnded | None:
        running = asyncio.ensure_future(run(task, display, ask))
        _on_stop_signals(running.cancel)
        with suppress(asyncio.CancelledError):
            return await running
        return None

    _exit(run, asyncio.run(main()))


def _exit(run: Run, ending: events.SessionEnded | None) -> NoReturn:
    if ending is None:
        raise KeyboardInterrupt
    if ending.status == "error":
        raise MidharnessError(ending.message)
    with suppress(OSError):  # The terminal may have been closed.
        console = Console(stderr=True, soft_wrap=True, highlight=False)
        console.print(status.ending(ending))
        console.print(f"See it again with: midharness replay {run.id}", style="dim")
    sys.exit(EXIT_STATUSES[ending.status])


def _on_stop_signals(stop: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop)


async def _input(prompt: str) -> str:
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # Nothing typed before the question answers it.
    click.echo(prompt, nl=False, err=True)
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.readline().strip().lower()


class _ProgressLines:
    """Progress on standard error, a line for each quarter."""

    def __init__(self) -> None:
        self._last = ""

    def show(self, event: events.Preparing) -> None:
        percent = int((event.share_done or 0) * 4) * 25
        line = visible(event.text) + (f" {percent}%" if percent else "")
        if line != self._last:
            self._last = line
            click.echo(line, err=True)
