"""From rows that are grouped into lists to batches of lists in their final order."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from recreport.data import Codes, Lists
from recreport.errors import UserError
from recreport.inputs.columns import Columns
from recreport.inputs.runs import ordering
from recreport.support.threads import in_threads

BATCH_ROWS = 2**19


@dataclass(frozen=True)
class Rules:
    trec: bool = False
    """Ties go by item id even when the rows are in order."""
    score_may_be_rank: bool = False
    """The column has no name to say which it is."""


@dataclass(frozen=True)
class Grouped:
    """List `l` answers `request[l]` with the rows `offsets[l]:offsets[l + 1]` of each column."""

    label: str
    request: Codes
    offsets: Codes
    columns: Columns
    text_rank: Callable[[], Codes]
    """For each item code, its id's place in the order of text."""


def choose_order(rows: Grouped, rules: Rules) -> tuple[Grouped, str]:
    """The rule that orders the lists. It holds for all, even one that is sorted by luck."""
    if "rank" in rows.columns:
        return rows, "rank"
    if "score" not in rows.columns:
        return rows, "rows"
    if rules.trec:
        return rows, "trec"
    score = rows.columns["score"][:]
    rises = np.count_nonzero(ordering.neighbours(np.greater, score, rows.offsets))
    if not rises:
        return rows, "rows_and_score"
    if rules.score_may_be_rank and (score % 1 == 0).all():
        if rises == len(score) - len(rows.request):
            return replace(rows, columns={"item": rows.columns["item"], "rank": score}), "rank"
        _refuse_shuffled_ranks(score, rows)
    return rows, "score"


def _refuse_shuffled_ranks(values: np.ndarray, rows: Grouped) -> None:
    lengths, least = np.diff(rows.offsets), np.minimum.reduceat(values, rows.offsets[:-1])
    spans = np.maximum.reduceat(values, rows.offsets[:-1]) - least + 1
    if np.mean((spans == lengths) & (least == least[0])) > 0.5 and least[0] in (0, 1):
        raise UserError(
            f"{rows.label} has no header, and its third column could hold ranks or scores. "
            "Say which with `columns: {rank: 3}` or `columns: {score: 3}`."
        )


def batches(rows: Grouped, rule: str) -> Iterator[Lists]:
    """About `BATCH_ROWS` rows at a time, which fit the processor's cache, cut between requests."""
    starts = np.r_[0, np.flatnonzero(np.diff(rows.request)) + 1]
    cuts = starts[np.flatnonzero(np.diff(rows.offsets[starts] // BATCH_ROWS, prepend=-1))].tolist()
    spans = map(slice, cuts, [*cuts[1:], len(rows.request)])
    return in_threads(lambda span: _finish(rows, span, keep_ties=rule == "rows_and_score"), spans)


def _finish(rows: Grouped, span: slice, *, keep_ties: bool) -> Lists:
    bounds = rows.offsets[span.start : span.stop + 1]
    offsets = bounds - bounds[0]
    columns = {role: column[bounds[0] : bounds[-1]] for role, column in rows.columns.items()}
    audit: Counter[str] = Counter()
    role = next((role for role in ("rank", "score") if role in columns), None)
    no_worse = np.less_equal if role == "rank" else np.greater_equal
    if role and ordering.neighbours(no_worse, key := columns[role], offsets).any():
        if ordering.neighbours(np.less if role == "rank" else np.greater, key, offsets).any():
            descending = np.negative if key.dtype.kind == "f" else np.invert
            order = ordering.sort_within(key if role == "rank" else descending(key), offsets)
            columns = {name: column[order] for name, column in columns.items()}
        if (tied := ordering.neighbours(np.equal, columns[role], offsets)).any():
            audit["tied_positions"] = int(np.count_nonzero(np.r_[tied, False] | np.r_[False, tied]))
            if role == "rank":
                _refuse_merged_lists(tied, offsets, rows.label)
            if not keep_ties:
                order = ordering.break_ties(tied, columns["item"], rows.text_rank())
                columns = {name: column[order] for name, column in columns.items()}
    item, audit["repeats"] = ordering.mark_repeats(columns["item"], offsets)
    score, sd = (_floats(columns.get(role)) for role in ("score", "score-sd"))
    return Lists(rows.request[span], offsets, item, score, sd, +audit)


def _floats(values: np.ndarray | None) -> np.ndarray | None:
    return values if values is None or values.dtype.kind == "f" else values.astype(np.float64)


def _refuse_merged_lists(tied: np.ndarray, offsets: Codes, label: str) -> None:
    """Ranks made from tied scores repeat here and there. In lists that ran together, every rank does."""
    follows = np.r_[False, tied]
    shared = np.add.reduceat(follows | np.r_[tied, False], offsets[:-1], dtype=int) == np.diff(offsets)
    ranks = np.add.reduceat(~follows, offsets[:-1], dtype=int)
    if np.mean(shared & (ranks > 1)) > 0.5:
        raise UserError(
            f"{label} gives each rank several times for one user, so it seems to hold several lists. "
            "Name the system, request, sample or repetition column that tells them apart with `columns:`."
        )
