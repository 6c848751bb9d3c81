"""Which column orders a run's lists. Where another would order them otherwise, the user is asked."""

import re
from typing import Any

import numpy as np

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.formats.nested import POSITION
from recreport.inputs.formats.opening import reading
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.ids import as_text
from recreport.inputs.numbers import BadNumber, as_numbers
from recreport.inputs.period_columns import names_period
from recreport.inputs.roles import GRADE, IGNORED, SCORE, TIME_WORDS, WEIGHT, fold, listed, named_roles
from recreport.inputs.schemas import RUN
from recreport.inputs.spare import is_attribute, is_bookkeeping, may_be_numbers, spare_head, varying_numbers
from recreport.inputs.table import read_columns
from recreport.study import Source
from recreport.support.arrays import distinct_values

LIST_KEYS = ("user", "request", "sample", "system", "repetition", "period")
_DISTANCES = ("dist", "distance")
_COUNTERS = ("idx", "index")
"""Names for a row's number, or else for its place in a list."""
_LAST_RESORTS = {
    "rank": ("rn", "rownum", "rownumber", "slot", "recorder", "recrank", "sortorder", "displayorder"),
    "score": ("modelscore", "finalscore", "recscore", "rankingscore", "affinity", "pctr", "pclick"),
}
"""Names that give the order only where nothing else could. Beside a score they may mean something else."""
# Scores rise so many times running by a chance of under 1 in 10,000.
_LEAST_STEPS = 14


def ordering_roles(sheet: Sheet, roles: dict[str, str], source: Source) -> dict[str, str]:
    """A run's roles, without a rank that was only recognised beside a score that the study names."""
    named = named_roles(source.columns, RUN, sheet.label)
    if "score" in named and "score" in roles and "rank" not in named:
        return {role: name for role, name in roles.items() if role != "rank"}
    is_settled = (
        "score" in named or ("rank" in named and "rank" in roles) or {"rank", "score"} & sheet.roles.keys()
    )
    if not sheet.guessed and not is_settled:
        _ask_if_rank_is_doubtful(sheet, roles, source)
        return _with_agreed_order(sheet, roles, source)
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


def distance_or_score(roles: dict[str, str], source: Source) -> UserError | None:
    """The question to ask if scores rise down every list. A name such as `probability` leaves no doubt."""
    score = roles.get("score")
    if not score or "score" in named_roles(source.columns, RUN, source.label):
        return None
    if fold(score) not in ("score", "scores"):
        return None
    return ask(
        f"{source.label}: column '{score}' rises down every list, as a distance does.",
        {
            "The lowest is best": {"columns": {"rank": score}},
            "The highest is best": {"columns": {"score": score}},
        },
        source,
    )


def ranked_or_not(roles: dict[str, str], source: Source) -> UserError | None:
    """The question to ask if lists that have only their written order are sorted by item id."""
    named = named_roles(source.columns, RUN, source.label)
    if "score" in roles or roles.get("rank", POSITION) != POSITION or named.keys() & {"rank", "score"}:
        return None
    return ask(
        f"{source.label} has no rank or score, and every list is sorted by item id, so the system's order "
        "seems to be lost. If so, save the lists again with their ranks.",
        {"The written order is the system's own": {"columns": {"score": IGNORED}}},
        source,
    )


def time_column(sheet: Sheet, roles: dict[str, str]) -> str:
    """Return the column with no role that is most likely to hold periods, or nothing."""
    spare = [name for name in sheet.names if name not in roles.values() and "period" not in roles]
    worded = [name for word in TIME_WORDS for name in spare if word in words_of(name)]
    return next(iter([*worded, *filter(names_period, spare)]), "")


def _ask_if_rank_is_doubtful(sheet: Sheet, roles: dict[str, str], source: Source) -> None:
    """Ask if the first rows' `rank` is one number a list, as a GPU's is, or runs against the score.

    pandas ranks the lowest first by default. Lists that are written in such an order may hold distances.
    """
    rank, score = roles.get("rank"), roles.get("score")
    if not (rank and score) or rank == POSITION or (GRADE.has_name(score) and not SCORE.has_name(score)):
        return
    with reading(sheet.label):
        head = sheet.head()
    keys = [roles[role] for role in (*LIST_KEYS, "seed") if role in roles]
    if head is None or not keys or not {rank, score, *keys} <= set(head.column_names):
        return
    try:
        ranks, scores = (as_numbers(head[name]).astype(np.float64) for name in (rank, score))
    except BadNumber:
        return  # The reader names the cell.
    owners = [
        np.asarray(as_text(head[key].combine_chunks()).fill_null("").dictionary_encode().indices)
        for key in keys
    ]

    def steps(*by: Floats) -> tuple[Floats, Floats]:
        order = np.lexsort([*by, *owners])
        same_list = np.logical_and.reduce([np.diff(owner[order]) == 0 for owner in owners])
        return np.diff(ranks[order])[same_list], np.diff(
            np.nan_to_num(scores[order], posinf=1e300, neginf=-1e300)
        )[same_list]

    rank_steps, score_steps = steps(ranks)
    if np.count_nonzero(score_steps) < _LEAST_STEPS:
        return
    if not rank_steps.any():
        doubt = f"'{rank}' is the same all through a list, while '{score}' varies"
    elif (score_steps >= 0).all() and (steps()[0] < 0).any():
        doubt = f"'{rank}' puts the lowest '{score}' first"
    else:
        return
    readings = {
        f"By '{score}', highest first": {"columns": {"score": score}},
        f"By '{rank}'": {"columns": {"rank": rank}},
    }
    raise ask(f"{sheet.label}: {doubt}.", readings, source)


