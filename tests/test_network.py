"""The address rules, as plain data; and the tests that need hosts, in a namespace of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from midharness.sandbox.network.addresses import may_reach

PRIVATE = """
    10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 127.0.0.1 127.9.9.9 0.0.0.0 169.254.169.254
    100.64.0.1 100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:c0a8:101::1
"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_a_private_address_is_refused_under_any_name(address):
    assert not may_reach("example.org", address, ["other.example.org", "10.200.0.0/16"])


@pytest.mark.parametrize("address", ["11.22.33.44", "172.32.0.1", "2a00:1::1", "64:ff9b::b16:212c"])
def test_a_public_address_is_allowed(address):
    assert may_reach("example.org", address, [])


@pytest.mark.parametrize(
    "named", ["Mirror.Internal", "mirror.internal.", "10.1.2.3", "10.1.0.0/16"]
)
def test_the_user_can_name_a_private_host(named):
    assert may_reach("mirror.internal", "10.1.2.3", [named])


def test_against_hosts_in_a_namespace_with_no_way_out():
    unshare = ["unshare", "--net", *["--map-root-user"] * (os.getuid() != 0)]
    tests = Path(__file__).with_name("isolated_network.py")
    pytest_there = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tests]
    done = subprocess.run([*unshare, *pytest_there], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
