"""TREC's runs and qrels, and the scores for each topic that `trec_eval -q` prints."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.formats.blocks import Fields, text_sheet
from recreport.inputs.formats.header import is_number
from recreport.inputs.formats.sheet import Place, Sheet, converted, held, positions
from recreport.inputs.formats.text import SPACES, TextFile, is_comment
from recreport.inputs.roles import Rows, Schema
from recreport.study import Source

TREC_RUN = ("user", "sample", "item", "", "score", "system")
QRELS = ("user", "", "item", "grade")
_MEASURE = re.compile(
    r"runid|num_(q|ret|rel\w*)|map\w*|Rprec|bpref|recip_rank|ndcg\w*|(P|recall|success)_\d+"
)
_NO_MEASURES = ("num_ret", "num_rel", "num_rel_ret", "num_nonrel_judged_ret", "relstring")


def is_trec_run(guessed: Sequence[str]) -> bool:
    return tuple(guessed[:5]) == TREC_RUN[:5]


def layout_of(rows: Rows) -> tuple[str, ...] | None:
    """`TREC_RUN` or `QRELS` if most of the rows can be nothing else. A faulty one is reported later."""
    for layout, fits in (TREC_RUN, _is_result), (QRELS, _is_judgment):
        if 2 * sum(map(fits, rows)) > len(rows):
            # In rows of whole numbers, only a second field that is always 0 sets qrels apart.
            return None if layout is QRELS and any(map(_is_interaction, rows)) else layout
    return None


def _is_result(row: Sequence[str]) -> bool:
    if len(row) < 5 or not is_number(row[4]):
        return False
    has_tag = len(row) == 6 and not is_number(row[5]) and is_number(row[1]) and row[3].strip().isdecimal()
    is_marked = re.fullmatch(r"[Qq]\d+", row[1].strip()) and row[3].strip().isdecimal()
    return bool(is_marked or row[1] == "Q0" or (has_tag and (row[1] == "0" or not is_number(row[2]))))


def _is_judgment(row: Sequence[str]) -> bool:
    if len(row) != 4 or not is_number(row[3]) or len(row[3].strip()) > 8:
        return False
    return row[1].strip() in ("0", "Q0") or (is_number(row[1]) and not is_number(row[2]))


def _is_interaction(row: Sequence[str]) -> bool:
    return len(row) == 4 and row[1].strip() not in ("0", "Q0") and all(map(is_number, row[1:]))


def open_trec(file: TextFile, lines: list[str], source: Source, schema: Schema) -> Sheet | None:
    """A run or qrels, if the first lines are that. Any white space parts fields, and `#` starts a comment."""
    numbered = [(at, line.split()) for at, line in enumerate(lines) if line.strip() and not is_comment(line)]
    if not schema.nested or not numbered:
        return None
    rows = [row for _, row in numbered]
    layout, is_named = layout_of(rows), source.format == "trec"
    if is_named:
        layout = layout or (QRELS if len(rows[-1]) == len(QRELS) else TREC_RUN)
    # A header or a title is left to the reader of other tables, which knows their names.
    if layout is None or not (is_named or layout_of(rows[:1])):
        return None
    if layout is TREC_RUN and not schema.ranked and not (is_named or source.columns):
        cause = f"The files may be swapped: the truth, {file.path.name}, holds ranked lists in TREC's format."
        raise ask(cause, {"Every item in it counts": {"format": "trec"}}, source)
    has_header = not any(map(is_number, rows[0]))
    first_line, first = numbered[has_header and len(rows) > 1]
    # trec_eval allows anything after a run's sixth field.
    width = len(QRELS) if layout is QRELS else max(5, min(len(first), len(TREC_RUN)))
    fields = Fields(positions(width), first_line, any_tail=layout is TREC_RUN)
    sheet = text_sheet(replace(file, separator=SPACES, comment="#"), fields)
    if layout is QRELS and not is_named and all(is_number(row[2]) for row in rows if len(row) > 2):
        sheet = _with_zeros_checked(sheet, source)
    # As a run, qrels are the ideal ranking.
    roles = ["score" if role == "grade" and schema.ranked else role for role in layout[:width]]
    return replace(sheet, guessed=roles, layout="trec")


def _with_zeros_checked(sheet: Sheet, source: Source) -> Sheet:
    """Interactions that are sorted by item start as qrels do, if the first item is called 0."""

    def check(data: pa.Table, first: int, place: Place) -> pa.Table:
        if (row := pc.index(pc.is_in(data["2"], pa.array(["0", "Q0"])), False).as_py()) >= 0:
            raise ask(
                f"{place(row)}: the second field is not 0, as it was in the lines before.",
                {"It means nothing, as in qrels": {"format": "trec"}, "It is the item": {"format": "rows"}},
                source,
            )
        return data

    return converted(sheet, sheet.names, check)


def open_trec_eval(file: TextFile, lines: list[str], source: Source, schema: Schema) -> Sheet | None:
    """Lines of a measure, a topic and a value. Those for the topic `all` are summaries."""
    rows = [line.split() for line in lines if line.strip() and not is_comment(line)]
    triples = [row for row in rows if len(row) == 3]
    is_first = bool(triples) and _MEASURE.fullmatch(triples[0][0])
    fits = 2 * len(triples) > len(rows) and (is_first or ["runid", "all"] in (row[:2] for row in triples))
    if "measure" not in schema.known_names or not (fits or source.format == "trec-eval"):
        return None
    names = ["measure", "topic", "value"]
    records = text_sheet(replace(file, separator=SPACES, comment="#"), Fields(names))
    pieces = list(records.pieces())
    data = pa.concat_tables(piece.read(names) for piece in pieces)
    is_score = pc.and_not(
        pc.not_equal(data["topic"], "all"), pc.is_in(data["measure"], pa.array(_NO_MEASURES))
    )
    if not len(kept := pc.indices_nonzero(is_score).to_pylist()):
        raise UserError(f"{records.label} has no scores for single topics. Run trec_eval with -q.")
    scores = data.take(kept)
    if "{system}" not in str(source.path):
        tags = data["value"].filter(pc.equal(data["measure"], "runid")).to_pylist()
        # In outputs that were joined end to end, each run's tag follows its topics.
        ended = pc.cumulative_sum(pc.equal(data["measure"], "runid").cast(pa.int32())).take(kept)
        scores = scores.append_column("system", pa.array([*tags, file.path.stem]).take(ended))
    return replace(held(records.label, scores, lambda row: pieces[0].place(kept[row])), layout="trec-eval")
