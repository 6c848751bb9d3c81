"""Rows that should not be added up unasked: totals, and those of bots or other experiments."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.bots import refuse_bots, unstamped, with_and_without
from recreport.inputs.filters import FILLED
from recreport.inputs.money import count_currencies, is_converted, names_currency
from recreport.inputs.roles import Role, fold
from recreport.inputs.sampling import refuse_uneven_sampling
from recreport.inputs.spare import varies_within
from recreport.inputs.table import Table
from recreport.online.melted import METRIC
from recreport.online.settings import Online
from recreport.online.versions import refuse_old_versions
from recreport.study import Source

_EXPERIMENT = Role(
    "experiment",
    tuple(
        f"{word}{suffix}"
        for word in ("experiment", "exp", "ab_test", "test", "flag", "feature_flag")
        for suffix in ("_id", "_name", "_key")
    ),
    ("ab_test", "feature_flag", "feature_key"),
)
_MIXTURES = (
    (_EXPERIMENT, "experiments, whose effects would be mixed", "They are all one experiment"),
    (METRIC, "metrics, whose values would be mixed", "They all measure one thing"),
)
_HEADCOUNT = re.compile("(n|num|total|unique|distinct)?(users|visitors)|(user|visitor)count|samplesize")
_HELD_BACK = re.compile("(is|in)?(global)?(hold|held)(back|out)(group|flag)?")


def refuse_totals(table: Table, source: Source, settings: Online) -> None:
    """Stop if a column counts each row's users, since totals do not say how users differ."""
    user = table.roles.get("user")
    if "user" in map(fold, source.columns) and user:
        return
    in_ratios = {fold(term) for formula in settings.ratios.values() for term in formula.split("/")}
    for name in [user] if user else [name for name in table.others if fold(name) not in in_ratios]:
        if _HEADCOUNT.fullmatch(fold(name)) and table.is_numeric(name):
            cause = (
                f"In {table.label}, '{name}' seems to count users, so that each row is a total. "
                "Intervals need a row for each user or impression, so export those."
            )
            # A user stays in one arm, but a count may recur in any.
            if "arm" in table and varies_within(*(table.codes(key) for key in (name, "arm"))):
                raise UserError(cause)
            raise ask(cause, {"It holds the users' ids": {"columns": {"user": name}}}, source)


def refuse_mixed_rows(table: Table, source: Source, settings: Online) -> None:
    """Ask which rows are meant, if a column names several experiments or metrics, or marks bots or staff."""
    settled = {fold(name) for names in (source.where, *settings.groups, settings.outcomes) for name in names}
    refuse_bots(table, source, settled)
    refuse_uneven_sampling(table, source)
    for name in (name for name in table.others if fold(name) not in settled):
        refuse_old_versions(table, name, source)
        if names_currency(name):
            _refuse_currencies(table, name, source, settings)
        if _HELD_BACK.fullmatch(fold(name)) and not pa.types.is_nested(table.column(name).type):
            _refuse_held_back(table, name, source)
        for role, fault, as_one in _MIXTURES:
            if role.has_name(name) and len(kinds := _kinds_with_arms(table, name, role)) > 1:
                readings = {f"Only '{one}'": [one] for one in kinds[:MOST_CHOICES]} | {as_one: [FILLED]}
                raise ask(
                    f"In {table.label}, '{name}' names {len(kinds):,} {fault}.",
                    {words: {"where": {name: kept}} for words, kept in readings.items()},
                    source,
                )


def _refuse_held_back(table: Table, name: str, source: Source) -> None:
    """A platform may give held-back users an arm that they never saw. A whole arm may be a holdout."""
    if not (kept := unstamped(cells := table.text(name))):
        return
    is_held = ~np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(kept, cells.type)))
    if "arm" not in table or varies_within(table.codes("arm"), is_held):
        raise ask(
            f"In {table.label}, '{name}' marks {is_held.sum():,} of the rows, whose users may not have been "
            "shown their arm.",
            {words: {"where": {name: kinds}} for words, kinds in with_and_without(kept).items()},
            source,
        )


def _kinds_with_arms(table: Table, name: str, role: Role) -> list[str]:
    """A column's values. One that has a single arm may be that arm's own name, and is left out."""
    if role is METRIC and table.is_numeric(name) and not fold(name).endswith("id"):
        return []
    if "arm" not in table:
        return pc.unique(table.text(name)).drop_null().sort().to_pylist() if role is METRIC else []
    pairs = pa.table({"kind": table.text(name), "arm": table.text("arm")}).drop_null()
    arms = pairs.group_by("kind").aggregate([("arm", "count_distinct")])
    return list(arms["kind"].filter(pc.greater(arms["arm_count_distinct"], 1)).sort().to_pylist())


def compares_revenue(table: Table, settings: Online) -> bool:
    """Whether the log has revenue, and an outcome or ratio of the study uses it."""
    compared = fold(" ".join([*(settings.outcomes or ["revenue"]), *settings.ratios.values()]))
    return "revenue" in table and any(fold(name) in compared for name in ("revenue", table.roles["revenue"]))


def _refuse_currencies(table: Table, name: str, source: Source, settings: Online) -> None:
    """Stop if revenue may be in several currencies. A `where` could drop those who paid nothing."""
    is_named = "revenue" in map(fold, source.columns)
    if is_named or not compares_revenue(table, settings) or is_converted(table.roles["revenue"]):
        return
    if (count := count_currencies(table, name)) > 1:
        raise ask(
            f"In {table.label}, '{name}' names {count:,} currencies, whose amounts would be added up. "
            f"Convert '{table.roles['revenue']}' to one currency.",
            {"It is in one currency already": {"columns": {"revenue": table.roles["revenue"]}}},
            source,
        )
