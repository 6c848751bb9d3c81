"""The data audit: faults in the inputs, the data set's shape, and how far the systems' lists overlap."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from recreport import stats
from recreport.analyses.extremes import least_people
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.analyses.threats.checking import identical_systems
from recreport.analyses.threats.cut_lists import looks_past
from recreport.data import Codes, Floats, Lists, Truth
from recreport.data.lists import take_lists
from recreport.evidence.auditing import CHECKS, Count, count_lists, count_scores, reading_lines, runs_by_truth
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.evidence.trials import Trial
from recreport.evidence.upside_down import hits_by_half, looks_reversed
from recreport.metrics import Metric, Run, gini
from recreport.pages.audit import AUDIT, DATA, TOP, AuditFacts, CheckFacts, ListFacts
from recreport.stats import Design
from recreport.stats.tails import crowded_range, is_crowded
from recreport.support import ragged
from recreport.support.arrays import distinct_of_sorted, quotient

_ALL_PAIRS_UP_TO = 4

declare_statistics(
    *(check.key.replace("_", "-") + share for check in CHECKS for share in ("", "-share")),
    *("catalogue-size", "least-grade", "greatest-grade", "items", "pairs", "item-gini"),
    *("list-length", "hits-in-lower-half", "top-overlap"),
)


@section("audit", Part.RECORD, across_datasets=True)
def audit(evidence: Evidence, out: Findings) -> AuditFacts:
    if (observations := evidence.observations) is None:
        # The features still say how their inputs were read.
        out.say_how_read(reading_lines(evidence.means.readings, {}) if evidence.means else [])
        return AuditFacts()
    study, trials = evidence.study, evidence.trials
    if scores := evidence.scores:
        counts = count_scores(scores, observations.of(observations.primary), study.paired)
    else:
        counts = count_lists(trials, study.paired)
    out.results.readings[:0] = _readings(evidence)
    return AuditFacts(
        _add_counts(out, counts, observations.unit),
        identical_systems(observations),
        len(observations.scenarios) > 1,
        _audit_lists(out, evidence) if trials else None,
    )


def _audit_lists(out: Findings, evidence: Evidence) -> ListFacts:
    trials, primary = evidence.trials, evidence.metrics[0]
    corpus, truth, runs = trials[0].corpus, trials[0].truth, trials[0].runs
    out.add(DATA, "catalogue-size", corpus.catalogue_size)
    _add_grades(out, truth, least_people(out, evidence.observed))
    # A lone scenario is the whole study, which is published only if it may be.
    least = out.study.min_group_size if len(trials) > 1 else 0
    large = (trial for trial in trials if len(distinct_of_sorted(trial.truth.user)) >= least)
    if described := next(large, None):
        _add_shape(out, described, least_people(out, evidence.observed))
        _add_overlap(out, described, evidence.observed)
    return ListFacts(
        corpus.catalogue_is_partial,
        bool(truth.audit["truth_weights_ignored"]),
        {system: _order_of(run) for system, run in runs.items()},
        [system for system, run in runs.items() if _add_halves(out, trials[0], system, run)],
        _too_shallow(_add_lengths(out, trials), primary),
        bool(primary.cutoff),
        described.scenario.label if described else "",
    )


def _readings(evidence: Evidence) -> list[str]:
    if evidence.scores:
        return reading_lines(evidence.scores.readings, {})
    first = evidence.trials[0]
    tables = first.corpus.readings
    if evidence.prepared:
        # The truth and the training set are then our own files, made from `data`.
        attributes = {name: line for name, line in tables.items() if name not in ("truth", "train")}
        tables = evidence.prepared.readings | attributes
    return reading_lines(tables, first.readings)


def _add_counts(out: Findings, counts: Sequence[Count], unit: str) -> list[CheckFacts]:
    study = out.study
    # Missing attributes matter only to a study that groups by them.
    unused = {
        "users_without_attributes": not study.user_groups,
        "requests_without_attributes": not study.request_groups,
    }
    checks = []
    for check in CHECKS:
        own = [count for count in counts if count.check is check]
        statistic = check.key.replace("_", "-")
        for count in own:
            out.add(AUDIT, statistic, count.cases, count.among, system=count.system)
            if count.among:
                out.add(
                    AUDIT, f"{statistic}-share", count.cases / count.among, count.among, system=count.system
                )
        if own and not (check.key == "seen_items" and study.filter_seen):
            serious = [count.system for count in own if count.is_serious and not unused.get(check.key)]
            checks.append(CheckFacts(statistic, check.label.format(unit=unit), check.treatment, serious))
    return checks


def _add_grades(out: Findings, truth: Truth, least: int) -> None:
    """A grade may be someone's plays or spending, so an extreme that few people have is left blank."""
    grades, users = truth.grade, np.repeat(truth.user, np.diff(truth.offsets))
    ends = {"least-grade": grades.min(), "greatest-grade": grades.max()}
    is_graded = ends["least-grade"] != ends["greatest-grade"]
    for statistic, end in ends.items():
        is_private = is_graded and len(distinct_of_sorted(users[grades == end])) < least
        out.add(DATA, statistic, None if is_private else end)


