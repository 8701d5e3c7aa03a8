"""The one place where settings, store, sandbox, selector and agent meet."""

import asyncio
import secrets
from contextlib import closing
from pathlib import Path

from midharness.core import assembly, events, folders
from midharness.core.agent import Agent
from midharness.core.errors import MidharnessError, UsageError
from midharness.core.protocols import Approver, EventSink, Sandbox
from midharness.core.settings_sources import LoadedSettings
from midharness.core.text import count, well_formed
from midharness.core.view import Journal
from midharness.db.database import Database
from midharness.db.recorder import Recorder
from midharness.sandbox.container import DockerSandbox
from midharness.sandbox.project import Project

WITHHELD_NAMED = 5


class Run:
    """Making one checks the settings and the project; calling it does the task."""

    def __init__(self, loaded: LoadedSettings, folder: Path) -> None:
        self.id = secrets.token_hex(4)
        self._settings = loaded.settings
        if self._settings.seed is None:
            self._settings = self._settings.model_copy(update={"seed": secrets.randbelow(100_000)})
        assembly.check(self._settings)
        try:
            self._project = Project.scan(folder)
        except OSError as error:
            raise UsageError(f"Cannot read the project: {error}. Fix or ignore it.") from None
        self._notices = [loaded.warning, _withheld_notice(self._project.withheld)]

    async def __call__(
        self, task: str, display: EventSink, approver: Approver
    ) -> events.SessionEnded:
        task = well_formed(task.strip())
        with (
            closing(Database(folders.data_folder())) as database,
            closing(Recorder(database, self.id)) as recorder,
        ):
            journal = Journal(recorder, display)
            async with DockerSandbox.open(self._settings, self._project, journal) as sandbox:
                self._announce(task, journal)
                try:
                    ending = await self._work(task, sandbox, approver, journal)
                except MidharnessError as error:
                    ending = events.SessionEnded(status="error", message=str(error))
                except asyncio.CancelledError:
                    ending = events.SessionEnded(status="interrupted", message="Stopped by you.")
                journal(ending)
                return ending

    def _announce(self, task: str, journal: Journal) -> None:
        journal(
            events.SessionStarted(
                id=self.id,
                task=task,
                model=self._settings.model,
                project=well_formed(str(self._project.root)),
                settings=self._settings.model_dump(),
            )
        )
        for notice in filter(None, self._notices):
            journal(events.Notice(text=well_formed(notice)))

    async def _work(
        self, task: str, sandbox: Sandbox, approver: Approver, journal: Journal
    ) -> events.SessionEnded:
        files = [*map(well_formed, self._project.top_level)]
        history = assembly.opening_history(self._settings, task, files)
        async with assembly.open_selector(self._settings, journal) as selector:
            return await Agent(self._settings, history, selector, sandbox, approver, journal).run()


def _withheld_notice(paths: list[str]) -> str:
    if not paths:
        return ""
    named = ", ".join(paths[:WITHHELD_NAMED]) + ", …" * (len(paths) > WITHHELD_NAMED)
    return f"Left out of the container, as {count(len(paths), 'likely secret')}: {named}"