def _with_agreed_order(sheet: Sheet, roles: dict[str, str], source: Source) -> dict[str, str]:
    """The roles, unless a column with no role would order the lists otherwise. Then the user is asked.

    A rank is rivalled only by other ranks. A score is also rivalled by fractions that do not describe the
    item, as a price does. The written order, or a `rating`, is rivalled by any numbers.
    """
    score = roles.get("score")
    rank = None if roles.get("rank") == POSITION else roles.get("rank")
    if (head := spare_head(sheet, roles)) is None:
        return roles
    counters = [name for name in head.others if fold(name) in _COUNTERS and not (rank or score)]
    labels = [name for name in head.others if GRADE.has_name(name) or WEIGHT.has_name(name)]
    names = [name for name in head.others if not is_bookkeeping(name) or name in counters]
    # Places such as `#1` and `2nd` do not look like numbers, but are read as them.
    names = [name for name in names if may_be_numbers(head, name) or varying_numbers(head, [name])]
    has_order = bool(rank or (score and not GRADE.has_name(score)))
    if has_order:
        names = [name for name in names if name not in labels]
    if rank:
        # This spares a large run with further scores from being read twice.
        fractions = [name for name, values in varying_numbers(head, names).items() if (values % 1 > 0).any()]
        names = [name for name in names if name not in fractions]
    if not names:
        return roles
    keys = {role: roles[role] for role in LIST_KEYS if role in roles}
    table = read_columns(sheet, keys | {"item": roles["item"]}, [*names, *filter(None, [rank or score])])
    owners = [table.ids(role).recode() for role in keys]
    # The order in which the lists would be read: by the recognised rank or score, or as written.
    place = [table.stored_numbers(rank)] if rank else []
    if score and not rank:
        place = [-table.stored_numbers(score, infinite=True).astype(np.float64)]
    order = np.lexsort([*place, *owners])
    same_list = np.logical_and.reduce([owner[order][1:] == owner[order][:-1] for owner in owners])
    list_number = np.r_[0, np.cumsum(~same_list)]
    rivals, lowest_first = [], []
    for name, values in varying_numbers(table, names).items():
        is_whole = not (values % 1 > 0).any()
        steps = np.diff(values[order])[same_list]
        if is_whole and _are_ranks(values[order], list_number) and name not in labels:
            if (steps < 0).any():
                rivals.append(name)
                lowest_first.append(name)
            continue
        if name in counters:
            continue
        if has_order and (rank or is_whole or is_attribute(table.ids("item").recode(), values)):
            continue
        if name in labels and is_whole and not SCORE.has_name(name) and np.nanmax(values) <= 1:
            continue  # It is the outcome, in a file that is also the truth.
        # Scores that fall agree with the order, and so do distances that rise and places that count up.
        against = steps < 0 if fold(name) in _DISTANCES else steps > 0
        if against.any() and not (is_whole and (steps == 1).all()):
            rivals.append(name)
    if not rivals:
        return roles
    if (
        len(rivals) == 1
        and not (score or rank)
        and not named_roles(source.columns, RUN, sheet.label).keys() & {"rank", "score"}
    ):
        role = "rank" if lowest_first else "score"
        if fold(rivals[0]) in _LAST_RESORTS[role]:
            return {key: name for key, name in roles.items() if key != "rank"} | {role: rivals[0]}
    readings: dict[str, dict[str, Any]] = {}
    for name in rivals[:MOST_CHOICES]:
        ends = [("highest", "score"), ("lowest", "rank")]
        for end, role in reversed(ends) if name in lowest_first or fold(name) in _DISTANCES else ends:
            readings[f"By '{name}', {end} first"] = {"columns": {role: name}}
    usual = f"By '{rank or score}'" if rank or score else "As written"
    readings[usual] = {"columns": {"rank": rank} if rank else {"score": score or IGNORED}}
    raise ask(f"{sheet.label}: {listed(rivals)} could give the order of the lists.", readings, source)


def words_of(name: str) -> list[str]:
    """Return the words of `modelVersion` or `model_version`, in lower case."""
    return [word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]


def _are_ranks(values: Floats, list_number: Codes) -> bool:
    """Whether whole numbers could be places: the least is 0 or 1, and none recurs within a list."""
    longest = int(np.bincount(list_number).max())
    # A list that was cut after reranking keeps places from beyond its length.
    if np.isnan(values).any() or values.min() not in (0, 1) or values.max() > 100 * longest:
        return False
    places = list_number * (int(values.max()) + 1) + values.astype(np.int64)
    return len(distinct_values(places)) == len(places)
