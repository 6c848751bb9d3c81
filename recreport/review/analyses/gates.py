"""Release gates: conditions on rows of results.csv, decided by the ends of their intervals."""

import math
import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from pydantic import TypeAdapter

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.results import Claim, Results, Row
from recreport.review.analyses.matching import (
    covered_rows,
    group_gone_from_period,
    grouping_with_untested_group,
    grouping_without_groups,
    refuse_guessed_baseline,
    require_direction,
)
from recreport.review.pages.gates import GateFacts, GateResult, Outcome
from recreport.review.pages.monitoring import MonitoringFacts
from recreport.review.settings import Gate, ReviewStudy, as_number

_IN_THE_MEASURES_UNITS = re.compile(r"(mean|median|p[\d.]+)-difference|difference-of-medians|gap-change")
_IS_RELATIVE = re.compile(r"relative-(difference|gap-change)")
_LEVELS = re.compile(r"mean|median|p[\d.]+|min|max|worst-group")
_SHARES = re.compile(r"helped|hurt|tied|share-zero|gini|coverage@\d+|.*-share")
_FACTS = re.compile(
    r"min|max|.*-p(-adjusted)?|probability-.*|detectable-difference|designs-.*"
    r"|.*-(found|solid|holds|leads|lower-in)|gaining|losing|shifted|(arm|planned)-share|cumulative-.*"
)
"""Statistics that need no interval: extremes, counts, and those that already say how sure a result is."""
_SECTIONS_OF_COUNTS = ("audit", "summary")

_NO_INTERVAL = "this estimate has no interval, so it could lie on either side of the limit"
_TOO_FEW_FOR_RARE_LOSSES = "there are too few users to rule out that a rare few lose their whole score"
_IN_WORDS = {
    "mean": "mean {}",
    "helped": "share who gain {}",
    "hurt": "share who lose {}",
    "share-zero": "share with zero {}",
    "worst-group": "the worst group’s mean {}",
}


declare_statistics(*(f"rows-{outcome}" for outcome in Outcome))


@section("gates", Part.GATES, concludes=True, needs=["monitoring"], across_datasets=True)
def gates(evidence: Evidence, out: Findings) -> GateFacts | None:
    study, results = ReviewStudy.of(evidence.study), []
    for name, part in out.results.parts.items():
        facts = (
            TypeAdapter(GateFacts).validate_python(part.sections["gates"])
            if "gates" in part.sections
            else None
        )
        results += [replace(gate, name=f"{name}: {gate.name}") for gate in facts.gates] if facts else []
    for number, written in enumerate(study.every_gate, 1):
        # Each data set has judged the gates that are about it. One that is about none fails to match here.
        is_judged = study.datasets and any(map(written.for_dataset, study.datasets))
        if is_judged or (gate := written.for_dataset(study.dataset) if study.dataset else written) is None:
            continue
        try:
            results.append(_judge(gate, number, evidence, out))
        except UserError as error:
            raise UserError(f"Gate {number}{f' ({gate.name})' if gate.name else ''}: {error}") from None
    if not results:
        return None
    return GateFacts(results, min((result.verdict for result in results), key=lambda outcome: outcome.rank))


def _judge(gate: Gate, number: int, evidence: Evidence, out: Findings) -> GateResult:
    rows = covered_rows(gate, evidence, out.results)
    name = gate.name or _in_words(gate, rows, out.results)
    least, most = _limits(gate, rows[0], out.results)
    _refuse_out_of_range(gate, rows[0], evidence, out.results)
    _refuse_idle_margin(gate, rows, out)
    refuse_guessed_baseline(gate, rows[0], evidence, out.results)
    if gate.scenario is None and (monitoring := out.facts_of("monitoring", MonitoringFacts)):
        # Good weeks in the past must not carry a release that has since gone wrong.
        latest = [out.row(row, scenario=list(monitoring.periods.values())[-1]) for row in rows]
        rows += filter(None, latest)
        name += (
            ", pooled and in the latest period" if all(latest) else " (no result for the latest period alone)"
        )
    standings = [
        _standing(gate, _at_full_depth(row, out), least, most, _unseen_loss(row, out)) for row in rows
    ]
    weakest = min(standings, key=lambda standing: (standing.outcome.rank, standing.room))
    if weakest.outcome is Outcome.PASS and (grouping := grouping_with_untested_group(gate, evidence)):
        obstacle = f"one of the groups by {grouping} has no user in the truth"
        standings.append(weakest := weakest._replace(outcome=Outcome.INCONCLUSIVE, obstacle=obstacle))
    if weakest.outcome is Outcome.PASS and (gone := group_gone_from_period(gate, rows, evidence)):
        obstacle = f"a group by {gone[0]} that the gate covers has no test rows in period {gone[1]}"
        standings.append(weakest := weakest._replace(outcome=Outcome.INCONCLUSIVE, obstacle=obstacle))
    if weakest.outcome is Outcome.PASS and (grouping := grouping_without_groups(gate, rows)):
        obstacle = f"too few users share any value of {grouping} for its groups to be tested"
        standings.append(weakest := weakest._replace(outcome=Outcome.INCONCLUSIVE, obstacle=obstacle))
    counts = Counter(standing.outcome for standing in standings)
    for outcome in Outcome:
        out.add("gate", f"rows-{outcome}", counts[outcome], len(standings), scenario=f"gate={number}")
    return GateResult(
        name,
        weakest.outcome,
        _needs(gate, least, most),
        (least, most),
        weakest.claim.estimate,
        weakest.claim.test if _is_doubted(weakest.claim) else None,
        weakest.obstacle,
        len(standings),
        counts[weakest.outcome],
    )