def _add_shape(out: Findings, trial: Trial, least: int) -> None:
    corpus, truth, train = trial.corpus, trial.truth, trial.train
    pairs = {"truth": (np.repeat(truth.user, np.diff(truth.offsets)), truth.item)}
    if train is not None:
        pairs["train"] = train.user, train.item
    for name, (user, item) in pairs.items():
        by_user, by_item = np.bincount(user), np.bincount(item, minlength=corpus.catalogue_size)
        by_user, items = by_user[by_user > 0], np.count_nonzero(by_item)
        counts = np.quantile(by_user, [0.1, 0.5, 0.9], method="lower")
        crowded = crowded_range(by_user.astype(float), Design(), least)
        shape = {
            "users": len(by_user),
            "items": items,
            "pairs": len(user),
            "density": len(user) / (len(by_user) * items),
            **{
                statistic: count if is_crowded(count, crowded) else np.nan
                for statistic, count in zip(("p10", "median", "p90"), counts, strict=True)
            },
            "item-gini": gini(by_item.astype(float)),
        }
        for statistic, value in shape.items():
            out.add(DATA, statistic, float(value), group=name)


def _order_of(run: Run) -> str:
    return next(key.removeprefix("ordered_by_") for key in run.counts if key.startswith("ordered_by_"))


def _add_lengths(out: Findings, trials: Sequence[Trial]) -> dict[str, int]:
    """Add each system's median length of list, and return them."""
    medians = {}
    for system in trials[0].runs:
        lengths = np.concatenate([run.length for runs in runs_by_truth(trials, system) for run in runs])
        medians[system] = int(np.quantile(lengths, 0.5, method="higher"))
        out.add(AUDIT, "list-length", medians[system], len(lengths), system=system)
    return medians


def _too_shallow(lengths: dict[str, int], primary: Metric) -> list[str]:
    depth = primary.cutoff or max(lengths.values())
    return [system for system, length in lengths.items() if length < depth and looks_past(primary, length)]


def _add_halves(out: Findings, trial: Trial, system: str, run: Run) -> bool:
    """Add the share of a run's hits in the lower half of its lists, and return whether it looks reversed."""
    upper, lower = hits_by_half(run)
    if upper + lower:
        out.add(AUDIT, "hits-in-lower-half", lower / (upper + lower), upper + lower, system=system)
    return looks_reversed(trial, run)


def _add_overlap(out: Findings, trial: Trial, observations: Observations) -> None:
    """Estimated from the sample of lists that each run keeps, which is the same for every system."""
    if not observations.paired:
        return
    few = len(observations.systems) <= _ALL_PAIRS_UP_TO
    pairs = [
        (system, observations.baseline) for system in observations.systems if system != observations.baseline
    ]
    others = [system for system, _ in pairs]
    known = len(trial.corpus.item_ids)
    for system, versus in pairs + [(b, a) for a, b in combinations(others, 2) if few]:
        ours, theirs = trial.runs[system].sample, trial.runs[versus].sample
        if ours is not None and theirs is not None:
            requests, shared = _shared_top(ours, theirs, known)
            if not np.isnan(shared).all():
                design = stats.Design(out.study.confidence, trial.truth.user[requests])
                out.add(
                    AUDIT, "top-overlap", stats.mean(shared, design, (0, 1)), system=system, versus=versus
                )


def _shared_top(ours: Lists, theirs: Lists, known: int) -> tuple[Codes, Floats]:
    """For each request with both lists, the share of their top items that are in both."""
    requests, *chosen = np.intersect1d(ours.request, theirs.request, return_indices=True)
    tops = np.full((2, len(requests), TOP), -1)
    for top, lists, which in zip(tops, (ours, theirs), chosen, strict=True):
        cut = take_lists(lists, which, TOP)
        # Items that the corpus lacks have no code that holds across systems.
        top[ragged.row_of(cut.offsets), ragged.position_of(cut.offsets)] = np.where(
            cut.item < known, cut.item, -1
        )
    both = ((tops[0][:, :, None] == tops[1][:, None, :]).any(axis=2) & (tops[0] >= 0)).sum(axis=1)
    sizes = (tops >= 0).sum(axis=2).mean(axis=0)
    return requests, quotient(both, sizes)
