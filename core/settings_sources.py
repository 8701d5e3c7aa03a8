"""Gather settings from flags, the environment, the project's file and the user's own."""

import json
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
from midharness.core.errors import StoreError, UsageError
from midharness.core.settings import LISTS, Settings

PROJECT_FILE = "midharness.toml"
HARMLESS_KEYS = {"actions", "both_orders", "schedule", "seed", "verifier"}
MAX_FILE_BYTES = 1_000_000
ENVIRONMENT_KEYS = ("image", "setup")
REMEMBERED = "your answer for this project"

_Layer = tuple[str, Mapping[str, Any]]
"""A source and the values that it gives."""


@dataclass(frozen=True)
class LoadedSettings:
    settings: Settings
    sources: dict[str, str]
    """Where each value that is not a default came from."""
    untrusted: list[str]
    """Keys of the project's file that were passed over."""

    @property
    def has_environment(self) -> bool:
        return any(key in self.sources for key in ENVIRONMENT_KEYS)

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
    layers: list[_Layer] = [
        (str(user_file), _parse(read_settings_file(user_file), user_file)),
        (str(project_file), {k: v for k, v in from_project.items() if k not in untrusted}),
    ]
    for key in Settings.model_fields:
        if value := os.environ.get(variable := f"MIDHARNESS_{key.upper()}"):
            layers.append((variable, {key: value.split(",") if key in LISTS else value}))
    layers += _flag_layers(flags)
    if not any(key in layer for _, layer in layers for key in ENVIRONMENT_KEYS):
        layers.append((REMEMBERED, _remembered_environment(project)))
    return LoadedSettings(*_combine(layers), untrusted)


def stored_settings(stored: Mapping[str, Any], flags: Mapping[str, Any]) -> Settings:
    """A session's own settings, but for what the flags say."""
    stored = dict(stored)
    for role in ("", "verifier_"):
        # A key was tied to the session's endpoint, not to a new one.
        if flags.get(f"{role}base_url") not in (None, stored.get(f"{role}base_url")):
            stored.pop(f"{role}api_key_env", None)
    return _combine([("the session", stored), *_flag_layers(flags)])[0]


def remember_environment(project: Path, image: str, setup: str) -> None:
    _write_private(_environment_file(project), json.dumps({"image": image, "setup": setup or None}))


def forget_environment(project: Path) -> None:
    _environment_file(project).unlink(missing_ok=True)


def trust(project: Path, text: str) -> None:
    """Remember that the user has read and accepted exactly this content for this project."""
    _write_private(_trust_mark(project, text), "")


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


def _flag_layers(flags: Mapping[str, Any]) -> list[_Layer]:
    return [
        ("-n" if key == "n" else f"--{key.replace('_', '-')}", {key: flag})
        for key, flag in flags.items()
        if flag not in (None, ())
    ]


def _combine(layers: list[_Layer]) -> tuple[Settings, dict[str, str]]:
    values: dict[str, Any] = {}
    sources: dict[str, str] = {}
    for source, layer in layers:
        for key, value in layer.items():
            origin = source
            if key in LISTS:
                value = [
                    *values.get(key, ()),
                    *(value if type(value) in (list, tuple) else [value]),
                ]
                origin = f"{sources[key]} and {source}" if key in sources else source
            values[key], sources[key] = value, origin
    try:
        return Settings.model_validate(values), sources
    except ValidationError as error:
        # The value is left out of the message: it may be a key pasted in the wrong place.
        fault = error.errors()[0]
        key, problem = str(fault["loc"][0]), fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise UsageError(f"Correct the setting `{key}` in {sources[key]}: {problem}.") from None


def _remembered_environment(project: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_settings_file(_environment_file(project))))
    except ValueError:
        return {}


def _environment_file(project: Path) -> Path:
    return folders.data_folder() / "environments" / _digest(project, "")


def _trust_mark(project: Path, text: str) -> Path:
    return folders.data_folder() / "trusted" / _digest(project, text)


def _digest(project: Path, text: str) -> str:
    return sha256(os.fsencode(project.resolve()) + b"\0" + text.encode()).hexdigest()


def _write_private(file: Path, text: str) -> None:
    try:
        folders.data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise StoreError(f"Cannot write {file}: {error}. Set MIDHARNESS_HOME elsewhere.") from None
