"""Read sessions back."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlmodel import col, select
from sqlmodel.sql.expression import Select

from midharness.core import forks
from midharness.core.errors import StoreError, UsageError
from midharness.core.events import Event, SessionStarted
from midharness.core.view import FilesView, SessionView
from midharness.db.database import Database
from midharness.db.recorder import is_running
from midharness.db.tables import EventRow, SessionRow

NO_SESSIONS = "There are no sessions yet. Start one with `midharness demo`."

_FILE_EVENTS = (
    "session_started",
    "step_started",
    "project_copied",
    "files_saved",
    "changes_applied",
    "files_dropped",
)
_EVENTS: Select[Any, Any] = select(col(EventRow.id), col(EventRow.data))
_NEWEST_FIRST = select(SessionRow).order_by(col(SessionRow.created_at).desc())


def list_sessions(database: Database, limit: int | None = None) -> list[SessionRow]:
    with database.reading() as session:
        rows = session.exec(_NEWEST_FIRST.limit(limit)).all()
    return [_with_true_status(database, row) for row in rows]


def find_session(database: Database, reference: str) -> SessionRow:
    """`reference` is an id, a unique prefix of one, or `last`."""
    if reference == "last":
        query = _NEWEST_FIRST.limit(1)
    else:
        prefix = col(SessionRow.id).startswith(reference, autoescape=True)
        query = _NEWEST_FIRST.where(prefix).limit(5)
    with database.reading() as session:
        rows = session.exec(query).all()
    if len(rows) > 1:
        ids = ", ".join(row.id for row in rows)
        raise UsageError(f"Several sessions begin with {reference!r} ({ids}). Give more of the id.")
    if not rows and reference == "last":
        raise UsageError(NO_SESSIONS)
    if not rows:
        raise UsageError(f"No session begins with {reference!r}. See `midharness sessions`.")
    return _with_true_status(database, rows[0])


def read_events(database: Database, session_id: str) -> Iterator[Event]:
    """A fork's events include those that it shares with its parent."""
    return _events(database, session_id, _EVENTS)


def read_view(database: Database, session_id: str) -> SessionView:
    return SessionView.of(read_events(database, session_id))


def read_files(database: Database, session_id: str) -> FilesView:
    """The same as the view's `files`, without reading the rest."""
    query = _EVENTS.where(col(EventRow.type).in_(_FILE_EVENTS))
    return SessionView.of(_events(database, session_id, query)).files


def _events(database: Database, session_id: str, query: Select[Any, Any]) -> Iterator[Event]:
    own = query.where(EventRow.session_id == session_id).order_by(col(EventRow.id))
    with database.reading() as session:
        rows = session.exec(own).all()
    for row_id, data in rows:
        try:
            event = _event_adapter().validate_json(data)
        except ValidationError:
            raise StoreError(
                f"Session {session_id} holds an event that this version cannot read. "
                "Upgrade midharness."
            ) from None
        yield event
        if isinstance(event, SessionStarted) and event.fork:
            until_then = query.where(col(EventRow.id) < row_id)
            yield from forks.inherited(
                _events(database, event.fork.session, until_then), event.fork
            )


@cache
def _event_adapter() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


def _with_true_status(database: Database, row: SessionRow) -> SessionRow:
    with database.explained():
        if row.status == "running" and not is_running(database, row.id):
            row.status = "crashed"
    return row
