# Makes .venv from the pinned versions in requirements.txt.

find_python() {
  local name
  for name in python3 python3.13 python3.12 python3.11; do
    if "$name" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  return 1
}

ensure_venv() {
  local wanted python stamp="$ROOT/.venv/installed"
  wanted="$ROOT $(cat "$ROOT/requirements.txt" "$ROOT/pyproject.toml" | cksum)"
  [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return

  if ! "$VENV/python" -m pip --version >/dev/null 2>&1; then
    if ! find_python >/dev/null && is_debian_root; then
      apt_install python3 python3-venv
    fi
    python=$(find_python) || die "Python 3.11 or later, with its venv module, is needed. Install it and run this again."
    say "Making .venv with $("$python" --version)"
    "$python" -m venv --clear "$ROOT/.venv"
  fi
  say "Installing the pinned packages; the first time takes a few minutes"
  "$VENV/python" -m pip install --requirement "$ROOT/requirements.txt" --editable "$ROOT" >&2 ||
    die "The packages could not be installed. Check your network and run this again."
  echo "$wanted" >"$stamp"
}
