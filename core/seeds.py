"""Independent random streams, all derived from a session's one seed."""

from random import Random


def stream(seed: int, *purpose: object) -> Random:
    return Random(repr((seed, *purpose)))


def derive(seed: int, *purpose: object) -> int:
    """A seed small enough for any server."""
    return stream(seed, *purpose).getrandbits(31)
