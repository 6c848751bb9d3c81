"""What only some studies ask of their tables: columns of scores, ratings, and facts about items."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.errors import UserError
from recreport.explanations.data import ExplainedPairs
from recreport.explanations.inputs.files import OpenedFile, open_table
from recreport.explanations.inputs.markers import OPENING_THOUGHTS
from recreport.explanations.inputs.replies import plain_scores
from recreport.inputs.cells import id_cells
from recreport.inputs.ids import UNKNOWN
from recreport.inputs.matching import match
from recreport.inputs.roles import ITEM, Role, Schema
from recreport.inputs.spare import is_bookkeeping, spare_head
from recreport.inputs.table import Table
from recreport.stats.stray_codes import codes_off_scale
from recreport.study import Source

SCORE_PREFIX = "measure "
"""Starts the role of a column that the study names as a measure."""
SCORE_FIELDS = ("score", "rating", "grade")
RATING = Role("rating", ("stars",), ("true_rating", "overall"))
_OUT_OF = r"\s*(?:/|out of)\s*(?P<top>\d+)$"
_DRESSED = (
    r"(?i)^[*\s]*(?:(?:final |overall )?(?:score|rating|grade)[*\s]*(?::- |[:=]| [-–—] )|\[result\])?[*\s\[]*"
    r"(-?\d+(?:[.,]\d+)?)[*\]]*(\s*(?:/|out of)\s*\d+)?[*\s\]]*\.?$"
)
"""A cell that holds one score, as a judge is told to write it: `Score: 4`, `Rating: [[4]]` or `**4**`."""
_REASONED = (
    r"(?is)^.*(?:\[result\]\s*(\d+(?:\.\d+)?)|\[\[(\d+(?:\.\d+)?)\]\]|\\boxed\{(\d+(?:\.\d+)?)\}\$*)[*\s.]*$"
)
"""Reasoning that ends in a marked score, as the prompts of Prometheus and MT-Bench ask."""
_SCORE_LABEL = r"(?i)(?:score|rating|grade|[)\]])\**:"
_SCORE_MARK = r"(?i)\[result\]|\[\[|\\boxed"
_ABOUT_THE_REPLY = re.compile(r"(?i)confidence|certainty|(\w+_)?(id|tokens)|latency(_m?s)?")
_REPLY = r"(?s)\pL.*\d|\d.*\pL"
_SENTENCE = r"\pL{2}\S*\s+\S+\s+\S"
_SEVERAL = r"^\[[\d.]+(?:,? [\d.]+|,[\d.]+)+\]$"
_PASS, _FAIL = "(?i)^pass(ed)?$", "(?i)^fail(ed)?$"
_AS_DATE = r"(?i)^\d\d?-(?:mar|apr|may|jul|oct)$"
"""What a spreadsheet makes of a score out of 3, 4, 5, 7 or 10."""
_FACTS = Schema([ITEM, Role("facts", ("fact",), ("description", "text", "item_description"))])


def with_scores(schema: Schema, measures: Sequence[str], needs_rating: bool) -> Schema:
    """Return the schema with a role for each column that is named as a measure, and for the rating."""
    roles = [Role(SCORE_PREFIX + name.lower(), (name,)) for name in measures] + [RATING] * needs_rating
    return replace(schema, optional=[*roles, *schema.optional])


def score_cells(table: Table, role: str) -> Floats:
    """Return a column's scores, where `4/5` is 4. `refuse_mixed_scales` checks that this is safe."""
    if table.has_text(role):
        if (row := pc.index(pc.match_substring_regex(table.text(role), _AS_DATE), True).as_py()) >= 0:
            table.fail(
                row,
                role,
                "a spreadsheet may have made this date of a score such as 4/5. Save plain numbers",
            )
        _refuse_doubtful_minus(table, role)
        scores = pc.replace_substring_regex(_bare(table, role), _OUT_OF, "")
        grades = pc.unique(scores).drop_null()
        if len(grades) > 1 and pc.all(pc.match_substring_regex(grades, r"^\pL[\pL ]*$")).as_py():
            is_other = pc.invert(pc.match_substring_regex(scores, f"{_PASS}|{_FAIL}"))
            row = pc.index(is_other, True).as_py()
            row = row if row >= 0 else pc.index(scores.is_valid(), True).as_py()
            problem = "is not a number. Write each grade as a number, or as PASS or FAIL"
            table.fail(row, role, f"'{scores[row].as_py()[:40]}' {problem}")
        if (row := pc.index(pc.match_substring_regex(scores, _SENTENCE), True).as_py()) >= 0:
            problem = "is not a number. Write one score in each cell, and leave it blank if the judge failed"
            table.fail(row, role, f"'{' '.join(scores[row].as_py().split())[:40]}' {problem}")
        if (row := pc.index(pc.match_substring_regex(scores, _SEVERAL), True).as_py()) >= 0:
            table.fail(row, role, f"'{scores[row].as_py()[:40]}' is several scores. Write their mean")
        table = replace(table, data=pa.table({table.roles[role]: scores}))
    return table.numbers(role, blanks=True)


