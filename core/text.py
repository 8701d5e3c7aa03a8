"""Small operations on text that comes from users, models and commands."""

from collections.abc import Sequence


def well_formed(text: str) -> str:
    """Join surrogate pairs and replace lone surrogates, which UTF-8 cannot hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def cut_mark(characters: int) -> str:
    return f"\n[... {characters:,} characters cut ...]\n"


def clip(text: str, keep: int, full_length: int = 0) -> str:
    """Keep the first and last `keep` characters.

    `full_length` is the true length of a text whose middle has been cut once already.
    """
    if len(text) <= 2 * keep:
        return text
    return text[:keep] + cut_mark((full_length or len(text)) - 2 * keep) + text[-keep:]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
