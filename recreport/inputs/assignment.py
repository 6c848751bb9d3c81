"""Who counts in an experiment: everyone in a planned arm, whether they responded or not."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import PLAIN, Scenario, Truth
from recreport.errors import UserError, nearest
from recreport.inputs.asking import ask
from recreport.inputs.attributes import Attributes
from recreport.inputs.cells import id_cells
from recreport.inputs.filters import FILLED
from recreport.inputs.ids import positions, sample, sorted_ids
from recreport.inputs.pairs import PairFile, scenario_rows
from recreport.inputs.roles import fold
from recreport.inputs.scenarios import serving
from recreport.inputs.table import Table
from recreport.study import Source
from recreport.study.base import BlankOutcomes
from recreport.support.ragged import offsets_of

Audience = Mapping[Scenario, pa.Table]
"""By scenario, the `user` or `request` ids, or both, for which one arm has a list."""
_MOST_ABSENT = 0.01
_MEANINGS = {"zero": "Nothing happened, so it is zero", "missing": "It was not measured, so leave it out"}


def planned_arms(arms: Collection[str], allocation: Mapping[str, float]) -> list[str]:
    """Return the arms to which the plan gives a share above 0; without a plan, all of them."""
    for arm, share in allocation.items():
        if share and arm not in arms:
            raise UserError(f"allocation: there is no arm '{arm}'. {nearest(arm, arms)}")
    return [arm for arm in arms if not allocation or allocation.get(arm)]


def count_users(audiences: Iterable[Audience]) -> int:
    """Return how many users these arms have, or how many requests where their lists name no user."""
    return len(sorted_ids(table[0].combine_chunks() for own in audiences for table in own.values()))


def refuse_unscored_users(scores: Table, users: Attributes, source: Source) -> None:
    """Ask about users whom a table assigns to an arm and the scores lack, as when those hold only buyers."""
    if "system" not in scores or source.where:
        return
    scored, arms = id_cells(scores, "user"), pc.utf8_lower(id_cells(scores, "system"))
    of_rows = users.of(scored)
    for name in users.columns.column_names:
        if (pc.mean(pc.equal(pc.utf8_lower(of_rows[name]), arms)).as_py() or 0) > 0.5:
            assigned = users.ids.filter(pc.is_in(pc.utf8_lower(users.columns[name]), pc.unique(arms)))
            absent = len(assigned) - pc.sum(pc.is_in(assigned, scored)).as_py()
            if absent > _MOST_ABSENT * len(assigned):
                raise ask(
                    f"'{name}' in {users.label} assigns {absent:,} users who have no row in {scores.label}. "
                    "To leave out those who did nothing can reverse the result, so give them rows.",
                    {"They never met their arm": {"where": {scores.roles["system"]: [FILLED]}}},
                    source,
                )


def _reading(setting: BlankOutcomes, names: list[str]) -> str | None:
    if isinstance(setting, str):
        return setting
    return next((said for typed, said in setting.items() if fold(typed) in map(fold, names)), None)


def blank_is_zero(setting: BlankOutcomes, names: Iterable[str], blanks: int, label: str) -> bool:
    """Return whether an outcome's blanks are zeros, and ask where the study does not say.

    `names` are the outcome's spellings, first the one to print, and `label` is its file's name.
    """
    names = list(names)
    if (reading := _reading(setting, names)) is None:
        chosen = setting if isinstance(setting, dict) else {}
        raise ask(
            f"In {label}, '{names[0]}' is blank {blanks:,} {'time' if blanks == 1 else 'times'}. To "
            "leave out those who did nothing can reverse the result.",
            {words: {"blank-outcomes": chosen | {names[0]: said}} for said, words in _MEANINGS.items()},
        )
    return reading == "zero"


def require_blanks_as_zero(setting: BlankOutcomes, name: str, cause: str) -> None:
    """Ask whether blanks are zeros, where a list needs all its values and so none can be left out."""
    if _reading(setting, [name]) != "zero":
        chosen = setting if isinstance(setting, dict) else {}
        others = {typed: said for typed, said in chosen.items() if fold(typed) != fold(name)}
        raise ask(cause, {_MEANINGS["zero"]: {"blank-outcomes": others | {name: "zero"}}})


def with_blank_labels_read(file: PairFile, setting: BlankOutcomes) -> PairFile:
    """Return a truth with 0 for its blank labels, or ask whether they mean that."""
    table = file.table
    role = next((role for role in ("grade", "weight") if role in table), None)
    if role is None or not np.isnan(labels := table.stored_numbers(role, blanks=True)).any():
        return file
    heading = table.roles[role]
    require_blanks_as_zero(
        setting,
        heading,
        f"{table.place(int(np.isnan(labels).argmax()))}, column '{heading}': the value is blank or NaN. "
        "If blanks were not measured, remove those users' rows and lists.",
    )
    filled = pa.array(np.nan_to_num(labels))
    data = table.data.set_column(table.data.column_names.index(heading), heading, filled)
    return replace(file, table=replace(table, data=data))


def shown_lists(audiences: Iterable[Audience], key: Scenario, file: PairFile) -> dict[Scenario, pa.Table]:
    """Return, for each scenario of a truth file, the users and requests that any arm has a list for."""
    roles = [role for role in ("user", "request") if role in file.table]
    ids = {role: file.table.ids(role) for role in roles}
    logged = pa.table({role: own.distinct.take(own.recode()) for role, own in ids.items()})
    audiences, shown = list(audiences), {}
    for scenario, rows in scenario_rows(key, file.table):
        known = _distinct(logged[rows] if isinstance(rows, slice) else logged.take(rows))
        tables = [
            _as_in_truth(table, known)
            for audience in audiences
            for own, table in audience.items()
            if scenario == PLAIN or own == serving(scenario, audience)
        ]
        shown[scenario] = _distinct(pa.concat_tables([known[:0], *tables]))
    return shown


def _distinct(table: pa.Table) -> pa.Table:
    return table.group_by(table.column_names, use_threads=False).aggregate([])


def _as_in_truth(shown: pa.Table, known: pa.Table) -> pa.Table:
    """An arm's ids under the truth's columns, with the one that its lists lack taken from the truth."""
    if known.column_names == ["user"]:
        shown = pa.table({"user": shown["user" if "user" in shown.column_names else "request"]})
    if not any(pc.any(pc.is_in(shown[role], known[role])).as_py() for role in shown.column_names):
        # Ids of another kind would all count as zeros. The run's reader refuses them instead.
        return known[:0]
    if len(shown.column_names) < len(known.column_names):
        shown = shown.join(known, shown.column_names, join_type="left outer")
        if shown["user"].null_count:
            unknown = shown["request"].filter(shown["user"].is_null()).combine_chunks()
            raise UserError(
                f"The truth does not say whose requests {sample(unknown)} are. In an experiment everyone who "
                "was shown a list counts, so give the lists a user column."
            )
        shown = pa.table({"user": shown["user"], "request": shown["request"].fill_null("")})
    return shown.select(known.column_names)


def with_non_responders(truth: Truth, shown: pa.Table, user_ids: pa.Array) -> Truth:
    """Return the truth with a request that has no relevant item for each list that it would not evaluate.

    The requests' attributes are dropped, for the caller to look up again.
    """
    old = truth.user.astype(np.int64) << 32
    new = positions(shown["user"].combine_chunks(), user_ids).astype(np.int64) << 32
    if truth.request_ids is not None:
        requests = shown["request"].combine_chunks()
        names = sorted_ids([truth.request_ids, requests])
        old, new = old | positions(truth.request_ids, names), new | positions(requests, names)
    keys = np.union1d(old, new)
    place = np.searchsorted(keys, old)
    sizes = np.zeros(len(keys), np.int64)
    sizes[place] = np.diff(truth.offsets)
    audit = truth.audit.copy()
    for left_out in ("users_without_relevant", "requests_without_relevant", "requests_without_attributes"):
        del audit[left_out]
    audit["non_responders"] = len(keys) - len(old)
    return replace(
        truth,
        user=(keys >> 32).astype(np.int32),
        offsets=offsets_of(sizes),
        request_ids=None if truth.request_ids is None else names.take(keys.astype(np.int32)),
        request_attributes=None,
        judged=truth.judged and replace(truth.judged, user=place[truth.judged.user].astype(np.int32)),
        unevaluated_users=None,
        audit=+audit,
    )
