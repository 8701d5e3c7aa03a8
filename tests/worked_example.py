"""The test vector of the published method: `i-j:si,sj` gives two candidates and their scores."""

import re

from midharness.core.selection.results import Comparison, Verdict
from midharness.core.selection.scoring import margin_weight

RING = "0-5:3,8 5-3:8,6 3-6:6,2 6-2:2,9 2-7:9,5 7-1:6,2 1-4:2,1 4-0:1,3"
PIVOT = (
    "0-2:2,9 0-3:4,6 0-7:4,5 1-2:2,9 1-3:3,6 1-5:2,8 4-2:1,9 4-3:1,6 4-5:1,8 4-7:1,5 6-5:2,8 "
    "6-7:3,5 5-7:8,4 3-7:6,5 2-3:9,6 2-5:9,8"
)


def comparisons(text, stage):
    found = []
    for numbers in re.findall(r"(\d)-(\d):(\d),(\d)", text):
        a, b, score_a, score_b = map(int, numbers)
        verdict = Verdict(
            preference=float(score_a > score_b),
            weight=margin_weight(score_a, score_b),
            scores=(score_a, score_b),
            reasoning=f"The tests fail on the month order. #{a} earns {score_a}, #{b} {score_b}.",
        )
        found.append(Comparison(a=a, b=b, stage=stage, verdict=verdict))
    return found
