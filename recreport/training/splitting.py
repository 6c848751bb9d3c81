"""Divide interactions into training and test rows."""

import datetime as dt
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.errors import UserError
from recreport.study.training import Split
from recreport.support.arrays import distinct_values

Mask = NDArray[np.bool_]


class DrawnSplit(NamedTuple):
    train: Mask
    test: Mask
    users_too_small: int
    """How many users had too few rows to be tested."""
    users_with_ties: int
    """For how many test users a lot chose between rows of one timestamp."""


def draw_split(
    rows: pa.Table, split: Split, rng: np.random.Generator, strata: pa.Table | None = None
) -> DrawnSplit:
    """Return which rows train and which rows test.

    `rows` are sorted by user. `strata` has the columns user and stratum.
    """
    if split.method in ("last", "time") and "timestamp" not in rows.column_names:
        raise UserError(
            f"A '{split.method}' split needs a timestamp column, and none was recognised in the data. "
            "Name it with `data: {path: FILE, columns: {timestamp: COLUMN}}`."
        )
    encoded = rows["user"].combine_chunks().dictionary_encode()
    user = encoded.indices.to_numpy()
    sizes = np.bincount(user)
    user_draw, row_draw = rng.spawn(2)
    is_per_user = split.method in ("random", "last")
    if split.method == "time":
        held = _from_time(rows["timestamp"].to_numpy(), split)
    elif split.is_cold:
        held = _of_cold(rows, split, row_draw)
    else:
        # Rows with one timestamp are ordered by lot, since their order in a file often follows the item id.
        place = row_draw.permutation(len(user))
        if split.method == "last":
            place = np.lexsort((place, rows["timestamp"].to_numpy())).argsort()
        order = np.argsort(user.astype(np.int64) * len(user) + place)
        wanted = np.broadcast_to(_count(split.holdout, sizes), sizes.shape)
        held = np.empty(len(user), bool)
        held[order] = np.cumsum(sizes)[user] - np.arange(len(user)) <= wanted[user]
    held_counts = np.bincount(user, held)
    eligible = (held_counts > 0) & (sizes - held_counts >= (split.method != "cold-users") * split.min_train)
    if is_per_user:
        eligible &= held_counts == wanted
    if not eligible.any():
        raise UserError(f"No user has enough rows for this split and {split.min_train} more to train on.")
    tested = (
        eligible
        if split.users is None
        else _sample(eligible, split.users, user_draw, encoded.dictionary, strata)
    )
    test = held & tested[user]
    train = ~test if is_per_user else ~held
    ties = _count_ties(user, rows["timestamp"].to_numpy(), test) if split.method == "last" else 0
    return DrawnSplit(train, test, int(np.sum((held_counts > 0) & ~eligible)), ties)


def draw_validation(
    train: pa.Table, test: pa.Table, split: Split, all_rows: int, rng: np.random.Generator
) -> Mask:
    """Return which of the `train` rows to hold out for validation, by the method that drew `test`.

    A share is of the whole, so that 10% and 10% leave 80% to train on. The data had `all_rows` rows.
    """
    amount = split.validation
    assert amount is not None
    if amount < 1 and (split.method == "time" or split.test):
        amount *= all_rows / len(train)
    elif amount < 1 and split.holdout < 1:
        amount /= 1 - split.holdout
    if split.validation and split.validation < 1 <= amount:
        raise UserError("The test and validation rows leave nothing to train on.")
    method = "random" if split.test else split.method
    again = split.model_copy(update={"method": method, "holdout": amount, "time": None, "users": None})
    try:
        held = ~draw_split(train, again, rng).train
    except UserError as error:
        raise UserError(f"split.validation: {error}") from None
    if method in ("random", "last"):
        held &= pc.is_in(train["user"], test["user"].unique()).to_numpy()
    return held


def _of_cold(rows: pa.Table, split: Split, rng: np.random.Generator) -> Mask:
    """Every row of some users, or of some items."""
    kind = "user" if split.method == "cold-users" else "item"
    encoded = rows[kind].combine_chunks().dictionary_encode()
    available = len(encoded.dictionary)
    if (count := _count(split.holdout, available)) >= available:
        raise UserError(f"The split holds out {count:,} cold {kind}s, and there are only {available:,}.")
    return (rng.permutation(available) < count)[encoded.indices.to_numpy()]


def _count_ties(user: NDArray, times: NDArray, test: Mask) -> int:
    """Count the users who have a training row at the very time of their first test row."""
    first_test = np.full(user.max() + 1, np.inf)
    np.minimum.at(first_test, user[test], times[test])
    return len(distinct_values(user[~test & (times == first_test[user])]))


def _count(amount: float, available: Any) -> Any:
    return int(amount) if amount >= 1 else np.maximum(1, np.floor(amount * available + 0.5)).astype(np.int64)


def _from_time(times: NDArray, split: Split) -> Mask:
    if split.time is None:
        return times >= np.quantile(times, 1 - split.holdout, method="higher")
    is_date = isinstance(split.time, dt.datetime)
    start = split.time.timestamp() if isinstance(split.time, dt.datetime) else split.time
    if not times.min() < start <= times.max():
        first, last = (
            dt.datetime.fromtimestamp(end, dt.UTC).date() if is_date else f"{end:.0f}"
            for end in (times.min(), times.max())
        )
        raise UserError(f"split.time lies outside the data, which runs from {first} to {last}.")
    return times >= start


def _sample(
    eligible: Mask, amount: float, rng: np.random.Generator, ids: pa.Array, strata: pa.Table | None
) -> Mask:
    candidates = rng.permutation(len(eligible))
    candidates = candidates[eligible[candidates]]
    count = int(_count(amount, len(candidates)))
    if count > len(candidates):
        raise UserError(f"split.users is {count:,}, but only {len(candidates):,} users have enough rows.")
    if strata is not None:
        row = pc.index_in(ids.cast(pa.string()), strata["user"].cast(pa.string()))
        stratum = strata["stratum"].take(row).fill_null("").to_numpy()
        # Evenly spaced picks from users sorted by stratum give each stratum its share, to within one user.
        candidates = candidates[np.argsort(stratum[candidates], kind="stable")]
        candidates = candidates[(np.arange(count) * len(candidates) + rng.integers(len(candidates))) // count]
    chosen = np.zeros(len(eligible), bool)
    chosen[candidates[:count]] = True
    return chosen


def given_split(rows: pa.Table, test: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The rows whose user and item are not a pair in `test`, and `test`, with ids of one type."""
    pairs = np.zeros(len(rows) + len(test), np.int64)
    for name in ("user", "item"):
        if rows[name].type != test[name].type:
            rows, test = (
                table.set_column(table.column_names.index(name), name, table[name].cast(pa.string()))
                for table in (rows, test)
            )
        if not pc.any(pc.is_in(test[name], rows[name].unique())).as_py():
            raise UserError(
                f"No {name} of the test rows appears in the data. Do the two files use the same ids?"
            )
        ids = pa.concat_arrays([*rows[name].chunks, *test[name].chunks])
        pairs = pairs << 32 | ids.dictionary_encode().indices.to_numpy()
    return rows.filter(~np.isin(pairs[: len(rows)], pairs[len(rows) :])), test
