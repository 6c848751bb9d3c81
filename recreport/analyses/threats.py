"""Look for faults in a study's lists or scores that could reverse a comparison.

Where a fault can be taken out, the comparisons are made again without it, and a claim stands if it holds
both ways. Where it cannot, no claim that it bears on stands.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recreport.analyses import breakdowns, common
from recreport.analyses.cut_lists import cut_alike, cut_depths, looks_past, partial_cut_depths, thinned_depths
from recreport.analyses.failure_codes import failure_threat
from recreport.analyses.findings import Findings
from recreport.analyses.uneven_truth import thinned, uneven_steps
from recreport.analyses.units import different_units
from recreport.evidence.auditing import count_without_list, rows_out_of_seeds
from recreport.evidence.chance import is_named_random, shifted_systems, systems_at_chance
from recreport.evidence.foresight import clairvoyant_systems
from recreport.evidence.gathering import Evidence
from recreport.evidence.measuring import score_trials, score_within
from recreport.evidence.misfiled import misfiled_systems
from recreport.evidence.observations import Observations
from recreport.evidence.other_split import systems_hiding_tests
from recreport.evidence.periods import both_periods, periods_of, steps_of
from recreport.evidence.reduction import reduce_trials
from recreport.evidence.sampling import (
    sampling_of,
    signs_of_restriction,
)
from recreport.evidence.trials import RunFiles, Trial
from recreport.evidence.upside_down import reversed_systems, turned_over
from recreport.inputs.corpus import is_in_train
from recreport.inputs.runs.ties import Ties
from recreport.results import Results, Row, Threat
from recreport.stats.drift import drift
from recreport.stats.stray_codes import stray_codes
from recreport.study import Study
from recreport.support.arrays import Floats
from recreport.support.seeds import generator
from recreport.support.tasks import HERE

# Below these shares a fault is only counted in the audit.
_LEAST_LEAKED, _LEAST_WITHOUT_LIST, _LEAST_WITHOUT_SCORE, _LEAST_SEEN = 0.001, 0.005, 0.1, 0.005
_LEAST_UNSERVED, _LEAST_REPEATED, _LEAST_TIED = 0.05, 0.005, 0.25
_LEAST_ZEROS = 10
EXPOSURE = "exposure"
"""The measure of how lists spread attention over the catalogue, which needs no truth."""
_LEAST_TO_SKEW_EXPOSURE = 0.1
"""Fewer lists reach fewer items, so a system that lacks this share of them looks less even."""


def add_threats(out: Findings, evidence: Evidence) -> None:
    """Record every threat to the comparisons of the study's own systems."""
    if evidence.observations is None:
        return
    checks = [_identical]
    if evidence.trials:
        checks += [_leak, _missing_lists, _hidden_tests, _seen_items, _other_split]
        checks += [_restricted_candidates, _logged_clicks]
        checks += [_wrong_lists, _uneven_truth, _late_truth, _cut_lists, _repeated_items, _upside_down]
        checks += [_tied_scores, _skipped_ranks, _trained_on_test]
    else:
        checks += [_missing_scores, _different_units, _failure_codes]
    for check in checks:
        for threat in check(evidence, evidence.observations):
            out.threaten(threat)


def _threat(
    observations: Observations, name: str, finding: str, remedy: str, systems: Sequence[str] = ()
) -> Threat:
    measures = [measure.name for measure in observations.measures]
    return Threat(name, finding, remedy, measures, list(systems or observations.systems))


def recheck(
    evidence: Evidence, observations: Observations, values: Mapping[tuple[str, str], Floats]
) -> list[Row]:
    """The means and differences, overall, by group and by period, that these other values would give."""
    out, other = Findings("threats", evidence.study, Results()), replace(observations, values=dict(values))
    _add_comparisons(out, other)
    if not other.is_weighted:
        _add_periods(out, other)
    return out.results.rows.all()


def _add_comparisons(out: Findings, observations: Observations, scenario: str = "") -> None:
    groups = {label: rows for one in observations.groupings for label, rows in one.rows().items()}
    parts = {"": observations} | {label: observations.take(rows) for label, rows in groups.items()}
    for label, part in parts.items():
        for measure in observations.measures[: 1 if label else None]:
            common.add_means(out, part, measure, group=label, scenario=scenario)
            common.add_mean_differences(out, part, measure, group=label, scenario=scenario)


