"""What reading the inputs turned up, for the terminal and for the report's data audit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recreport.data import Floats, Scores
from recreport.evidence.trials import Trial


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


def count_lists(trials: Sequence[Trial], paired: bool = True) -> list[Count]:
    """Sums over scenarios. The main checks are there even when they find nothing."""
    corpus, has_train = trials[0].corpus, trials[0].train is not None
    cases = Counter(dict.fromkeys(["truth_in_train"] * has_train, 0))
    cases.update(corpus.audit)
    sizes = Counter(items=len(corpus.item_ids))
    evaluated = np.zeros(len(corpus.user_ids), bool)
    for truth in corpus.truths.values():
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
        for run in (trial.runs[system] for trial in trials):
            cases.update(run.audit)
            sizes.update(requests=run.request_count, lists=len(run.length), entries=int(run.length.sum()))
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
    requests = sum(len(units.user) for units in scores.scenarios.values())
    sizes = Counter(requests=requests, users=len(scores.user_ids or ()))
    blanks = Counter(missing_scores=0 if paired else scores.audit["blank_scores"])
    counts = list(_counts("", scores.audit + blanks, sizes))
    for system, own in values.items() if paired else ():
        counts.extend(_counts(system, Counter(missing_scores=int(np.isnan(own).sum())), sizes))
    return counts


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
