"""Which systems' lists bear no relation to the truth, as when a file is the wrong one or has other ids."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import gammaincinv

from recreport.data import Codes, Lists, Truth
from recreport.data.lists import REPEAT, take_lists
from recreport.evidence.trials import Trial
from recreport.metrics import Run
from recreport.metrics.reduce import SAMPLE_DEPTH, find_hits
from recreport.support.memo import per_object

_SKILL = 3
"""Lists show skill if they find this many times the relevant items that random lists would."""
_PERSONAL = 1.5
"""They are personal if they find this many times what they would if dealt out to other users."""
_ORDINARY = 0.25, 0.75
"""Items that have nothing to do with this data set have a mean popularity percentile in this range."""
_TAIL = 0.025
_RANDOM = re.compile(r"random(?!.?(walk|forest))|uniform|shuffl|(?<![a-z])(rand|rnd|chance)(?![a-z])")


class Lift(NamedTuple):
    """The exact Poisson limits of a count of hits, as multiples of the count that was expected."""

    low: float
    high: float


def is_named_random(name: str) -> bool:
    return bool(_RANDOM.search(name.lower()))


def systems_at_chance(trials: Sequence[Trial]) -> list[str]:
    """Return the systems that are at chance in most trials, or in one although far above it in most."""
    at_chance: dict[str, list[bool]] = {system: [] for system in trials[0].runs}
    least_lifts: dict[str, list[float]] = {system: [] for system in trials[0].runs}
    for trial in trials:
        lifts = {system: _over_random(trial, run) for system, run in trial.runs.items()}
        # Where no system shows skill, the task may be one in which none can.
        can_tell = max(lift.low for lift in lifts.values()) > _SKILL
        # The test items alone are more popular than the catalogue, which makes chance look better than it is.
        most = 2 if trial.corpus.catalogue_is_partial and trial.train is None else _SKILL
        for system, lift in lifts.items():
            least_lifts[system].append(lift.low)
            at_chance[system].append(can_tell and lift.high < most and _is_blind(trial, trial.runs[system]))
    return [
        system
        for system, flags in at_chance.items()
        if np.mean(flags) >= 0.5 or (any(flags) and np.median(least_lifts[system]) > 2 * _SKILL)
    ]


def shifted_systems(trial: Trial) -> Iterator[tuple[str, int]]:
    """Yield each system whose lists become far better, and competitive, with 1 or −1 added to their item ids.

    Such lists can be well above chance, since items with neighbouring ids are often alike in popularity.
    """
    ids = trial.corpus.item_ids.cast(pa.string())
    if not pc.all(pc.match_substring_regex(ids, r"^\d{1,18}$")).as_py():
        return
    numbers = ids.cast(pa.int64())
    tops = {system: top_lists(trial, run) for system, run in trial.runs.items()}
    hits = {system: len(find_hits(lists, trial.truth).rank) for system, lists in tops.items()}
    for step in 1, -1:
        neighbours = pc.index_in(pc.add(numbers, step), numbers).fill_null(REPEAT).to_numpy()
        for system, lists in tops.items():
            is_known = (lists.item >= 0) & (lists.item < len(neighbours))
            moved = np.where(is_known, neighbours.take(lists.item, mode="clip"), REPEAT)
            own, shifted = hits[system], len(find_hits(replace(lists, item=moved), trial.truth).rank)
            # Four standard errors of the difference between two counts.
            is_clear = shifted - own > 4 * np.sqrt(shifted + own)
            # A real system may be below chance, and then any shift would help it.
            relevant = np.diff(trial.truth.offsets)[lists.request]
            by_chance = np.repeat(relevant, np.diff(lists.offsets))[is_known].sum() / len(neighbours)
            if is_clear and shifted > max(2 * own, _SKILL * by_chance, max(hits.values()) / 3):
                yield system, step


def _depth(trial: Trial) -> int:
    """Skill shows at the top of a list, and a large catalogue needs more ranks for chance to hit at all."""
    return min(max(10, trial.corpus.catalogue_size // 100), SAMPLE_DEPTH)


def top_lists(trial: Trial, run: Run) -> Lists:
    assert run.sample is not None
    return take_lists(run.sample, np.arange(len(run.sample)), _depth(trial))


def _top_items(trial: Trial, run: Run) -> tuple[Codes, int]:
    """Return the catalogue's items at the top of the run's sample of lists, and how many slots that is."""
    items = top_lists(trial, run).item
    return items[(items >= 0) & (items < trial.corpus.catalogue_size)], len(items)


def _lift(trial: Trial, run: Run, share_per_slot: float) -> Lift:
    """Compare the hits with those of lists in which each slot holds this share of a user's relevant items."""
    depth = _depth(trial)
    relevant = np.diff(trial.truth.offsets)[run.request]
    expected = share_per_slot * float((np.minimum(run.length, depth) * relevant).sum())
    if not expected:
        return Lift(0, np.inf)
    # Further draws of one request's list are no further evidence.
    draws = len(run.request) / len(run.requests_with_list)
    hits, expected = np.count_nonzero(run.hits.rank <= depth) / draws, expected / draws
    low = gammaincinv(hits, _TAIL) if hits else 0
    return Lift(low / expected, gammaincinv(hits + 1, 1 - _TAIL) / expected)


def _over_random(trial: Trial, run: Run) -> Lift:
    share = 1 / trial.corpus.catalogue_size
    if trial.corpus.catalogue_is_partial:
        # An item that the study does not know may be a real one, which random lists would hold too.
        known, slots = _top_items(trial, run)
        share *= len(known) / max(slots, 1)
    return _lift(trial, run, share)


@per_object
def _tested(truth: Truth, size: int) -> Codes:
    """How many requests each item of the catalogue is relevant to."""
    return np.bincount(truth.item, minlength=size)[:size]


def over_other_users(trial: Trial, run: Run) -> Lift:
    """Compare the hits with those that the same lists would get if they were dealt out to other users."""
    items, slots = _top_items(trial, run)
    tested = _tested(trial.truth, trial.corpus.catalogue_size)
    return _lift(trial, run, tested[items].sum() / max(slots, 1) / len(trial.truth.item))


def _is_blind(trial: Trial, run: Run) -> bool:
    """Return whether lists follow neither popularity nor their users.

    A real system with few hits does one of the two. A rating predictor, for one, favours obscure items.
    """
    items, _ = _top_items(trial, run)
    if not len(items):
        return True
    size = trial.corpus.catalogue_size
    tested = _tested(trial.truth, size)
    popularity = np.bincount(trial.train.item, minlength=size)[:size] if trial.train else tested
    ascending = np.sort(popularity)
    places = [np.searchsorted(ascending, popularity[items], side).mean() for side in ("left", "right")]
    over_others = over_other_users(trial, run)
    return bool(_ORDINARY[0] < np.mean(places) / size < _ORDINARY[1] and over_others.low < _PERSONAL)
