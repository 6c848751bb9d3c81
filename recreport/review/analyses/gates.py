"""Release gates: conditions on rows of results.csv, decided by the ends of their intervals."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.errors import UserError, nearest
from recreport.evidence.directions import how_to_direct
from recreport.evidence.gathering import Evidence
from recreport.evidence.imported import PREFIX
from recreport.metrics import parse_metric
from recreport.results import KEYS, Measure, Results, Row
from recreport.review.settings import Gate

VERDICTS = ("fail", "inconclusive", "pass")
"""From worst to best."""
_IN_THE_MEASURES_UNITS = re.compile(r"(mean|median|p[\d.]+)-difference|difference-of-medians|gap-change")
_LEVELS = re.compile(r"mean|median|p[\d.]+|min|max|worst-group")
_SHARES = re.compile(r"helped|hurt|tied|share-zero|gini|coverage@\d+|.*-share")
_DIRECTED = re.compile(
    r"helped|hurt|superiority|[ut]risk|worst-group|group-utility|share-favourable|probability-(better|worse)"
)
"""Statistics whose very value depends on which way is better."""
_EXPLANATIONS = "explanations:"
_T_TESTED = ("mean-difference", "relative-difference", "preference")
_NO_DIFFERENCE = {"preference": 0.5}
_IN_WORDS = {
    "mean": "mean {}",
    "helped": "share who gain {}",
    "hurt": "share who lose {}",
    "share-zero": "share with zero {}",
    "worst-group": "the worst group’s mean {}",
}


@section("gates", Part.GATES, concludes=True)
def gates(evidence: Evidence, out: Findings) -> None:
    # Every measure is known only once the other analyses have run.
    if not evidence.study.gates:
        return
    judged = []
    for number, gate in enumerate(evidence.study.gates, 1):
        try:
            judged.append(_judge(gate, number, evidence, out))
        except UserError as error:
            raise UserError(f"Gate {number}{f' ({gate.name})' if gate.name else ''}: {error}") from None
    out.facts.update(gates=judged, verdict=min((gate["verdict"] for gate in judged), key=VERDICTS.index))


def _judge(gate: Gate, number: int, evidence: Evidence, out: Findings) -> dict[str, Any]:
    rows = _matching(gate, evidence, out.results)
    least, most = _limits(gate, rows[0], out.results)
    _refuse_out_of_range(gate, rows[0], evidence)

    doubt = partial(_doubting_test, out.results)

    def standing(row: Row) -> tuple[int, float]:
        """The row's verdict, and how far inside the limits its whole interval lies."""
        # A limit may be on a count or an extreme, which has no interval. A comparison needs one.
        exact = math.isnan(row.low) and row.n != 1 and gate.rival is None
        low, high = (row.value, row.value) if exact else (row.low, row.high)
        if math.isnan(row.value) or math.isnan(low) or math.isnan(high):
            return VERDICTS.index("inconclusive"), -math.inf
        if doubt(row):
            null = _NO_DIFFERENCE.get(row.statistic, 0.0)
            low, high = min(low, math.nextafter(null, -1)), max(high, math.nextafter(null, 1))
        worst, best = _room(low, high, least, most), _room(high, low, least, most)
        # To be better is to be past the limit; every other condition is met on it.
        meets = (lambda room: room > 0) if gate.better_than else (lambda room: room >= 0)
        return VERDICTS.index("pass" if meets(worst) else "inconclusive" if meets(best) else "fail"), worst

    verdicts = [VERDICTS[standing(row)[0]] for row in rows]
    for verdict in VERDICTS:
        out.add("gate", f"rows-{verdict}", verdicts.count(verdict), len(rows), scenario=f"gate={number}")
    deciding = min(rows, key=standing)
    return {
        "name": gate.name or _in_words(gate, rows, out.results),
        "verdict": min(verdicts, key=VERDICTS.index),
        "needs": _needs(least, most, strictly=bool(gate.better_than)),
        "deciding": {key: getattr(deciding, key) for key in KEYS},
        "doubted_by": doubt(deciding),
    }


def _doubting_test(results: Results, row: Row) -> str:
    """The corrected test, if any, by which the report calls a result unclear although its interval does not.

    A gate must not claim what the report does not, so it takes such an interval to reach past no difference.
    """
    statistic = "t-test-p-adjusted" if row.statistic in _T_TESTED else f"{row.statistic}-p-adjusted"
    test, null = results.rows.get(row, statistic=statistic), _NO_DIFFERENCE.get(row.statistic, 0.0)
    looks_clear = row.low >= null or row.high <= null
    return statistic if looks_clear and row.low < row.high and test and test.value >= results.alpha else ""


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
    _require_direction(measure)
    gain = gate.margin if gate.better_than else -gate.margin
    return (gain, None) if measure.higher_is_better else (None, 0.0 - gain)


def _require_direction(measure: Measure | None) -> None:
    if measure and measure.higher_is_better is None:
        raise UserError(
            f"the study does not say whether higher or lower {measure.label} is better. "
            f"Add {how_to_direct(measure)}."
        )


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


