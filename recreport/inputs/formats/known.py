"""Formats that a tool or a data set fixes. Each is recognised by what is certain of it, or is named."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.formats import mind, trec
from recreport.inputs.formats.blocks import Fields, text_sheet
from recreport.inputs.formats.sheet import RowSubset, Sheet, distinct_names, with_pieces, without_first_rows
from recreport.inputs.formats.text import TextFile
from recreport.inputs.ids import as_text, is_list
from recreport.inputs.roles import USER, Schema, fold
from recreport.study import Source

_CORNAC_HEADER = re.compile(r" +\|.+\| +Train \(s\) \| +Test \(s\)\s*")
_QUALTRICS_RECORDS = """StartDate EndDate Status IPAddress Progress Durationinseconds Finished RecordedDate
RecipientLastName RecipientFirstName RecipientEmail ExternalReference ExternalDataReference
LocationLatitude LocationLongitude DistributionChannel UserLanguage QRecaptchaScore"""
# In a numeric export the status is a sum of flags: 1 for a preview, 2 for a test and 8 for spam.
_QUALTRICS_NO_RESPONSE = "preview|test|spam|^(?:{})$".format(
    "|".join(str(code) for code in range(64) if code & (1 | 2 | 8))
)


def _read_beir(sheet: Sheet, source: Source, schema: Schema) -> Sheet | None:
    """BEIR's qrels: `query-id`, `corpus-id`, and the grade under the name `score`."""
    fits = set(map(fold, sheet.names)) >= {"queryid", "corpusid", "score"}
    if not schema.nested or schema.ranked:
        return None
    if fits:
        grade = next(name for name in sheet.names if fold(name) == "score")
        return replace(sheet, roles={"grade": grade}, layout="beir")
    if source.format == "beir" and len(sheet.names) == 3:
        roles = dict(zip(("request", "item", "grade"), sheet.names, strict=True))
        return replace(sheet, roles=roles, guessed=[], layout="beir")
    return None


def _read_spark_als(sheet: Sheet, source: Source, schema: Schema) -> Sheet | None:
    """`recommendForAllUsers`: a user, and `recommendations` of an item and its `rating`.

    The user and the item have the names that the model's author gave them.
    """
    kind = sheet.types.get("recommendations")
    fields = (
        [field.name for field in getattr(kind.value_type, "fields", [])] if kind and is_list(kind) else []
    )
    if not schema.ranked or fields[1:] != ["rating"]:
        return None
    roles = {"item": fields[0], "score": "rating"}
    if len(others := [name for name in sheet.names if name != "recommendations"]) == 1:
        roles["user"] = others[0]
    # `recommendForAllItems` has the same shape, with lists of users.
    if fold(fields[0]) in Schema([USER]).known_names:
        raise UserError(f"{sheet.label} lists users for each item. Save `recommendForAllUsers` instead.")
    return replace(sheet, roles=roles, layout="spark-als")


def _open_cornac(file: TextFile, lines: list[str], source: Source, schema: Schema) -> Sheet | None:
    """The test table that an experiment prints: models under no heading, then metrics and seconds taken."""
    headers = [at for at, line in enumerate(lines) if _CORNAC_HEADER.fullmatch(line)]
    if not headers or schema.nested:
        return None
    if len(headers) > 1:
        raise UserError(f"{file.path.name} holds {len(headers)} of Cornac's test tables. Keep one in a file.")
    names = distinct_names(["model", *lines[headers[0]].split("|")[1:]])
    sheet = text_sheet(replace(file, separator="|"), Fields(names, headers[0] + 1))
    return replace(without_first_rows(sheet, 0, names[:-2]), layout="cornac")


def is_qualtrics_record(name: str) -> bool:
    """Whether a column is one that Qualtrics keeps about a response, and so no answer."""
    return fold(name) in map(fold, _QUALTRICS_RECORDS.split())


