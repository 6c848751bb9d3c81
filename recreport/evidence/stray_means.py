"""A leading baseline's mean that stands for a failed run, or has slipped by a digit."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from recreport.data import Floats
from recreport.errors import UserError

_COLLAPSE = 5
_LEAST_USUAL, _FEW_USERS, _FEW_HITS = 0.02, 300, 12
"""Where hits are rarer or users fewer, a good system may find next to nothing by chance."""
_FEWEST = 3
"""With fewer systems or data sets, nothing says what is usual."""


def refuse_stray_means(
    datasets: Sequence[str], values: Mapping[tuple[str, str], Floats], own: Collection[str]
) -> None:
    """Stop where the best baseline of all other data sets has only zeros on one, or one mean far too low.

    A system that is merely weak on a data set is low on every metric, and above 0 on some.
    """
    systems = list(dict.fromkeys(name for name, _ in values))
    measures = list(dict.fromkeys(measure for _, measure in values))
    if min(len(systems), len(datasets)) < _FEWEST or len(measures) < 2:
        return
    means = np.ma.masked_all((len(systems), len(measures), len(datasets)))
    for (name, measure), column in values.items():
        runs = np.ma.masked_invalid(column.reshape(-1, len(datasets)))
        means[systems.index(name), measures.index(measure)] = runs.mean(axis=0)
    rivals = [at for at, name in enumerate(systems) if name not in own]
    is_coarse = np.array([_is_of_few_users(means[..., place]) for place in range(len(datasets))])
    for at in rivals:
        leads = (means[at] == means[rivals].max(axis=0)).filled(False)
        mine, others = means[at], means[np.arange(len(systems)) != at]
        usual = np.ma.median(others, axis=0)
        is_low = ((mine * _COLLAPSE < usual) & (usual >= _LEAST_USUAL)).filled(False) & ~is_coarse
        has_slipped = (mine * 10 >= usual).filled(False) & (mine >= usual).filled(False).any(axis=0)
        is_odd = has_slipped | (mine == 0).filled(True).all(axis=0)
        leads_elsewhere = leads.sum(axis=1, keepdims=True) - leads == len(datasets) - 1
        for row, place in np.argwhere(is_low & is_odd & leads_elsewhere):
            raise UserError(
                f"On {datasets[place]}, the {measures[row]} of {systems[at]} is {mine[row, place]:g} and the "
                f"others have about {usual[row, place]:.3g}, though it is the best baseline elsewhere. "
                "Correct it, or leave it blank if the run failed. If it is right, set "
                "`accept: {failure-codes: REASON}`."
            )


def _is_of_few_users(means: Floats) -> bool:
    """Whether all systems' means of some measure are whole hits over a small number of users."""
    users = np.arange(1, _FEW_USERS + 1)[:, None]
    for column in means.T:
        hits = np.ma.compressed(column) * users
        is_whole = np.abs(hits - hits.round()) <= users * 5e-5
        # Any three numbers fit some count, so it matters only if it leaves few hits.
        if hits.size and (is_whole.all(axis=1) & (hits.max(axis=1) < _FEW_HITS)).any():
            return True
    return False
