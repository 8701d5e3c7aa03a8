"""What a path leads to, judged by its name alone."""

import posixpath
import re
from fnmatch import fnmatchcase

from midharness.core.risk import table
from midharness.core.risk.part import Part, is_wild

MAX_NAME = 255


def resolved(path: str, directories: tuple[str, ...]) -> tuple[str, ...]:
    starts = ("",) if path.startswith(("/", "$")) else directories
    full = (posixpath.normpath(posixpath.join(start, path)) for start in starts)
    return tuple(each.removeprefix("/") if each.startswith("//") else each for each in full)


def is_scratch(path: str, part: Part) -> bool:
    """True only if it is so from every directory that the shell may be in."""
    if re.search(r"[$*].*\.\.", path[:MAX_NAME]):
        return False
    return all(re.search(table.SCRATCH, full) for full in resolved(path, part.directories))


def is_system(path: str, part: Part) -> bool:
    fulls = resolved(path, part.directories)
    return any(_leads_into(full, folder) for full in fulls for folder in table.SYSTEM_FOLDERS)


def is_device(path: str, part: Part) -> bool:
    return any(re.match(table.DEVICES, full) for full in resolved(path, part.directories))


def is_outside_project(path: str, part: Part) -> bool:
    inside = (f"{table.PROJECT}/", "/tmp/")
    return not all(f"{full}/".startswith(inside) for full in resolved(path, part.directories))


def is_secret(word: str, part: Part) -> bool:
    """Also finds the path in `--file=.env`, `@.env` and `HEAD:.env`."""
    if "\n" in word or re.match(r"https?://", word):
        return False
    path = re.split("[=@:]", word)[-1]
    return bool(path) and any(map(_holds_secrets, resolved(path, part.directories)))


def _holds_secrets(path: str) -> bool:
    names = path.split("/")
    if re.search(table.NOT_SECRET, names[-1]):
        return False
    hidden = [name for name in names if name.startswith(".")]
    return any(_may_be(name, folder) for name in hidden for folder in table.SECRET_FOLDERS) or any(
        _ends_in(names, secret) for secret in table.SECRET_FILES
    )


def _ends_in(names: list[str], secret: str) -> bool:
    """`*.json` is too vague to mean `credentials.json`, but `/etc/*` does mean `/etc/shadow`."""
    wanted = secret.split("/")
    ending = names[-len(wanted) :]
    definite = secret[0] == "/" or ending[0][:1] == secret[0]
    return definite and len(ending) == len(wanted) and all(map(_may_be, ending, wanted))


def _leads_into(path: str, folder: str) -> bool:
    if not is_wild(path):
        return f"{path}/".startswith(f"{folder}/")
    names, wanted = path.split("/"), folder.split("/")
    return len(names) >= len(wanted) and all(map(_may_be, names, wanted))


def _may_be(name: str, wanted: str) -> bool:
    """Either may hold wildcards, which do not match a leading dot."""
    if name.startswith(".") != wanted.startswith(".") or len(name) > MAX_NAME:
        return False
    return fnmatchcase(name, wanted) or (is_wild(name) and fnmatchcase(wanted, name))
