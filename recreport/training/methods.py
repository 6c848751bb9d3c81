"""What a report's methods appendix says about training."""

import datetime as dt
from collections.abc import Mapping, Sequence
from statistics import mean
from typing import Any

from recreport.study import Study
from recreport.study.protocol import Filters
from recreport.study.provenance import training_device
from recreport.study.training import Split
from recreport.support.cache import versions
from recreport.training.dataset import StoredData
from recreport.training.stored_splits import StoredSplit, fingerprint


def describe(
    study: Study,
    split: Split,
    dataset: StoredData,
    splits: Sequence[StoredSplit],
    seeds: int,
) -> dict[str, Any]:
    """Return facts about the data and split. `sentences` is plain text with users' words, so escape it."""
    assert study.data is not None
    counts = dataset.facts
    average = {
        name: round(mean(stored.facts.get(name, 0) for stored in splits))
        for name in ("train_rows", "test_rows", "test_users", "users_too_small", "validation_rows")
    }
    sentences = [
        f"The data ({'simulated' if study.data.simulated else study.data.label}) has {counts['rows']:,} "
        f"interactions of {counts['users']:,} users with {counts['items']:,} items"
        f"{_after_filters(study.prepare, counts)}."
    ]
    if dropped := counts["negative_rows_dropped"]:
        sentences.append(
            f"Rows that record no interaction, such as a 0 for no click, were left out: {dropped:,}."
        )
    if dropped := counts["repeated_rows_dropped"]:
        sentences.append(f"Only the first row of each user and item was kept, which left out {dropped:,}.")
    sentences.append(f"The test set is {held_out(split)}.")
    sentences.append(
        f"{'On average that' if len(splits) > 1 else 'That'} gives {average['test_rows']:,} test rows of "
        f"{average['test_users']:,} users, and {average['train_rows']:,} training rows."
    )
    if average["validation_rows"]:
        sentences.append(
            f"A further {average['validation_rows']:,} rows were held out for validation, "
            f"{'at random' if split.test else 'in the same way'}."
        )
    if average["users_too_small"]:
        sentences.append(f"Users with too few rows to be tested: {average['users_too_small']:,}.")
    if len(splits) > 1:
        trained = f"{seeds} times on each, with" if seeds > 1 else "on each with"
        sentences.append(
            f"There are {len(splits)} splits, and every system was trained {trained} a new seed."
        )
    elif seeds > 1:
        sentences.append(f"Every system was trained {seeds} times on this split, each with a new seed.")
    if study.trained_systems:
        version = versions("lenskit")["lenskit"]
        sentences.append(
            f"LensKit {version} made lists of up to {study.list_length:,} items, "
            f"on the device {training_device()}."
        )
    return {
        "simulated": study.data.simulated is not None,
        "data": counts,
        "split": {"method": split.method, "splits": len(splits), "seeds": seeds, **average},
        "sentences": sentences,
        "fingerprint": fingerprint(splits),
    }


def _after_filters(filters: Filters | None, counts: Mapping[str, int]) -> str:
    """A clause on what `prepare` kept, in the order in which it is applied."""
    if filters is None:
        return ""
    steps = []
    if filters.min_rating is not None:
        dropped = counts["low_ratings_dropped"]
        steps.append(f"ratings of at least {filters.min_rating:g} ({dropped:,} rows left out)")
    of_user, of_item = filters.least_rows
    if max(of_user, of_item) > 1:
        core = f"the {of_user}-core"
        if of_user != of_item:
            core = f"the core in which users have at least {of_user} rows and items at least {of_item}"
        steps.append(f"{core} ({counts['outside_core_dropped']:,} rows left out)")
    return f", after keeping {' and then '.join(steps)}" if steps else ""


def held_out(split: Split) -> str:
    """A phrase for the rows that a split holds out."""
    if split.test:
        return f"the rows of {split.test.label}"
    amount, who = share_or_count(split.holdout), "each user"
    if split.users is not None:
        who = f"each of {share_or_count(split.users)}{' of' * (split.users < 1)} users, drawn at random"
        who += f" in proportion to {split.stratify}" if split.stratify else ""
    if split.is_cold:
        kind = split.method.removeprefix("cold-")
        rows = f"all rows of {amount}{' of the' * (split.holdout < 1)} {kind}, drawn at random"
        return rows if split.users is None else f"{rows}, for {who}"
    if split.method == "time":
        rows = (
            f"the latest {amount} of all rows"
            if split.time is None
            else f"all rows from {moment(split.time)} on"
        )
        return rows if split.users is None else f"{rows}, for {who}"
    rows = "row" if split.holdout == 1 else f"{amount} of the rows" if split.holdout < 1 else f"{amount} rows"
    return f"{'a random' if split.method == 'random' else 'the last'} {rows} of {who}"


def share_or_count(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 1 else f"{100 * amount:.3g}%"


def moment(time: float | dt.datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00") if isinstance(time, dt.datetime) else f"{time:.0f}"
