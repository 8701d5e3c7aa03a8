"""The commands that turn sessions into files, and back."""

import json
import sys
from typing import IO

import click

from midharness.cli import options
from midharness.cli.sessions import open_database


@click.command()
@click.argument("session")
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "atif", "html"], case_sensitive=False),
    default="json",
    help="json loses nothing; atif is for other tools; html is one page.  [default: json]",
)
def export(session: str, form: str) -> None:
    """Write SESSION to standard output. It holds all that the agent's commands printed."""
    from midharness.db.queries import find_session, read_stored, read_view

    database = open_database()
    session_id = find_session(database, session).id
    if form == "html":
        from midharness.tui.render.html import page

        sys.stdout.buffer.write(page(read_view(database, session_id)).encode())
        return
    from midharness.db.exchange import atif_out, native

    stored = [*read_stored(database, session_id)]
    click.echo(json.dumps(native.to_json(stored) if form == "json" else atif_out.to_atif(stored)))


@click.command("import")
@click.argument("file", type=click.File("rb"))
@options.as_json
def import_(file: IO[bytes], as_json: bool) -> None:
    """Add a session from FILE, our JSON or any agent's ATIF, and print its id."""
    from midharness.db.exchange.importing import import_session

    session_id = import_session(open_database(), file, file.name)
    click.echo(json.dumps({"id": session_id}) if as_json else session_id)
