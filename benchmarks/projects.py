"""Made-up projects, and a store of their own to run them in."""

import os
import random
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

IGNORED = [*(f"*.x{n}" for n in range(60)), *(f"out{n}/" for n in range(40))]


@contextmanager
def project_of(files):
    """A git repository: 25 files of about 4 kB to a folder, and 100 lines in its .gitignore."""
    chance = random.Random(files)
    with TemporaryDirectory() as scratch:
        os.environ["MIDHARNESS_HOME"] = f"{scratch}/home"
        root = Path(scratch, "project")
        for number in range(files):
            file = root / f"package{number // 1000}/module{number // 25 % 40}/file{number % 25}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            lines = range(chance.randrange(20, 300))
            file.write_text("".join(f"value_{n} = {chance.getrandbits(32)}\n" for n in lines))
        (root / ".gitignore").write_text("\n".join(IGNORED))
        subprocess.run("git init -q && git add -A", shell=True, cwd=root, check=True)
        os.sync()
        yield root


def stored_megabytes():
    return Path(os.environ["MIDHARNESS_HOME"], "files.db").stat().st_size / 1e6
