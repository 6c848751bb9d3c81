"""The kinds of table that a study reads, and what their columns usually are when there is no header."""

import re
from collections.abc import Sequence
from dataclasses import replace

from recreport.inputs import roles
from recreport.inputs.formats.header import USER_THEN_ITEMS, is_number
from recreport.inputs.roles import Role, Rows, Schema

_TIME = re.compile(r"\d{9}|\d{1,4}([-/.])\d{1,2}\1\d")
TREC_RUN = ("user", "sample", "item", "", "score", "system")
QRELS = ("user", "", "item", "grade")
UNNAMED_GRADE_LIMIT = 10
"""Past this, a column with no name holds counts or times and not ratings."""


def is_trec_run(guessed: Sequence[str]) -> bool:
    return tuple(guessed[:5]) == TREC_RUN[:5]


def _column(rows: Rows, at: int) -> list[str]:
    return [row[at].strip() for row in rows if at < len(row)]


def _all_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(is_number, cells)) > len(cells)


def _all_times(cells: list[str]) -> bool:
    return bool(cells) and all(_TIME.match(cell) for cell in cells)


def _are_qrels(rows: Rows) -> bool:
    if len(rows[0]) != 4 or _all_times(_column(rows, 3)) or not _all_numbers(_column(rows, 3)):
        return False
    return set(_column(rows, 1)) <= {"0", "Q0"} or not _all_numbers(_column(rows, 2))


def _are_lists(rows: Rows) -> bool:
    """Whether each line is a user and then their items, as LightGCN's data sets are."""
    widths = {len(row) for row in rows}
    if len({row[0] for row in rows}) < len(rows) or max(widths) < 3 or _all_times(_column(rows, 2)):
        return False
    if any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", cell) for cell in _column(rows, 2)) or _all_times(
        _column(rows, 3)
    ):
        return False
    return len(widths) > 2 or max(widths) > 4 or not any(map(is_number, _column(rows, 2)))


def _interaction_columns(rows: Rows) -> tuple[str, ...]:
    if _are_qrels(rows):
        return QRELS
    if _are_lists(rows):
        return USER_THEN_ITEMS
    if _all_times(_column(rows, 2)):
        return "user", "item", "timestamp"
    return "user", "item", "grade", "timestamp" if _all_times(_column(rows, 3)) else ""


def _may_be_ranks(rows: Rows, at: int) -> bool:
    cells = _column(rows, at)
    if not all(cell.isdecimal() for cell in cells):
        return False
    return min(map(int, cells)) <= 1 and len(set(zip(_column(rows, 0), cells, strict=False))) == len(rows)


def _run_columns(rows: Rows) -> tuple[str, ...]:
    if len(rows[0]) >= 5 and (
        _all_numbers(_column(rows, 4)) and (rows[0][1] == "0" or rows[0][1].startswith("Q"))
    ):
        return TREC_RUN
    if len(rows[0]) == 6 and _all_numbers(_column(rows, 4)) and not _all_numbers(_column(rows, 5)):
        return TREC_RUN
    if _are_lists(rows):
        return USER_THEN_ITEMS
    if len(rows[0]) == 4:
        third, fourth = (_may_be_ranks(rows, at) for at in (2, 3))
        if third != fourth:
            return ("user", "item", "rank", "score") if third else ("user", "item", "score", "rank")
    return "user", "item", "score"


INTERACTIONS = Schema(
    [roles.USER, roles.ITEM],
    [roles.GRADE, roles.WEIGHT, roles.TIMESTAMP, roles.REQUEST, roles.SPLIT, *roles.SCENARIO_ROLES],
    _interaction_columns,
    nested=True,
)
RUN = Schema(
    [roles.USER, roles.ITEM],
    [
        roles.RANK,
        roles.SCORE,
        roles.SCORE_SD,
        roles.REQUEST,
        roles.SAMPLE,
        roles.SYSTEM,
        *roles.SCENARIO_ROLES,
    ],
    _run_columns,
    nested=True,
)


def _keyed_by(role: Role, *also: str) -> Role:
    return replace(role, fallbacks=(*role.fallbacks, "id", *also))


def _user_columns(rows: Rows) -> tuple[str, ...]:
    """MovieLens's two layouts, which differ in where gender stands."""
    for at, layout in (1, ("gender", "age")), (2, ("age", "gender")):
        if len(rows[0]) == 5 and set(_column(rows, at)) <= {"M", "F"}:
            return "user", *layout, "occupation", "zip"
    return ("user",)


_GENRES = """unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir
Horror Musical Mystery Romance Sci-Fi Thriller War Western"""
GENRE_FLAGS = _GENRES.split()


def _item_columns(rows: Rows) -> tuple[str, ...]:
    """MovieLens's two layouts: a list of genres, or a flag for each."""
    if len(rows[0]) == 5 + len(GENRE_FLAGS):
        return "item", "title", "release_date", "video_release_date", "url", *GENRE_FLAGS
    return ("item", "title", "genres") if len(rows[0]) == 3 else ("item",)


USERS = Schema([_keyed_by(roles.USER, "qid", "query_id", "topic")], positions=_user_columns)
ITEMS = Schema([_keyed_by(roles.ITEM)], positions=_item_columns)
REQUESTS = Schema([_keyed_by(roles.REQUEST)], [roles.USER], lambda rows: ("request",))