def _unknown_measure(gate: Gate, evidence: Evidence, rows: Sequence[Row]) -> str | None:
    """What to do about a measure that no row has, where its name says more than the nearest one would."""
    typed = (gate.measure or "").casefold()
    for row in rows:
        if typed in (row.statistic, row.statistic.partition("@")[0]):
            return f"It is a statistic: write `measure: {row.measure}, statistic: {row.statistic}`."
    with suppress(UserError):
        return f"Add {parse_metric(typed, patience=evidence.study.patience).name} to 'metrics'."
    return None


def _matching(gate: Gate, evidence: Evidence, results: Results) -> list[Row]:
    """Narrow the rows key by key, so that an error can name the key at fault and what there is instead."""
    study, rows = results.study, [row for row in results.rows.all() if row.section != "gates"]
    baseline = study.baseline
    narrowed: list[str] = []

    def narrow(key: str, typed: str, accepts: Callable[[str], bool] | None = None, hint: str = "") -> None:
        nonlocal rows
        present = list(dict.fromkeys(getattr(row, key) for row in rows))
        kept = set(
            filter(accepts, present) if accepts else _named(typed, present, key in ("measure", "statistic"))
        )
        if not kept:
            among = f" with {', '.join(narrowed)}" if narrowed else ""
            wanted = f"the {key} '{typed}'" if typed else f"an empty {key}"
            raise UserError(f"no result{among} has {wanted}. {nearest(typed, filter(None, present))}{hint}")
        rows = [row for row in rows if getattr(row, key) in kept]
        narrowed.extend([f"{key} '{typed}'"] if typed else [])

    measure = _measure(gate, evidence, results)
    if not _named(measure, [row.measure for row in rows], literally=True) and (
        advice := _unknown_measure(gate, evidence, rows)
    ):
        raise UserError(f"no result has the measure '{measure}'. {advice}")
    narrow("measure", measure)
    # Such a statistic may not have been computed at all, and a missing row would hide the cause.
    if _DIRECTED.fullmatch((gate.statistic or "").casefold()):
        _require_direction(results.measures.get(rows[0].measure))
    narrow("statistic", gate.statistic or ("mean-difference" if gate.rival else "mean"))
    if (versus := gate.rival or gate.versus) is None:
        narrow("versus", "", lambda name: name in ("", baseline))
    else:
        versus = baseline if versus.casefold() == "baseline" and versus not in study.systems else versus
        narrow("versus", versus, hint=" To compare with another system, make it the `baseline`.")
    if gate.system is not None:
        narrow("system", gate.system)
    elif any(row.system != baseline for row in rows):
        narrow("system", "", lambda name: name != baseline or not name)
    narrow("scenario", gate.scenario or "")
    if groups := _groups(gate.group or "", rows, study.groups, evidence.planned_groupings):
        narrow("group", gate.group or "", groups.__contains__)
    else:
        narrow("group", gate.group or "", hint=" Groups come from `user-groups`.")
    return rows


def _named(typed: str, names: Sequence[str], literally: bool = False) -> list[str]:
    """The name as typed; failing that, those that match in any letter case, with `*` for any text."""
    if typed in names:
        return [typed]
    parts = [typed] if literally else re.split(r"\*+", typed)
    pattern = re.compile(".*".join(map(re.escape, parts)), re.IGNORECASE)
    return [name for name in names if name and pattern.fullmatch(name)]


def _measure(gate: Gate, evidence: Evidence, results: Results) -> str:
    if gate.measure is None:
        if not results.study.primary:
            raise UserError("this study has no primary metric, so name a 'measure'.")
        return results.study.primary
    # A score may share its name with a measure of explanations, and a prefix then tells the two apart.
    if gate.measure.startswith(_EXPLANATIONS):
        return gate.measure.removeprefix(_EXPLANATIONS)
    named = _named(gate.measure, list(results.measures), literally=True)
    scored = _named(PREFIX + gate.measure, list(results.measures), literally=True)
    if named and scored:
        choices = f"`measure: {scored[0]}` or `measure: {_EXPLANATIONS}{named[0]}`"
        raise UserError(f"two measures are called '{gate.measure}'. Write {choices}.")
    if named or scored:
        return scored[0] if scored else gate.measure
    try:
        return parse_metric(gate.measure, patience=evidence.study.patience, cutoff=evidence.study.cutoff).name
    except UserError:
        return gate.measure


def _groups(typed: str, rows: list[Row], groupings: dict[str, list[str]], planned: list[str]) -> set[str]:
    """What `every` or a grouping's name stands for. Some rows, such as the worst group's, carry that name."""
    if typed.casefold() in ("every", "all"):
        names = planned or list(groupings)
    else:
        names = _named(typed, list(groupings), literally=True)
    return {label for name in names for label in (name, *groupings[name])} & {row.group for row in rows}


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
