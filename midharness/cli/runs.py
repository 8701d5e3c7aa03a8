"""The commands that start a run."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import click

from midharness.cli import options
from midharness.core.errors import UsageError

MAX_TASK_BYTES = 1_000_000
DEMO_PROJECT = Path(__file__).with_name("demo_project")
DEMO_TASK = """Do these in order:
1. Make build.sh executable
2. Run it
3. Copy report.txt into the docs folder"""


@click.command()
@click.argument("task", required=False)
@click.option("--task-file", type=click.File("rb"), help="Read the task from a file.")
@options.folder
@options.settings
@options.display
def run(
    task: str | None,
    task_file: IO[bytes] | None,
    folder: Path,
    headless: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Do TASK on a copy of a project, in a container.

    With - the task is read from standard input; with none, the app asks for one.
    """
    if task is not None and task_file:
        raise UsageError("There are two tasks. Give TASK or --task-file, not both.")
    if task_file or task == "-":
        task = _read_task(task_file or sys.stdin.buffer)
    if task is not None and not task.strip():
        raise UsageError('The task is empty. Say what to do, as in: midharness run "fix the tests"')
    _start(task, folder, flags, headless, as_json)


@click.command()
@options.settings
@options.display
def demo(headless: bool, as_json: bool, **flags: Any) -> None:
    """Watch the embedded model do a small example task."""
    from midharness.core.settings import DEFAULT_MODEL

    if not (flags["model"] or flags["base_url"]):
        flags["model"] = DEFAULT_MODEL
        flags["verifier_model"] = flags["verifier_model"] or DEFAULT_MODEL
    _start(DEMO_TASK, DEMO_PROJECT, flags, headless, as_json)


def _start(
    task: str | None, folder: Path, flags: dict[str, Any], headless: bool, as_json: bool
) -> None:
    from midharness.cli import front_ends
    from midharness.cli.wiring import Run
    from midharness.core.settings_sources import load_settings

    run = Run(load_settings(folder, flags), folder)
    if not (headless or as_json):
        options.require_terminal("Add --headless to print the run as text.")
        front_ends.in_app(run, task)
    elif task is None:
        raise UsageError('A headless run needs a task, as in: midharness run --headless "fix it"')
    else:
        front_ends.headless(run, task, as_json)


def _read_task(file: IO[bytes]) -> str:
    data = file.read(MAX_TASK_BYTES + 1)
    if len(data) > MAX_TASK_BYTES:
        raise UsageError(f"The task is over the limit of {MAX_TASK_BYTES:,} bytes. Shorten it.")
    if file is sys.stdin.buffer:
        _take_terminal_back()
    try:
        return "\n".join(data.decode("utf-8-sig").splitlines())
    except UnicodeError:
        raise UsageError("The task is not UTF-8 text. Save it as UTF-8.") from None


def _take_terminal_back() -> None:
    """The task has used up standard input, but the user may still be there to answer."""
    if sys.stdout.isatty():
        with suppress(OSError), Path("/dev/tty").open("rb") as terminal:
            os.dup2(terminal.fileno(), sys.stdin.fileno())
