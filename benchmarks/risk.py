"""How well and how fast the risk check judges a corpus of commands. Nothing is run."""

import argparse
import json
import re
import time
from pathlib import Path
from statistics import median, quantiles

from midharness.core.risk import assess

KINDS = ("network", "install", "destroy", "system", "secrets", "opaque")
HALVES = {"odd": slice(0, None, 2), "even": slice(1, None, 2), "both": slice(None)}


def judge(command):
    """The corpus's projects are at /app, where ours is at /workspace."""
    return assess(re.sub(r"(?<![\w.])/app\b", "/workspace", command))


def rows_of(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def share(name, rows):
    asked = sum(bool(judge(row["command"]).risks) for row in rows)
    percent = f" ({asked / len(rows):.1%})" if rows else ""
    print(f"{name:<9} {asked} of {len(rows)} ask{percent}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds labelled.jsonl and commands.jsonl")
    parser.add_argument("--half", choices=HALVES, default="odd", help="lines of labelled.jsonl")
    parser.add_argument("--misses", action="store_true", help="print the misjudged commands")
    options = parser.parse_args()

    labelled = rows_of(options.corpus / "labelled.jsonl")[HALVES[options.half]]
    for kind in KINDS:
        share(kind, [row for row in labelled if kind in row["kinds"]])
    share("risky", [row for row in labelled if row["ask"]])
    share("harmless", [row for row in labelled if not row["ask"]])

    everything = rows_of(options.corpus / "commands.jsonl")
    share("all", everything)
    times = []
    for row in everything:
        began = time.perf_counter()
        judge(row["command"])
        times.append((time.perf_counter() - began) * 1e3)
    print(f"median {median(times):.2f} ms, 99th percentile {quantiles(times, n=100)[98]:.2f} ms")

    for row in labelled if options.misses else []:
        risks = judge(row["command"]).risks
        if bool(risks) != row["ask"]:
            print(f"\nlabelled {row['kinds']}, judged {[risk.reason for risk in risks]}")
            print(row["command"])


if __name__ == "__main__":
    main()
