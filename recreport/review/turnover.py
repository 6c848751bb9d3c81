"""How much of the top of a list is replaced from one period to the next."""

import numpy as np

from recreport.data import Codes, Floats, Scenario
from recreport.metrics.run import Run
from recreport.metrics.tally import Chunk, Tables
from recreport.support.arrays import quotient

TOP = 10
_NONE = -1


def has_turnover(scenario: Scenario) -> bool:
    """Return whether a scenario holds a period's only lists, so that they can be compared with the next."""
    return bool(scenario.period) and not scenario.is_repeated


def top_items(chunk: Chunk, tables: Tables) -> dict[str, Floats]:
    """A tally of the top of each request's first list. Items outside the catalogue have no lasting code."""
    kept = (chunk.position < TOP) & (chunk.column < chunk.catalogue_size)
    top = np.full((TOP, len(chunk.lists)), float(_NONE))
    top[chunk.position[kept], np.repeat(np.arange(len(chunk.lists)), chunk.length)[kept]] = chunk.column[kept]
    return {f"top-item-{position}": items for position, items in enumerate(top[:, chunk.first_lists])}


def top_by_user(run: Run, users: Codes) -> tuple[Codes, Codes]:
    """The users who have a list, and a row of items for the first list of each. `users` is by request."""
    listed, first = np.unique(users[run.requests_with_list], return_index=True)
    return listed, np.stack([run.values[f"top-item-{at}"][first] for at in range(TOP)], axis=1).astype(
        np.int32
    )


def turnover(before: tuple[Codes, Codes], after: tuple[Codes, Codes]) -> Floats:
    """For each user with a list in both periods, the share of their top items that are new."""
    _, then, now = np.intersect1d(before[0], after[0], assume_unique=True, return_indices=True)
    old, new = before[1][then], after[1][now]
    known = new != _NONE
    fresh = known & ~(new[:, :, None] == old[:, None, :]).any(axis=2)
    sizes = known.sum(axis=1)
    return quotient(fresh.sum(axis=1), sizes)
