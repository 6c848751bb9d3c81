"""Faults in scores that were computed elsewhere."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recreport.analyses.threats.failure_codes import failure_threat, silence_threat
from recreport.analyses.threats.rechecking import recheck
from recreport.analyses.threats.stating import as_percent, threat_to
from recreport.analyses.threats.units import different_units, reversed_signs
from recreport.evidence.auditing import rows_out_of_seeds
from recreport.evidence.chance import is_named_random
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.results import Threat
from recreport.stats.stray_codes import is_silent, stray_codes

# Below these shares a fault is only counted in the audit.
_LEAST_WITHOUT_SCORE, _LEAST_IF_ZEROLESS = 0.1, 0.005
_LEAST_ZEROS = 10


def _missing_scores(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A system that scores only its easy users is compared on those alone."""
    if not observations.paired:
        return
    missing = {system: np.isnan(values) for system, values in observations.of(observations.primary).items()}
    unserved = np.logical_and.reduce(list(missing.values()))
    known = {system: observations.design.users_among(~rows) for system, rows in missing.items()}
    shares = {}
    for system, rows in missing.items():
        has_run = ~rows_out_of_seeds(evidence.scores, system) if evidence.scores else np.ones_like(rows)
        rows &= has_run
        shares[system] = float(np.mean((rows & ~unserved)[has_run]))
    # A system may have fewer repetitions or periods than another without having lost anybody.
    only_seeds = evidence.scores and not any(
        one.repetition or one.period for one in evidence.scores.scenarios
    )
    if not only_seeds and (users := observations.design.count_users(len(observations))):
        shares = {system: min(share, 1 - known[system] / users) for system, share in shares.items()}
    zeroless = _without_zeros(observations)
    least = {system: _LEAST_IF_ZEROLESS if system in zeroless else _LEAST_WITHOUT_SCORE for system in shares}
    if not (lacking := [system for system, share in shares.items() if share >= least[system]]):
        return
    filled = dict(observations.values)
    for measure in observations.measures:
        own = observations.of(measure)
        lowest = measure.sign * min(
            np.nanmin(measure.sign * values, initial=np.inf) for values in own.values()
        )
        for system in set(lacking) & own.keys():
            filled[system, measure.name] = np.where(missing[system] & ~unserved, lowest, own[system])
    worst = max(lacking, key=shares.__getitem__)
    finding = f"{worst} has no score for {as_percent(shares[worst])} of {observations.unit}s"
    threat = threat_to(
        observations, "missing-scores", finding, "Score every system on the same people.", lacking
    )
    yield replace(threat, rechecked=recheck(evidence, observations, filled))


def _without_zeros(observations: Observations) -> set[str]:
    """The systems that never score 0 although another often does, as when only rows with a hit were saved."""
    zeros = {name: np.count_nonzero(own == 0) for name, own in observations.of(observations.primary).items()}
    return {name for name, count in zeros.items() if not count and max(zeros.values()) >= _LEAST_ZEROS}


def _different_units(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A log's systems all weigh the same column."""
    if not evidence.study.weighs_a_log:
        yield from different_units(observations)
        yield from reversed_signs(observations)


def _failure_codes(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A log's values are weighted, so a code cannot be seen among them."""
    for measure in () if evidence.study.weighs_a_log else observations.measures:
        own = observations.of(measure)
        if codes := stray_codes(own.values()):
            is_code = {system: np.isin(values, codes) for system, values in own.items()}
            blanked = {(name, measure.name): np.where(is_code[name], np.nan, own[name]) for name in own}
            threat = failure_threat(measure, codes, [system for system in own if is_code[system].any()])
            yield replace(threat, rechecked=recheck(evidence, observations, observations.values | blanked))


def _silent_baseline(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """Random lists from a large catalogue may truly never hit."""
    baseline = observations.baseline
    for measure in () if evidence.study.weighs_a_log or is_named_random(baseline) else observations.measures:
        own = observations.of(measure)
        if measure.higher_is_better is False or baseline not in own or (own[baseline] > 0).any():
            continue
        if any(is_silent(own[baseline], rival) for rival in own.values()):
            yield silence_threat("failure-codes", measure, baseline)


CHECKS = (
    _missing_scores,
    _different_units,
    _failure_codes,
    _silent_baseline,
)
