"""The section on a log: each estimator's figure, the weights behind them, and the threats that they pose."""

from dataclasses import replace
from math import exp

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.analyses.threats.rechecking import recheck
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.logs import completeness, joins, leaks, positions
from recreport.logs.analyses.position_bias import add_position_bias
from recreport.logs.analyses.prediction import add_prediction_quality
from recreport.logs.examination import FREE_POSITIONS, fit_patience
from recreport.logs.overlap import THREAT
from recreport.logs.pages.log import COUNTS, EXAMINATION, LogFacts
from recreport.logs.rankings import fillers_at_best, tied_share
from recreport.logs.scores import PREFIX, LogScores, WeighedLog
from recreport.logs.weighting import WeightedPolicy
from recreport.results import Threat
from recreport.stats.sweep import prior_points

UNSEEN_EARNS = 5
"""In the recheck, a slot that the log never shows earns this many times the log's rate."""
_LARGEST_WEIGHTS = 10
_LEAST_SHARE_LOGGED = 0.01
_LEAST_TIED_PAIRS = 0.2

declare_statistics(
    *("ips", "snips", "doubly-robust", "naive", "effective-n", "largest-weight", "largest-weights-share"),
    *("unseen-share", "impressions", "requests", "examination", "patience"),
)


@section("log", Part.MEANS, needs=["estimates"])
def log(evidence: Evidence, out: Findings) -> LogFacts | None:
    if not isinstance(evidence.scores, LogScores):
        return None
    weighed, observations = evidence.scores.weighed, evidence.observed
    out.add(COUNTS, "impressions", len(weighed.log))
    out.add(COUNTS, "requests", len(weighed.log.requests))
    for system in weighed.policies:
        _add_estimators(out, observations, weighed, system)
        add_prediction_quality(out, observations, weighed, system)
        if leak := _leak_threat(observations, weighed, system):
            out.threaten(leak)
        else:
            _add_tie_threat(out, evidence, weighed, system)
    for system in weighed.overlap.sums:
        _add_overlap_threats(out, evidence, weighed, system)
    moving = [system for system, policy in weighed.policies.items() if policy.moves_outcomes]
    measures = [measure.name for measure in observations.measures]
    if moving and (sign := completeness.sign_of_missing_rows(weighed.log)):
        out.threaten(Threat(completeness.THREAT, sign, completeness.REMEDY, measures, moving))
    elif moving and (sign := positions.sign_of_dead_position(weighed.log, weighed.correction)):
        out.threaten(Threat(positions.THREAT, sign, positions.RETRACK, measures, moving))
    elif moving and positions.appeal_rises(weighed.log, weighed.correction):
        out.threaten(Threat(positions.THREAT, positions.FINDING, positions.REMEDY, measures, moving))
    if moving and joins.shares_responses(weighed.log):
        out.threaten(Threat(joins.THREAT, joins.FINDING, joins.REMEDY, measures, moving))
    if completeness.lacks_quiet_requests(weighed.log):
        # A request with no response earns every system 0, so leaving those out keeps the systems' order.
        diluted = {key: _LEAST_SHARE_LOGGED * values for key, values in observations.values.items()}
        words = completeness.THREAT, completeness.ONLY_CLICKED, completeness.KEEP_ALL
        again = recheck(evidence, observations, diluted)
        out.threaten(Threat(*words, measures, observations.systems, rechecked=again))
    _add_examination(out, observations, weighed)
    is_assumed = weighed.correction.kind == "assumed" and observations.is_weighted
    if observations.is_weighted:
        out.skip(
            "Distributions, and who gains or loses", "an experiment, since weights swamp one user’s value"
        )
    return LogFacts(
        weighed.correction.kind,
        [PREFIX + name for name in weighed.predicted],
        list(weighed.overlap.sums),
        add_position_bias(out, evidence, weighed) if is_assumed else [],
    )


def _add_estimators(out: Findings, observations: Observations, weighed: WeighedLog, system: str) -> None:
    log, policy, design = weighed.log, weighed.policies[system], observations.design
    weights = policy.weights()
    covered, attention = policy.coverage(weights)
    total, squares = weights.sum(), weights @ weights
    heaviest = np.partition(weights, -min(_LARGEST_WEIGHTS, len(log)))[-_LARGEST_WEIGHTS:]
    diagnostics = {
        "effective-n": total**2 / squares if total else 0.0,
        "largest-weight": heaviest.max(),
        "largest-weights-share": heaviest.sum() / total if total else np.nan,
        "unseen-share": max(0.0, round(1 - covered.sum() / attention.sum(), 9)),
    }
    for measure, (name, outcome) in zip(observations.measures, log.outcomes.items(), strict=True):
        deciding = out.require(measure=measure.name, statistic="mean", system=system)
        estimates = {"ips": stats.Estimate(deciding.value, deciding.low, deciding.high, len(observations))}
        ips = observations.values[system, measure.name]
        if name in weighed.predicted:
            estimates["doubly-robust"], ips = estimates["ips"], policy.ips(outcome, weights)
            estimates["ips"] = stats.mean(ips, design, measure.bounds)
        is_normal = np.allclose(covered, attention)
        estimates["snips"] = (
            estimates["ips"]
            if is_normal
            else _self_normalised(ips, covered, attention, design, measure.bounds)
        )
        for statistic, estimate in estimates.items():
            out.add(measure.name, statistic, observations.vetted(estimate, measure, system), system=system)
        out.add(measure.name, "naive", policy.naive(outcome).mean(), len(observations), system=system)
        for statistic, value in diagnostics.items():
            out.add(measure.name, statistic, float(value), len(log), system=system)


