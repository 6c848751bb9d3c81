"""The data sets that a file names, and names that may be another spelling of a listed one."""

from collections.abc import Collection, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs import roles
from recreport.inputs.asking import ask
from recreport.inputs.datasets import dataset_names, open_results
from recreport.inputs.filters import keep_rows
from recreport.inputs.formats.opening import open_sheet
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import Schema, fold
from recreport.inputs.spread_rows import without_spread_rows
from recreport.inputs.table import open_with_roles, read_columns
from recreport.inputs.words import SIDES_OF_A_SPLIT
from recreport.study import Source
from recreport.study.spellings import lost_system


def datasets_in(source: Source, schema: Schema) -> tuple[str, list[str]]:
    """Return the name of a file's `dataset` column and its values as they first appear; or "" and none."""
    sheet = open_sheet(source, schema)
    named = source.columns.get("dataset")
    found = (name for name in sheet.names if name == named or roles.DATASET.has_name(name))
    column = min(found, key=lambda name: (name != named, roles.DATASET.is_setting(name)), default=None)
    if column is None:
        return "", []
    table = read_columns(keep_rows(without_spread_rows(sheet), source.where), {"dataset": column}, [])
    table.ids("dataset")  # A blank would belong to no data set, and so be dropped unnoticed.
    names = dataset_names(table)
    return ("", []) if set(map(fold, names)) <= SIDES_OF_A_SPLIT else (column, names)


def ask_about_other_names(source: Source, wanted: Collection[str]) -> None:
    """A baseline that was logged on `Amazon_Beauty` would silently be missing from a study of `Beauty`."""
    sheet, columns = open_results(source)
    if not {"system", "dataset"} <= columns.keys():
        return
    pairs = _pairs(sheet, columns["system"], columns["dataset"])
    if lost := _lost_system(pairs, wanted):
        used = [
            name
            for name in dict.fromkeys(name for _, name in pairs)
            if name.casefold() in map(str.casefold, wanted)
        ]
        raise ask(
            "{} has '{}' on '{}' but not on '{}'. If these are one data set, spell them alike.".format(
                source.label, *lost
            ),
            {"They are different data sets": {"where": {columns["dataset"]: used}}},
            source,
        )


def refuse_lists_under_other_names(
    systems: Source | Mapping[str, Source], schema: Schema, wanted: Collection[str]
) -> None:
    """The same for lists: a system lacks a data set, but has one of a like name that the study leaves out."""
    pairs = []
    if not isinstance(systems, Source):
        pairs = [(name, one) for name, source in systems.items() for one in datasets_in(source, schema)[1]]
    elif column := datasets_in(systems, schema)[0]:
        settings = {role: name for role, name in systems.columns.items() if role != "dataset"}
        sheet, columns = open_with_roles(systems.model_copy(update={"columns": settings}), schema)
        pairs = _pairs(sheet, columns["system"], column) if "system" in columns else []
    if lost := _lost_system(pairs, wanted):
        raise UserError(
            "{0} has lists on '{1}' but not on '{2}'. If these are one data set, spell them alike. "
            "If not, leave out the rows of '{1}' with `where`.".format(*lost)
        )


def _lost_system(pairs: list[tuple[str, str]], wanted: Collection[str]) -> tuple[str, str, str] | None:
    """In a column, unlike in a path, a name matches in any letter case."""
    usual = {name.casefold(): name for name in wanted}
    return lost_system(((system, usual.get(name.casefold(), name)) for system, name in pairs), wanted)


def _pairs(sheet: Sheet, system: str, dataset: str) -> list[tuple[str, str]]:
    """Each system and data set that share a row of these two columns, once."""
    table = read_columns(sheet, {"system": system, "dataset": dataset}, [])
    pairs = pa.table({role: table.text(role) for role in table.roles}).drop_null()
    rows = pairs.group_by(pairs.column_names, use_threads=False).aggregate([]).to_pylist()
    return [(row["system"], row["dataset"]) for row in rows]


def column_holding(source: Source, role: str, names: Collection[str]) -> str | None:
    """Return the one column of scores that has all these names among its values, if none has their role."""
    sheet, columns = open_results(source)
    if role in columns or role in source.columns:
        return None
    wanted = set(map(str.casefold, names))
    # Beside a column for each, a column of their names would only say which did best.
    if any(name in heading.casefold() for name in wanted for heading in sheet.names):
        return None
    table = read_columns(sheet, columns, sheet.names)
    found = [
        name
        for name in sheet.names
        if name not in columns.values()
        and not (pa.types.is_nested(table.data[name].type) or table.is_numeric(name))
        and wanted <= set(map(str.casefold, pc.unique(table.text(name)).drop_null().to_pylist()))
    ]
    return found[0] if len(found) == 1 else None
