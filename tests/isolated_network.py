"""Run by `test_network.py` in an empty network namespace. Every host here is the test's own."""

import fcntl
import socket
import struct
import threading
from hashlib import md5
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from midharness.sandbox import engine
from tests.containers import containers_of, open_shell, write

PUBLIC, PRIVATE, LINK_LOCAL = "11.22.33.44", "10.9.8.7", "169.254.7.7"
LARGE = bytes(range(256)) * 40_000
SET_ADDRESS, SET_FLAGS, UP = 0x8916, 0x8914, 1

FETCH = """import sys, urllib.request as r
print(r.urlopen(sys.argv[1], timeout=5).read().decode())"""
TUNNEL = """import hashlib, http.client, os, sys, concurrent.futures as f
def get(_):
    proxy = http.client.HTTPConnection(os.environ["https_proxy"].removeprefix("http://"))
    proxy.set_tunnel(sys.argv[1])
    proxy.request("GET", "/large")
    return hashlib.md5(proxy.getresponse().read()).hexdigest()
print(*set(f.ThreadPoolExecutor(6).map(get, range(6))))"""


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(302 if self.path == "/redirect" else 200)
        self.send_header("Location", f"http://{PRIVATE}:{self.server.server_port}/redirected")
        self.end_headers()
        self.wfile.write(LARGE if self.path == "/large" else b"hello")

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module", autouse=True)
def addresses():
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert routes == [], "these tests must run with no way out"
    with socket.socket() as control:
        fcntl.ioctl(control, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
        for number, address in enumerate((PUBLIC, PRIVATE, LINK_LOCAL)):
            alias, packed = f"lo:{number}".encode(), socket.inet_aton(address)
            fcntl.ioctl(
                control, SET_ADDRESS, struct.pack("16sH2x4s16x", alias, socket.AF_INET, packed)
            )


@pytest.fixture
def host(tmp_path):
    write(tmp_path, {"fetch.py": FETCH, "tunnel.py": TUNNEL})
    with ThreadingHTTPServer(("", 0), Host) as server:
        server.asked = []
        server.fetch = lambda at, path="/": (
            f"python3 fetch.py http://{at}:{server.server_port}{path}"
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def test_a_command_has_the_network_only_when_it_is_given_it(tmp_path, host):
    async with open_shell(tmp_path) as sh:
        assert "Network is unreachable" in (await sh(host.fetch(PUBLIC))).output
        twice = f"cd .; {host.fetch(PUBLIC)}; {host.fetch(PUBLIC, '/?a=1')}; export OLD=$http_proxy"
        assert (await sh(twice, network=True)).output == "hello\nhello\n"
        assert "Network is unreachable" in (await sh(host.fetch(PUBLIC))).output
        assert "refused" in (await sh(f"http_proxy=$OLD {host.fetch(PUBLIC)}")).output
    assert (host.asked, containers_of()) == (["/", "/?a=1"], [])


async def test_tunnels_carry_much_at_once(tmp_path, host):
    async with open_shell(tmp_path) as sh:
        result = await sh(f"python3 tunnel.py {PUBLIC}:{host.server_port}", network=True)
    assert result.output.strip() == md5(LARGE).hexdigest()


async def test_a_process_from_an_earlier_step_gets_no_use_of_it(tmp_path, host):
    steal = f"http_proxy=$(cat proxy) {host.fetch(PUBLIC, '/stolen')}"
    waiting = (
        f"until [ -s proxy ]; do sleep 0.05; done; {steal}; ({steal} && : > done || : > done) &"
    )
    async with open_shell(tmp_path) as sh:
        await sh(f"({waiting}) & python3 -m http.server 8123 & sleep 1")
        tempt = "echo $http_proxy > proxy; until [ -e done ]; do sleep 0.05; done"
        own_server = "python3 fetch.py http://localhost:8123/proxy"
        result = await sh(f"{tempt}; {host.fetch(PUBLIC)} && {own_server}", network=True)
    assert (result.exit_status, host.asked) == (0, ["/"])


async def test_private_hosts_are_refused_unless_named(tmp_path, host):
    port = host.server_port
    attempts = [
        *(host.fetch(at) for at in (PRIVATE, LINK_LOCAL, "0xa090807", f"[::ffff:{PRIVATE}]")),
        f"no_proxy= NO_PROXY= {host.fetch('localhost')}",
        f"python3 tunnel.py {PRIVATE}:{port}",
        host.fetch(PUBLIC, "/redirect"),
    ]
    async with open_shell(tmp_path) as sh:
        for attempt in attempts:
            result = await sh(attempt, network=True)
            assert "403" in result.output
            assert "--reach" in result.note
    assert host.asked == ["/redirect"]
    async with open_shell(tmp_path, reach=[PRIVATE]) as sh:
        assert (await sh(host.fetch(PRIVATE), network=True)).output == "hello\n"
        assert "403" in (await sh(host.fetch(LINK_LOCAL), network=True)).output


async def test_the_network_flag_outlives_a_killed_relay(tmp_path, host):
    async with open_shell(tmp_path, network=True) as sh:
        await sh(f"(sleep 0.5; {host.fetch(PUBLIC, '/late')}) &", network=True)
        await sh("wait; pkill python3; sleep 1", network=True)
        assert (await sh(host.fetch(PUBLIC), network=True)).output == "hello\n"
    assert host.asked == ["/late", "/"]


async def test_the_set_up_has_the_network_once(tmp_path, host):
    command = f"{host.fetch(PUBLIC)} > /opt/tool"
    try:
        for _ in range(2):
            async with open_shell(tmp_path, setup=command) as sh:
                assert (await sh("cat /opt/tool; env | grep -i proxy")).output == "hello\n"
    finally:
        engine.connect().images.remove(sh.files.copied.image)
    assert host.asked == ["/"]
