"""Refusing ids and names that were meant to match and do not."""

from collections import Counter

import pyarrow as pa

from recreport.data import Codes
from recreport.errors import UserError
from recreport.inputs.filters import plain_spelling
from recreport.inputs.ids import UNKNOWN, positions, sample
from recreport.inputs.roles import listed


def match(ids: pa.Array, known: pa.Array, label: str, others: str, what: str) -> Codes:
    """Return where the `ids` of the file `label` are among `known`, the ids of `others`.

    Having none there is refused. `what` says what they are ids of.
    """
    if ((places := positions(ids, known)) == UNKNOWN).all():
        raise UserError(
            f"{label} and {others} have no {what} in common: "
            f"it has {sample(ids)}, against {sample(known)} in {others}."
        )
    return places


def plain_names(names: list[str]) -> list[str]:
    """Return each name in a form that it shares with those that differ from it only as typing does."""
    return list(plain_spelling(pa.array([name.casefold() for name in names], pa.string())).to_pylist())


def refuse_near_twins(names: list[str], what: str) -> None:
    """Refuse names that differ only as typing does. `what` is the subject of the message."""
    plain = plain_names(names)
    for spelling, count in Counter(plain).items():
        if count > 1:
            alike = listed(name for name, own in zip(names, plain, strict=True) if own == spelling)
            raise UserError(
                f"{what} include {alike}, which differ only in letter case, width or a full stop. "
                "Spell each one way."
            )
