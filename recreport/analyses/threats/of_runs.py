"""Training runs that are copies of each other, that failed, or that stopped before the last users."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recreport.analyses.threats.rechecking import recheck_without
from recreport.analyses.threats.stating import threat_to
from recreport.data import Codes, Floats, Scenario
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.inputs.words import RANKING_METRIC
from recreport.results import Threat
from recreport.support.arrays import group_rows

_LEAST_CHANGED = 15
"""Where seeds change fewer values than this, two of them may agree by chance."""
_BY_CHANCE, _LEAST_STOPPED = 1e-8, 0.05
_BY_HITS = re.compile(r"(?i)(n?dcg|recall|precision|hit|hr|mrr|map)@(\d+)")
_FAILED, _LEAST_SCORING = 0.15, 30


def _rows_by_scenario(observations: Observations) -> list[Codes]:
    if observations.scenario is None:
        return [np.arange(len(observations))]
    return group_rows(observations.scenario, len(observations.scenarios))


def _copied_seeds(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """Copies hide how much a system varies. Where all of its runs agree, it may have nothing random in it."""
    if not any(scenario.seed for scenario in observations.scenarios):
        return
    # Lists give every metric at once, but a table's columns may have been pasted one by one.
    measures = [observations.primary] if evidence.trials else observations.measures
    found = {
        (system, measure.name): _repeats(observations, values)
        for measure in measures
        for system, values in observations.of(measure).items()
    }
    varying = [key for key, (_, varies) in found.items() if varies]
    whole: dict[str, NDArray[np.bool_]] = {}
    for measure in measures:
        copies = {
            system: is_copy
            for (system, name), (is_copy, _) in found.items()
            if name == measure.name
            and is_copy.any()
            and any(own == system and _moves_with(name, other) for own, other in varying)
        }
        # A run whose primary metric is a copy is doubted as a whole.
        is_whole = measure.name == observations.primary.name
        if is_whole:
            whole = copies
        elif all(system in whole and (rows <= whole[system]).all() for system, rows in copies.items()):
            continue
        if not copies:
            continue
        on = "" if is_whole else f" on {measure.label}"
        finding = (
            f"some seeds of {next(iter(copies))} agree{on} for every {observations.unit}, "
            "while other results differ"
        )
        threat = threat_to(observations, "copied-runs", finding, "Give each run once.", list(copies))
        threat = replace(threat, rechecked=recheck_without(evidence, observations, copies))
        yield threat if is_whole else replace(threat, measures=[measure.name])


def _repeats(observations: Observations, values: Floats) -> tuple[NDArray[np.bool_], bool]:
    """The rows of each seed that repeats an earlier one, and whether any seeds clearly differ."""
    seen: dict[Scenario, list[Floats]] = {}
    is_copy, varies = np.zeros(len(values), bool), False
    for scenario, rows in zip(observations.scenarios, _rows_by_scenario(observations), strict=True):
        own, earlier = values[rows], seen.setdefault(replace(scenario, seed=""), [])
        if not (own > 0).any():
            continue
        is_copy[rows] = any(np.array_equal(own, run, equal_nan=True) for run in earlier)
        varies |= any(
            len(run) == len(own) and np.count_nonzero(np.abs(own - run) > 0) >= _LEAST_CHANGED
            for run in earlier[:1]
        )
        earlier.append(own)
    return is_copy, varies


def _moves_with(name: str, other: str) -> bool:
    """Whether a measure must differ between runs if another does, as nDCG must with any hit in its range."""
    metrics = [_BY_HITS.fullmatch(one) for one in (name, other)]
    if not (metrics[0] and metrics[1]):
        return name == other
    return name == other or ("dcg" in name.lower() and int(metrics[0][2]) >= int(metrics[1][2]))


def failed_runs(runs: Sequence[Floats]) -> list[int]:
    """Return the places of the runs that score next to nothing, where most runs score for many users."""
    known = {at: own for at, run in enumerate(runs) if len(own := run[~np.isnan(run)])}
    if len(known) < 2:
        return []
    typical = sorted(known.values(), key=np.mean)[len(known) // 2]
    # A few large values make a mean that luck alone can move this far.
    if not typical.any() or typical.sum() ** 2 < _LEAST_SCORING * (typical**2).sum():
        return []
    floor = _FAILED * typical.mean()
    return [at for at, own in known.items() if 2 * len(own) > len(typical) and own.mean() < floor]


def _failed_seeds(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A run that diverged, or a wrong file, drags its system's mean down and hides every difference."""
    if not re.search(RANKING_METRIC, observations.primary.name):
        return
    splits: dict[Scenario, list[tuple[str, Codes]]] = {}
    for scenario, rows in zip(observations.scenarios, _rows_by_scenario(observations), strict=False):
        splits.setdefault(replace(scenario, seed=""), []).append((scenario.seed, rows))
    for system, values in observations.of(observations.primary).items():
        seeds = [
            runs[at][0]
            for runs in splits.values()
            if len(runs) > 1
            for at in failed_runs([values[rows] for _, rows in runs])
        ]
        if seeds:
            name = "wrong-lists" if evidence.trials else "missing-scores"
            finding = f"{system} scores next to nothing with seed {seeds[0]}, unlike with others"
            remedy = "Check that run's file, and remove the run if it failed."
            yield threat_to(observations, name, finding, remedy, [system])


def stopped_early(values: Floats, rival: Floats) -> int:
    """Return how many rows at the end are all 0, if that is beyond chance where the rival scores. Else 0."""
    scored = np.flatnonzero(values > 0)
    end = int(scored[-1]) + 1 if len(scored) else 0
    if not end or np.count_nonzero(values[end:] == 0) < _LEAST_STOPPED * len(values):
        return 0
    is_easy = (rival > 0) & ~np.isnan(values)
    hits, before, after = is_easy[scored].sum(), is_easy[:end].sum(), is_easy[end:].sum()
    # This is the chance that all those hits fall before the end, if the rows are in no order.
    earlier = np.arange(hits)
    return len(values) - end if np.prod((before - earlier) / (before + after - earlier)) < _BY_CHANCE else 0


def _stopped_jobs(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A job that dies leaves the rest of its array at 0."""
    if not (observations.paired and evidence.scores and evidence.scores.first_rows is not None):
        return
    assert observations.design.user is not None
    place, columns = (
        evidence.scores.first_rows[observations.design.user],
        observations.of(observations.primary),
    )
    stopped: dict[str, NDArray[np.bool_]] = {}
    for rows in _rows_by_scenario(observations):
        rows = rows[np.argsort(place[rows], kind="stable")]
        for system, values in columns.items():
            others = (own for name, own in columns.items() if name != system)
            count = max((stopped_early(values[rows], own[rows]) for own in others), default=0)
            # A file that is sorted by a score has its zeros last.
            if count and not any(_descends(own[rows]) for own in observations.values.values()):
                stopped.setdefault(system, np.zeros(len(values), bool))[rows[-count:]] = True
    if stopped:
        finding = f"{next(iter(stopped))} scores 0 for all of the last {observations.unit}s in the file"
        remedy = "Check that its job finished, and leave a missing score blank."
        threat = threat_to(observations, "missing-scores", finding, remedy, list(stopped))
        yield replace(threat, rechecked=recheck_without(evidence, observations, stopped))


def _descends(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps < 0).any() and not (steps > 0).any())


CHECKS = (_copied_seeds, _failed_seeds, _stopped_jobs)
