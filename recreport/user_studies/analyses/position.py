"""Allow for raters' liking for one side of the screen, where a pair of systems was not swapped evenly."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.results import Threat
from recreport.user_studies.evidence.answers import Answers
from recreport.user_studies.pages.user_study import NO_PREFERENCE

_UNEVEN_Z = 3
"""An order that was drawn at random is hardly ever this many standard errors from even."""
_LEAST_IN_EACH_ORDER = 10
_MOST_LEAN = 0.15
"""Where one order is too rare to measure it, position is allowed to move a share of choices this far."""


def add_position_threats(out: Findings, answers: Answers) -> None:
    """Record a threat to each pair's preferences if one of the two was mostly shown first."""
    for question, asked in answers.by_question.items():
        for pair, own in asked.by_system() if question.kind == "preference" else ():
            first = own.shown_first.mean()
            if abs(2 * first - 1) * np.sqrt(len(own)) < _UNEVEN_Z:
                continue
            (row,) = out.rows("preference", measure=question.measure.name, **pair)
            if min(first, 1 - first) * len(own) >= _LEAST_IN_EACH_ORDER:
                even = _share_with_even_order(own)
                again = row._replace(value=even.value, low=even.low, high=even.high)
            else:
                again = row._replace(low=row.low - _MOST_LEAN, high=row.high + _MOST_LEAN)
            ahead, behind = (row.system, row.versus) if first > 0.5 else (row.versus, row.system)
            finding = (
                f"{ahead} was shown before {behind} in {max(first, 1 - first):.0%} of their choices, "
                "and raters may favour a position"
            )
            remedy = (
                "Swap the sides at random, and give the order shown as `first` and `second`. "
                "If they were swapped, say so under `accept: {position-bias: REASON}`."
            )
            threat = Threat(
                "position-bias", finding, remedy, [row.measure], [ahead, behind], only_between=True
            )
            out.threaten(replace(threat, rechecked=[again]))


def add_order_threats(out: Findings, answers: Answers) -> None:
    """Record a threat to each pair's ratings or votes if most raters met one of the two first."""
    for question, asked in answers.by_question.items():
        # Where the order was not recorded, the times of the answers give it.
        order = "place" if pc.count(asked.table["place"]).as_py() else "time"
        places = {keys["system"]: _mean_places(own, order) for keys, own in asked.by_system()}
        for row in out.rows("mean-difference", measure=question.measure.name):
            own, other = places[row.system], places[row.versus]
            later = np.sign([own[rater] - other[rater] for rater in own.keys() & other.keys()])
            if not later.any() or abs(later.sum()) < _UNEVEN_Z * np.sqrt(np.count_nonzero(later)):
                continue
            lean = _MOST_LEAN * float(np.ptp(question.measure.bounds) * abs(later.mean()))
            ahead, behind = (row.versus, row.system) if later.sum() > 0 else (row.system, row.versus)
            finding = f"most raters met {ahead} before {behind}, and answers may drift with the order"
            remedy = (
                "Vary the order at random. If the file's order is not the one shown, "
                "say so under `accept: {position-bias: REASON}`."
            )
            again = row._replace(low=row.low - lean, high=row.high + lean)
            threat = Threat(
                "position-bias", finding, remedy, [row.measure], [ahead, behind], only_between=True
            )
            out.threaten(replace(threat, rechecked=[again]))


def _mean_places(answers: Answers, order: str) -> dict[int, float]:
    """For each rater, where these answers came on average in the order shown."""
    known = pa.table({"rater": answers.rater, "place": answers.table[order]}).drop_null()
    means = known.group_by("rater").aggregate([("place", "mean"), ("place", "min"), ("place", "max")])
    # Rounding must not put answers that share one time in an order.
    places = np.clip(*(means[f"place_{one}"].to_numpy() for one in ("mean", "min", "max")))
    return dict(zip(means["rater"].to_pylist(), places.tolist(), strict=True))


def _share_with_even_order(choices: Answers) -> stats.Estimate:
    """The share of wins with each order weighted to a half, so that a liking for a position cancels."""
    first = choices.shown_first.mean()
    weights = 0.5 / np.where(choices.shown_first, first, 1 - first)
    most = float(weights.max())
    net = stats.mean_difference((2 * choices.value - 1) * weights, choices.design, (0.0, most))
    value, low, high = (NO_PREFERENCE + end / 2 for end in (net.value, net.low, net.high))
    return replace(net, value=value, low=low, high=high)
