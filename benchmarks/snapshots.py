"""Does the user wait for snapshots, and does the store grow only with what changed?

The model is a scripted server. The rest is the installed command, with a real container.
"""

import json
import subprocess
import sys
import time
from statistics import median

from benchmarks.projects import project_of, stored_megabytes
from tests.scripted_server import FINISH, ScriptedServer, playing

MODEL_SECONDS = 2
INSTALL = """python3 -c "
import os
for n in range(7000):
    os.makedirs(f'/opt/packages/{n // 20}', exist_ok=True)
    open(f'/opt/packages/{n // 20}/{n}', 'wb').write(os.urandom(17_143))"
"""


def edits(number):
    return [f"echo '# {n}' >> package0/module{n % 40}/file0.py" for n in range(number)]


def run(root, commands, model_seconds):
    """Yield each event as it is printed, with the time."""
    server, scripted = ScriptedServer(), playing(*([command] for command in [*commands, FINISH]))
    server.respond = lambda body: time.sleep(model_seconds) or scripted(body)
    flags = ["--json", "-n", "1", "--max-steps", "999", "--approve", "never", "--dir", root]
    flags += ["--model", "scripted", "--base-url", server.url]
    program = [sys.executable, "-m", "midharness.cli", "run", "Go.", *flags]
    with subprocess.Popen(program, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        for line in process.stdout:
            yield json.loads(line), time.perf_counter()
    server.close()
    assert process.returncode == 0


def waits(files):
    """From the choice of each step's command to its start."""
    with project_of(files) as root:
        commands = [*edits(10), INSTALL]
        times = {(e["type"], e.get("step")): at for e, at in run(root, commands, MODEL_SECONDS)}
    first, *usual, last = (times["command_started", s] - times["selected", s] for s in range(1, 13))
    print(
        f"{files:,} files: wait for copy-in {first:.2f} s; "
        f"after an edit {median(usual) * 1e3:.0f} ms "
        f"(worst {max(usual) * 1e3:.0f} ms); after a 120 MB install {last:.2f} s",
        flush=True,
    )


def growth():
    with project_of(1000) as root:
        for event, _ in run(root, ["ls", INSTALL, *edits(500)], 0):
            if event["type"] == "files_saved" and event["step"] in (1, 2, 502):
                print(f"store after step {event['step']}: {stored_megabytes():.1f} MB", flush=True)


if __name__ == "__main__":
    waits(1000)
    waits(50_000)
    growth()
