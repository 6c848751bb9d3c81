"""What reading the inputs turned up, for the terminal and for the report's data audit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recreport.data import PLAIN, Codes, Floats, Scenario, Scores
from recreport.evidence.seeds import runs_by_scenario, unit_keys
from recreport.evidence.trials import Trial
from recreport.metrics import Run
from recreport.support.arrays import distinct_values


@dataclass(frozen=True)
class Check:
    key: str
    """Its name in the readers' counts."""
    among: str
    """The size that its count is a share of."""
    label: str
    treatment: str
    serious_from: float = np.inf
    """From this share on, it could change a conclusion."""


CHECKS = (
    Check(
        "lists_of_no_hits",
        "lists",
        "lists of a run with no hit at all (is the truth the training set?)",
        "Score 0",
        1,
    ),
    Check("truth_in_train", "relevant", "relevant pairs that are also in training", "Kept", 0.001),
    Check("requests_without_list", "requests", "{unit}s without a list", "Score 0", 0.005),
    Check("periods_without_truth", "periods", "later periods with lists but no truth", "Left out", 0),
    Check("seen_items", "entries", "training items in lists", "Kept; filter-seen drops them", 0.005),
    Check("repeats", "entries", "repeated items in lists", "Keep their slot, earn nothing", 0.005),
    Check("unknown_items", "entries", "items outside the catalogue", "Keep their slot", 0.01),
    Check("short_lists", "lists", "lists shorter than usual", "Scored as they are", 0.05),
    Check("tied_positions", "entries", "tied positions", "Ordered by the rule for ties", 0.25),
    Check("missing_scores", "requests", "{unit}s without a score", "Left out", 0.005),
    Check("users_without_relevant", "truth_users", "users with no relevant item", "Left out", 0.25),
    Check("users_without_attributes", "users", "users without attributes", "Grouped as missing", 0.05),
    Check(
        "requests_without_attributes", "requests", "requests without attributes", "Grouped as missing", 0.05
    ),
    Check(
        "items_without_attributes", "items", "items that the item table lacks", "Outside the catalogue", 0.05
    ),
    Check("new_items", "entries", "items in neither truth nor training", "Keep their slot", 0.5),
    Check("users_outside_plan", "", "users in an arm outside the plan", "Left out"),
    Check("non_responders", "requests", "{unit}s with a list and no relevant item", "Score 0"),
    Check("blanks_as_zero", "", "blank outcomes", "Read as zero"),
    Check("requests_without_relevant", "", "requests with no relevant item", "Left out"),
    Check("users_without_truth", "", "users with a list but no truth", "Left out"),
    Check("requests_without_truth", "", "requests with a list but no truth", "Left out"),
    Check("seen_items_dropped", "", "training items dropped from lists", "Ranks closed up"),
    Check("extra_lists", "", "further lists for a {unit}", "Averaged"),
    Check("truth_repeats", "", "repeated pairs in the truth", "The highest grade counts"),
    Check("train_repeats", "", "repeated pairs in training", "Count once"),
    Check("users_without_train", "users_by_scenario", "users with no training rows", "Kept"),
    Check("truth_items_without_train", "relevant", "relevant pairs whose item is not in training", "Kept"),
)
_OF_USERS = ("non_responders", "users_without_truth", "requests_without_truth")
"""A run's counts of users or requests, whom a further seed only meets again."""


class Count(NamedTuple):
    check: Check
    system: str
    """Empty where it concerns the data and no system."""
    cases: int
    among: int | None

    @property
    def is_serious(self) -> bool:
        return bool(self.among) and self.cases >= self.check.serious_from * (self.among or 0)


def _counts(system: str, cases: Counter[str], sizes: Counter[str]) -> Iterator[Count]:
    return (
        Count(check, system, cases[check.key], sizes[check.among] or None)
        for check in CHECKS
        if check.key in cases
    )


def runs_by_truth(trials: Sequence[Trial], system: str) -> list[list[Run]]:
    """Return a system's runs on each truth. One that stands beside several seeds of others is there once."""
    runs: dict[Scenario, dict[Scenario, Run]] = {}
    for trial in trials:
        unseeded = replace(trial.scenario, seed="")
        own = unseeded if trial.slot.name and system not in trial.slot.seeds else trial.scenario_of(system)
        runs.setdefault(PLAIN if PLAIN in trial.corpus.truths else unseeded, {})[own] = trial.runs[system]
    return [list(own.values()) for own in runs.values()]


def count_without_list(trials: Sequence[Trial], system: str) -> tuple[int, int]:
    """Return how many requests lack a list in any of a system's runs, and how many requests there are."""
    lacking = [np.any([run.draws == 0 for run in runs], axis=0) for runs in runs_by_truth(trials, system)]
    return sum(int(rows.sum()) for rows in lacking), sum(map(len, lacking))


