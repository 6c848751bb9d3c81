"""From rows that are grouped into lists to batches of lists in their final order."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from recreport.data import Codes, Lists, Truth
from recreport.errors import UserError
from recreport.inputs.columns import Columns
from recreport.inputs.runs import ordering
from recreport.inputs.runs.ties import Lean, Ties, draw_lots, lean_of, refuse_leaning
from recreport.support.ragged import row_of
from recreport.support.threads import in_threads

BATCH_ROWS = 2**19
_HASHES = 2**20
# Lists are taken to have been sorted if chance would put them all in that order as rarely as this.
_BY_CHANCE = 1e-4
_LEAST_SORTED_LISTS = 10
_FIRST_LISTS = 1000
_LEAST_BLOCK = 5
"""Scores in no order rise about every second row, and those of sorted blocks far more rarely."""


@dataclass(frozen=True)
class Rules:
    trec: bool = False
    """Ties go by item id even when the rows are in order."""
    score_may_be_rank: bool = False
    """The column has no name to say which it is."""
    rival_orders: UserError | None = None
    """The question to raise if the scores disagree with the ranks."""
    rising_scores: UserError | None = None
    """The question to raise if the scores rise down every list, as distances do."""
    sorted_ids: UserError | None = None
    """The question to raise if every list is written in the order of its items' ids."""
    time_column: str = ""
    """A column with no role whose name suggests that it holds periods."""
    ties: Ties = Ties()  # noqa: RUF009 - it is frozen


@dataclass(frozen=True)
class Grouped:
    """List `l` answers `request[l]` with the rows `offsets[l]:offsets[l + 1]` of each column."""

    label: str
    request: Codes
    offsets: Codes
    columns: Columns
    id_rank: Callable[[bool], Codes]
    """For each item code, its id's place in the order of text, or if the argument is true, of numbers."""
    item_lots: Callable[[], np.ndarray]
    """For each item code, a random number."""
    blanks: Codes
    """The item codes that stand for a blank."""


def choose_order(rows: Grouped, rules: Rules) -> tuple[Grouped, str]:
    """The rule that orders the lists. It holds for all, even one that is sorted by luck."""
    if rules.sorted_ids and _is_sorted_by_id(rows):
        raise rules.sorted_ids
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
    if rules.rising_scores and not ordering.neighbours(np.less, score, rows.offsets).any():
        steps = np.r_[False, ordering.neighbours(np.greater, score, rows.offsets)]
        if _is_beyond_chance(1 + np.add.reduceat(steps, rows.offsets[:-1], dtype=int)):
            raise rules.rising_scores
    if _LEAST_BLOCK * rises < len(score):
        _refuse_appended_lists(score, rows)
    return rows, "score"


def _refuse_appended_lists(score: np.ndarray, rows: Grouped) -> None:
    """Stop where a list's sorted scores start over and give its items other scores, as a rerun's do.

    Sorting would blend the two runs into a list that neither gave.
    """
    rises = np.r_[False, ordering.neighbours(np.greater, score, rows.offsets)]
    restarts = np.add.reduceat(rises, rows.offsets[:-1], dtype=int)
    in_blocks = (restarts > 0) & (_LEAST_BLOCK * (restarts + 1) <= np.diff(rows.offsets))
    items, rescored = rows.columns["item"][:], 0
    for at in np.flatnonzero(in_blocks)[:_FIRST_LISTS]:
        own = np.arange(rows.offsets[at], rows.offsets[at + 1])
        own = own[~np.isin(items[own], rows.blanks)]
        rescored += len(set(zip(items[own], score[own], strict=True))) > len(set(items[own]))
    if rescored >= _LEAST_SORTED_LISTS:
        raise UserError(
            f"{rows.label} has lists that start over and give the same items other scores, as when a rerun "
            "is appended to the file. Keep one list for each user, or add a `seed` or `sample` column."
        )


def _is_beyond_chance(lengths: Codes) -> bool:
    """Whether lists with these numbers of distinct values would hardly all be in order by luck."""
    return sum(math.lgamma(length + 1) for length in lengths.tolist()) > -math.log(_BY_CHANCE)


def _is_sorted_by_id(rows: Grouped) -> bool:
    """Whether the items ascend in every list, as a database returns them when it is asked for no order."""
    offsets = rows.offsets[: _FIRST_LISTS + 1]
    first = rows.columns["item"][: offsets[-1]]
    for as_numbers in (False, True):
        place = rows.id_rank(as_numbers)
        if ordering.neighbours(np.less, place[first], offsets).any():
            continue
        item = rows.columns["item"][:]
        if not ordering.neighbours(np.less, place[item], rows.offsets).any():
            # One list that everyone gets, or a few typed as an example, may well be in that order.
            distinct = {frozenset(own.tolist()) for own in np.split(first, offsets[1:-1])}
            lengths = np.array([len(own) for own in distinct if len(own) > 1])
            return len(lengths) >= _LEAST_SORTED_LISTS and _is_beyond_chance(lengths)
    return False


