"""Whether a program that can connect stays on loopback."""

import re

from midharness.core.risk.options import arguments
from midharness.core.risk.part import Part

_LOOPBACK = r"(?:[\w-]+\.)*localhost|127(?:\.\d+){1,3}|0\.0\.0\.0|\[::1?\]|::1"
_ADDRESS = rf"(?:[\w+]+://)?(?:[^/@?#\\]*@)?(?:{_LOOPBACK})(?::[^@/]*)?(?:[/?#].*)?"
_SOCAT_HOST = r"(?i)\b(?:tcp|udp|openssl|ssl)[46]?(?:-connect)?:([^:\s]+)"
_DETOURS = {
    "curl": "-x -K --proxy --config --connect-to --resolve",
    "wget": "-i -e --input-file",
    "ssh": "-J -W",
    "scp": "-J",
    "nc": "-x --proxy",
}


def is_loopback(address: str) -> bool:
    return bool(re.fullmatch(f"{_ADDRESS}|file://.*", address, re.DOTALL | re.IGNORECASE))


def is_remote_path(word: str) -> bool:
    """For programs that take local paths as well as `host:path` and URLs."""
    return bool(re.match(r"[^/]*:|\$", word)) and not is_loopback(word)


def leaves_loopback(part: Part) -> bool:
    given = arguments(part)
    if given.has(_DETOURS.get(part.program, "")):
        return True
    match part.program:
        case "curl" | "wget":
            hosts = given.operands + list(filter(None, given.values("--url")))
        case "scp" | "rsync":
            return any(is_remote_path(word) and ":" in word for word in given.operands)
        case "git":
            return _git_leaves(given.operands)
        case "nc" | "ncat" | "netcat" if given.has("-l --listen -U"):
            return False
        case "socat":
            hosts = re.findall(_SOCAT_HOST, " ".join(given.operands))
        case "openssl":
            hosts = [word for word in given.operands if ":" in word]
        case "psql" | "pg_dump" | "mysql" | "mariadb" | "mysqldump" | "redis-cli" | "mongosh":
            named = [host for host in given.values("-h --host") if not host.startswith("/")]
            hosts = [*filter(None, named), *(w for w in part.words if re.match(r"\w+://[^/]", w))]
        case "http" | "https":
            hosts = [word for word in given.operands if not word.isupper()][:1]
        case _:
            hosts = given.operands[:1]
    return not all(map(is_loopback, hosts))


def _git_leaves(operands: list[str]) -> bool:
    """A remote given by name may be anywhere."""
    action, *rest = operands
    if action == "clone":
        return any(map(is_remote_path, rest))
    return not (rest and (rest[0].startswith(("/", ".")) or is_loopback(rest[0])))
