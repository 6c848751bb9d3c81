"""A system that would silently be missing from a data set, since it has that under another name."""

import re
from collections.abc import Collection, Iterable
from itertools import product


def lost_system(pairs: Iterable[tuple[str, str]], listed: Collection[str]) -> tuple[str, str, str] | None:
    """Return a system, an unlisted data set that it has, and a listed one of a like name that it lacks.

    `pairs` are each a system and one of its data sets.
    """
    found: dict[str, set[str]] = {}
    for system, dataset in pairs:
        found.setdefault(system, set()).add(dataset)
    for (system, own), usual in product(found.items(), listed):
        for other in sorted(own - set(listed)) if usual not in own else ():
            # Where some system has both, it is a data set of its own.
            if _are_akin(usual, other) and not any({usual, other} <= names for names in found.values()):
                return system, other, usual
    return None


def _are_akin(*names: str) -> bool:
    """Whether one name holds the other, or they share a word, as `ml-1m` and `MovieLens 1M` do."""
    first, second = (re.findall(r"[^\W_]+", name.casefold()) for name in names)
    short, long = sorted(map("".join, (first, second)), key=len)
    return short in long or any(len(word) > 1 for word in {*first} & {*second})
