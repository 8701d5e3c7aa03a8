# Shared by scripts/run and scripts/test. All messages go to standard error.

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
VENV="$ROOT/.venv/bin"

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'Error: %s\n' "$*" >&2
  exit 1
}

is_debian_root() { [[ $EUID == 0 && -e /etc/debian_version ]]; }

apt_install() {
  say "Installing $* with apt"
  { apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@"; } </dev/null >&2 ||
    die "apt could not install $*. Install by hand and run this again."
}

source "$ROOT/scripts/lib/venv.sh"
source "$ROOT/scripts/lib/docker.sh"
