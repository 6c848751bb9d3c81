"""The data sets that a file names, and names that may be another spelling of a listed one."""

import re
from collections.abc import Collection, Mapping
from itertools import product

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
from recreport.inputs.table import open_with_roles, read_columns
from recreport.inputs.words import SIDES_OF_A_SPLIT
from recreport.study import Source


def datasets_in(source: Source, schema: Schema) -> tuple[str, list[str]]:
    """Return the name of a file's `dataset` column and its values as they first appear; or "" and none."""
    sheet = open_sheet(source, schema)
    named = source.columns.get("dataset")
    found = (name for name in sheet.names if name == named or roles.DATASET.has_name(name))
    column = min(found, key=lambda name: (name != named, roles.DATASET.is_setting(name)), default=None)
    if column is None:
        return "", []
    table = read_columns(keep_rows(sheet, source.where), {"dataset": column}, [])
    table.ids("dataset")  # A blank would belong to no data set, and so be dropped unnoticed.
    names = dataset_names(table)
    return ("", []) if set(map(fold, names)) <= SIDES_OF_A_SPLIT else (column, names)


def ask_about_other_names(source: Source, wanted: Collection[str]) -> None:
    """A baseline that was logged on `Amazon_Beauty` would silently be missing from a study of `Beauty`."""
    sheet, columns = open_results(source)
    if not {"system", "dataset"} <= columns.keys():
        return
    systems: dict[str, set[str]] = {}
    for pair in _pairs(sheet, columns["dataset"], columns["system"]):
        systems.setdefault(pair["dataset"], set()).add(pair["system"])
    used = [name for name in systems if name.casefold() in map(str.casefold, wanted)]
    compared = {system for name in used for system in systems[name]}
    for usual, other in product(used, systems):
        # A data set that is really another has some system in common with those of the study.
        if compared.isdisjoint(systems[other]) and _are_akin(usual, other):
            raise ask(
                f"{source.label} has {roles.listed(sorted(systems[other]), 3)} on '{other}' but not on "
                f"'{usual}'. If these are one data set, spell them alike.",
                {"They are different data sets": {"where": {columns["dataset"]: used}}},
                source,
            )


def refuse_lists_under_other_names(
    systems: Source | Mapping[str, Source], schema: Schema, wanted: Collection[str]
) -> None:
    """The same for lists: a system lacks a data set, but has one of a like name that the study leaves out."""
    listed = set(map(str.casefold, wanted))
    found: dict[str, list[str]] = {}
    if not isinstance(systems, Source):
        found = {name: datasets_in(source, schema)[1] for name, source in systems.items()}
    elif column := datasets_in(systems, schema)[0]:
        settings = {role: name for role, name in systems.columns.items() if role != "dataset"}
        sheet, columns = open_with_roles(systems.model_copy(update={"columns": settings}), schema)
        if "system" in columns:
            for pair in _pairs(sheet, column, columns["system"]):
                found.setdefault(pair["system"], []).append(pair["dataset"])
    for (system, own), usual in product(found.items(), wanted):
        if usual.casefold() not in map(str.casefold, own):
            for other in (one for one in own if one.casefold() not in listed and _are_akin(usual, one)):
                # Beside the usual name in another system's lists, it is a data set of its own.
                if not any({usual, other} <= set(names) for names in found.values()):
                    raise UserError(
                        f"{system} has lists on '{other}' but not on '{usual}'. If these are one data set, "
                        f"spell them alike. If not, leave out the rows of '{other}' with `where`."
                    )


def _pairs(sheet: Sheet, dataset: str, system: str) -> list[dict[str, str]]:
    """Each `dataset` and `system` that share a row of these two columns, once."""
    table = read_columns(sheet, {"dataset": dataset, "system": system}, [])
    pairs = pa.table({role: table.text(role) for role in table.roles}).drop_null()
    return list(pairs.group_by(pairs.column_names, use_threads=False).aggregate([]).to_pylist())


def _are_akin(first: str, second: str) -> bool:
    """Whether one name holds the other, or they share a word, as `ml-1m` and `MovieLens 1M` do."""
    words, others = (set(re.findall(r"[^\W_]{2,}", name.casefold())) for name in (first, second))
    return fold(first) in fold(second) or fold(second) in fold(first) or bool(words & others)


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
