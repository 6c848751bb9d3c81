"""Line up the training runs of systems that have different seeds, or different numbers of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Slot(NamedTuple):
    """One run of every system."""

    name: str
    seeds: dict[str, str]
    """The seed of each system whose lists name one."""
    repeated: frozenset[str] = frozenset()
    """The systems that have run out of seeds. They show an earlier run again, which is not scored twice."""


def seed_slots(seeds: Mapping[str, Sequence[str]]) -> list[Slot]:
    """Return as many slots as the system with the most seeds has, given each system's seeds in order.

    A system with one seed is taken as fixed, and serves every slot. Seeds of the same name share a slot.
    """
    names: Sequence[str] = max(seeds.values(), key=len) if seeds else []
    if len(names) < 2:
        return [Slot("", {system: own[0] for system, own in seeds.items() if own})]
    by_name = all(len(own) < 2 or set(own) <= set(names) for own in seeds.values())
    slots = []
    for place, name in enumerate(names):
        chosen, repeated = {}, set()
        for system, own in ((system, own) for system, own in seeds.items() if own):
            is_own = name in own if by_name else place < len(own)
            chosen[system] = name if by_name and is_own else own[place % len(own)]
            if len(own) > 1 and not is_own:
                repeated.add(system)
        slots.append(Slot(name if by_name else f"run {place + 1}", chosen, frozenset(repeated)))
    return slots
