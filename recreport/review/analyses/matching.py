"""Which rows of results.csv a gate covers."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from recreport.errors import UserError, nearest
from recreport.evidence.baselines import is_baseline_guessed
from recreport.evidence.directions import how_to_direct, is_named
from recreport.evidence.gathering import Evidence
from recreport.evidence.imported import PREFIX
from recreport.evidence.periods import Period, periods_of
from recreport.groups.grouping import OTHER
from recreport.groups.levels import MISSING, levels
from recreport.inputs.asking import ask
from recreport.metrics import parse_metric
from recreport.results import Measure, Results, Row
from recreport.review.settings import Gate
from recreport.support.arrays import distinct_values

_DIRECTED = re.compile(
    r"helped|hurt|superiority|[ut]risk|worst-group|group-utility|share-favourable|probability-(better|worse)"
)
"""Statistics whose very value depends on which way is better."""
_RELATIVE = {
    "mean-difference": "relative-difference",
    "gap": "relative-gap",
    "gap-change": "relative-gap-change",
}
"""What a gate in percent reads in place of each statistic."""
_EXPLANATIONS = "explanations:"
_EVERY = ("every", "all")
_LEAST_DUE = 10


def _unknown_measure(gate: Gate, evidence: Evidence, rows: Sequence[Row]) -> str | None:
    """What to do about a measure that no row has, where its name says more than the nearest one would."""
    typed = (gate.measure or "").casefold()
    for row in rows:
        if typed in (row.statistic, row.statistic.partition("@")[0]):
            return f"It is a statistic: write `measure: {row.measure}, statistic: {row.statistic}`."
    with suppress(UserError):
        return f"Add {parse_metric(typed, patience=evidence.study.patience).name} to 'metrics'."
    return None


def covered_rows(gate: Gate, evidence: Evidence, results: Results) -> list[Row]:
    """Narrow the rows key by key, so that an error can name the key at fault and what there is instead."""
    rows = [row for row in results.rows.all() if row.section != "gates"]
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
    about = results.outline_of(rows[0].measure)
    baseline = about.baseline
    # Such a statistic may not have been computed at all, and a missing row would hide the cause.
    if _DIRECTED.fullmatch((gate.statistic or "").casefold()):
        require_direction(results.measures.get(rows[0].measure))
    statistic = gate.statistic or ("mean-difference" if gate.rival else "mean")
    if gate.is_in_percent and (relative := _RELATIVE.get(statistic.casefold())):
        if not any(row.statistic == relative for row in rows):
            raise UserError(
                f"a percentage needs a mean above zero, and {rows[0].measure} has none. "
                "Give the amount in the measure's own units."
            )
        statistic = relative
    narrow("statistic", statistic)
    if (versus := gate.rival or gate.versus) is None:
        narrow("versus", "", lambda name: name in ("", baseline))
    else:
        versus = baseline if versus.casefold() == "baseline" and versus not in about.systems else versus
        narrow("versus", versus, hint=" To compare with another system, make it the `baseline`.")
    if gate.system is not None:
        narrow("system", gate.system)
    elif (
        (proposed := evidence.study.proposed)
        and rows[0].system
        and (about is results.study or evidence.has_datasets)
    ):
        narrow("system", proposed)
    elif any(row.system != baseline for row in rows):
        narrow("system", "", lambda name: name != baseline or not name)
    narrow("scenario", gate.scenario or "")
    planned = evidence.planned_groupings if about is results.study else []
    if groups := _groups(gate.group or "", rows, about.groups, planned):
        narrow("group", gate.group or "", groups.__contains__)
    else:
        narrow("group", gate.group or "", hint=" Groups come from `user-groups`.")
    _refuse_latest_alone(gate, rows, evidence)
    return rows


def _covered_periods(gate: Gate, evidence: Evidence) -> list[Period]:
    periods = periods_of(evidence.observations) if evidence.observations else []
    return [one for one in periods if _named(gate.scenario or "*", [one.label])]


def _refuse_latest_alone(gate: Gate, rows: list[Row], evidence: Evidence) -> None:
    """A gate on every period must not pass on a result that only the latest has, such as a group's."""
    periods = _covered_periods(gate, evidence)
    # The first period never has a turnover.
    if len(periods[rows[0].measure == "turnover" :]) > 1 and all(
        row.scenario == periods[-1].label for row in rows
    ):
        raise UserError(
            f"'{gate.scenario}' names {len(periods)} periods, but this result is given for the latest alone. "
            "Leave out 'scenario' to test it there and over all periods pooled, or test an earlier period "
            "in a study of its own."
        )


def _named(typed: str, names: Sequence[str], literally: bool = False) -> list[str]:
    """The name as typed; failing that, those that match in any letter case, with `*` for any text."""
    if typed in names:
        return [typed]
    parts = [typed] if literally else re.split(r"\*+", typed)
    pattern = re.compile(".*".join(map(re.escape, parts)), re.IGNORECASE)
    return [name for name in names if name and pattern.fullmatch(name)]