def _refuse_doubtful_minus(table: Table, role: str) -> None:
    """Some write ":-" for a colon. It is surely a minus only where other scores touch their colon too."""
    cells = table.text(role)
    dashed, touching = (pc.match_substring_regex(cells, rf"{_SCORE_LABEL}{sign}\d") for sign in ("-", ""))
    if (row := pc.index(dashed, True).as_py()) >= 0 and not pc.any(touching).as_py():
        table.fail(row, role, "the dash in ':-' may be punctuation or a minus sign. Save plain numbers")


def scores_in_replies(replies: pa.Array) -> Floats:
    """Return the score that each of a judge's replies states, or NaN where it has no single one."""
    scores = pc.replace_substring_regex(_undressed(replies), _OUT_OF, "")
    is_number = pc.match_substring_regex(scores, r"^-?\d+(\.\d+)?$")
    return np.asarray(pc.if_else(is_number, scores, None).cast(pa.float64()))


def _bare(table: Table, role: str) -> pa.Array:
    return _undressed(table.text(role))


def _undressed(cells: pa.Array) -> pa.Array:
    # A score that the judge only weighed in its reasoning is not its answer.
    cells = pc.replace_substring_regex(cells, OPENING_THOUGHTS, r"\1")
    if pc.any(pc.match_substring(cells, "{")).as_py():
        cells = pa.array([cell and _from_json(cell) for cell in cells.to_pylist()], cells.type)
    # Alone or among numbers, "failed" may be the judge's own failure and no score.
    has_pass = pc.any(pc.match_substring_regex(cells, _PASS)).as_py()
    if has_pass and pc.all(pc.match_substring_regex(cells, f"{_PASS}|{_FAIL}")).as_py():
        return pc.replace_substring_regex(pc.replace_substring_regex(cells, _PASS, "1"), _FAIL, "0")
    # Several marks may be those of several criteria.
    has_one = pc.equal(pc.count_substring_regex(cells, _SCORE_MARK), 1)
    cells = pc.if_else(has_one, pc.replace_substring_regex(cells, _REASONED, r"\1\2\3"), cells)
    cells = pc.replace_substring_regex(cells, _DRESSED, r"\1\2")
    if pc.any(pc.match_substring_regex(cells, _REPLY)).as_py():
        cells = pa.array(plain_scores(cells.to_pylist()), cells.type)
    return cells


def _from_json(cell: str) -> str:
    """The score in a judge's structured answer, if that has only one."""
    with suppress(ValueError, AttributeError, RecursionError):
        fields = json.loads(re.sub(r"^```(?:json)?|```$", "", cell))
        (score,) = (value for key, value in fields.items() if key.lower() in SCORE_FIELDS)
        # Another number may be the top of the scale, or a second criterion.
        others = (value for key, value in fields.items() if not _ABOUT_THE_REPLY.fullmatch(key))
        if score is not None and sum(isinstance(value, int | float) for value in others) <= 1:
            return str(score)
    return cell


