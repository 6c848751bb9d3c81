"""Group an impression log's rows into requests, and check what the rows of one request must share."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from recreport.data import Codes
from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.filters import FILLED
from recreport.inputs.ids import Ids, encode, sorted_ids
from recreport.inputs.recurring import refuse_without_users
from recreport.inputs.scenarios import scenario_codes
from recreport.inputs.table import Table
from recreport.logs.impressions import Requests
from recreport.study import Source

Order = Codes | slice
"""The file's rows in the order of the impressions. A file that is in order costs no copies."""


def group_requests(table: Table, position: Codes, attributes: list[str]) -> tuple[Requests, Order]:
    """A request is a user's rows with one request id in one period. With neither id, it is one row."""
    id_roles = [role for role in ("user", "request") if role in table]
    scenarios, period = scenario_codes(table)
    key, ids, codes = period.astype(np.int64), {}, {}
    for role in id_roles:
        column = table.ids(role)
        ids[role] = sorted_ids([column.distinct])
        codes[role] = column.among(ids[role])
        key *= len(ids[role])
        key += codes[role]
    if not id_roles:
        key *= len(table)
        key += np.arange(len(table))
    order = _order(key, position)
    key, position = key[order], position[order]
    is_first = np.r_[True, key[1:] != key[:-1]]
    if (is_taken := ~is_first[1:] & (position[1:] == position[:-1])).any():
        _refuse_shared_slot(table, np.arange(len(table))[order][is_taken.argmax() :][:2])

    starts = np.flatnonzero(is_first)
    first_rows = starts if isinstance(order, slice) else order[starts]
    ends = np.searchsorted(period[first_rows], np.arange(len(scenarios) + 1)).tolist()
    requests = Requests(
        np.append(starts, len(table)),
        codes[id_roles[0]][first_rows] if id_roles else np.arange(len(table), dtype=np.int32),
        ids[id_roles[0]] if id_roles else None,
        ids["request"].take(codes["request"][first_rows]) if len(id_roles) == 2 else None,
        {scenario: slice(*span) for scenario, span in zip(scenarios, pairwise(ends), strict=True)},
        Table(table.label, table.data.select(attributes).take(first_rows), {}, table.place).attributes(
            attributes
        )
        if attributes
        else None,
    )
    for name in attributes:
        _refuse_varying(table, name, order, is_first)
    return requests, order


def _order(key: Codes, position: Codes) -> Order:
    """Sort by request and then position, in one pass where the two fit in one integer."""
    depth = int(position.max()) + 1
    if int(key.max()) >= np.iinfo(np.int64).max // depth:
        return np.lexsort((position, key))
    slot = key * depth + position
    return slice(None) if (slot[1:] >= slot[:-1]).all() else np.argsort(slot, kind="stable")


def _refuse_shared_slot(table: Table, rows: Codes) -> None:
    problem = f"this request has another item in the same position ({table.place(int(rows.min()))})"
    if len(set(table.column("item").take(rows).to_pylist())) == 1:
        problem = (
            f"this request has the same item in this position twice ({table.place(int(rows.min()))}). "
            "Remove any copies, and put a click on its impression's row"
        )
    if "request" not in table:
        problem += ". If users make several requests, name that column with `columns: {request: NAME}`"
    else:
        problem += (
            f". If one '{table.roles['request']}' spans several lists, name a column with an id for each "
            "list with `columns: {request: NAME}`. If they are a page's carousels, keep one with `where`. "
            "If positions restart on each page, count them on from one page to the next"
        )
    table.fail(int(rows.max()), "position", problem)


def _refuse_varying(table: Table, name: str, order: Order, is_first: np.ndarray) -> None:
    value = Ids.of(table.column(name)).recode()[order]
    if (differs := ~is_first[1:] & (value[1:] != value[:-1])).any():
        row = int(np.arange(len(table))[order][differs.argmax() + 1])
        table.fail(row, name, "the study groups by this column, but it changes within a request")


def refuse_several_rankers(table: Table, name: str, requests: Requests, order: Order, source: Source) -> None:
    """The logged system would be a blend of them. A name that varies within requests is an item's source."""
    cells = encode(table.text(name))
    codes, kinds = np.asarray(cells.indices)[order], sorted(filter(None, cells.dictionary.to_pylist()))
    if len(kinds) > 1 and (requests.spread(codes[requests.offsets[:-1]]) == codes).all():
        readings = {f"Only '{one}'": [one] for one in kinds[:MOST_CHOICES]} | {"Their blend": [FILLED]}
        raise ask(
            f"In {table.label}, '{name}' names {len(kinds):,} rankers, which would count as one system.",
            {words: {"where": {name: kept}} for words, kept in readings.items()},
            source,
        )


def refuse_unnamed_users(
    table: Table, names: list[str], requests: Requests, order: Order, source: Source
) -> None:
    """An id that several whole requests share may be a user's, whose requests are not independent."""
    starts, shared = requests.offsets[:-1], {}
    for name in (name for name in names if not pa.types.is_nested(table.column(name).type)):
        codes = table.codes(name)[order]
        if (requests.spread(codes[starts]) == codes).all():
            shared[name] = codes[starts]
    if shared:
        refuse_without_users(source, table.label, pa.table(shared))
