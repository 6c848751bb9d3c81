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
from recreport.evidence.training_order import favours_well_rated
from recreport.evidence.trials import Trial
from recreport.metrics import Run
from recreport.metrics.reduce import SAMPLE_DEPTH, find_hits
from recreport.support.arrays import distinct_values
from recreport.support.memo import per_object
from recreport.support.ragged import row_of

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
    found = [{system: _over_random(trial, run) for system, run in trial.runs.items()} for trial in trials]
    # Skill with another seed counts only if it is ample, since the best of several seeds is partly luck.
    learnable = {
        id(trial.truth)
        for trial, lifts in zip(trials, found, strict=True)
        if max(lift.low for lift in lifts.values()) > 2 * _SKILL
    }
    for trial, lifts in zip(trials, found, strict=True):
        # Where no system shows skill, the task may be one in which none can.
        can_tell = id(trial.truth) in learnable or max(lift.low for lift in lifts.values()) > _SKILL
        # The test items alone are more popular than the catalogue, which makes chance look better than it is.
        most = 2 if trial.corpus.catalogue_is_partial and trial.train is None else _SKILL
        for system, lift in lifts.items():
            least_lifts[system].append(lift.low)
            at_chance[system].append(can_tell and lift.high < most and _is_blind(trial, trial.runs[system]))
    seeds = [trial for trial in trials if trial.truth is trials[0].truth and id(trial.truth) in learnable]
    return [
        system
        for system, flags in at_chance.items()
        if np.mean(flags) >= 0.5
        or (any(flags) and np.median(least_lifts[system]) > 2 * _SKILL)
        or (len(seeds) > 1 and max(least_lifts[system]) < _PERSONAL and _is_at_chance_in_all(seeds, system))
    ]


def _is_at_chance_in_all(seeds: Sequence[Trial], system: str) -> bool:
    """Seeds with too few users to tell alone may tell together. An item that several list counts once."""
    truth, size = seeds[0].truth, seeds[0].corpus.catalogue_size
    listed = []
    for trial in seeds:
        lists = top_lists(trial, trial.runs[system])
        pairs = np.repeat(lists.request.astype(np.int64), np.diff(lists.offsets)) * size + lists.item
        listed.append(pairs[(lists.item >= 0) & (lists.item < size)])
    pairs, relevant = distinct_values(np.concatenate(listed)), np.diff(truth.offsets)
    wanted = row_of(truth.offsets) * size + truth.item
    most_hits = gammaincinv(np.isin(pairs, wanted).sum() + 1, 1 - _TAIL)
    # The stricter of the two limits on single runs, since this is a second look.
    return bool(most_hits < 2 * relevant[pairs // size].sum() / size) and all(
        _is_blind(trial, trial.runs[system]) for trial in seeds
    )


def shifted_systems(trial: Trial) -> Iterator[tuple[str, int]]:
    """Yield each system whose lists become far better, and competitive, with 1 or −1 added to their item ids.

    Such lists can be well above chance, since items with neighbouring ids are often alike in popularity.
    """
    if (numbers := _numbers(trial.corpus.item_ids)) is None:
        return
    tops = {system: top_lists(trial, run) for system, run in trial.runs.items()}
    hits = {system: len(find_hits(lists, trial.truth).rank) for system, lists in tops.items()}
    for step in 1, -1:
        neighbours = pc.index_in(pc.add(numbers, step), numbers).fill_null(REPEAT).to_numpy()
        for system, lists in tops.items():
            is_known = (lists.item >= 0) & (lists.item < len(neighbours))
            moved = np.where(is_known, neighbours.take(lists.item, mode="clip"), REPEAT)
            own, shifted = hits[system], len(find_hits(replace(lists, item=moved), trial.truth).rank)
            # A real system may be below chance, and then any shift would help it.
            relevant = np.diff(trial.truth.offsets)[lists.request]
            by_chance = np.repeat(relevant, np.diff(lists.offsets))[is_known].sum() / len(neighbours)
            if _is_far_more(shifted, own) and shifted > max(_SKILL * by_chance, max(hits.values()) / 3):
                yield system, step


def suits_neighbours(trial: Trial, run: Run) -> bool:
    """Whether lists become far better with 1 or −1 added to their user ids."""
    truth = trial.truth
    if truth.request_ids is not None or (numbers := _numbers(trial.corpus.user_ids.take(truth.user))) is None:
        return False
    lists = top_lists(trial, run)
    for step in 1, -1:
        neighbour = pc.index_in(pc.add(numbers, step), numbers).fill_null(-1).to_numpy()
        # The same lists count both ways.
        kept = take_lists(lists, np.flatnonzero(neighbour[lists.request] >= 0))
        moved = replace(kept, request=neighbour[kept.request])
        # Lists that avoid their own user's habits suit anyone else better, and not just the neighbour.
        strangers = replace(kept, request=np.roll(kept.request, len(kept) // 2))
        if _suit_far_better(moved, kept, truth) and _suit_far_better(moved, strangers, truth):
            return True
    return False


def _suit_far_better(lists: Lists, others: Lists, truth: Truth) -> bool:
    """Compare the same lists under two assignments to requests."""
    both, relevant = (lists, others), np.maximum(np.diff(truth.offsets), 1)
    hits, other_hits = (np.bincount(find_hits(one, truth).list, minlength=len(one)) for one in both)
    # Lists are counted, as one user with many relevant items could supply all the hits.
    return _is_far_more(int((hits > other_hits).sum()), int((other_hits > hits).sum())) and bool(
        (hits / relevant[lists.request]).sum() > _PERSONAL * (other_hits / relevant[others.request]).sum()
    )


def _numbers(ids: pa.Array) -> pa.Array | None:
    ids = ids.cast(pa.string())
    return ids.cast(pa.int64()) if pc.all(pc.match_substring_regex(ids, r"^\d{1,18}$")).as_py() else None


def _is_far_more(count: int, other: int) -> bool:
    """Whether one count is over twice another, and by four standard errors of their difference."""
    return bool(count > 2 * other and count - other > 4 * np.sqrt(count + other))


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
    """Return whether lists follow neither popularity, nor ratings, nor their users.

    A real system with few hits does one of these. A rating predictor favours obscure or well-rated items.
    """
    items, _ = _top_items(trial, run)
    if not len(items):
        return True
    if favours_well_rated(trial, top_lists(trial, run)):
        return False
    size = trial.corpus.catalogue_size
    tested = _tested(trial.truth, size)
    popularity = np.bincount(trial.train.item, minlength=size)[:size] if trial.train else tested
    ascending = np.sort(popularity)
    places = [np.searchsorted(ascending, popularity[items], side).mean() for side in ("left", "right")]
    over_others = over_other_users(trial, run)
    return bool(_ORDINARY[0] < np.mean(places) / size < _ORDINARY[1] and over_others.low < _PERSONAL)