class Standing(NamedTuple):
    """How one result stands against a gate's limits."""

    claim: Claim
    outcome: Outcome
    room: float
    """How far inside the limits its whole interval lies."""
    obstacle: str = ""
    """Why the data cannot decide, where that is not just a wide interval."""


def _at_full_depth(row: Row, out: Findings) -> Claim:
    """A row's claim, where a loss that was rechecked on shortened lists is scaled back to whole ones.

    Shorter lists score less and so differ by less, which would bring a loss inside an absolute margin.
    """
    claim = out.results.claim(row)
    if row.statistic != "mean-difference":
        return claim
    mean = out.row(row, statistic="mean", versus="")
    exposures = tuple(
        (threat, (min(low, low * threat.shrinkage(mean)), high)) for threat, (low, high) in claim.exposures
    )
    return replace(claim, exposures=exposures)


def _unseen_loss(row: Row, out: Findings) -> float:
    """How far a paired difference would fall if users too rare to be in the sample lost their whole score.

    By the rule of three, n users can miss a share −log(α/2)/n of the population. Where the systems' scores
    are nearly alike, that outweighs the interval, which knows only the users that it saw.
    """
    measure = out.results.measures.get(row.measure)
    baseline = out.row(row, statistic="mean", system=row.versus, versus="") if row.versus else None
    is_paired = out.results.outline_of(row.measure).paired
    if not (baseline and is_paired and row.n and measure and measure.higher_is_better):
        return 0.0
    score = {"mean-difference": max(baseline.value, 0.0), "relative-difference": 1.0}.get(row.statistic, 0.0)
    return -math.log(out.results.alpha / 2) / row.n * score


def _standing(
    gate: Gate, claim: Claim, least: float | None, most: float | None, unseen_loss: float
) -> Standing:
    row = claim.estimate
    is_exact = math.isnan(row.low) and gate.rival is None and _is_fact(row)
    low, high = (row.value, row.value) if is_exact else (row.low, row.high)
    if math.isnan(row.value) or claim.obstacle:
        return Standing(claim, Outcome.INCONCLUSIVE, -math.inf, claim.obstacle)
    if math.isnan(low) or math.isnan(high):
        return Standing(claim, Outcome.INCONCLUSIVE, -math.inf, _NO_INTERVAL)
    if _is_doubted(claim):
        low, high = min(low, math.nextafter(claim.null, -1)), max(high, math.nextafter(claim.null, 1))

    def outcome_of(low: float, high: float) -> Outcome:
        rooms = _room(low, high, least, most), _room(high, low, least, most)
        # To be better is to be past the limit; every other condition is met on it.
        always, ever = (room > 0 if gate.better_than else room >= 0 for room in rooms)
        return Outcome.PASS if always else Outcome.INCONCLUSIVE if ever else Outcome.FAIL

    outcome = outcome_of(low, high)
    for threat, (lowest, highest) in claim.exposures:
        if outcome_of(min(low, lowest), max(high, highest)) is not outcome:
            return Standing(claim, Outcome.INCONCLUSIVE, -math.inf, threat.finding)
    if outcome is Outcome.PASS and outcome_of(min(low, row.value - unseen_loss), high) is not outcome:
        return Standing(claim, Outcome.INCONCLUSIVE, -math.inf, _TOO_FEW_FOR_RARE_LOSSES)
    return Standing(claim, outcome, _room(low, high, least, most))


def _is_fact(row: Row) -> bool:
    """Whether a row with no interval is known exactly, and is not an estimate whose error is unknown."""
    is_count = row.section in _SECTIONS_OF_COUNTS or row.measure == "online"
    return is_count or bool(_FACTS.fullmatch(row.statistic))


def _is_doubted(claim: Claim) -> bool:
    """Whether the report calls a result unclear although its interval does not.

    A gate must not claim what the report does not, so it takes such an interval to reach past no difference.
    """
    row = claim.estimate
    looks_clear = row.low < row.high and (row.low >= claim.null or row.high <= claim.null)
    return looks_clear and claim.p >= claim.alpha


def _room(low: float, high: float, least: float | None, most: float | None) -> float:
    return min(math.inf if least is None else low - least, math.inf if most is None else most - high)