def _refuse_shuffled_ranks(values: np.ndarray, rows: Grouped) -> None:
    lengths, least = np.diff(rows.offsets), np.minimum.reduceat(values, rows.offsets[:-1])
    spans = np.maximum.reduceat(values, rows.offsets[:-1]) - least + 1
    if np.mean((spans == lengths) & (least == least[0])) > 0.5 and least[0] in (0, 1):
        raise UserError(
            f"{rows.label} has no header, and its third column could hold ranks or scores. "
            "Say which with `columns: {rank: 3}` or `columns: {score: 3}`."
        )


def batches(rows: Grouped, rule: str, rules: Rules, truth: Truth) -> Iterator[Lists]:
    """About `BATCH_ROWS` rows at a time, which fit the processor's cache, cut between requests."""
    starts = np.r_[0, np.flatnonzero(np.diff(rows.request)) + 1]
    cuts = starts[np.flatnonzero(np.diff(rows.offsets[starts] // BATCH_ROWS, prepend=-1))].tolist()
    spans = map(slice, cuts, [*cuts[1:], len(rows.request)])
    leans = []
    for batch, lean in in_threads(lambda span: _finish(rows, span, rule, rules, truth), spans):
        leans.append(lean)
        yield batch
    refuse_leaning(Lean(*np.sum(leans, axis=0)), rows.label)


def _finish(rows: Grouped, span: slice, rule: str, rules: Rules, truth: Truth) -> tuple[Lists, Lean]:
    """A batch in its final order, and where its relevant items stand among ties that are left unsettled."""
    bounds, requests = rows.offsets[span.start : span.stop + 1], rows.request[span]
    offsets = bounds - bounds[0]
    columns = {role: column[bounds[0] : bounds[-1]] for role, column in rows.columns.items()}
    audit: Counter[str] = Counter()
    lean, written = Lean(), None
    role = next((role for role in ("rank", "score") if role in columns), None)
    no_worse = np.less_equal if role == "rank" else np.greater_equal
    if role and ordering.neighbours(no_worse, key := columns[role], offsets).any():
        if ordering.neighbours(np.less if role == "rank" else np.greater, key, offsets).any():
            descending = np.negative if key.dtype.kind == "f" else np.invert
            written = ordering.sort_within(key if role == "rank" else descending(key), offsets)
            columns = {name: column[written] for name, column in columns.items()}
        tied = ordering.neighbours(np.equal, columns[role], offsets)
        if tied.any() and (
            _are_copies(tied, columns["item"]) or (role == "rank" and _are_merged_lists(tied, offsets))
        ):
            columns, offsets = _without_copies(columns, tied, offsets, rows.label, rules.time_column)
            tied = tied[:0]
        elif tied.any() and len(copies := _copies_among_ties(tied, columns["item"], offsets)):
            kept = np.delete(np.arange(offsets[-1]), copies)
            columns, offsets = (
                {name: one[kept] for name, one in columns.items()},
                np.searchsorted(kept, offsets),
            )
            written = None if written is None else written[kept]
            tied = ordering.neighbours(np.equal, columns[role], offsets)
        if tied.any():
            at, tie = ordering.tied_rows(tied)
            audit["tied_positions"], item = len(at), columns["item"][at]
            if rules.ties.rule is None and rule == "rows_and_score":
                lean = lean_of(tie, _are_relevant(np.repeat(requests, np.diff(offsets))[at], item, truth))
                audit["ties_sorted_by_id"] = len(at) * _ties_follow_ids(item, tie, rows)
            else:
                if rules.ties.rule == "random":
                    place = draw_lots(rows.item_lots()[item], np.repeat(requests, np.diff(offsets))[at])
                elif rules.ties.rule == "best":
                    place = 1 - _are_relevant(np.repeat(requests, np.diff(offsets))[at], item, truth)
                elif rules.ties.rule == "written":
                    place = at if written is None else written[at]
                else:
                    place = -rows.id_rank(False)[item]
                order = np.arange(offsets[-1])
                order[at] = at[np.argsort((tie << 32) + place)]
                columns = {name: column[order] for name, column in columns.items()}
    if role == "rank":
        audit["lists_skipping_ranks"] = _count_skipping(columns["rank"], offsets)
    if rules.rival_orders and ordering.neighbours(np.greater, columns["score"], offsets).any():
        raise rules.rival_orders
    item, audit["repeats"] = ordering.mark_repeats(columns["item"], offsets)
    score, sd = (_floats(columns.get(role)) for role in ("score", "score-sd"))
    return Lists(requests, offsets, item, score, sd, +audit), lean


def _ties_follow_ids(item: Codes, tie: Codes, rows: Grouped) -> bool:
    """Whether every tie is written in the order of its ids, as after a sort by score and then by item."""
    same = tie[1:] == tie[:-1]
    steps = (np.diff(rows.id_rank(as_numbers)[item])[same] for as_numbers in (False, True))
    is_sorted = any((step >= 0).all() or (step <= 0).all() for step in steps)
    return is_sorted and _is_beyond_chance(np.bincount(tie)[:_FIRST_LISTS])


def _count_skipping(rank: np.ndarray, offsets: Codes) -> int:
    """How many of these sorted lists lack rows between their ends. Ranks such as 10, 20, 30 lack none."""
    span = rank[offsets[1:] - 1].astype(np.float64) - rank[offsets[:-1]]
    count = int(np.count_nonzero(span >= np.diff(offsets)))
    return count if count and (np.diff(rank) == 1).any() else 0


def _are_relevant(request: Codes, item: Codes, truth: Truth) -> ordering.Mask:
    first, stop = int(request.min()), int(request.max()) + 1
    bounds = truth.offsets[first : stop + 1]
    owner, held_out = np.repeat(np.arange(first, stop), np.diff(bounds)), truth.item[bounds[0] : bounds[-1]]
    # A table of hashed pairs rules out most rows much sooner than a search does.
    hashed = np.zeros(_HASHES, bool)
    hashed[_hash(owner, held_out)] = True
    is_relevant = hashed[_hash(request, item)]
    rows, relevant = np.flatnonzero(is_relevant), owner << 32 | held_out
    pairs = request[rows].astype(np.int64) << 32 | item[rows]
    is_relevant[rows] = relevant.take(np.searchsorted(relevant, pairs), mode="clip") == pairs
    return is_relevant


def _hash(request: Codes, item: Codes) -> Codes:
    return (request.astype(np.int32, copy=False) * 40_503 + item) & (_HASHES - 1)


def _floats(values: np.ndarray | None) -> np.ndarray | None:
    return values if values is None or values.dtype.kind == "f" else values.astype(np.float64)


def _are_copies(tied: ordering.Mask, item: Codes) -> bool:
    """Whether only an item's own copies share its rank or score, as when a few users were saved again."""
    return bool((item[1:][tied] == item[:-1][tied]).all())


def _copies_among_ties(tied: ordering.Mask, item: Codes, offsets: Codes) -> Codes:
    """The later rows of lists that were saved again whole, where different items tie too.

    Among ties, the repeat of a single item may be the system's own. So may those of a list with one score.
    """
    follows = np.r_[False, tied]
    is_doubled = np.logical_and.reduceat(follows | np.r_[tied, False], offsets[:-1])
    is_doubled &= np.add.reduceat(~follows, offsets[:-1], dtype=int) > 1
    owner = row_of(offsets)
    at = np.flatnonzero(is_doubled[owner])
    pairs = np.cumsum(~follows[at]) << 32 | item[at]
    _, first, counts = np.unique(pairs, return_index=True, return_counts=True)
    is_doubled[owner[at[first[counts == 1]]]] = False
    later = np.delete(at, first)
    return later[is_doubled[owner[later]]]


def _are_merged_lists(tied: ordering.Mask, offsets: Codes) -> bool:
    """Ranks made from tied scores repeat here and there. In lists that ran together, every rank does."""
    follows = np.r_[False, tied]
    shared = np.add.reduceat(follows | np.r_[tied, False], offsets[:-1], dtype=int) == np.diff(offsets)
    ranks = np.add.reduceat(~follows, offsets[:-1], dtype=int)
    return bool(np.mean(shared & (ranks > 1)) > 0.5)


def _without_copies(
    columns: dict[str, np.ndarray], tied: ordering.Mask, offsets: Codes, label: str, time_column: str
) -> tuple[dict[str, np.ndarray], Codes]:
    """The columns and offsets of lists that were saved several times, each once. Lists that differ stop."""
    if (tied & ordering.neighbours(np.not_equal, columns["item"], offsets)).any():
        offer = (
            f" If each '{time_column}' is a period, give `columns: {{period: {time_column}}}` "
            "for each file that has this column, the truth included."
        )
        raise UserError(
            f"{label} gives each rank several times for one user, so it seems to hold several lists. "
            "Name the period, system, request, sample or repetition column that tells them apart "
            f"with `columns:`, or keep one list, as in `where: {{epoch: 50}}` or, for a history table's "
            f"current rows, `where: {{valid_to: (blank)}}`.{offer if time_column else ''} "
            "If ranks start again on each page of one list, number them through."
        )
    kept = np.flatnonzero(np.r_[True, ~tied])
    return {role: column[kept] for role, column in columns.items()}, np.searchsorted(kept, offsets)
