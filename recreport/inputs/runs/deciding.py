"""Which column orders a run's lists. Where another would order them otherwise, the user is asked."""

from typing import Any

import numpy as np

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import GRADE, IGNORED, SCORE, WEIGHT, fold, listed, named_roles
from recreport.inputs.schemas import RUN
from recreport.inputs.spare import may_be_numbers, spare_head, varying_numbers
from recreport.inputs.table import read_columns
from recreport.study import Source

_LIST_KEYS = ("user", "request", "sample", "system", "repetition", "period")
_MOST_CHOICES = 4


def ordering_roles(sheet: Sheet, roles: dict[str, str], source: Source) -> dict[str, str]:
    """A run's roles, without a rank that was only recognised beside a score that the study names."""
    named = named_roles(source.columns, RUN, sheet.label)
    if "score" in named and "score" in roles and "rank" not in named:
        return {role: name for role, name in roles.items() if role != "rank"}
    if not sheet.guessed and "rank" not in roles and "score" not in named:
        _refuse_unnamed_order(sheet, roles, source)
    return roles


def rank_or_score(roles: dict[str, str], source: Source) -> UserError | None:
    """The question to ask if scores disagree with a `position`, which may be where a log showed the item."""
    rank, score = roles.get("rank"), roles.get("score")
    if not (rank and score) or "rank" in named_roles(source.columns, RUN, source.label):
        return None
    if fold(rank) not in ("position", "pos", "order") or GRADE.has_name(score):
        return None
    return ask(
        f"{source.label}: '{rank}' and '{score}' put the lists in different orders.",
        {f"By '{rank}'": {"columns": {"rank": rank}}, f"By '{score}'": {"columns": {"score": score}}},
        source,
    )


def _refuse_unnamed_order(sheet: Sheet, roles: dict[str, str], source: Source) -> None:
    """Neither the written order nor a `rating` is a safe default beside a column that may be the score."""
    score = roles.get("score")
    if (score and not GRADE.has_name(score)) or (head := spare_head(sheet, roles)) is None:
        return
    labels = [name for name in head.others if GRADE.has_name(name) or WEIGHT.has_name(name)]
    names = [name for name in head.others if may_be_numbers(head, name)]
    if not names:
        return
    keys = {role: roles[role] for role in _LIST_KEYS if role in roles}
    table = read_columns(sheet, keys, [*names, *filter(None, [score])])
    owners = [table.ids(role).recode() for role in keys]
    # The order in which the lists would be read: by the recognised score, or as written.
    order = np.lexsort([*([-table.numbers(score)] if score else []), *owners])
    same_list = np.logical_and.reduce([owner[order][1:] == owner[order][:-1] for owner in owners])
    rivals = []
    for name, values in varying_numbers(table, names).items():
        is_whole = not (values % 1 > 0).any()
        if name in labels and is_whole and not SCORE.has_name(name) and np.nanmax(values) <= 1:
            continue  # It is the outcome, in a file that is also the truth.
        steps = np.diff(values[order])[same_list]
        # Scores that fall agree with the order, and so do distances that rise and places that count up.
        against = steps < 0 if fold(name) in ("dist", "distance") else steps > 0
        if against.any() and not (is_whole and (steps == 1).all()):
            rivals.append(name)
    if not rivals:
        return
    readings: dict[str, dict[str, Any]] = {}
    for name in rivals[:_MOST_CHOICES]:
        readings[f"By '{name}', highest first"] = {"columns": {"score": name}}
        readings[f"By '{name}', lowest first"] = {"columns": {"rank": name}}
    usual = f"By '{score}'" if score else "As written"
    readings[usual] = {"columns": {"score": score or IGNORED}}
    raise ask(f"{sheet.label}: {listed(rivals)} could give the order of the lists.", readings, source)
