"""Where the user's settings and stored data live. `MIDHARNESS_HOME` moves both."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    return _home() or platformdirs.user_data_path("midharness")


def user_settings_file() -> Path:
    return (_home() or platformdirs.user_config_path("midharness")) / "config.toml"


def _home() -> Path | None:
    home = os.environ.get("MIDHARNESS_HOME")
    return Path(home).expanduser() if home else None
