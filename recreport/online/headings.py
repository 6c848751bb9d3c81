"""Roles that a BI tool's heading hides, as in `Sum of revenue` or `Experiments Variant`."""

import re
from collections.abc import Iterable
from dataclasses import replace

import pyarrow.compute as pc

from recreport.inputs.ids import is_text
from recreport.inputs.roles import Role, fold
from recreport.inputs.table import Table
from recreport.study import Source

_SUM = re.compile(r"(?i)sum(?:[ _]of[ _]|\s*\(|_)(.+)")
# A shop's `variant_id` or `product_variant` is a size or a colour.
_ARM = re.compile("(experiment|assignment|exposure)s?(variant|variation|arm)(id|key|name)?|variation(id|key)")


def with_sums_as_roles(table: Table, roles: Iterable[Role], source: Source) -> Table:
    """Return the table with each vacant role given to the one column that is headed as its sum."""
    summed = {name: found[1] for name in table.others if (found := _SUM.fullmatch(name))}
    for role in roles:
        names = [name for name, bare in summed.items() if role.has_name(bare)]
        if len(names) == 1 and _is_vacant(role, table, source):
            table = replace(table, roles=table.roles | {role.name: names[0]})
    return table


def with_evident_arm(table: Table, arm: Role, source: Source) -> Table:
    """Return the table with its arm column, if only one is named like one or has the value `control`."""
    if not _is_vacant(arm, table, source):
        return table
    names = [name for name in table.others if _ARM.fullmatch(fold(name)) or _has_control(table, name)]
    return replace(table, roles=table.roles | {arm.name: names[0]}) if len(names) == 1 else table


def _is_vacant(role: Role, table: Table, source: Source) -> bool:
    return role.name not in table and not any(map(role.has_name, source.columns))


def _has_control(table: Table, name: str) -> bool:
    cells = table.column(name)
    return is_text(cells.type) and "control" in map(fold, pc.unique(cells).drop_null()[:10].to_pylist())
