"""Find the systems in a file of explanations, and read each one's rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError, nearest
from recreport.explanations.inputs.aligning import (
    PairRows,
)
from recreport.explanations.inputs.files import (
    CONTENT,
    REQUESTED,
    OpenedFile,
    open_explanations,
)
from recreport.explanations.inputs.pooling import refuse_pooled_systems
from recreport.explanations.inputs.provenance import (
    refuse_cut_off_texts,
    refuse_echoed_prompts,
    refuse_prompted_references,
    refuse_training_rows,
)
from recreport.explanations.inputs.rival_texts import refuse_rival_text
from recreport.explanations.inputs.scores import (
    RATING,
    SCORE_PREFIX,
    score_cells,
)
from recreport.explanations.inputs.unwrapping import unwrapped
from recreport.explanations.inputs.wide import systems_in_headings
from recreport.explanations.settings import UNNAMED
from recreport.inputs.cells import id_cells, list_cells
from recreport.inputs.failed_texts import ERROR, NO_TEXT
from recreport.inputs.ids import is_list
from recreport.inputs.matching import refuse_near_twins
from recreport.inputs.roles import Schema, fold, listed
from recreport.inputs.spare import spare_head
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.study import Source
from recreport.support import limits

TEXT_CHARACTERS = 50_000
PARTS = ("evidence", "paths", "features")
_MAY_BE_RATINGS = ("prediction", "predicted", "output", "target", "truth", "groundtruth", "real", "gold")
_TEXTS = ("text", "reference")
_PRINTED_TEXTS = r"""^\[\s*(?:'[^']*\s[^']*'|"[^"]*\s[^"]*")\s*,\s*["']"""


def systems_in(
    source: Source, name: str, schema: Schema, baseline: str | None = None
) -> Iterator[tuple[str, PairRows, OpenedFile]]:
    """Each system in a file: its name, its rows, and the file as it was read."""
    if name == UNNAMED and {key for keys in source.matches.values() for key in keys} == {"system"}:
        # Each file by itself, since a generated.txt is no table to join with others.
        for path, keys in source.matches.items():
            yield from systems_in(source.model_copy(update={"path": path}), keys["system"], schema)
        return
    file = _with_response_as_text(open_explanations(source, schema), schema)
    wide = systems_in_headings(file, schema, baseline if name == UNNAMED else name)
    for system, own in (wide or {name: file}).items():
        if name in (UNNAMED, system):
            yield from _systems_in_rows(own, system, schema)


def _with_response_as_text(file: OpenedFile, schema: Schema) -> OpenedFile:
    """Ragas calls the text `response`. Beside any other explanation, that may be a judge's or a rater's."""
    if file.sheet is None or any(role.name in file.table for role in (*CONTENT, REQUESTED)):
        return file
    head = spare_head(file.sheet, file.table.roles)
    for name in head.others if head else ():
        if head and fold(name) == "response" and not head.is_numeric(name):
            columns = {"text": name} | file.source.columns
            opened = open_explanations(file.source.model_copy(update={"columns": columns}), schema)
            refuse_rival_text(replace(opened, source=file.source))
            return opened
    return file


def _in_order_of_file(systems: list[str], file: OpenedFile, schema: Schema) -> list[str]:
    """The first system is the default baseline, which must not depend on the rows that `where` drops."""
    if len(systems) < 2 or not file.source.where:
        return systems
    sheet, roles = open_with_roles(file.source.model_copy(update={"where": {}}), schema)
    if "system" not in roles:
        return systems
    order = pc.unique(read_columns(sheet, {"system": roles["system"]}, []).text("system")).to_pylist()
    return sorted(systems, key=lambda system: order.index(system) if system in order else len(order))


def _systems_in_rows(
    file: OpenedFile, name: str, schema: Schema
) -> Iterator[tuple[str, PairRows, OpenedFile]]:
    file = replace(file, table=unwrapped(file.table))
    refuse_rival_text(file)
    if name == UNNAMED:
        refuse_pooled_systems(file)
    refuse_training_rows(file)
    refuse_cut_off_texts(file)
    refuse_echoed_prompts(file)
    refuse_prompted_references(file)
    table = file.table
    # A `prediction` or `target` may be a rating rather than a text.
    ratings = [
        r for r in _TEXTS if r in table and fold(table.roles[r]) in _MAY_BE_RATINGS and table.is_numeric(r)
    ]
    table = replace(
        table, roles={role: column for role, column in table.roles.items() if role not in ratings}
    )
    if not any(role.name in table for role in CONTENT):
        if "requested-feature" not in table:
            _refuse_nested_text(file)
            raise UserError(
                f"{table.label} has no column of text, features, evidence or paths. "
                "Name one with `columns: {text: NAME}`, or for PETER's layout set `format: generated`. "
                "If each system has a column, give the file under each system's name, with its own `columns`."
                " If it holds only scores, give it as `scores` in place of `explanations`."
            )
        # With no text to request it of, a lone `feature` column is the explanation.
        roles = {
            ("features" if role == "requested-feature" else role): at for role, at in table.roles.items()
        }
        table = replace(table, roles=roles)
    sheet, file = pair_rows(table, file.is_tokenized), replace(file, table=table)
    systems = pc.unique(sheet.columns["system"]).to_pylist() if "system" in table else []
    limits.refuse_over(len(systems), limits.SYSTEMS, f"systems in {table.label}")
    refuse_near_twins(systems, f"The systems in {table.label}")
    if name != UNNAMED and len(systems) > 1:
        if name not in systems:
            raise UserError(f"{table.label} has no system '{name}'. {nearest(name, systems)}")
        systems = [name]
    elif name != UNNAMED or not systems:
        yield (name if name != UNNAMED else file.source.label.split(".")[0]), sheet, file
        return
    for system in _in_order_of_file(systems, file, schema):
        yield system, sheet.take(np.flatnonzero(pc.equal(sheet.columns["system"], system))), file


def _refuse_nested_text(file: OpenedFile) -> None:
    """A batch API keeps the text deep in its answer, where `columns` cannot reach it."""
    head = file.sheet.head() if file.sheet else None
    for field in head.schema if head is not None else ():
        if pa.types.is_struct(field.type) and field.name not in file.table.roles.values():
            raise UserError(
                f"{file.table.label} has no column of text, features, evidence or paths. "
                f"If the text is inside the records of '{field.name}', export it as a column of its own. "
                "Otherwise name its column with `columns: {text: NAME}`."
            )


def pair_rows(table: Table, tokenized: bool = False) -> PairRows:
    columns = {}
    for role in table.roles:
        if pa.types.is_struct(kind := table.column(role).type):
            fields = listed([field.name for field in kind])
            table.fail(0, role, f"this is a record of {fields}. Export the wanted field as a column")
        if role in ("user", "item", "system"):
            columns[role] = id_cells(table, role)
        elif role in _TEXTS:
            columns[role] = _text(table, role)
        elif holds_numbers(role):
            columns[role] = pa.array(score_cells(table, role), from_pandas=True)
        elif role == "requested-feature":
            columns[role] = table.text(role)
        elif role == "features" and "system" in table:
            columns[role] = _features_by_system(table)
        else:
            columns[role] = list_cells(table, role, "|;\n" if role == "paths" else "|;,，、")
    if "text" in columns:
        columns["failed"] = pc.match_substring_regex(table.text("text"), ERROR)
    if "weights" in columns:
        columns["weights"] = _weights(table, columns)
    return PairRows(table, columns, np.arange(len(table)), tokenized)


def _features_by_system(table: Table) -> pa.Array:
    """Each system may part its features with a mark of its own, as it could in a file of its own."""
    codes = np.asarray(id_cells(table, "system").dictionary_encode().indices)
    order, cells = np.argsort(codes, kind="stable"), table.data.select([table.roles["features"]])
    groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    parts = [list_cells(replace(table, data=cells.take(rows)), "features") for rows in groups]
    return pa.concat_arrays(parts).take(np.argsort(order))


def _text(table: Table, role: str) -> pa.Array:
    column = table.column(role).combine_chunks()
    if is_list(column.type) and pa.types.is_nested(column.type.value_type):
        table.fail(0, role, "this is a list of records or of lists. Export the one wanted text as a column")
    text = (
        pc.binary_join(column.cast(pa.list_(pa.string())), " ") if is_list(column.type) else table.text(role)
    )
    if (row := pc.index(pc.greater(pc.utf8_length(text), TEXT_CHARACTERS), True).as_py()) >= 0:
        table.fail(row, role, f"the text is longer than the limit of {TEXT_CHARACTERS:,} characters")
    if role == "reference":
        _refuse_several_references(table, column, text)
    return pc.if_else(pc.match_substring_regex(text, NO_TEXT), None, text)


def _refuse_several_references(table: Table, column: pa.Array, text: pa.Array) -> None:
    """A list of words is one text, but a list of sentences may be alternatives."""
    if is_list(column.type):
        lists = column.cast(pa.list_(pa.string())).to_pylist()
        several = [sum(" " in (part or "").strip() for part in parts or ()) > 1 for parts in lists]
    else:
        several = pc.match_substring_regex(text, _PRINTED_TEXTS).fill_null(False).to_pylist()
    if sum(several) > len(several) / 10:
        table.fail(
            several.index(True),
            "reference",
            "this is a list of texts. Keep one reference, or join them if they are parts of one",
        )


def _weights(table: Table, columns: dict[str, pa.Array]) -> pa.Array | None:
    part = next((role for role in PARTS if role in columns), None)
    if part is None:
        return None
    cells = columns["weights"]
    sizes, wanted = (pc.list_value_length(lists).to_numpy() for lists in (cells, columns[part]))
    # One weight with a decimal comma was cut in two.
    if wanted.max() <= 1 and not is_list(table.column("weights").type) and table.is_numeric("weights"):
        numbers = table.numbers("weights", blanks=True)
        sizes = np.where(np.isnan(numbers), 0, wanted)
        values = numbers[sizes > 0]
    else:
        owner = np.repeat(np.arange(len(sizes)), sizes)
        flat = pa.table({table.roles["weights"]: cells.flatten()})
        values = replace(table, data=flat, place=lambda at: table.place(int(owner[at]))).numbers("weights")
    if len(wrong := np.flatnonzero((sizes != wanted) & (sizes > 0))):
        row = int(wrong[0])
        table.fail(row, "weights", f"{sizes[row]} weights for the {wanted[row]} in '{table.roles[part]}'")
    weights = np.full(wanted.sum(), np.nan)
    weights[np.repeat(sizes > 0, wanted)] = values
    return pa.ListArray.from_arrays(np.r_[0, wanted.cumsum()], weights)


def holds_numbers(role: str) -> bool:
    return role == RATING.name or role.startswith(SCORE_PREFIX)