def _read_qualtrics(sheet: Sheet, source: Source, schema: Schema) -> Sheet | None:
    """A survey's export. Under the header stand the questions' words and, except in Excel, import ids."""
    ids = [name for name in sheet.names if fold(name) == "responseid"]
    is_named = source.format == "qualtrics"
    if schema.nested and not is_named:
        return None
    head = sheet.head()
    top = head[:2].to_pylist() if head else []
    imports = [any(str(cell).startswith('{"ImportId"') for cell in row.values()) for row in top]
    has_words = bool(ids and top) and fold(str(top[0][ids[0]])) == "responseid"
    extra_rows = imports.index(True) + 1 if any(imports) else int(has_words)
    if not (extra_rows or is_named):
        return None
    # Progress, duration and the like are numbers, and would be taken for answers.
    wanted = set(map(fold, [*source.columns.values(), *source.where, *schema.records]))
    names = [name for name in sheet.names if fold(name) in wanted or not is_qualtrics_record(name)]
    responses = without_first_rows(sheet, extra_rows, sheet.names)
    status = next((name for name in sheet.names if fold(name) == "status"), None)
    if status and "status" not in map(fold, source.where):
        responses = _real_responses(responses, status)
    wordings = {name: str(cell) for name, cell in top[0].items()} if extra_rows else {}
    return replace(without_first_rows(responses, 0, names), layout="qualtrics", wordings=wordings)


def _real_responses(sheet: Sheet, status: str) -> Sheet:
    """Return a Qualtrics export without the rows that its `status` column marks as no one's response."""
    pieces, left_out = [], 0
    for piece in sheet.pieces():
        cells = as_text(piece.read([status])[status].combine_chunks())
        is_unreal = pc.match_substring_regex(cells, _QUALTRICS_NO_RESPONSE, ignore_case=True).fill_null(False)
        kept = np.flatnonzero(~np.asarray(is_unreal))
        left_out += piece.rows - len(kept)
        if len(kept):
            pieces.append(RowSubset(piece, kept))
    if not left_out:
        return sheet
    if not pieces:
        raise UserError(
            f"{sheet.label} holds only previews, tests and spam. "
            f"To read them all the same, set `where: {{{status}: (filled)}}`."
        )
    return replace(with_pieces(sheet, pieces), remarks=[f"previews, tests and spam left out: {left_out:,}"])


_OF_LINES: dict[str, Callable[[TextFile, list[str], Source, Schema], Sheet | None]] = {
    "trec": trec.open_trec,
    "cornac": _open_cornac,
    "trec-eval": trec.open_trec_eval,
    mind.MIND: mind.open_leaderboard,
}
_OF_COLUMNS: dict[str, Callable[[Sheet, Source, Schema], Sheet | None]] = {
    "beir": _read_beir,
    mind.MIND: mind.read_behaviors,
    "spark-als": _read_spark_als,
    "qualtrics": _read_qualtrics,
}
KNOWN_FORMATS = list(_OF_LINES | _OF_COLUMNS)


def open_known_text(file: TextFile, source: Source, schema: Schema) -> Sheet | None:
    """A text file in a known format that is no ordinary table, if it is one."""
    lines = file.first_lines()
    for name, reader in _OF_LINES.items():
        if source.format in (None, name) and (sheet := reader(file, lines, source, schema)):
            return sheet
    return None


def as_known_format(sheet: Sheet, source: Source, schema: Schema) -> Sheet:
    """The sheet as a known format reads it, or unchanged if it is in none."""
    for name, reader in _OF_COLUMNS.items():
        allowed = source.format in (None, "csv", "tsv", name) and not sheet.layout
        if allowed and (known := reader(sheet, source, schema)):
            return known
    if source.format in KNOWN_FORMATS and sheet.layout != source.format and source.format != "trec":
        raise UserError(f"{sheet.label} is not laid out as `format: {source.format}` says.")
    return sheet
