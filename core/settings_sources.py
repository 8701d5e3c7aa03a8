"""Gather settings from flags, the environment, the project's file and the user's own."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from midharness.core import folders
from midharness.core.errors import UsageError
from midharness.core.settings import Settings

PROJECT_FILE = "midharness.toml"
HARMLESS_KEYS = {"actions", "both_orders", "schedule", "seed", "verifier"}
MAX_FILE_BYTES = 1_000_000


@dataclass(frozen=True)
class LoadedSettings:
    settings: Settings
    sources: dict[str, str]
    """Where each value that is not a default came from."""
    untrusted: list[str]
    """Keys of the project's file that were passed over."""

    @property
    def warning(self) -> str:
        if not self.untrusted:
            return ""
        return (
            f"Ignored in {PROJECT_FILE} until you trust that file: {', '.join(self.untrusted)}. "
            "Review it with `midharness config --trust`."
        )


def load_settings(project: Path, flags: Mapping[str, Any]) -> LoadedSettings:
    user_file, project_file = folders.user_settings_file(), project / PROJECT_FILE
    project_text = read_settings_file(project_file)
    from_project = _parse(project_text, project_file)
    trusted = _trust_mark(project, project_text).exists()
    untrusted = [] if trusted else sorted(from_project.keys() - HARMLESS_KEYS)
    layers = [
        (str(user_file), _parse(read_settings_file(user_file), user_file)),
        (str(project_file), {k: v for k, v in from_project.items() if k not in untrusted}),
    ]
    for key in Settings.model_fields:
        if value := os.environ.get(variable := f"MIDHARNESS_{key.upper()}"):
            layers.append((variable, {key: value}))
    for key, flag in flags.items():
        if flag is not None:
            layers.append(("-n" if key == "n" else f"--{key.replace('_', '-')}", {key: flag}))
    values = {key: value for _, layer in layers for key, value in layer.items()}
    sources = {key: source for source, layer in layers for key in layer}
    try:
        return LoadedSettings(Settings.model_validate(values), sources, untrusted)
    except ValidationError as error:
        # The value is left out of the message: it may be a key pasted in the wrong place.
        fault = error.errors()[0]
        key, problem = str(fault["loc"][0]), fault["msg"].removeprefix("Value error, ")
        raise UsageError(f"Correct the setting `{key}` in {sources[key]}: {problem}.") from None


def trust(project: Path, text: str) -> None:
    """Remember that the user has read and accepted exactly this content for this project."""
    mark = _trust_mark(project, text)
    folders.data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    mark.parent.mkdir(exist_ok=True)
    mark.touch()


def read_settings_file(path: Path) -> str:
    if not path.is_file():
        return ""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes. Shorten it.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read {path}: {error}. It must be readable UTF-8 text.") from None


def _parse(text: str, path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Correct or remove it.") from None
    values = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(values) < len(table):
        raise UsageError(f"{path} gives one setting in two spellings. Remove one.")
    for key in values.keys() - Settings.model_fields.keys():
        near = get_close_matches(key, Settings.model_fields, n=1)
        hint = f"Did you mean `{near[0]}`?" if near else "`docs/settings.md` lists the settings."
        raise UsageError(f"{path} has the unknown setting `{key}`. {hint}")
    return values


def _trust_mark(project: Path, text: str) -> Path:
    digest = sha256(os.fsencode(project.resolve()) + b"\0" + text.encode()).hexdigest()
    return folders.data_folder() / "trusted" / digest
