"""Which of a table's measures leads the report, where a tracker and not the author chose their order."""

import re
from collections.abc import Collection, Mapping, Sequence

from recreport.inputs.words import HELD_OUT, RANKING_METRIC, SPREAD, STATISTIC, TRAINING, VALIDATION

NAMES_A_METRIC = re.compile(rf"(?<![A-Za-z]){RANKING_METRIC}(?![A-Za-z])")
_TRAINED_ON = re.compile(r"(?i)(^|[./_])(?<!log_)loss$")
"""Each method has a loss of its own, so one's says nothing about another's."""
_SEARCHED_FOR = "test_score"
"""The result of a search in scikit-learn, which stands after its times and settings."""
_TIME = {"time", "runtime", "duration", "seconds", "elapsed"}
_SIZE = {"param", "params", "parameters", "flops", "gflops", "mflops", "memory", "mem", "vram"}
_UNCERTAINTY = re.compile(rf"(?i){SPREAD}|(ci|conf)(95)?[\W_]*(lo|low|lower|hi|high|upper)")
_PLACE = re.compile(r"(?i)((target|true|gt|pos|item|hit)[\W_]*)?(rank|position)")
"""Where a user's held-out item stood, from which the metrics beside it were worked out."""
_NOT_ON_TEST = {*TRAINING, *VALIDATION, "tr", "trn", "va", "vali", "vld"}
_QUALIFIERS = {*HELD_OUT, "eval", "best", "final", "last", "result", "results", "metrics"}
_WHOLE = {"all", "overall", "mean", "avg", "average", ""}


def mean_among(names: Sequence[str]) -> str | None:
    """Return the mean, if the names are all statistics of one measure, as from pandas's `describe`."""
    if not all(re.fullmatch(rf"{STATISTIC}|n|\d+%", name.casefold()) for name in names):
        return None
    return next((name for name in names if name.casefold() in ("mean", "average", "avg")), None)


def _narrowed(words: Mapping[str, set[str]]) -> set[str]:
    """Return the names that add words to a metric beside them, as `ndcg_tail` and `ndcg_lo` do to `ndcg`."""
    cores = {name: own - _QUALIFIERS - _WHOLE for name, own in words.items() if NAMES_A_METRIC.search(name)}
    # A cutoff or a parameter makes another metric, and not a part or a bound of this one.
    return {
        name
        for name, core in cores.items()
        if "=" not in name
        and any(plain < core and not any(map(str.isdigit, core - plain)) for plain in cores.values())
    }


def with_objective_last(names: list[str]) -> list[str]:
    """Beside a metric on test data, a bare `value` is what a tuner such as Optuna searched by."""
    has_test = any(
        NAMES_A_METRIC.search(name) and HELD_OUT & set(re.split(r"[\W_]+", name.casefold())) for name in names
    )
    return sorted(names, key=lambda name: has_test and name.casefold() == "value")


def in_leading_order(names: Sequence[str], settings: Collection[str] | None = None) -> list[str]:
    """Return the measures with results on test data first, and otherwise as they were written.

    A table of runs gives `settings`, the columns that may be no results. Its costs and losses never lead.
    """
    words = {name: set(re.split(r"[\W_]+", name.casefold())) for name in names}
    on_test = [name for name in names if words[name] & HELD_OUT]
    has_metric = any(map(NAMES_A_METRIC.search, names))
    results = filter(NAMES_A_METRIC.search, on_test) if has_metric else on_test
    tested = [words[name] - _QUALIFIERS for name in results if not words[name] & _TIME]
    # Beside `test_ndcg`, a plain or `best_` nDCG is what was watched in training, and so are its fellows.
    has_twins = any(words[name] - _QUALIFIERS in tested for name in names if name not in on_test)

    aside = {name for name in names if len(words[name]) > 1 and words[name] & _NOT_ON_TEST}
    # The best of all epochs was picked on validation data, or else flatters.
    peaks = {name for name in names if "best" in words[name] and name not in on_test}
    has_plain = any(NAMES_A_METRIC.search(name) for name in names if name not in aside | peaks)

    narrowed = _narrowed(words)
    are_runs = has_metric or settings is not None
    first = mean_among(names) or _SEARCHED_FOR

    def place(name: str) -> tuple[bool, ...]:
        return (
            name != first,
            bool(_UNCERTAINTY.fullmatch(name)),
            are_runs and bool(words[name] & (_TIME | _SIZE)) and not NAMES_A_METRIC.search(name),
            name in (settings or ()) or (has_metric and bool(_PLACE.fullmatch(name))),
            are_runs and bool(_TRAINED_ON.search(name)),
            name in aside or (bool(tested) and "eval" in words[name] and name not in on_test),
            has_plain and name in peaks,
            has_twins and name not in on_test,
            name in narrowed,
        )

    return sorted(names, key=place)
