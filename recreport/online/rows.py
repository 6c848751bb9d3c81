"""Rows that should not be added up unasked: totals, and those of bots or other experiments."""

import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.bots import refuse_bots, unstamped, with_and_without
from recreport.inputs.filters import FILLED
from recreport.inputs.money import count_currencies, is_converted, names_currency
from recreport.inputs.roles import IGNORED, Role, fold
from recreport.inputs.sampling import refuse_uneven_sampling
from recreport.inputs.spare import varies_within
from recreport.inputs.table import Table
from recreport.online.melted import METRIC
from recreport.online.reversed_rows import refuse_reversed_rows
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
_COUNT = re.compile("count|cnt|n|freq|rowcount")
_MOST_CELLS_A_ROW, _MOST_GROUPS = 1.5, 10_000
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
    if user or "user" in map(fold, source.columns) or len(table) > _MOST_GROUPS:
        return
    # With no other outcome, a count is itself what is compared.
    has_outcome = settings.outcomes or any(role in table for role in ("click", "conversion", "revenue"))
    used = {*in_ratios, *map(fold, settings.outcomes)}
    for name in table.others if has_outcome else ():
        if fold(name) not in used and _counts_groups(table, name):
            raise ask(
                f"In {table.label}, '{name}' seems to count the rows that were alike, as after GROUP BY. "
                "Export a row for each user or impression.",
                {"Each row is one user": {"columns": {"user": IGNORED}}},
                source,
            )


def _counts_groups(table: Table, name: str) -> bool:
    """Whether whole numbers stand beside columns that hold each combination of their values just once."""
    keys = [key for key in table.data.column_names if key != name]
    if any(pa.types.is_nested(field.type) for field in table.data.schema) or not table.is_numeric(name):
        return False
    counts = table.numbers(name, blanks=True)
    if not ((counts >= 0).all() and (counts > 1).any()) or (counts % 1).any():
        return False
    cells = pa.table({key: table.text(key) for key in keys})
    if len(cells.group_by(keys).aggregate([])) < len(table):
        return False
    # People often coincide where there are so few combinations.
    combinations = math.prod(len(pc.unique(column)) for column in cells.columns)
    return bool(_COUNT.fullmatch(fold(name))) or combinations <= _MOST_CELLS_A_ROW * len(table)


def refuse_mixed_rows(table: Table, source: Source, settings: Online) -> None:
    """Ask which rows are meant, if a column names several experiments or metrics, or marks bots or staff."""
    settled = {fold(name) for names in (source.where, *settings.groups, settings.outcomes) for name in names}
    refuse_bots(table, source, settled)
    refuse_uneven_sampling(table, source)
    for name in (name for name in table.others if fold(name) not in settled):
        refuse_old_versions(table, name, source)
        refuse_reversed_rows(table, name, source, has_revenue=compares_revenue(table, settings))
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
