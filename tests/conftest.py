import os

import pytest

from tests.scripted_server import ScriptedServer


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has a user folder of its own, and none of the user's settings or keys."""
    for name in [*os.environ]:
        if name.startswith(("MIDHARNESS_", "OPENAI_")) or name in ("NO_COLOR", "FORCE_COLOR"):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MIDHARNESS_HOME", str(folder))
    return folder


@pytest.fixture
def server():
    scripted = ScriptedServer()
    yield scripted
    scripted.close()


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("midharness.core.models.failures.FIRST_DELAY", 0.001)
