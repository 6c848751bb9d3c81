"""Tables that count answers, as `GROUP BY` and pivot tables do, where a row would pass for one answer."""

import re

import numpy as np
import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.roles import fold
from recreport.inputs.spare import varying_numbers
from recreport.inputs.table import Table
from recreport.user_studies.inputs.long import Kind, key_codes
from recreport.user_studies.settings import UserStudy

_COUNTED = "(vote|rating|response|answer|rater|respondent|participant|choice)"
_COUNT = re.compile(
    rf"n|cnt|size|freq(uency)?|tally|{_COUNTED}?count|(n|num|numberof|total|count|countof)?{_COUNTED}s"
)
_SIDE_COUNT = re.compile(r"(n|num)?((up|down)votes|thumbs(up|down)|(dis)?likes)(count)?")
_WHAT_IS_JUDGED = ("system", "first", "second", "user", "item", "text", "explanation-id", "question")


def refuse_tallies(table: Table, kind: Kind, settings: UserStudy) -> None:
    """Stop where a column says how many people gave each row's answer."""
    if kind == "vote" and kind not in table:
        sides = varying_numbers(table, (name for name in table.others if _SIDE_COUNT.fullmatch(fold(name))))
        for name, counts in sides.items():
            if np.nanmax(counts) > 1 and not settings.questions:
                raise _error(table, name)
    asked = set(map(fold, settings.questions))
    names = (name for name in table.others if _COUNT.fullmatch(fold(name)) and fold(name) not in asked)
    judged = [table.roles[role] for role in _WHAT_IS_JUDGED if role in table]
    for name, counts in varying_numbers(table, names).items():
        rest = [one for one in (*table.roles.values(), *table.others) if one != name]
        # `ratings` or `frequency` may itself be a question.
        may_be_answer = len(rest) == len(judged) or (
            fold(name) == "frequency" and np.nanmax(counts) <= settings.scale.high
        )
        if may_be_answer or (counts % 1 > 0).any():
            continue
        # An item's popularity is the same beside every answer, and a tally has no row twice.
        varies = _distinct(table, [*judged, name]) > _distinct(table, judged)
        if varies and _distinct(table, rest) == len(table):
            raise _error(table, name)


def _distinct(table: Table, names: list[str]) -> int:
    if not names:
        return 1
    cells = pa.table({name: table.text(name).fill_null("") for name in names})
    return int(key_codes(cells, *names).max()) + 1


def _error(table: Table, name: str) -> UserError:
    return UserError(
        f"{table.label}: '{name}' seems to count answers, but each row is read as one answer. "
        "Export a row for each answer, with its rater if that is known. "
        f"If '{name}' counts something else, remove it."
    )