def count_lists(trials: Sequence[Trial], paired: bool = True) -> list[Count]:
    """Sums over scenarios; seeds add no users. The main checks are there even when they find nothing."""
    corpus, has_train = trials[0].corpus, trials[0].train is not None
    cases = Counter(dict.fromkeys(["truth_in_train"] * has_train, 0))
    cases.update(corpus.audit)
    sizes = Counter(items=len(corpus.item_ids))
    evaluated = np.zeros(len(corpus.user_ids), bool)
    for truth in {replace(scenario, seed=""): own for scenario, own in corpus.truths.items()}.values():
        cases.update(truth.audit)
        evaluated[truth.user] = True
        users = 1 + int(np.count_nonzero(np.diff(truth.user)))
        sizes.update(relevant=len(truth.item), requests=len(truth), users_by_scenario=users)
        sizes["truth_users"] += users + truth.audit["users_without_relevant"]
    sizes["users"] = int(evaluated.sum())
    counts = list(_counts("", cases, sizes))

    usual = ["requests_without_list", "repeats", "short_lists", "tied_positions", "unknown_items"]
    for system in trials[0].runs:
        cases, sizes = Counter(dict.fromkeys(usual + ["seen_items"] * has_train, 0)), Counter()
        for runs in runs_by_truth(trials, system):
            audits = [run.audit for run in runs]
            for key in set().union(*audits):
                cases[key] += (max if key in _OF_USERS else sum)([audit[key] for audit in audits])
            for run in runs:
                sizes.update(lists=len(run.length), entries=int(run.length.sum()))
        cases["requests_without_list"], sizes["requests"] = count_without_list(trials, system)
        sizes["periods"] = len({trial.scenario.period for trial in trials}) + cases["periods_without_truth"]
        if not any(len(trial.runs[system].hits.rank) for trial in trials):
            cases["lists_of_no_hits"] = sizes["lists"]
        if corpus.catalogue_is_partial and (outside := cases.pop("unknown_items")) and has_train:
            cases["new_items"] = outside
        if not paired:
            del cases["requests_without_list"]
        counts.extend(_counts(system, cases, sizes))
    return counts


def count_scores(scores: Scores, values: Mapping[str, Floats], paired: bool) -> list[Count]:
    """`values` are each system's on the primary measure. In an A/B test, only a blank is missing."""
    unit = _units_over_seeds(scores) if paired else None
    rows = sum(len(units.user) for units in scores.scenarios.values())
    sizes = Counter(requests=rows if unit is None else int(unit.max()) + 1, users=len(scores.user_ids or ()))
    blanks = Counter(missing_scores=0 if paired else scores.audit["blank_scores"])
    counts = list(_counts("", scores.audit + blanks, sizes))
    for system, own in values.items() if paired else ():
        is_missing = np.isnan(own) & ~rows_out_of_seeds(scores, system)
        missing = int(is_missing.sum()) if unit is None else len(distinct_values(unit[is_missing]))
        counts.extend(_counts(system, Counter(missing_scores=missing), sizes))
    return counts


def rows_out_of_seeds(scores: Scores, system: str) -> NDArray[np.bool_]:
    """Return the rows that are blank for a system only because others have more runs."""
    parts = scores.scenarios.values()
    return np.repeat([system in units.out_of_seeds for units in parts], [len(units.user) for units in parts])


def _units_over_seeds(scores: Scores) -> Codes | None:
    """A code for each row, which the rows of one unit under several seeds share. None without seeds."""
    if scores.user_ids is None or not any(scenario.seed for scenario in scores.scenarios):
        return None
    codes: list[Codes] = []
    for runs in runs_by_scenario(scores).values():
        start = codes[-1].max() + 1 if codes else 0
        codes.append(start + np.unique(unit_keys(list(runs.values())), return_inverse=True)[1])
    # With scores lined up by seed, the seeds of one scenario are next to each other.
    return np.concatenate(codes)


def reading_lines(tables: Mapping[str, str], runs: Mapping[str, str]) -> list[str]:
    """A line for each input that says how it was read, from those of the tables and of the systems."""
    return [f"{name} from {reading}" for name, reading in (*tables.items(), *runs.items())]


def audit_notes(trials: Sequence[Trial]) -> list[str]:
    """One line for the truth and one for each system, where there is something to count."""
    unit = "user" if trials[0].truth.request_ids is None else "request"
    notes: dict[str, list[str]] = {}
    for check, system, cases, among in count_lists(trials):
        if cases:
            text = f"{check.label.format(unit=unit)}: {cases:,}" + (f" of {among:,}" if among else "")
            notes.setdefault(system, []).append(text)
    return [f"{system or 'truth'}: {'; '.join(texts)}" for system, texts in notes.items()]
