"""Minorities that sit mostly in one arm, as testers and staff do, in any column with few values.

An effect of the arm, such as taking up its offer, looks just the same. So a minority is suspect only with a
second sign: its column is a trait, a word such as `qa` marks it, or its arm is too large by about as many.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.analyses.clusters import differences_in
from recreport.analyses.findings import Findings
from recreport.data import Codes
from recreport.inputs import marks
from recreport.inputs.roles import fold
from recreport.inputs.words import YES
from recreport.online.analyses.labels import is_trait, labels_of, origins_of
from recreport.online.evidence import OnlineExperiment
from recreport.online.logs import Log
from recreport.pages.sample_ratio import ALARM
from recreport.results import Threat
from recreport.stats.allocation import lopsided_minorities, sample_ratio

# Sound studies have such a surplus this often, and lose a verdict only if it also rests on the minority.
_SURPLUS, _FITS = 0.02, 0.1


def check_outsiders(
    out: Findings,
    experiment: OnlineExperiment,
    log: Log,
    groups: Collection[str],
    allocation: Mapping[str, float],
    reported: Collection[str],
) -> None:
    """Record a threat for each column that marks a suspect minority, unless it was `reported` already."""
    measures, found = [measure.name for measure in experiment.pooled.measures], set[bytes]()
    for mark, remedy, is_suspect in chain(
        _by_label(experiment, log, groups, allocation, reported), _by_origin(experiment, log)
    ):
        # Two columns may mark the same users.
        if is_suspect.any() and is_suspect.tobytes() not in found:
            found.add(is_suspect.tobytes())
            shares = np.bincount(experiment.arm, is_suspect) / np.bincount(experiment.arm)
            finding = (
                f"{mark} marks some users who are mostly in {log.arms[shares.argmax()]}, "
                "as testers are, or others who were not assigned at random"
            )
            remedy += ", say so under `accept: {uneven-assignment: REASON}`."
            again = differences_in(out, experiment.without(is_suspect))
            out.threaten(Threat("uneven-assignment", finding, remedy, measures, log.arms, rechecked=again))


def _by_label(
    experiment: OnlineExperiment,
    log: Log,
    groups: Collection[str],
    allocation: Mapping[str, float],
    reported: Collection[str],
) -> Iterator[tuple[str, str, NDArray[np.bool_]]]:
    arm = experiment.arm
    plan, sizes = [allocation.get(name, 1.0) for name in log.arms], np.bincount(arm)
    # Below the alarm there is no verdict anyway.
    has_surplus = ALARM <= log.over_looks(sample_ratio(sizes.tolist(), plan), len(arm)) < _SURPLUS
    labels = dict(labels_of(log, lambda name: name not in reported))
    for name, of_rows in labels.items():
        is_suspect = np.zeros(len(arm), bool)
        for value, has, p in _minorities(experiment, of_rows):
            is_beyond_chance = log.over_looks(p, len(arm)) < ALARM / len(labels)
            rest = np.bincount(arm[~has], minlength=len(sizes)).tolist()
            is_surplus = has_surplus and sample_ratio(rest, plan) > _FITS
            cell = (log.spare_columns | log.attributes)[name][int(np.argmax(of_rows == value))]
            if _is_named(name, cell) or (
                is_beyond_chance and (name in groups or is_trait(name) or is_surplus)
            ):
                is_suspect |= has
        yield f"'{name}'", f"Leave them out with `where`. If the arm itself changes '{name}'", is_suspect


def _by_origin(experiment: OnlineExperiment, log: Log) -> Iterator[tuple[str, str, NDArray[np.bool_]]]:
    """An arm may get more users to give an address, so only those who gave one are compared."""
    origins, arm = dict(origins_of(log)), experiment.arm
    for mark, of_rows in origins.items():
        value = of_rows[experiment.log_row]
        if (is_known := value >= 0).any():
            lopsided = lopsided_minorities(value[is_known], arm[is_known])
            clear = [one for one, p in lopsided.items() if log.over_looks(p, len(arm)) < ALARM / len(origins)]
            yield mark, "Remove their rows. If the arm itself causes that", np.isin(value, clear)


def _minorities(
    experiment: OnlineExperiment, of_rows: Codes
) -> Iterator[tuple[int, NDArray[np.bool_], float]]:
    """Each lopsided value, with its users and a p-value. One that a user has at times is an event."""
    value = of_rows[experiment.log_row].astype(np.int64)
    mixed = int(of_rows.max()) + 1
    value[experiment.unit[value[experiment.unit] != of_rows]] = mixed
    for one, p in lopsided_minorities(value, experiment.arm).items():
        if one != mixed:
            yield one, value == one, p


def _is_named(column: str, cell: pa.Scalar) -> bool:
    word = fold(str(cell.as_py()).removesuffix(".0"))
    word = fold(column) if word in YES else word
    return bool(marks.OUTSIDER.fullmatch(word))
