"""Tables with no header whose values do not fit the usual order of columns. The user is asked."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from recreport.inputs.asking import ask
from recreport.inputs.formats.header import is_number
from recreport.inputs.roles import IGNORED, Rows
from recreport.study import Source

# Fewer steps than this may all go one way by chance.
_TELLING_STEPS = 6
_HIGHEST_JUDGMENT = 10


def refuse_rival_positions(rows: Rows, roles: Sequence[str], source: Source, ranked: bool) -> None:
    """Ask if the first `rows` fit other roles as well as the usual `roles`, unless the study settles it."""
    rows = [[cell.strip() for cell in row] for row in rows if len(row) >= len(roles)]
    if len(roles) < 3 or roles[1] != "item" or not rows:
        return
    named = {role.casefold() for role in source.columns}
    by_user = defaultdict(list)
    for row in rows:
        by_user[row[0]].append(row)
    lists = list(by_user.values())
    may_move_item = "item" not in named and source.format != "rows"
    readings: dict[str, dict[str, int | str]]
    if ranked and may_move_item and _has_rank_before_item(lists):
        readings = {"User, rank, item": {"rank": 2, "item": 3}, "User, item, number": {"item": 2}}
    elif ranked and not named & {"rank", "score"} and "rank" not in roles and _has_rising_fractions(lists):
        readings = {
            "The third column is a distance, lowest first": {"rank": 3},
            "It is a score, highest first": {"score": 3},
        }
    elif ranked or min(map(len, rows)) < 4 or named & {"grade", "weight"}:
        return
    elif roles[2] == "timestamp" and len({row[3] for row in rows if is_number(row[3])}) > 1:
        readings = {"The fourth column is the grade": {"grade": 4}, "Every row counts": {"grade": IGNORED}}
    elif may_move_item and roles[2] == "grade" and _may_be_qrels(rows):
        readings = {"Topic, round, item, grade": {"item": 3, "grade": 4}, "User, item, numbers": {"item": 2}}
    else:
        return
    cause = f"{source.label} has no column names, and its columns can be read in several ways."
    raise ask(cause, {meaning: {"columns": columns} for meaning, columns in readings.items()}, source)


def _third_steps(lists: Sequence[Rows]) -> list[float]:
    """How the third column changes from each row to the user's next. It is empty unless all are numbers."""
    try:
        numbers = [[float(row[2].replace(",", ".")) for row in rows] for rows in lists]
    except ValueError:
        return []
    return [after - before for own in numbers for before, after in pairwise(own)]


def _has_rising_fractions(lists: Sequence[Rows]) -> bool:
    steps = _third_steps(lists)
    rising = sum(step > 0 for step in steps)
    return rising >= _TELLING_STEPS and min(steps) >= 0 and any(step % 1 for step in steps)


def _has_rank_before_item(lists: Sequence[Rows]) -> bool:
    """Whether the second column counts through each list, while the third is ids in no order."""
    cells = [row for rows in lists for row in rows]
    if not all(row[1].isdecimal() and (row[2].isdecimal() or not is_number(row[2])) for row in cells):
        return False
    # The rows of a list may be scattered beyond the sample, so ranks need only be few and start low.
    seconds = {int(row[1]) for row in cells}
    is_counted = min(seconds) <= 1 and len(seconds) == max(seconds) - min(seconds) + 1
    steps = _third_steps(lists)
    is_ordered = bool(steps) and (min(steps) >= 0 or max(steps) <= 0)
    return is_counted and not is_ordered and len({row[2] for row in cells}) >= len(seconds) > 1


def _may_be_qrels(rows: Rows) -> bool:
    """Whether the fourth column could be judgments, and the third is more like items than the second is."""
    if not all(row[3].lstrip("-").isdecimal() and int(row[3]) <= _HIGHEST_JUDGMENT for row in rows):
        return False
    with_second, with_third = (len({(row[0], row[at]) for row in rows}) for at in (1, 2))
    return with_third > with_second or len({row[2] for row in rows}) > len({row[1] for row in rows})
