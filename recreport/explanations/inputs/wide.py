"""A table of explanations with columns for each system, such as `text_Base` and `text_Ours`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from recreport.errors import UserError
from recreport.explanations.inputs.files import FEATURES, TEXT, OpenedFile
from recreport.inputs.formats.sheet import Sheet, converted, distinct_names
from recreport.inputs.roles import Schema, assign, fold
from recreport.inputs.spare import is_id, spare_head
from recreport.inputs.table import read_columns

_GAP = r"[\s_.:\[(-]+"


def systems_in_headings(file: OpenedFile, schema: Schema, known: str | None) -> dict[str, OpenedFile]:
    """Return each system's columns as a file of its own, or nothing if the headings name no systems.

    `text_en` and `text_de` look the same, so one of the names must be `known` to be a system's.
    """
    if not file.sheet or "system" in file.table or {"text", "features"} & set(map(fold, file.source.columns)):
        return {}
    head = spare_head(file.sheet, file.table.roles)
    worded = [name for name in head.others if not (is_id(name) or head.is_numeric(name))] if head else []
    systems = _named_beside_content(worded, schema)
    if len(systems) < 2:
        return {}
    if known not in systems:
        if "text" in file.table or "features" in file.table:
            return {}
        if known:
            raise UserError(
                f"{file.table.label} has columns for {', '.join(systems)}, and none for '{known}'."
            )
        raise UserError(
            f"{file.table.label} has no text column, and its headings could name the systems "
            f"{', '.join(systems)}. If they do, name the `baseline:` under `explanation-options`. "
            "Otherwise name the one explanation with `columns: {text: NAME}`."
        )
    files = {}
    for system in systems:
        sheet = _sheet_of(system, systems, file.sheet)
        roles = assign(sheet.names, schema, file.source.columns, file.source)
        files[system] = OpenedFile(file.source, read_columns(sheet, roles, []), sheet)
    return files


def _named_beside_content(names: Sequence[str], schema: Schema) -> list[str]:
    """What headings have beside a word for the text or features, unless that names another role."""
    found = []
    for name in names:
        splits = [(name[: gap.start()], name[gap.end() :].rstrip("])")) for gap in re.finditer(_GAP, name)]
        rests = [
            (rest, word)
            for parts in splits
            for word, rest in (parts, parts[::-1])
            if rest and (TEXT.has_name(word) or FEATURES.has_name(word))
        ]
        # The longest word wins, since `generated_text_Ours` also starts with `generated`.
        rest, word = min(rests, key=lambda one: len(one[0]), default=("", ""))
        if rest and not {fold(rest), fold(rest + word)} & schema.known_names:
            found.append(rest)
    return list(dict.fromkeys(found))


def _sheet_of(system: str, systems: Sequence[str], sheet: Sheet) -> Sheet:
    """The shared columns, and the system's own without its name, so that every check sees them as usual."""
    kept: dict[str, str] = {}
    for name in sheet.names:
        # The longest name is tried first, since "Ours" is also in "Ours v2".
        for one in sorted(systems, key=len, reverse=True):
            own = re.escape(one)
            bare, count = re.subn(rf"(?i)^{own}{_GAP}|{_GAP}{own}[\])]?$", "", name, count=1)
            if count:
                kept |= {name: bare} if one == system else {}
                break
        else:
            kept[name] = name
    names = distinct_names(list(kept.values()))
    types = {new: sheet.types[old] for old, new in zip(kept, names, strict=True) if old in sheet.types}
    renamed = converted(sheet, names, lambda data, *_: data.select(list(kept)).rename_columns(names), types)
    return replace(renamed, remarks=[*sheet.remarks, f"the columns headed {system}"])