def _limits(gate: Gate, row: Row, results: Results) -> tuple[float | None, float | None]:
    if gate.rival is None:
        least, most = (None if limit is None else as_number(limit) for limit in (gate.at_least, gate.at_most))
        return least, most
    measure = results.measures.get(row.measure)
    is_difference = _IN_THE_MEASURES_UNITS.fullmatch(row.statistic) or _IS_RELATIVE.fullmatch(row.statistic)
    if not is_difference or not measure:
        raise UserError(
            f"'better' and 'worse' are not defined for the {row.statistic} of {row.measure}. "
            "Use 'at-least' or 'at-most', with 'versus' for a comparison."
        )
    require_direction(measure)
    gain = as_number(gate.margin) * (1 if gate.better_than else -1)
    return (gain, None) if measure.higher_is_better else (None, 0.0 - gain)


def _refuse_out_of_range(gate: Gate, row: Row, evidence: Evidence, results: Results) -> None:
    """A gate whose number was meant as a percentage would pass or fail whatever the data."""
    is_difference = _IN_THE_MEASURES_UNITS.fullmatch(row.statistic)
    if gate.is_in_percent and is_difference:
        raise UserError(
            f"'{row.statistic}' has no relative form. Give the amount in the measure's own units."
        )
    known = {metric.name: metric.bounds for metric in evidence.metrics}
    known |= {name: results.measures[name].bounds for about in results.outlines for name in about.metrics}
    bounds = known.get(row.measure)
    if _SHARES.fullmatch(row.statistic):
        bounds = (0, 1)
    elif bounds and is_difference:
        bounds = (bounds[0] - bounds[1], bounds[1] - bounds[0])
    elif not _LEVELS.fullmatch(row.statistic):
        return
    for key, amount in (
        ("margin", gate.margin or None),
        ("at-least", gate.at_least),
        ("at-most", gate.at_most),
    ):
        if bounds and amount is not None and not bounds[0] <= (limit := as_number(amount)) <= bounds[1]:
            advice = f" For {limit:g} percent, write {limit:g}%." * (not isinstance(amount, str))
            raise UserError(
                f"'{key}' is {_spelled(amount)}, but '{row.statistic}' of {row.measure} lies between "
                f"{bounds[0]:g} and {bounds[1]:g}.{advice}"
            )


def _refuse_idle_margin(gate: Gate, rows: list[Row], out: Findings) -> None:
    """A margin that a system scoring 0 would stay within was most likely meant as a percentage."""
    measure = out.results.measures.get(rows[0].measure)
    if not (gate.no_worse_than and measure and measure.higher_is_better and measure.bounds[0] == 0):
        return
    if rows[0].statistic != "mean-difference" or not (margin := as_number(gate.margin)):
        return
    means = [out.row(row, statistic="mean", system=row.versus, versus="") for row in rows]
    # A baseline that is itself near 0 is no reason to stop, unless a clear loss would pass.
    if any(row.high < 0 for row in rows) and all(mean and 0 < mean.value <= margin for mean in means):
        raise UserError(
            f"'margin' is {margin:g}, which is at least {rows[0].versus}'s whole mean {measure.label}, so "
            f"no loss could fail the gate. For {margin:g} percent, write {margin:g}%."
        )


def _spelled(amount: float | str) -> str:
    return amount if isinstance(amount, str) else f"{amount:g}"


def _needs(gate: Gate, least: float | None, most: float | None) -> str:
    above, below = (">", "<") if gate.better_than else ("≥", "≤")
    limits = [
        f"{sign} {100 * limit:g}%" if gate.is_in_percent else f"{sign} {limit:g}"
        for sign, limit in ((above, least), (below, most))
        if limit is not None
    ]
    return " and ".join(limits).replace(" -", " −")


def _in_words(gate: Gate, rows: list[Row], results: Results) -> str:
    row = rows[0]
    label = results.measures[row.measure].label if row.measure in results.measures else row.measure
    who = row.system if len({each.system for each in rows}) == 1 else "Every candidate"
    what = (
        label
        if row.statistic in ("mean", "mean-difference", "relative-difference")
        else f"{label} ({row.statistic})"
    )
    if gate.rival is None:
        claim = _IN_WORDS.get(row.statistic, "{} ({})").format(label, row.statistic)
        claim += f" against {row.versus}" * bool(row.versus)
        claim = f"{who}: {claim}" if who else claim
    elif gate.better_than:
        claim = f"{who} beats {row.versus} on {what}" + f" by {_spelled(gate.margin)}" * bool(gate.margin)
    else:
        claim = f"{who} loses at most {_spelled(gate.margin)} {what} to {row.versus}"
    for key, one in (("group", row.group), ("scenario", row.scenario)):
        count = len({getattr(each, key) for each in rows})
        claim += f", in each of {count} {key}s" if count > 1 else f", for {one}" * bool(one)
    return claim