def _self_normalised(
    ips: Floats, covered: Floats, attention: Floats, design: stats.Design, bounds: stats.Bounds
) -> stats.Estimate:
    """The IPS estimate over the mean weight, with the interval of its linearised rows."""
    if not covered.any():
        return stats.UNDEFINED
    rate, scale = ips.sum() / covered.sum(), attention.sum() / covered.sum()
    return stats.mean(rate * attention + scale * (ips - rate * covered), design, bounds)


def _leak_threat(observations: Observations, weighed: WeighedLog, system: str) -> Threat | None:
    log, column = weighed.log, weighed.settings[system].score
    outcome = next(iter(log.outcomes.values()))
    if column and (sign := leaks.sign_of_leak(log.columns[column], outcome, log.position)):
        measures = [measure.name for measure in observations.measures]
        return Threat(leaks.THREAT, f"the score of {system} {sign}", leaks.REMEDY, measures, [system])
    return None


def _add_tie_threat(out: Findings, evidence: Evidence, weighed: WeighedLog, system: str) -> None:
    """Ties are broken at random, so scores that an export rounded make their system look worse."""
    log, own, observations = weighed.log, weighed.settings[system], evidence.observed
    column = own.score or own.rank
    if not column or evidence.study.ties or (share := tied_share(log, column)) < _LEAST_TIED_PAIRS:
        return
    values = dict(observations.values)
    for name, outcome in log.outcomes.items():
        fillers = fillers_at_best(log, column, outcome, lowest_first=bool(own.rank))
        policy = WeightedPolicy(log, weighed.correction, fillers, None)
        values[system, PREFIX + name] = policy.ips(outcome, policy.weights())
    finding = f"{system} gives {share:.0%} of the pairs of items in a request tied scores"
    remedy = "Export ranks, or scores at full precision. If the ties are the system’s own, set ties: random."
    measures, again = [one.name for one in observations.measures], recheck(evidence, observations, values)
    out.threaten(Threat("tied-scores", finding, remedy, measures, [system], rechecked=again))


def _add_overlap_threats(out: Findings, evidence: Evidence, weighed: WeighedLog, system: str) -> None:
    observations = evidence.observed
    caveats = {one.name: weighed.overlap.caveat(system, one.name) for one in observations.measures}
    if caveat := next(filter(None, caveats.values()), None):
        finding = caveat.reason[0].lower() + caveat.reason[1:].removesuffix(".")
        out.threaten(
            Threat(THREAT, finding, caveat.remedy, [name for name in caveats if caveats[name]], [system])
        )
    sums = weighed.overlap.sums[system]
    unseen = np.where(np.isclose(sums.attention, sums.covered), 0, sums.attention - sums.covered)
    if all(caveats.values()) or not weighed.policies[system].moves_outcomes or not unseen.any():
        return
    # These slots earned nothing in the estimate. A verdict must hold if they did well, too.
    filled = dict(observations.values)
    for name, outcome in weighed.log.outcomes.items():
        rate = UNSEEN_EARNS * outcome.sum() / sums.total().attention
        filled[system, PREFIX + name] = filled[system, PREFIX + name] + rate * unseen
    finding = f"the log never shows {sums.total().unseen:.2%} of what {system} would show"
    threat = Threat(THREAT, finding, "Let it rank only the items that were shown.", list(caveats), [system])
    out.threaten(replace(threat, rechecked=recheck(evidence, observations, filled)))


def _add_examination(out: Findings, observations: Observations, weighed: WeighedLog) -> None:
    log, design = weighed.log, observations.design
    if fit := weighed.correction.fit:
        for position in range(1, min(log.depth, FREE_POSITIONS)):
            own = fit.log_examination(position, log, design).interval(design.alpha)
            estimate = stats.Estimate(exp(own.value), exp(own.low), exp(own.high), own.n)
            out.add(EXAMINATION, "examination", estimate, group=f"position={position + 1}")
    if shapes := fit_patience(log, weighed.strata):
        low, high = np.quantile(prior_points(*shapes, 2000), [design.alpha / 2, 1 - design.alpha / 2])
        out.add(
            EXAMINATION, "patience", stats.Estimate(shapes[0] / sum(shapes), low, high, len(observations))
        )