def refuse_mixed_scales(tables: Sequence[Table], role: str) -> None:
    """Stop unless scores such as `4/5` are on one scale in every file, along with any plain numbers."""
    tables = [table for table in tables if role in table]
    if not (tops := set().union(*(_tops(table, role) for table in tables))):
        return
    for table in tables:
        scores, top = score_cells(table, role), min(tops)
        is_plain = ~np.asarray(pc.match_substring_regex(_bare(table, role), _OUT_OF).fill_null(True))
        may_be_shares = ((scores[is_plain] > 0) & (scores[is_plain] < 1)).any() and top > 1
        if _tops(table, role) - {top} or (scores > top).any() or may_be_shares:
            raise UserError(
                f"{table.label}: some scores in '{table.roles[role]}' may not be out of {top}, as others "
                "are. Put every system's scores on one scale."
            )


def states_scale(tables: Sequence[Table], role: str) -> bool:
    """Whether a file has these scores, and each of them says what it is out of."""
    columns = [
        _bare(table, role).filter(~np.isnan(score_cells(table, role))) for table in tables if role in table
    ]
    return bool(columns) and all(pc.all(pc.match_substring_regex(one, _OUT_OF)).as_py() for one in columns)


def _tops(table: Table, role: str) -> set[int]:
    """What the column's scores say that they are out of."""
    return {int(one["top"]) for one in pc.extract_regex(_bare(table, role), _OUT_OF).drop_null().to_pylist()}


def without_failure_codes(pairs: ExplainedPairs, judged: Iterable[str]) -> ExplainedPairs:
    """Return the pairs with a blank where a judge's score is a code, such as −1 among scores of 1 to 5."""
    systems, readings = dict(pairs.systems), list(pairs.readings)
    for name in map(str.lower, judged):
        columns = {system: own.scores[name] for system, own in systems.items() if name in own.scores}
        codes = codes_off_scale(list(columns.values())) if columns else []
        for system, scores in columns.items():
            if (is_code := np.isin(scores, codes)).any():
                blanked = systems[system].scores | {name: np.where(is_code, np.nan, scores)}
                systems[system] = replace(systems[system], scores=blanked)
                readings.append(
                    f"{is_code.sum():,} of {system}'s scores in '{name}' are codes such as −1 or 99, "
                    "and count as blanks"
                )
    return replace(pairs, systems=systems, readings=readings)


def unused_scores(file: OpenedFile) -> list[str]:
    """Return the file's columns of numbers that have no role, and that could be a judge's scores."""
    if file.sheet is None or (head := spare_head(file.sheet, file.table.roles)) is None:
        return []
    names = (name for name in head.others if not (is_bookkeeping(name) or RATING.has_name(name)))
    return [name for name in names if head.is_numeric(name)]


def read_facts(source: Source, items: pa.Array | None) -> tuple[pa.Array, str]:
    """Return the facts about each of `items` as one text, or null, and how the file was read."""
    if items is None:
        raise UserError(f"Matching {source.label} needs user and item columns in the explanations.")
    file = open_table(source, _FACTS)
    by_item: dict[str, dict[str, None]] = {}
    names, facts = id_cells(file.table, "item").to_pylist(), file.table.text("facts").to_pylist()
    for item, fact in zip(names, facts, strict=True):
        if fact:
            by_item.setdefault(item, {})[fact if fact[-1] in ".!?。！？" else f"{fact}."] = None
    if not by_item:
        raise UserError(f"{source.label} holds no facts.")
    rows = match(items, pa.array(list(by_item), items.type), "The explanations' table", source.label, "item")
    texts = pa.array([" ".join(own) for own in by_item.values()], pa.string())
    return texts.take(pa.array(rows, mask=rows == UNKNOWN)), file.describe()
