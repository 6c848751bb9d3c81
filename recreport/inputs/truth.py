"""From held-out pairs to the requests that are evaluated, and their relevant items."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from recreport.data import PLAIN, Codes, Interactions, Scenario, Truth
from recreport.errors import UserError
from recreport.inputs.attributes import Attributes, request_attributes
from recreport.inputs.ids import sorted_ids
from recreport.inputs.pairs import PairFile, distinct_pairs, scenario_rows
from recreport.support.ragged import offsets_of


def truths_in(
    key: Scenario,
    file: PairFile,
    user_ids: pa.Array,
    item_ids: pa.Array,
    threshold: float | None,
    request_table: Attributes | None,
) -> Iterator[tuple[Scenario, Truth]]:
    table = file.table
    user, item = file.codes(user_ids, item_ids)
    strength = next((table.numbers(role) for role in ("grade", "weight") if role in table), None)
    if strength is None and threshold is not None and threshold > 1:
        raise UserError(
            f"`threshold` needs grades, and {table.label} has no rating, relevance or grade column. "
            "Name it with `columns: {grade: NAME}`."
        )
    owner, owner_user, owner_request = user, np.arange(len(user_ids), dtype=np.int32), None
    if "request" in table:
        ids = table.ids("request")
        request_ids = sorted_ids([ids.distinct])
        pairs, owner = np.unique(user.astype(np.int64) << 32 | ids.among(request_ids), return_inverse=True)
        owner_user, owner_request = (pairs >> 32).astype(np.int32), request_ids.take(pairs.astype(np.int32))
    for scenario, rows in scenario_rows(key, table):
        judged = distinct_pairs(owner[rows], item[rows], None if strength is None else strength[rows])
        truth, evaluated = _truth(judged, owner_user, threshold, "grade" in table)
        if not len(truth):
            least = "above 0" if threshold is None else f"of at least {threshold:g}"
            where = "" if scenario == PLAIN else f" in {scenario}"
            raise UserError(f"{table.label} has no relevant item{where}: no grade {least}.")
        truth.audit.update(+Counter(truth_repeats=len(owner[rows]) - len(judged.user)))
        if "weight" in table and "grade" not in table:
            truth.audit["truth_weights_ignored"] = 1
        if file.has_positions:
            truth.audit["truth_has_positions"] = 1
        if owner_request is not None:
            truth = replace(truth, request_ids=owner_request.take(evaluated))
        if request_table:
            found, missing = request_attributes(request_table, user_ids.take(truth.user), truth.request_ids)
            truth = replace(truth, request_attributes=found, audit=truth.audit + missing)
        yield scenario, truth


def _truth(
    pairs: Interactions, owner_user: Codes, threshold: float | None, graded: bool
) -> tuple[Truth, Codes]:
    """The truth, and which owners it evaluates. `pairs.user` holds owners: users, or their requests."""
    grade = np.ones(len(pairs.user)) if pairs.grade is None else pairs.grade
    relevant = grade > 0 if threshold is None else grade >= threshold
    kept = slice(None) if relevant.all() else relevant
    owners = np.arange(len(owner_user) + 1, dtype=pairs.user.dtype)
    sizes = np.diff(np.searchsorted(pairs.user[kept], owners))
    evaluated = np.flatnonzero(sizes)
    gain = grade[kept] if graded else np.ones(int(sizes.sum()))
    if gain.min(initial=1) <= 0:
        # A threshold of 0 or less lets in grades that would earn nothing, so they earn the least gain.
        gain = np.maximum(gain, gain.min(initial=1, where=gain > 0))
    judged = ~relevant & (sizes > 0)[pairs.user]
    request = np.cumsum(sizes > 0, dtype=np.int32) - 1
    dropped = np.flatnonzero((np.diff(np.searchsorted(pairs.user, owners)) > 0) & (sizes == 0))
    unevaluated = np.setdiff1d(owner_user[dropped], owner_user[evaluated]) if len(dropped) else dropped
    truth = Truth(
        user=owner_user[evaluated],
        offsets=offsets_of(sizes[evaluated]),
        item=pairs.item[kept],
        grade=gain,
        judged=Interactions(request[pairs.user[judged]], pairs.item[judged], grade[judged])
        if judged.any()
        else None,
        unevaluated_users=unevaluated,
        audit=+Counter(
            users_without_relevant=len(unevaluated),
            requests_without_relevant=len(dropped) if len(dropped) > len(unevaluated) else 0,
            truth_not_relevant=int((~relevant).sum()),
        ),
    )
    return truth, evaluated