def _add_periods(out: Findings, observations: Observations) -> None:
    """A fault may lie in one period alone, where it weighs far more than in the pooled rows."""
    periods, measure = periods_of(observations), observations.primary
    for period in periods:
        groupings = observations.disclosure.period_groupings if period is periods[-1] else []
        _add_comparisons(out, replace(observations, groupings=groupings).take(period.rows), period.label)
    for before, after in steps_of(periods):
        (both, later), step = both_periods(observations, before, after), after.label_against(before)
        for system, values in both.of(measure).items():
            change, _ = drift(values, later, both.design)
            out.add(measure.name, "mean-change", change, system=system, scenario=step)
        for pair, changes in breakdowns.gap_changes(both, measure, later, 2):
            out.add(measure.name, "difference-change", changes[1], scenario=step, **pair)


def _blanked(
    observations: Observations, rows: Mapping[str, NDArray[np.bool_]]
) -> dict[tuple[str, str], Floats]:
    """The values without each system's marked rows."""
    return {key: np.where(rows[key[0]], np.nan, values) for key, values in observations.values.items()}


def _identical(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    for systems in identical_systems(observations):
        others = [observations.of(measure) for measure in observations.measures[1:]]
        others += [{name: run.exposure for name, run in trial.runs.items()} for trial in evidence.trials]
        first = systems[0]
        same = [
            name
            for name in systems
            if all(np.array_equal(one.get(name, []), one.get(first, []), equal_nan=True) for one in others)
        ]
        if len(same) > 1:
            finding = f"{' and '.join(same)} are identical in every result"
            remedy = "Check that one file was not given twice."
            yield replace(
                _threat(observations, "identical-systems", finding, remedy, same), only_between=True
            )


def identical_systems(observations: Observations) -> list[list[str]]:
    """Sets of systems with the same primary value everywhere, as when one file was given twice."""
    alike: dict[int, list[str]] = {}
    for system, values in observations.of(observations.primary).items():
        if np.nanmax(values, initial=-np.inf) > np.nanmin(values, initial=np.inf):
            alike.setdefault(hash(values.tobytes()), []).append(system)
    return [systems for systems in alike.values() if len(systems) > 1]


def _leak(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    trials = evidence.trials
    share = sum(trial.truth.audit["truth_in_train"] for trial in trials) / _relevant_pairs(trials)
    if share < _LEAST_LEAKED:
        return
    finding = f"{_percent(share)} of the relevant test pairs are also in the training set"
    threat = _threat(observations, "leaked-truth", finding, "Take those pairs out of one of the two.")
    kept = [
        ~is_in_train(one.truth, one.train) if one.train else np.ones(len(one.truth.item), bool)
        for one in trials
    ]
    clean = score_within(trials, kept, evidence.metrics, observations.paired)
    yield replace(threat, rechecked=recheck(evidence, observations, clean))


def _trained_on_test(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    found = dict.fromkeys(name for trial in evidence.trials for name in clairvoyant_systems(trial))
    if systems := [name for name in found if name not in evidence.study.trained_systems]:
        finding = f"the lists of {' and '.join(systems[:3])} open with nearly all of their users’ test items"
        remedy = "Check that no test row was in training. An oracle needs `accept: {leaked-truth: REASON}`."
        yield _threat(observations, "leaked-truth", finding, remedy, systems)


def _missing_lists(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    if not observations.paired:
        return
    missing = {
        system: np.concatenate([trial.runs[system].draws == 0 for trial in evidence.trials])
        for system in observations.systems
    }
    latest = [period.rows for period in periods_of(observations)[-1:]]

    def reaches(rows: NDArray[np.bool_], least: float) -> bool:
        return any(np.mean(part) >= least for part in (rows, *(rows[own] for own in latest)))

    unserved = np.logical_and.reduce(list(missing.values()))
    shares = {system: float(np.mean(rows & ~unserved)) for system, rows in missing.items()}
    lacking = [system for system, rows in missing.items() if reaches(rows & ~unserved, _LEAST_WITHOUT_LIST)]
    # Those whom no system serves cannot reverse a difference, but can shrink a loss until a gate passes.
    is_diluted = reaches(unserved, _LEAST_UNSERVED)
    if not (lacking or is_diluted):
        return
    worst = max(lacking or shares, key=shares.__getitem__)
    without, among = count_without_list(evidence.trials, worst)
    who = f"{worst} has no list" if lacking or len(missing) == 1 else "no system has a list"
    finding = f"{who} for {_percent(without / among)} of {observations.unit}s, who score 0"
    remedy = f"Give every system a list for every {observations.unit}"
    remedy += "." if lacking else ", or cut the truth to those who were meant to get one."
    threat = _threat(observations, "missing-lists", finding, remedy, () if is_diluted else lacking)
    if shares[worst] >= _LEAST_TO_SKEW_EXPOSURE:
        threat.measures.append(EXPOSURE)
    yield replace(threat, rechecked=recheck(evidence, observations, _blanked(observations, missing)))


def _uneven_truth(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """In an experiment the truth is the outcome, so there a change in its size is a result."""
    trials, periods = evidence.trials, periods_of(observations)
    if not observations.paired or not (steps := uneven_steps(trials, periods)):
        return
    worst = max(steps, key=lambda step: step.shortfall)
    finding = (
        f"the truth has {_percent(worst.shortfall)} fewer relevant items for each {observations.unit} "
        f"in period {worst.thinner.name} than in {worst.fuller.name}"
    )
    threat = _threat(observations, "uneven-truth", finding, "Check that every period is fully loaded.")
    involved = [one for one in periods if any(one in (step.thinner, step.fuller) for step in steps)]
    kept = thinned(trials, involved, generator(evidence.study.seed, "uneven-truth"))
    rechecked = recheck(evidence, observations, score_within(trials, kept, evidence.metrics, paired=True))
    yield replace(threat, scenarios=[step.label for step in steps], rechecked=rechecked)


def _late_truth(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """What passes for the latest period is not, so nothing is known of how the systems do now."""
    last = evidence.trials[-1]
    if not any(run.counts["periods_without_truth"] for run in last.runs.values()):
        return
    finding = f"the lists go on after {last.scenario.period}, the last period of the truth"
    threat = _threat(observations, "late-truth", finding, "Add the later truth, or leave those lists out.")
    latest = [period.label for period in periods_of(observations)[1:][-1:]]
    yield replace(threat, scenarios=latest, measures=[*threat.measures, EXPOSURE])


def _cut_lists(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    cuts = sorted(
        (depth, system, whose)
        for trial in evidence.trials
        for whose, depths in (("the", cut_depths(trial)), ("many", partial_cut_depths(trial)))
        for system, depth in depths.items()
    )
    if not cuts:
        return
    depth, shallowest, whose = cuts[0]
    if not (deeper := [metric for metric in evidence.metrics if looks_past(metric, depth)]):
        return
    systems = sorted({system for at, system, _ in cuts if any(looks_past(metric, at) for metric in deeper)})
    finding = f"{whose} lists of {shallowest} stop at rank {depth}, and another system’s go on"
    remedy = f"Export all lists to the same depth, or use metrics cut at {depth}."
    threat = _threat(observations, "cut-lists", finding, remedy, systems)
    alike = score_trials([cut_alike(trial) for trial in evidence.trials], deeper, observations.paired)
    rechecked = recheck(evidence, observations, observations.values | alike)
    yield replace(threat, measures=[metric.name for metric in deeper], rechecked=rechecked)


def _skipped_ranks(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """There is no recheck: cutting the others short would keep their best rows, which these may have lost."""
    depths = {system: depth for trial in evidence.trials for system, depth in thinned_depths(trial).items()}
    for system, depth in depths.items():
        if deeper := [metric.name for metric in evidence.metrics if looks_past(metric, depth)]:
            finding = f"many lists of {system} skip ranks, so rows were removed after ranking"
            remedy = "Export every row, or filter all systems alike before their lists are cut."
            yield replace(_threat(observations, "cut-lists", finding, remedy, [system]), measures=deeper)


def _different_units(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A log's systems all weigh the same column."""
    if not evidence.study.weighs_a_log:
        yield from different_units(observations)


def _failure_codes(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A log's values are weighted, so a code cannot be seen among them."""
    for measure in () if evidence.study.weighs_a_log else observations.measures:
        own = observations.of(measure)
        if codes := stray_codes(own.values()):
            is_code = {system: np.isin(values, codes) for system, values in own.items()}
            blanked = {(name, measure.name): np.where(is_code[name], np.nan, own[name]) for name in own}
            threat = failure_threat(measure, codes, [system for system in own if is_code[system].any()])
            yield replace(threat, rechecked=recheck(evidence, observations, observations.values | blanked))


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
    least = {system: _LEAST_WITHOUT_LIST if system in zeroless else _LEAST_WITHOUT_SCORE for system in shares}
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
    finding = f"{worst} has no score for {_percent(shares[worst])} of {observations.unit}s"
    threat = _threat(
        observations, "missing-scores", finding, "Score every system on the same people.", lacking
    )
    yield replace(threat, rechecked=recheck(evidence, observations, filled))


def _without_zeros(observations: Observations) -> set[str]:
    """The systems that never score 0 although another often does, as when only rows with a hit were saved."""
    zeros = {name: np.count_nonzero(own == 0) for name, own in observations.of(observations.primary).items()}
    return {name for name, count in zeros.items() if not count and max(zeros.values()) >= _LEAST_ZEROS}


def _seen_items(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """Some systems leave out what a user has already seen, and others do not."""
    trials, study = evidence.trials, evidence.study
    if study.filter_seen or trials[0].train is None:
        return
    shares = _item_shares(trials, "seen_items")
    unfiltered = [system for system, share in shares.items() if share >= _LEAST_SEEN]
    if not unfiltered or min(shares.values()) > 0:
        return
    rechecked = _read_again(
        evidence, observations, unfiltered, study.model_copy(update={"filter_seen": True})
    )
    filtering = min(shares, key=shares.__getitem__)
    finding = f"{unfiltered[0]} lists items that its users had in training, and {filtering} does not"
    threat = _threat(observations, "different-candidates", finding, "Set filter-seen: true.", unfiltered)
    yield replace(threat, rechecked=rechecked)


def _repeated_items(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A repeat pushes later items down, which is unfair if a join made it and the system did not."""
    shares = _item_shares(evidence.trials, "repeats")
    if not observations.pairs or shares[worst := max(shares, key=shares.__getitem__)] < _LEAST_REPEATED:
        return
    systems = [system for system, share in shares.items() if share >= _LEAST_REPEATED]
    finding = f"{_percent(shares[worst])} of the items that {worst} lists stand earlier in the same list"
    threat = _threat(observations, "repeated-items", finding, "Export each item once in a list.", systems)
    yield replace(
        threat, rechecked=_read_again(evidence, observations, systems, evidence.study, drop_repeats=True)
    )


def _tied_scores(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """Where rounded or saturated scores are all that orders a file, item ids stand in for the lost order."""
    study, trials = evidence.study, evidence.trials
    if study.ties or not observations.pairs:
        return
    shares, sorted_by_id = _item_shares(trials, "tied_positions"), _item_shares(trials, "ties_sorted_by_id")
    systems = [
        system
        for system, share in shares.items()
        if share >= _LEAST_TIED
        and system not in study.trained_systems
        and (
            sorted_by_id[system] >= _LEAST_TIED
            or any(trial.runs[system].counts["ordered_by_score"] for trial in trials)
        )
    ]
    if not systems:
        return
    worst = max(systems, key=shares.__getitem__)
    finding = f"{_percent(shares[worst])} of the items that {worst} lists have tied scores and no rank"
    remedy = "Export ranks, or scores at full precision. If the ties are the system’s own, set ties: random."
    threat = _threat(observations, "tied-scores", finding, remedy, systems)
    yield replace(threat, rechecked=_read_again(evidence, observations, systems, study, ties=Ties("best")))


def _read_again(
    evidence: Evidence,
    observations: Observations,
    systems: Sequence[str],
    study: Study,
    *,
    drop_repeats: bool = False,
    ties: Ties | None = None,
) -> list[Row]:
    """Recheck with these systems' lists read another way."""
    again = [
        replace(
            one,
            sources={name: one.sources[name] for name in systems},
            runs={},
            readings={},
            ties=ties or one.ties,
        )
        for one in evidence.trials
    ]
    reduce_trials(study, again, RunFiles(), HERE, drop_repeats=drop_repeats)
    rescored = score_trials(again, evidence.metrics, study.paired)
    return recheck(evidence, observations, observations.values | rescored)


def _item_shares(trials: Sequence[Trial], count: str) -> dict[str, float]:
    """One of the audit's counts, as a share of each system's listed items."""
    return {
        system: sum(trial.runs[system].counts[count] for trial in trials)
        / max(sum(int(trial.runs[system].length.sum()) for trial in trials), 1)
        for system in trials[0].runs
    }


def _other_split(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A model of another split lists this one's training rows, and hides test rows beyond recovery."""
    study = evidence.study
    if not study.fingerprint or study.filter_seen:
        return
    shares = _item_shares(evidence.trials, "seen_items")
    if outside := [
        name for name in shares if shares[name] >= _LEAST_SEEN and name not in study.trained_systems
    ]:
        finding = (
            f"{_percent(shares[outside[0]])} of the items that {outside[0]} lists are training or validation "
            "rows, as when lists were made for another split"
        )
        remedy = (
            "Make them from this split's files. If they were, and keep those rows, set filter-seen: true."
        )
        yield _threat(observations, "other-split", finding, remedy, outside)


def _hidden_tests(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """Without a fingerprint, or once seen items are dropped, another split shows only in what is left out."""
    trials, trained = evidence.trials, evidence.study.trained_systems
    if not (observations.paired and observations.pairs):
        return
    outside = [name for name in trials[0].runs if name not in trained]
    found = dict.fromkeys(name for trial in trials for name in systems_hiding_tests(trial, outside))
    if systems := list(found):
        finding = (
            f"the lists of {' and '.join(systems[:3])} agree with another system’s except on the test items, "
            "as when lists were made for another split"
        )
        remedy = "Train every system on the same split, and check how the folds are numbered."
        yield _threat(observations, "other-split", finding, remedy, systems)


def _restricted_candidates(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """Some systems ranked a set that was chosen with the test items in view, and others another set."""
    trial, remedy = evidence.trials[0], "Let every system rank the same candidates."
    if not evidence.derived(sampling_of).is_stated:
        remedy += " If all ranked one sample, give its file as 'sampled'."
    if strays := evidence.derived(sampling_of).strays:
        # Two such systems need not have ranked the same candidates as each other, either.
        finding = f"the lists of {' and '.join(strays[:3])} hold items outside the sampled candidates"
        yield _threat(observations, "different-candidates", finding, remedy, strays)
    for systems, sign in signs_of_restriction(evidence, trial):
        if 0 < len(systems) < len(trial.runs):
            finding = f"the lists of {' and '.join(systems[:3])} {sign}, and other systems’ do not"
            threat = _threat(observations, "different-candidates", finding, remedy, systems)
            yield replace(threat, only_across=True, measures=[*threat.measures, EXPOSURE])


def _logged_clicks(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    if observations.paired and observations.pairs and evidence.trials[0].truth.audit["truth_has_positions"]:
        finding = (
            "the truth is a log of what a ranker showed, and people respond to what is placed first, "
            "which favours that ranker and any like it"
        )
        remedy = (
            "Give the file as the setting `log:` in place of `truth:`, which corrects for what was shown."
        )
        yield _threat(observations, "logged-clicks", finding, remedy)


def _wrong_lists(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A win over lists that were mixed up says nothing of the system that they are named for."""
    trials, trained = evidence.trials, evidence.study.trained_systems
    suspects = [name for name in trials[0].runs if name not in trained and not is_named_random(name)]
    if not suspects or not observations.pairs:
        return
    steps = {system: step for system, step in shifted_systems(trials[0]) if system in suspects}
    for system, step in steps.items():
        way = "higher" if step > 0 else "lower"
        finding = f"the lists of {system} would find far more relevant items if each item id were one {way}"
        yield _threat(observations, "wrong-lists", finding, "Write them with the data’s own ids.", [system])
    if blind := [name for name in systems_at_chance(trials) if name in suspects and name not in steps]:
        finding = f"lists of {' and '.join(blind[:3])} find about as few relevant items as random ones would"
        remedy = (
            "Check that they were made for this data set, and hold its own user and item ids "
            "and not a framework’s internal indices."
        )
        yield _threat(observations, "wrong-lists", finding, remedy, blind)
    # The latest period is the one that gates judge.
    if misfiled := misfiled_systems(trials[-1], [name for name in suspects if name not in (*steps, *blind)]):
        finding = f"the lists of {' and '.join(misfiled[:3])} suit some users, but not those whom they name"
        remedy = "Check that their user ids are the data’s own, and not row numbers or internal indices."
        yield _threat(observations, "wrong-lists", finding, remedy, misfiled)


def _upside_down(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    trials, trained = evidence.trials, evidence.study.trained_systems
    found = [[name for name in reversed_systems(trial) if name not in trained] for trial in trials]
    if not (systems := list(dict.fromkeys(name for names in found for name in names))):
        return
    finding = (
        f"the lists of {' and '.join(systems[:3])} find far more relevant items at the bottom than at the top"
    )
    remedy = "Save them with the best item first, or give a distance as `rank` under `columns`."
    threat = _threat(observations, "wrong-lists", finding, remedy, systems)
    turned = score_trials(list(map(turned_over, trials, found)), evidence.metrics, observations.paired)
    rechecked = recheck(evidence, observations, observations.values | turned)
    yield replace(threat, measures=[*threat.measures, EXPOSURE], rechecked=rechecked)


def _relevant_pairs(trials: Sequence[Trial]) -> int:
    return sum(len(trial.truth.item) for trial in trials)


def _percent(share: float) -> str:
    return f"{100 * share:.{0 if 0.095 <= share < 0.995 or share == 1 else 1}f}%"
