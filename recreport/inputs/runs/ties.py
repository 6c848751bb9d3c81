"""How tied scores fall, and whether the order that they were written in gives the truth away."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from recreport.data import Codes
from recreport.inputs.asking import ask
from recreport.inputs.runs.ordering import Mask

# Written ties are suspect from this many standard errors, if the relevant items also stand
# this share of the way from the middle of their ties to one end.
_LEAST_Z, _LEAST_LEAN = 4.0, 0.2
# A few lists are enough where every relevant item stands at the very end and chance is as small as this.
_LEAST_CHANCE = 1e-4


@dataclass(frozen=True)
class Ties:
    """A study's `ties` setting, with the seed that random ties are drawn from."""

    rule: Literal["random", "written", "best"] | None = None
    """`best` puts relevant items first. No study can set it: it bounds what ties may have cost."""
    seed: int = 0


def item_lots(ids: pa.Array, seed: int) -> NDArray[np.uint64]:
    """A random number for each item that depends on its id and the seed alone."""
    digests = (xxhash.xxh3_64_intdigest(f"{seed}\0{name}".encode()) for name in ids.to_pylist())
    return np.fromiter(digests, np.uint64, len(ids))


def draw_lots(item_lot: NDArray[np.uint64], request: Codes) -> Codes:
    """A number below 2**31 for each pair of an item and a request, by SplitMix64's mixing."""
    mixed = item_lot + request.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (mixed >> np.uint64(33)).astype(np.int64)


class Lean(NamedTuple):
    """A rank-sum test of where relevant items stand among their ties. Each field adds up over batches."""

    shift: float = 0
    """How far they stand before the middle, each as a share of its tie's length."""
    greatest_shift: float = 0
    variance: float = 0
    log_chance: float = 0
    """At most the log of the chance that all stand at one given end."""


def lean_of(tie: Codes, is_relevant: Mask) -> Lean:
    """`tie` numbers the tie of each tied row, ascending from 0, and `is_relevant` marks the same rows."""
    sizes = np.diff(np.searchsorted(tie, np.arange(tie[-1] + 2)))
    hits = np.flatnonzero(is_relevant)
    place = hits - (np.cumsum(sizes) - sizes)[tie[hits]]
    size = sizes[tie[hits]]
    relevant = np.bincount(tie[hits], minlength=len(sizes))
    pairs = relevant * (sizes - relevant).astype(float)
    return Lean(
        float((((size - 1) / 2 - place) / size).sum()),
        float((pairs / 2 / sizes).sum()),
        float((pairs * (sizes + 1) / 12 / sizes**2).sum()),
        -float(np.log(sizes[pairs > 0]).sum()),
    )


def refuse_leaning(lean: Lean, label: str) -> None:
    """Ask how ties fall if the file's order puts relevant items first or last among them."""
    share = abs(lean.shift) / (lean.greatest_shift or 1)
    is_extreme = np.isclose(share, 1) and lean.log_chance < np.log(_LEAST_CHANCE)
    if is_extreme or (share > _LEAST_LEAN and abs(lean.shift) > _LEAST_Z * np.sqrt(lean.variance)):
        raise ask(
            f"{label} has tied scores, and among them it lists the relevant items "
            f"{'first' if lean.shift > 0 else 'last'} far more often than chance would.",
            {
                "Ties fall at random": {"ties": "random"},
                "The written order is the system's own": {"ties": "written"},
            },
        )
