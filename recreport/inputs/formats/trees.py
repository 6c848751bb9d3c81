"""Scores that JSON nests three or more levels deep, as in `{system: {data set: {metric: value}}}`."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations
from typing import Any

import pyarrow as pa

from recreport.inputs.asking import ask
from recreport.inputs.formats.sheet import Sheet, held
from recreport.inputs.roles import USER, fold, listed
from recreport.inputs.sideways import are_users, seem_datasets
from recreport.inputs.words import LOGGED_METRIC, RANKING_METRIC, SIDES_OF_A_SPLIT, STATISTIC
from recreport.study import Source

_Path = tuple[str, ...]
_FEWEST_USERS = 10
_NAMED = re.compile(r"(seed|fold|user)\d+")


def open_tree(label: str, value: Any, source: Source) -> Sheet | None:
    """Return a row for each path and a column for each metric, if all paths are alike and end in numbers."""
    leaves = dict(_leaves(value, ())) if isinstance(value, Mapping) else {}
    depths = set(map(len, leaves))
    if (
        len(depths) != 1
        or min(depths) < 3
        or not all(isinstance(one, int | float | None) for one in leaves.values())
    ):
        return None
    leaves = _without_spreads(leaves)
    levels = [list(dict.fromkeys(keys)) for keys in zip(*leaves, strict=True)]
    of_metrics = [
        at for at, keys in enumerate(levels) if any(re.fullmatch(RANKING_METRIC, key) for key in keys)
    ]
    if not of_metrics and source.named.get("dataset", set()) & set(levels[0]) and are_users(levels[-1]):
        # Users' scores on one metric, which only the study names.
        leaves = {(*path, "value"): number for path, number in leaves.items()}
        of_metrics, levels = [len(levels)], [*levels, ["value"]]
    if len(of_metrics) != 1:
        return None
    at, paths = of_metrics[0], dict[_Path, dict[str, float | None]]()
    for path, number in leaves.items():
        paths.setdefault(path[:at] + path[at + 1 :], {})[path[at]] = number
    names = _headings(label, {f"level {n + 1}": keys for n, keys in enumerate(levels) if n != at}, source)
    columns = {name: pa.array(keys) for name, keys in zip(names, zip(*paths, strict=True), strict=True)}
    columns |= {name: pa.array([row.get(name) for row in paths.values()]) for name in levels[at]}
    places = list(paths)
    return held(label, pa.table(columns), lambda row: f"{label}, under {listed(places[row])}")


def open_flat(label: str, value: Any, source: Source) -> Sheet | None:
    """Return a row for each user of `{user: score}`, whose ids would otherwise be published as headings."""
    if not isinstance(value, Mapping) or not all(
        one is None or type(one) in (int, float) for one in value.values()
    ):
        return None
    keys = list(value)
    if source.named.get("system", set()) & set(keys) or any(map(USER.has_name, keys)):
        return None
    # `p10` may be a participant, but only among others.
    is_of_metrics = any(re.fullmatch(LOGGED_METRIC, key) and not re.fullmatch(r"\w\d+", key) for key in keys)
    if is_of_metrics or not (are_users(keys) or len(keys) >= _FEWEST_USERS):
        return None
    table = pa.table({"user": keys, "value": pa.array(list(value.values()), pa.float64())})
    return held(label, table, lambda row: f"{label}, under '{keys[row]}'")


def _without_spreads(leaves: dict[_Path, Any]) -> dict[_Path, Any]:
    """Paths that end in `mean` and `std` hold one value each, and not two runs."""
    ends = {fold(path[-1]) for path in leaves}
    if "mean" not in ends or not all(re.fullmatch(STATISTIC, end) for end in ends):
        return leaves
    return {path[:-1]: number for path, number in leaves.items() if fold(path[-1]) == "mean"}


def _leaves(value: Any, path: _Path) -> Iterator[tuple[_Path, Any]]:
    if isinstance(value, Mapping | list):
        for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(inner, (*path, str(key)))
    else:
        yield path, value


def _headings(label: str, levels: dict[str, list[str]], source: Source) -> list[str]:
    """A name for each level. Words could be systems or data sets, and numbers seeds or users, so it asks."""
    names = {
        level: level if level in source.columns.values() else _role(keys) for level, keys in levels.items()
    }
    for role, known in source.named.items():
        holding = [level for level, keys in levels.items() if not names[level] and known & set(keys)]
        if len(holding) == 1 and role not in source.columns:
            names[holding[0]] = role
    taken = {*source.columns, *names.values(), *(role for named in source.matches.values() for role in named)}
    unknown = [level for level, name in names.items() if not name]
    free = [role for role in ("system", "dataset", "seed", "user") if role not in taken]
    readings = [
        dict(zip(roles, unknown, strict=True))
        for roles in permutations(free, min(len(unknown), len(free)))
        if len(roles) == len(unknown)
        and ("system" in roles or "system" in taken)
        and all(_may_be(role, levels[level]) for role, level in zip(roles, unknown, strict=True))
    ]
    # Words that are left over may be people's names as well as data sets'.
    is_guess = any(not seem_datasets(levels[one["dataset"]]) for one in readings if "dataset" in one)
    if unknown and (len(readings) != 1 or is_guess):
        readings += [{"user": unknown[0]}] * (len(readings) == len(unknown) == 1 and "user" in free)
        shown = ", and ".join(f"{level} has {listed(levels[level], 2)}" for level in unknown)
        raise ask(
            f"{label} does not say what its levels are: {shown}.",
            {
                ", ".join(f"{level}: {role}" for role, level in reading.items()).capitalize(): {
                    "columns": reading
                }
                for reading in readings or [dict(zip(free, unknown, strict=False))]
            },
            source,
        )
    names |= {level: role for role, level in readings[0].items()} if unknown else {}
    return list(names.values())


def _role(keys: list[str]) -> str:
    """The heading that a level's keys give away, or ""."""
    if SIDES_OF_A_SPLIT.issuperset(map(fold, keys)):
        return "split"
    kinds = {found[1] if (found := _NAMED.fullmatch(fold(key))) else "" for key in keys}
    return kinds.pop() if len(kinds) == 1 else ""


def _may_be(role: str, keys: list[str]) -> bool:
    if role in ("seed", "user"):
        return all(re.search(r"\d|@", key) for key in keys)
    return not all(map(str.isdecimal, keys))