def _measure(gate: Gate, evidence: Evidence, results: Results) -> str:
    if gate.measure is None:
        if not results.main_measure:
            raise UserError("this study has no primary metric, so name a 'measure'.")
        return results.main_measure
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
    # An outcome such as `online:revenue` needs its prefix only where another measure shares its name.
    prefixed = [name for name, one in results.measures.items() if ":" in name and is_named(one, gate.measure)]
    if len(prefixed) > 1:
        choices = " or ".join(f"`measure: {name}`" for name in prefixed)
        raise UserError(f"several measures are called '{gate.measure}'. Write {choices}.")
    if prefixed:
        return prefixed[0]
    try:
        return parse_metric(gate.measure, patience=evidence.study.patience, cutoff=evidence.study.cutoff).name
    except UserError:
        return gate.measure


def _groups(typed: str, rows: list[Row], groupings: dict[str, list[str]], planned: list[str]) -> set[str]:
    """What `every` or a grouping's name stands for. Some rows, such as the worst group's, carry that name."""
    if typed.casefold() in _EVERY:
        names = planned or list(groupings)
    else:
        names = _named(typed, list(groupings), literally=True)
    present = {row.group for row in rows}
    if names or not typed:
        return {label for name in names for label in (name, *groupings[name])} & present
    if _named(typed, list(present)):
        return set()
    # Items' groupings are known only by their rows, and a few people may have been pooled with a group.
    return {*_named(f"{typed}=*", list(present)), *_named(f"{typed} or {OTHER}", list(present))}


def grouping_with_untested_group(gate: Gate, evidence: Evidence) -> str | None:
    """Return a user attribute for all of whose groups the gate asks, although the truth lacks a large one."""
    if not (gate.group and evidence.trials) or (corpus := evidence.trials[0].corpus).user_attributes is None:
        return None
    planned, attributes = evidence.planned_groupings, corpus.user_attributes
    covered = planned if gate.group.casefold() in _EVERY else _named(gate.group, planned, literally=True)
    for name in (name for name in covered if name in attributes.column_names):
        labels, level = levels(name, attributes[name].combine_chunks())
        is_tested = np.zeros(len(level), bool)
        for trial in evidence.trials:
            is_tested[trial.truth.user] = True
        due = np.bincount(level, minlength=len(labels)) * is_tested.mean()
        due[level[is_tested]] = 0
        # A sample of test users may miss a small group by chance, and users with no value are no group.
        if any(count >= _LEAST_DUE and label != MISSING for label, count in zip(labels, due, strict=True)):
            return name
    return None


def group_gone_from_period(gate: Gate, rows: list[Row], evidence: Evidence) -> tuple[str, str] | None:
    """Return a grouping and the last period that a gate covers, if that period lacks a large group of it."""
    if not gate.group or (observations := evidence.observations) is None:
        return None
    if not (covered := _covered_periods(gate, evidence)):
        return None
    last, asked = covered[-1], {row.group for row in rows}
    is_whole = "=" not in gate.group
    names = {label.partition("=")[0] for label in asked}
    person = np.arange(len(observations)) if observations.design.user is None else observations.design.user
    share = len(distinct_values(person[last.rows])) / len(distinct_values(person))
    for grouping in observations.groupings:
        present = np.bincount(grouping.codes[last.rows], minlength=len(grouping))
        for code in np.flatnonzero(present == 0):
            label = grouping.labels[code]
            is_asked = label in asked or grouping.name in asked or (is_whole and grouping.name in names)
            due = share * len(distinct_values(person[grouping.codes == code]))
            if is_asked and due >= _LEAST_DUE and not label.endswith((f"={MISSING}", f"={OTHER}")):
                return grouping.name, last.name
    return None


def grouping_without_groups(gate: Gate, rows: list[Row]) -> str | None:
    """Return an attribute for whose groups the gate asks, although all are too small to test or unknown."""
    if "=" in (gate.group or ""):
        return None
    labels = [row.group.partition("=") for row in rows if "=" in row.group]
    named = {name for name, _, label in labels if label not in (MISSING, OTHER, f"{MISSING} or {OTHER}")}
    return next((name for name, _, _ in labels if name not in named), None)


def require_direction(measure: Measure | None) -> None:
    if measure and measure.higher_is_better is None:
        raise UserError(
            f"the study does not say whether higher or lower {measure.label} is better. "
            f"Add {how_to_direct(measure)}."
        )


def names_a_system(gate: Gate) -> bool:
    """Whether the gate itself says which system it judges, or which it compares with."""
    return any(name and name.casefold() != "baseline" for name in (gate.rival, gate.versus, gate.system))


def refuse_guessed_baseline(gate: Gate, row: Row, evidence: Evidence, results: Results) -> None:
    """A gate that took the candidate for the baseline would pass a loss."""
    about, observations = results.outline_of(row.measure), evidence.observations
    if not (observations and about is results.study and row.system):
        return
    if is_baseline_guessed(evidence.study, observations.systems) and not names_a_system(gate):
        raise ask(
            "it depends on which system is the baseline, and their names do not say.",
            {f"{system} is the baseline": {"baseline": system} for system in about.systems},
        )
