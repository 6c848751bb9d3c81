"""Which columns tell a system's training runs apart."""

import re
from collections.abc import Sequence

import pyarrow as pa

from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.table import read_columns
from recreport.study import Source


def without_idle_seed(sheet: Sheet, roles: dict[str, str], source: Source) -> dict[str, str]:
    """Return the roles, with `seed` only if its values are runs that serve the same users again.

    Otherwise it notes a run's one seed, or is something else, such as the item that a list grew from.
    """
    if "seed" not in roles or "seed" in source.columns or "{seed}" in str(source.path):
        return roles
    runs = [role for role in ("system", "repetition", "period") if role in roles]
    lists = [*runs, *(role for role in ("user", "request") if role in roles)]
    data = read_columns(sheet, {role: roles[role] for role in (*lists, "seed")}, []).data.unify_dictionaries()

    def seeds_for_each(keys: Sequence[str]) -> float:
        columns = [roles[role] for role in keys]
        pairs = data.group_by([*columns, roles["seed"]]).aggregate([])
        return len(pairs) / (len(pairs.group_by(columns).aggregate([])) if columns else 1)

    is_runs = seeds_for_each(lists) > max(1, seeds_for_each(runs) / 2)
    return roles if is_runs else {role: column for role, column in roles.items() if role != "seed"}


def without_run_tags(sheet: Sheet, roles: dict[str, str], source: Source) -> dict[str, str]:
    """Return the roles, without `system` if the file of each `{seed}` names its own run, as `bpr_42` does."""
    path = str(source.path)
    if not {"system", "seed"} <= roles.keys() or "system" in source.columns:
        return roles
    if "{seed}" not in path or "{system}" in path or (head := sheet.head()) is None:
        return roles

    def stems(rows: pa.Table) -> list[set[tuple[str, str]]]:
        """For each run, what stands before and after its seed in its tag. The seed may be there twice."""
        pairs = rows.unify_dictionaries().group_by([roles["system"], roles["seed"]]).aggregate([])
        tags, seeds = (map(str, pairs[roles[role]].to_pylist()) for role in ("system", "seed"))
        return [
            {
                (tag[: at.start()], tag[at.end() :])
                for at in re.finditer(rf"(?<!\d){re.escape(seed)}(?!\d)", tag)
            }
            for tag, seed in zip(tags, seeds, strict=True)
        ]

    if not all(stems(head)):
        return roles
    runs = stems(read_columns(sheet, {role: roles[role] for role in ("system", "seed")}, []).data)
    is_tag = len(runs) > 1 and set.intersection(*runs)
    return {role: column for role, column in roles.items() if role != "system"} if is_tag else roles
