"""Runs that answer MIND's impressions, whose candidates only the truth names."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.formats.mind import MIND, candidate_keys
from recreport.inputs.ids import as_text
from recreport.inputs.runs.stretches import Stretch
from recreport.inputs.table import Table


def candidates_in(truth: Table) -> pa.Table | None:
    """For a truth in MIND's format: each candidate's `request`, `key` and `item`, in the order shown."""
    if truth.layout != MIND:
        return None
    request = truth.text("request" if "request" in truth else "user")
    lengths = np.diff(pc.run_end_encode(request).run_ends.to_numpy(), prepend=0)
    return pa.table({"request": request, "key": candidate_keys(request, lengths), "item": truth.text("item")})


def with_candidates(data: pa.Table, candidates: pa.Table, label: str) -> Stretch:
    """A prediction's rows, with the truth's item in place of each candidate's position."""
    keys = as_text(data["item"].combine_chunks())
    answered = pc.is_in(candidates["request"], pc.unique(as_text(data["request"].combine_chunks())))
    shown = candidates.filter(answered)
    rows = pc.index_in(keys, shown["key"])
    judged = pc.is_in(as_text(data["request"].combine_chunks()), pc.unique(shown["request"]))
    unranked = shown["key"].filter(pc.invert(pc.is_in(shown["key"], keys))).combine_chunks()
    if len(odd := pa.concat_arrays([keys.filter(pc.and_(judged, rows.is_null())), unranked])):
        impression = odd[0].as_py().rpartition(":")[0]
        raise UserError(
            f"{label} and the truth give impression {impression} different numbers of candidates."
        )
    items = pc.coalesce(shown["item"].take(rows).combine_chunks(), keys).dictionary_encode()
    return Stretch.holding(data.set_column(data.column_names.index("item"), "item", items))


def by_impression(data: pa.Table, candidates: pa.Table) -> Stretch | None:
    """Rows whose users are all impressions, as requests. MIND's own users have ids such as U13."""
    users = pc.unique(as_text(data["user"].combine_chunks()))
    if not pc.all(pc.is_in(users, pc.unique(candidates["request"]))).as_py():
        return None
    return Stretch.holding(data.rename_columns({"user": "request"}))
