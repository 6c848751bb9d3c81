"""A column that says which side of the split a system's lists were made for."""

import re
from collections.abc import Mapping

import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import fold, is_answered
from recreport.inputs.spare import spare_head
from recreport.inputs.stages import SIDE
from recreport.inputs.table import read_columns
from recreport.inputs.words import SIDES_OF_A_SPLIT, TEST, VALIDATION
from recreport.study import Source

Sides = dict[str, dict[str, list[str]]]
"""The values of each column such as `split`, for each system in a file, or for "" if it names none."""


def sides_in(sheet: Sheet, roles: dict[str, str]) -> Sides:
    """Return the sides that a run names. Only a column whose first rows name one is read."""
    found: Sides = {}
    names = [name for name in sheet.names if re.fullmatch(SIDE, fold(name))]
    if not names or (head := spare_head(sheet, roles)) is None:
        return found
    keys = {"system": roles["system"]} if "system" in roles else {}
    for name in filter(head.others.__contains__, names):
        if SIDES_OF_A_SPLIT.isdisjoint(map(fold, head.text(name).drop_null().to_pylist())):
            continue
        table = read_columns(sheet, keys, [name])
        cells, systems = table.text(name), table.text("system") if keys else None
        for system in [""] if systems is None else pc.unique(systems).drop_null().to_pylist():
            own = cells if systems is None else cells.filter(pc.equal(systems, system))
            found.setdefault(system, {})[name] = pc.unique(own).drop_null().to_pylist()
    return found


def ask_about_sides(runs: Mapping[str, tuple[Source, Sides]]) -> None:
    """Lists for the validation set come from less history than their rivals', and rank other items."""
    stated = [
        (system, source, name, values)
        for system, (source, sides) in runs.items()
        for name, values in sides.get(next(iter(sides)) if len(sides) == 1 else system, {}).items()
    ]
    tested = [(system, values) for system, _, _, values in stated if _all_in(values, TEST)]
    for system, source, name, values in stated:
        if is_answered(source, name) or not _all_in(values, VALIDATION):
            continue
        if rival := next((one for one in tested if one[0] != system), None):
            cause = (
                f"{source.label}: '{name}' is '{values[0]}' for {system}, but the lists of {rival[0]} are "
                f"for '{rival[1][0]}'. Export every system's lists for the same side of the split."
            )
            every = [
                one for _, own, column, some in stated if own is source and column == name for one in some
            ]
            raise ask(cause, {"They are": {"where": {name: list(dict.fromkeys(every))}}}, source)


def _all_in(values: list[str], words: set[str]) -> bool:
    return bool(values) and words.issuperset(map(fold, values))
