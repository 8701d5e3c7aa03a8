"""The commands that read stored sessions. They need no engine, model or key."""

import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from midharness.cli import options

if TYPE_CHECKING:
    from midharness.db.database import Database


@click.command()
@click.option("--limit", type=click.IntRange(1), help="Only this many, newest first.")
@options.as_json
def sessions(limit: int | None, as_json: bool) -> None:
    """List stored sessions."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from midharness.db.queries import NO_SESSIONS, list_sessions
    from midharness.tui.render import status
    from midharness.tui.render.text import task_line

    rows = list_sessions(_database(), limit)
    if as_json:
        click.echo(json.dumps([row.model_dump(mode="json") for row in rows], indent=2))
        return
    if not rows:
        click.echo(NO_SESSIONS, err=True)
        return
    table = Table(box=None, expand=True, pad_edge=False, header_style="dim")
    for name in ("id", "age", "status", "steps", "tokens", "cost"):
        table.add_column(
            name, no_wrap=True, justify="left" if name in ("id", "status") else "right"
        )
    table.add_column("task", no_wrap=True, ratio=1)
    for row in rows:
        figures = str(row.steps), status.tokens(row.tokens), status.dollars(row.cost)
        label = status.status_label(row.status)
        origin = f"({row.parent_id} from step {row.fork_step}) " * bool(row.parent_id)
        task = Text.assemble((origin, "dim"), task_line(row.task))
        table.add_row(row.id, _age(row.created_at), label, *figures, task)
    Console().print(table)


@click.command()
@click.argument("session")
@click.option("--verdicts", is_flag=True, help="Also print every verdict, with its reasoning.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON event a line.")
def show(session: str, verdicts: bool, as_json: bool) -> None:
    """Print SESSION: an id, the start of one, or `last`."""
    from rich.console import Console

    from midharness.db.queries import find_session, read_events
    from midharness.tui.printer import Printer, print_json
    from midharness.tui.render import status

    database, console = _database(), Console()
    row, printer = find_session(database, session), Printer(console, verdicts)
    sink = print_json if as_json else printer
    for event in read_events(database, row.id):
        sink(event)
    if printer.view.ended:
        console.print(status.ending(printer.view.ended), soft_wrap=True)
    elif not as_json:
        printer.close()
        console.print(status.status_label(row.status))


@click.command()
@click.argument("session", default="last")
def replay(session: str) -> None:
    """Step through SESSION in the app; by default, the last."""
    from midharness.cli.stored import work_of
    from midharness.db.queries import find_session, read_view
    from midharness.tui.app import ReplayApp

    database = _database()
    row = find_session(database, session)
    options.require_terminal(f"Print the session with `midharness show {row.id}`.")
    if wanted := ReplayApp(read_view(database, row.id), lambda: work_of(row.id)).run():
        from midharness.cli.front_ends import go_on

        go_on(wanted)


def _database() -> "Database":
    from midharness.cli.stored import database

    return click.get_current_context().with_resource(database())


def _age(then: datetime) -> str:
    seconds = (datetime.now(UTC) - then).total_seconds()
    for unit, length in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f}{unit}"
    return "now"
