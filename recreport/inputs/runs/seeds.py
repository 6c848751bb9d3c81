"""Whether a column called `seed` tells training runs apart."""

from collections.abc import Sequence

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
