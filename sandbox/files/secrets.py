"""Which files look like secrets."""

import re

from midharness.sandbox.files.ignores import Patterns

HEAD_BYTES = 16_384

_NAMES = Patterns(
    """
    .env .env.* *.env !.env.example !.env.sample !.env.template .envrc .dev.vars
    .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .htpasswd .vault-token .*_history
    .ssh/ .aws/ .azure/ .gnupg/ .kube/ **/.docker/config.json **/.config/gh/ **/.config/gcloud/
    credentials credentials.json credentials.toml secrets.json secrets.toml secrets.yaml secrets.yml
    !credentials/ id_rsa id_dsa id_ecdsa* id_ed25519* *.key *.p12 *.pfx *.ppk *.jks *.keystore
    *.tfstate *.tfstate.backup
    """.split()  # noqa: SIM905
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY")
_LOGIN_IN_URL = re.compile(rb"https?://[^/\s@]+@")


def by_name(path: str) -> bool:
    return bool(_NAMES.verdict(path.lower()))


def by_content(path: str, head: bytes) -> bool:
    """Source code that merely mentions a key is not one."""
    if path.endswith(".gitmodules"):
        return bool(_LOGIN_IN_URL.search(head))
    if path.lower().endswith((".pem", ".crt", ".json")):
        return bool(_PRIVATE_KEY.search(head))
    return bool(_PRIVATE_KEY.match(head[:200].lstrip(b"\xef\xbb\xbf \t\r\n")))
