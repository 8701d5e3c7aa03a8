"""Read sessions back."""

from collections.abc import Iterator

from pydantic import TypeAdapter, ValidationError
from sqlmodel import col, select

from midharness.core.errors import StoreError, UsageError
from midharness.core.events import Event
from midharness.core.view import SessionView
from midharness.db.database import Database
from midharness.db.recorder import is_running
from midharness.db.tables import EventRow, SessionRow

NO_SESSIONS = "There are no sessions yet. Start one with `midharness demo`."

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
    adapter: TypeAdapter[Event] = TypeAdapter(Event)
    query = select(EventRow.data).where(EventRow.session_id == session_id)
    with database.reading() as session:
        for data in session.exec(query.order_by(col(EventRow.id))):
            try:
                yield adapter.validate_json(data)
            except ValidationError:
                raise StoreError(
                    f"Session {session_id} holds an event that this version cannot read. "
                    "Upgrade midharness."
                ) from None


def read_view(database: Database, session_id: str) -> SessionView:
    view = SessionView()
    for event in read_events(database, session_id):
        view.apply(event)
    return view


def _with_true_status(database: Database, row: SessionRow) -> SessionRow:
    with database.explained():
        if row.status == "running" and not is_running(database, row.id):
            row.status = "crashed"
    return row
