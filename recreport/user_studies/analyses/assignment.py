"""Allow for a system that mostly went to certain raters or items, whose own level would count as its."""

import re
from dataclasses import replace
from math import comb

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import Codes, Floats
from recreport.pages.sample_ratio import ALARM
from recreport.results import Row, Threat
from recreport.user_studies.evidence.answers import Answers
from recreport.user_studies.inputs.long import Kind, key_codes

_LEAST_SHARED = 0.5
"""With fewer answers from those who met both systems, the design is taken to be one of separate groups."""
_LEAST_APART = 0.95
"""The share of pairs of raters, one from each group, that must be in the same order of time."""
_RANGES_BY_CHANCE = 0.01
_REMEDY = (
    "Have the same raters judge both systems on the same items. If chance dealt them out, "
    "say so under `accept: {uneven-assignment: REASON}`."
)
_REMEDY_OF_TIME = (
    "Deal raters out at random within one period. If the groups are comparable, "
    "say so under `accept: {uneven-assignment: REASON}`."
)


def add_assignment_threats(out: Findings, answers: Answers, kind: Kind) -> None:
    """Record a threat to each unpaired difference that changes when it is taken within raters or items."""
    own = answers.observations(kind, [], out.study.comparisons == "all")
    if own is None or own.paired:
        return
    for question, asked in answers.by_question.items():
        for row in (
            out.rows("mean-difference", measure=question.measure.name) if question.kind == kind else ()
        ):
            pair = [answers.systems.index(system) for system in (row.system, row.versus)]
            both = asked.take(np.flatnonzero(np.isin(asked.system, pair)))
            if _ran_apart(both, both.system == pair[0]):
                finding = "were rated at different times, so their raters may differ too"
                out.threaten(_uneven(row, finding, _REMEDY_OF_TIME))
            if _hold_ranges(both, both.system == pair[0]):
                out.threaten(_uneven(row, "were rated on separate ranges of items, which may differ too"))
            for factor in ("rater", "item", "user"):
                if threat := _threat(row, both, factor, both.system == pair[0]):
                    out.threaten(threat)
                    break


def _ran_apart(answers: Answers, is_system: NDArray[np.bool_]) -> bool:
    """Whether one system's raters nearly all came before the other's, which chance would not arrange."""
    time, starts = answers.table["time"].to_numpy(), []
    for side in is_system, ~is_system:
        rows = np.flatnonzero(side & ~np.isnan(time))
        rows = rows[np.argsort(time[rows])]
        starts.append(np.sort(time[rows][np.unique(answers.rater[rows], return_index=True)[1]]))
    return _lie_apart(*starts)


def _hold_ranges(answers: Answers, is_system: NDArray[np.bool_]) -> bool:
    """Whether the items were split by their numbers, which often follow age, popularity or kind."""
    sides = (answers.table["item"].filter(side).unique().to_pylist() for side in (is_system, ~is_system))
    numbers = ([re.fullmatch(r"\D*(\d+)", item) for item in items] for items in sides)
    ours, theirs = (np.sort([float(one[1]) for one in own if one] if all(own) else []) for own in numbers)
    if not (len(ours) and len(theirs)):
        return False
    is_split = ours[-1] < theirs[0] or theirs[-1] < ours[0]
    return bool(is_split and 2 / comb(len(ours) + len(theirs), len(ours)) < _RANGES_BY_CHANCE) or _lie_apart(
        ours, theirs
    )


def _lie_apart(ours: Floats, theirs: Floats) -> bool:
    """Whether nearly all of one sorted sample is below the other."""
    if not (len(ours) and len(theirs)):
        return False
    # The Mann-Whitney test, where a tie counts half.
    later = (theirs.searchsorted(ours, "left") + theirs.searchsorted(ours, "right")).mean() / 2 / len(theirs)
    error = np.sqrt((len(ours) + len(theirs) + 1) / (12 * len(ours) * len(theirs)))
    return bool(max(later, 1 - later) >= _LEAST_APART and 2 * ndtr(-abs(later - 0.5) / error) < ALARM)


def _uneven(row: Row, finding: str, remedy: str = _REMEDY) -> Threat:
    pair = [row.system, row.versus]
    return Threat(
        "uneven-assignment", f"{' and '.join(pair)} {finding}", remedy, [row.measure], pair, only_between=True
    )


def _threat(row: Row, answers: Answers, factor: str, is_system: NDArray[np.bool_]) -> Threat | None:
    level = key_codes(answers.table, factor)
    share = _level_means(level, is_system)
    if not level.max() or np.mean((share > 0) & (share < 1)) < _LEAST_SHARED:
        return None
    # Pearson's test of the levels against the systems.
    if chdtrc(level.max(), len(level) * share.var() / is_system.var()) >= ALARM:
        return None
    within = _difference_within(answers, level, is_system - share)
    if within.low <= row.value <= within.high:
        return None
    threat = _uneven(row, f"were dealt out unevenly among {factor}s whose answers differ")
    return replace(threat, rechecked=[row._replace(value=within.value, low=within.low, high=within.high)])


def _level_means(level: Codes, values: np.ndarray) -> np.ndarray:
    return np.asarray(np.bincount(level, values) / np.bincount(level))[level]


def _difference_within(answers: Answers, level: Codes, centred_system: np.ndarray) -> stats.Estimate:
    """The fixed-effects estimate, as the mean of each answer's influence so that it is clustered as usual."""
    centred = answers.value - _level_means(level, answers.value)
    weights = centred_system / np.mean(centred_system**2)
    slope = np.mean(weights * centred)
    influence = slope + weights * (centred - slope * centred_system)
    most = max(np.abs(influence).max(), np.ptp(answers.value), 1)
    return stats.mean_difference(influence, answers.design, (0.0, float(most)))
