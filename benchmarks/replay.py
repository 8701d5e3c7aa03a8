"""How soon does a replay show, how fast does it step, and how large is the store?

Programs run in a pseudo-terminal of 160 by 48, and are timed until the text appears in it. PEER is
the `mini-extra` command of mini-swe-agent, whose inspector is given the bare commands and output.
"""

import json
import os
import pty
import re
import select
import subprocess
import sys
import termios
import time
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import click

from benchmarks.made_up import add_session
from midharness.db.database import Database

ROUNDS = 9
OURS = Path(sys.executable).with_name("midharness")


class Terminal:
    def __init__(self, descriptor):
        self.descriptor = descriptor

    def seconds_until(self, words, keys=b""):
        began, shown = time.perf_counter(), b""
        os.write(self.descriptor, keys)
        while words.encode() not in re.sub(rb"\x1b\[[0-9;]*m", b"", shown):
            assert select.select([self.descriptor], [], [], 30)[0], f"never saw {words!r}"
            shown += os.read(self.descriptor, 1 << 20)
        return time.perf_counter() - began

    def settle(self, seconds):
        while select.select([self.descriptor], [], [], seconds)[0]:
            os.read(self.descriptor, 1 << 20)


@contextmanager
def opened(*command):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (48, 160))
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            yield Terminal(ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def first_screen(command, words):
    with opened(*command) as terminal:
        return terminal.seconds_until(words)


def last_line(step):
    return step.commands[0].output[0].splitlines()[-1][:30]


def measure(steps, peer, home):
    with closing(Database(home)) as database:
        view = add_session(database, "replayed", steps)
    megabytes = sum(file.stat().st_size for file in home.glob("sessions.db*")) / 1e6
    messages = []
    for step in view.steps:
        messages += [{"role": "assistant", "content": step.action.text}]
        messages += [{"role": "user", "content": step.commands[0].output[0]}]
    # It begins with a result, or the inspector's first page would be empty.
    (trajectory := home / "bare.traj.json").write_text(json.dumps({"messages": messages[1:]}))

    commands = [(OURS, "replay"), *[(peer, "inspect", trajectory)] * bool(peer)]
    rounds = [[first_screen(c, last_line(view.steps[0])) for c in commands] for _ in range(ROUNDS)]
    ours, *theirs = map(median, zip(*rounds, strict=True))
    beside = f", inspector {theirs[0]:.2f} s, ratio {ours / theirs[0]:.2f}" if theirs else ""
    print(f"{steps} steps: store {megabytes:.1f} MB; first screen {ours:.2f} s{beside}")

    with opened(OURS, "replay") as terminal:
        terminal.seconds_until(last_line(view.steps[0]))
        times = []
        for step in view.steps[1:61]:
            time.sleep(0.15)
            times.append(terminal.seconds_until(last_line(step), b"]") * 1e3)
    usual, slow = median(times), quantiles(times, n=20)[-1]
    print(
        f"  step change: median {usual:.0f} ms, 95th percentile {slow:.0f}, worst {max(times):.0f}"
    )


@click.command(help=__doc__)
@click.argument("peer", required=False)
def main(peer):
    for steps in (64, 640):
        with TemporaryDirectory() as home:
            os.environ |= {"MIDHARNESS_HOME": home, "MSWEA_GLOBAL_CONFIG_DIR": home}
            measure(steps, peer, Path(home))


if __name__ == "__main__":
    main()
