"""Notice a truth and a run that were given in each other's place."""

from collections import Counter
from contextlib import suppress

import numpy as np

from recreport.errors import UserError
from recreport.inputs import roles
from recreport.inputs.formats.nested import POSITION
from recreport.inputs.formats.opening import reading
from recreport.inputs.formats.sheet import RowPlace, Sheet
from recreport.inputs.formats.trec import QRELS, is_trec_run
from recreport.inputs.roles import Schema, fold
from recreport.inputs.schemas import INTERACTIONS, RUN
from recreport.inputs.table import Table, open_with_roles
from recreport.study import Source

_GRADE_NAMES = Schema([roles.GRADE]).known_names
_HELD_OUT_NAMES = Schema([roles.GRADE, roles.TIMESTAMP]).known_names


def refuse_swapped(truth: Source, run: Source, sheet: Sheet, found: dict[str, str]) -> None:
    """`sheet` and `found` are the run as opened. Each file's first rows must look like the other kind."""
    if is_trec_run(sheet.guessed) or run.columns.keys() & {"rank", "score"}:
        return
    evident = False
    # A file that cannot be read gets its own message later.
    with suppress(UserError):
        if _are_qrels(run, sheet) or ("rank" not in found and _is_held_out(_head(sheet, found))):
            lists, rows = _head(*open_with_roles(truth, RUN)), _head(sheet, found)
            # Whole-number scores, such as counts, could be grades. Then order and lengths must tell.
            jumbled = "score" in rows and len(_lengths(rows)) > 2 and not _is_in_order(rows)
            evident = _is_ranked(lists, whole_scores=jumbled)
    if evident:
        raise UserError(
            f"The truth and a run look swapped: the truth, {truth.label}, holds ranked lists, and the run, "
            f"{run.label}, holds unranked interactions. Exchange them, or if they are right, give the run "
            "`columns: {score: NAME}`, or `columns: {score: none}` for its written order."
        )


def _head(sheet: Sheet, found: dict[str, str]) -> Table:
    with reading(sheet.label):
        if (head := sheet.head()) is None:
            raise UserError(f"{sheet.label} has no rows.")
    return Table(sheet.label, head, found, RowPlace(sheet.label), sheet.guessed)


def _are_qrels(run: Source, sheet: Sheet) -> bool:
    could_be = bool(sheet.guessed) and len(sheet.names) == len(QRELS)
    return could_be and tuple(open_with_roles(run, INTERACTIONS)[0].guessed) == QRELS


def _owners(head: Table) -> list[str]:
    return head.text("request" if "request" in head else "user").to_pylist()


def _lengths(head: Table) -> set[int]:
    """The lists' lengths, but for that of the last, which may go on."""
    counts = list(Counter(_owners(head)).values())
    return set(counts[:-1] or counts)


def _has_grades_for_scores(head: Table) -> bool:
    """Ratings come in whole or half steps, which predictions do not."""
    named = bool(head.guessed) or fold(head.roles["score"]) in _GRADE_NAMES
    scores = head.numbers("score")
    return named and not (scores % 0.5).any() and len(set(scores.tolist())) <= 11


def _is_held_out(head: Table) -> bool:
    if "score" in head:
        return _has_grades_for_scores(head)
    return any(fold(name) in _HELD_OUT_NAMES for name in head.others) or len(_lengths(head)) > 2


def _is_in_order(head: Table) -> bool:
    owners = np.array(_owners(head))
    steps = np.diff(head.numbers("score"))[owners[1:] == owners[:-1]]
    return bool((steps <= 0).all() or (steps >= 0).all())


def _is_ranked(head: Table, whole_scores: bool) -> bool:
    if is_trec_run(head.guessed):
        return True
    if any(fold(name) in _HELD_OUT_NAMES for name in head.others) or len(lengths := _lengths(head)) > 1:
        return False
    if head.roles.get("rank") == POSITION:
        # A truth may keep each user's items in a list too.
        return False
    if "rank" in head:
        # Each list counts its places alike, which the positions of clicks do not.
        return len(set(head.numbers("rank").tolist())) == min(lengths) > 1
    if "score" not in head or min(lengths) == 1:
        return False
    return bool((head.numbers("score") % 0.5).any()) or (whole_scores and _is_in_order(head))
