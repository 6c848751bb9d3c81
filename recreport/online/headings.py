"""Roles that a BI tool's heading hides, as in `Sum of revenue` or `Experiments Variant`."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.ids import holds_text
from recreport.inputs.roles import Role, fold, without_table
from recreport.inputs.table import Table
from recreport.study import Source

_SUM = re.compile(r"(?i)sum(?:[ _]of[ _]|\s*\(|_)(.+)")
# A shop's `variant_id` or `product_variant` is a size or a colour.
ARM_HEADING = re.compile(
    "(experiment|assignment|exposure)s?(variant|variation|arm)(id|key|name)?|variation(id|key)"
)
_CLICK_RATE = re.compile("ctr|click(through)?rate|clickthrough")
_GROUPED = r"^(0|[1-9]\d{0,2}(,\d{3})*)$"
_ROUNDING = 0.0006


def with_sums_as_roles(table: Table, roles: Iterable[Role], source: Source) -> Table:
    """Return the table with each vacant role given to the one column that is headed as its sum."""
    summed = {name: found[1] for name in table.others if (found := _SUM.fullmatch(without_table(name)))}
    for role in roles:
        names = [name for name, bare in summed.items() if role.has_name(bare)]
        if len(names) == 1 and _is_vacant(role, table, source):
            table = replace(table, roles=table.roles | {role.name: names[0]})
    return table


def with_evident_arm(table: Table, arm: Role, source: Source) -> Table:
    """Return the table with its arm column, if only one is named like one or has the value `control`."""
    if not _is_vacant(arm, table, source):
        return table
    names = [name for name in table.others if ARM_HEADING.fullmatch(fold(name)) or _has_control(table, name)]
    return replace(table, roles=table.roles | {arm.name: names[0]}) if len(names) == 1 else table


def with_evident_impressions(table: Table, impressions: Role, source: Source) -> Table:
    """Return the table with its impressions, if a column such as `CTR` is the clicks over one other."""
    rates = [name for name in table.others if _CLICK_RATE.fullmatch(fold(name))]
    if len(rates) != 1 or "click" not in table or not _is_vacant(impressions, table, source):
        return table
    names = [name for name in table.others if name not in rates and _divides_clicks(table, name, rates[0])]
    return replace(table, roles=table.roles | {impressions.name: names[0]}) if len(names) == 1 else table


def with_whole_counts(table: Table) -> Table:
    """Clicks and impressions are whole, so the comma in `1,288` can only mark thousands."""
    for role in ("click", "impressions"):
        if role in table and table.has_text(role):
            cells = table.column(role).cast("string")
            if pc.all(pc.match_substring_regex(cells, _GROUPED)).as_py():
                table = table.with_column(table.roles[role], pc.replace_substring(cells, ",", ""))
    return table


def _divides_clicks(table: Table, name: str, rate: str) -> bool:
    if not table.is_numeric(name):
        return False
    try:
        clicks, shown, stated = (table.numbers(one, blanks=True) for one in ("click", name, rate))
    except UserError:
        return False
    has_clicks = clicks > 0
    if not (has_clicks.any() and (shown >= np.nan_to_num(clicks)).all() and shown.max() > 1):
        return False
    due = clicks[has_clicks] / shown[has_clicks]
    return any(np.allclose(stated[has_clicks] / whole, due, atol=_ROUNDING) for whole in (1, 100))


def _is_vacant(role: Role, table: Table, source: Source) -> bool:
    return role.name not in table and not any(map(role.has_name, source.columns))


def _has_control(table: Table, name: str) -> bool:
    cells = table.column(name)
    return holds_text(cells.type) and "control" in map(fold, pc.unique(cells).drop_null()[:10].to_pylist())
