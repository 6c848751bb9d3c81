"""Release gates: conditions on rows of results.csv, decided by the ends of their intervals."""

import math
import re
from collections import Counter
from typing import NamedTuple

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.results import Claim, Results, Row
from recreport.review.analyses.matching import covered_rows, require_direction
from recreport.review.pages.gates import GateFacts, GateResult, Outcome
from recreport.review.settings import Gate, ReviewStudy

_IN_THE_MEASURES_UNITS = re.compile(r"(mean|median|p[\d.]+)-difference|difference-of-medians|gap-change")
_LEVELS = re.compile(r"mean|median|p[\d.]+|min|max|worst-group")
_SHARES = re.compile(r"helped|hurt|tied|share-zero|gini|coverage@\d+|.*-share")

_IN_WORDS = {
    "mean": "mean {}",
    "helped": "share who gain {}",
    "hurt": "share who lose {}",
    "share-zero": "share with zero {}",
    "worst-group": "the worst group’s mean {}",
}


declare_statistics(*(f"rows-{outcome}" for outcome in Outcome))


@section("gates", Part.GATES, concludes=True)
def gates(evidence: Evidence, out: Findings) -> GateFacts | None:
    results = []
    for number, gate in enumerate(ReviewStudy.of(evidence.study).gates, 1):
        try:
            results.append(_judge(gate, number, evidence, out))
        except UserError as error:
            raise UserError(f"Gate {number}{f' ({gate.name})' if gate.name else ''}: {error}") from None
    if not results:
        return None
    return GateFacts(results, min((result.verdict for result in results), key=lambda outcome: outcome.rank))


def _judge(gate: Gate, number: int, evidence: Evidence, out: Findings) -> GateResult:
    rows = covered_rows(gate, evidence, out.results)
    least, most = _limits(gate, rows[0], out.results)
    _refuse_out_of_range(gate, rows[0], evidence)
    standings = [_standing(gate, out.results.claim(row), least, most) for row in rows]
    counts = Counter(standing.outcome for standing in standings)
    for outcome in Outcome:
        out.add("gate", f"rows-{outcome}", counts[outcome], len(rows), scenario=f"gate={number}")
    weakest = min(standings, key=lambda standing: (standing.outcome.rank, standing.room))
    return GateResult(
        gate.name or _in_words(gate, rows, out.results),
        weakest.outcome,
        _needs(least, most, strictly=bool(gate.better_than)),
        weakest.claim.estimate,
        weakest.claim.test if _is_doubted(weakest.claim) else None,
        len(rows),
        counts[weakest.outcome],
    )


class Standing(NamedTuple):
    """How one result stands against a gate's limits."""

    claim: Claim
    outcome: Outcome
    room: float
    """How far inside the limits its whole interval lies."""


def _standing(gate: Gate, claim: Claim, least: float | None, most: float | None) -> Standing:
    row = claim.estimate
    # A limit may be on a count or an extreme, which has no interval. A comparison needs one.
    is_exact = math.isnan(row.low) and row.n != 1 and gate.rival is None
    low, high = (row.value, row.value) if is_exact else (row.low, row.high)
    if math.isnan(row.value) or math.isnan(low) or math.isnan(high):
        return Standing(claim, Outcome.INCONCLUSIVE, -math.inf)
    if _is_doubted(claim):
        low, high = min(low, math.nextafter(claim.null, -1)), max(high, math.nextafter(claim.null, 1))
    worst, best = _room(low, high, least, most), _room(high, low, least, most)

    def meets(room: float) -> bool:
        # To be better is to be past the limit; every other condition is met on it.
        return room > 0 if gate.better_than else room >= 0

    outcome = Outcome.PASS if meets(worst) else Outcome.INCONCLUSIVE if meets(best) else Outcome.FAIL
    return Standing(claim, outcome, worst)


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
        return gate.at_least, gate.at_most
    measure = results.measures.get(row.measure)
    if not _IN_THE_MEASURES_UNITS.fullmatch(row.statistic) or not measure:
        raise UserError(
            f"'better' and 'worse' are not defined for the {row.statistic} of {row.measure}. "
            "Use 'at-least' or 'at-most', with 'versus' for a comparison."
        )
    require_direction(measure)
    gain = gate.margin if gate.better_than else -gate.margin
    return (gain, None) if measure.higher_is_better else (None, 0.0 - gain)


def _refuse_out_of_range(gate: Gate, row: Row, evidence: Evidence) -> None:
    """A gate typed in percent would pass or fail whatever the data."""
    bounds = {metric.name: metric.bounds for metric in evidence.metrics}.get(row.measure)
    if _SHARES.fullmatch(row.statistic):
        bounds = (0, 1)
    elif bounds and _IN_THE_MEASURES_UNITS.fullmatch(row.statistic):
        bounds = (bounds[0] - bounds[1], bounds[1] - bounds[0])
    elif not _LEVELS.fullmatch(row.statistic):
        return
    for key, limit in ("margin", gate.margin or None), ("at-least", gate.at_least), ("at-most", gate.at_most):
        if bounds and limit is not None and not bounds[0] <= limit <= bounds[1]:
            raise UserError(
                f"'{key}' is {limit:g}, but '{row.statistic}' of {row.measure} lies between "
                f"{bounds[0]:g} and {bounds[1]:g}. For {limit:g}%, write {limit / 100:g}."
            )


def _needs(least: float | None, most: float | None, strictly: bool) -> str:
    above, below = (">", "<") if strictly else ("≥", "≤")
    limits = [f"{sign} {limit:g}" for sign, limit in ((above, least), (below, most)) if limit is not None]
    return " and ".join(limits).replace(" -", " −")


def _in_words(gate: Gate, rows: list[Row], results: Results) -> str:
    row = rows[0]
    label = results.measures[row.measure].label if row.measure in results.measures else row.measure
    who = row.system if len({each.system for each in rows}) == 1 else "Every candidate"
    what = label if row.statistic in ("mean", "mean-difference") else f"{label} ({row.statistic})"
    if gate.rival is None:
        claim = _IN_WORDS.get(row.statistic, "{} ({})").format(label, row.statistic)
        claim += f" against {row.versus}" * bool(row.versus)
        claim = f"{who}: {claim}" if who else claim
    elif gate.better_than:
        claim = f"{who} beats {row.versus} on {what}" + f" by {gate.margin:g}" * bool(gate.margin)
    else:
        claim = f"{who} loses at most {gate.margin:g} {what} to {row.versus}"
    for key, one in (("group", row.group), ("scenario", row.scenario)):
        count = len({getattr(each, key) for each in rows})
        claim += f", in each of {count} {key}s" if count > 1 else f", for {one}" * bool(one)
    return claim
