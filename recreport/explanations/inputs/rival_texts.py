"""Ask where two columns could be the explanation, as a model's reasoning and its answer can."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from recreport.explanations.inputs.files import TEXT, OpenedFile
from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.roles import fold
from recreport.inputs.spare import is_attribute, spare_head
from recreport.inputs.table import Table, read_columns

_SENTENCE = r"(\S+\s+){3}\S|[\p{Han}\p{Hiragana}]{8}"
_ANSWER = re.compile(r"(final|shown|displayed|visible)\w*|answer|reply|completion")
_OTHER_TEXT = re.compile(
    r"prompt|input|instruction|query|question|context|histor|profile|persona|title|name|descr|summary|plot"
    r"|review|reference|label|expected|ideal|gold|truth|fact|judge|feedback|comment|note|error|source"
    r"|reason|rationale|think|thought"
)
"""Headings that say that their sentences are not the ones shown."""


def refuse_rival_text(file: OpenedFile) -> None:
    """A heading such as `output` says only that a model wrote the column."""
    column = file.table.roles.get("text")
    if not (column and file.sheet) or "text" in map(fold, file.source.columns):
        return
    if (head := spare_head(file.sheet, file.table.roles)) is None:
        return
    names = [name for name in head.others if not head.is_numeric(name)]
    readings = {}
    if fold(column) == "text" and "reference" not in file.table:
        # Beside a `prediction` or `output`, this is as likely to be the review.
        for name in filter(TEXT.has_name, names):
            readings[f"'{name}', with '{column}' as the reference"] = {"text": name, "reference": column}
    if not readings and not file.table.is_numeric("text"):
        is_vague = "expla" not in fold(column)
        names = [
            name
            for name in names
            if (is_vague or _ANSWER.fullmatch(fold(name)))
            and not _OTHER_TEXT.search(fold(name))
            and pc.mean(pc.match_substring_regex(head.text(name), _SENTENCE)).as_py()
        ]
        keys = {role: name for role, name in file.table.roles.items() if role in ("user", "item", "text")}
        if names:
            table = read_columns(file.sheet, keys, names)
            readings = {f"'{name}'": {"text": name} for name in names if _could_explain(table, name)}
    if readings:
        rival = next(iter(readings.values()))["text"]
        choices = [*list(readings.items())[: MOST_CHOICES - 1], (f"'{column}'", {"text": column})]
        cause = f"{file.table.label}: both '{rival}' and '{column}' could be the explanation."
        raise ask(cause, {words: {"columns": columns} for words, columns in choices}, file.source)


def _could_explain(table: Table, name: str) -> bool:
    """Whether most rows have a sentence of their own, which describes neither the user nor the item."""
    cells = table.text(name)
    if pc.mean(pc.match_substring_regex(cells, _SENTENCE).fill_null(False)).as_py() <= 0.5:
        return False
    if not pa.types.is_nested(table.column("text").type) and cells.equals(table.text("text")):
        return False
    codes, owners = table.codes(name), (table.codes(role) for role in ("user", "item") if role in table)
    return bool(codes.any()) and not any(is_attribute(owner, codes) for owner in owners)
