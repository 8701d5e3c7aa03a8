# Finds a Docker engine and the sandbox image, and makes them where there are none.

IMAGE=midharness-sandbox
ENGINE_RUN=/run/midharness-engine
ENGINE_DATA=/var/lib/midharness-engine
NAMESPACE=midharness-engine

# Runs Python with `client` connected to the engine, so that no docker command is needed.
with_client() {
  "$VENV/python" -c "import sys, docker; client = docker.from_env(timeout=600); $1" "${@:2}"
}

engine_answers() {
  "$VENV/python" -c 'import docker; docker.from_env(timeout=10)' 2>/dev/null
}

ensure_engine() {
  engine_answers && return
  is_debian_root || return 1
  if ! DOCKER_HOST="unix://$ENGINE_RUN/docker.sock" engine_answers; then
    if ! command -v dockerd >/dev/null; then
      apt_install docker.io
      engine_answers && return
    fi
    start_private_engine
  fi
  export DOCKER_HOST="unix://$ENGINE_RUN/docker.sock"
}

# It has its own folders, settings and network namespace, so it changes nothing else on the machine.
start_private_engine() {
  command -v ip >/dev/null || apt_install iproute2
  command -v iptables >/dev/null || apt_install iptables
  say "No Docker engine answers; starting a private one (stop it with: kill \$(cat $ENGINE_RUN/pid))"
  mkdir -p "$ENGINE_RUN" "$ENGINE_DATA"
  echo '{}' >"$ENGINE_RUN/daemon.json"
  if ! nsenter --net="/var/run/netns/$NAMESPACE" true 2>/dev/null; then
    ip netns delete "$NAMESPACE" 2>/dev/null || true
    ip netns add "$NAMESPACE"
  fi
  ip -n "$NAMESPACE" link set lo up
  # After a crash these name processes that are gone, and their numbers may be in use again.
  if ! grep -qs dockerd "/proc/$(cat "$ENGINE_RUN/pid" 2>/dev/null)/comm"; then
    rm -f "$ENGINE_RUN/pid" "$ENGINE_RUN/exec/containerd/containerd.pid"
  fi
  setsid --fork nsenter --net="/var/run/netns/$NAMESPACE" dockerd \
    --config-file "$ENGINE_RUN/daemon.json" --data-root "$ENGINE_DATA" \
    --exec-root "$ENGINE_RUN/exec" --pidfile "$ENGINE_RUN/pid" \
    --containerd-namespace midharness --containerd-plugins-namespace midharness-plugins \
    --host "unix://$ENGINE_RUN/docker.sock" </dev/null >"$ENGINE_RUN/log" 2>&1
  local deadline=$((SECONDS + 60))
  until DOCKER_HOST="unix://$ENGINE_RUN/docker.sock" engine_answers; do
    ((SECONDS < deadline)) || die "The private engine did not start. See $ENGINE_RUN/log."
    sleep 0.5
  done
}

# midharness pulls its image itself. This builds one only where no registry can be reached.
ensure_image() {
  with_client "client.images.get('$IMAGE')" 2>/dev/null && return
  with_client "from midharness.sandbox.engine import DEFAULT_IMAGE_SOURCE as source
client.api.timeout = 30; client.images.get_registry_data(source)" 2>/dev/null && return
  is_debian_root || return 0
  command -v mmdebstrap >/dev/null || apt_install mmdebstrap
  [[ -e /usr/share/keyrings/debian-archive-keyring.gpg ]] || apt_install debian-archive-keyring
  say "No image registry answers; building the sandbox image from Debian's packages (about a minute)"
  local folder
  folder=$(mktemp -d)
  mmdebstrap --variant=apt --include=python3,python-is-python3,python3-pip,python3-pytest,git,procps,ca-certificates \
    --customize-hook='rm -f "$1"/usr/lib/python3*/EXTERNALLY-MANAGED' \
    bookworm "$folder/root.tar" >&2 ||
    die "The image could not be built. Load any image that has bash, and tag it $IMAGE."
  with_client "client.api.import_image_from_file(sys.argv[1], repository='$IMAGE', changes=[
    'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'])" "$folder/root.tar"
  rm -r "$folder"
}

ensure_docker() {
  ensure_engine || die "No Docker engine answers. Install and start one (https://docs.docker.com/get-started/get-docker/).
If one is running, join the docker group (sudo usermod -aG docker \$USER, then log in again) or set DOCKER_HOST."
  ensure_image
}
