"""What a model logs of itself: lists under altered inputs, explainable pairs, and its aspects' words."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError, nearest
from recreport.explanations.data import CONDITIONS, Probe, Probes
from recreport.explanations.inputs.files import open_table
from recreport.inputs.cells import id_cells, list_cells
from recreport.inputs.failed_texts import NO_TEXT
from recreport.inputs.roles import ITEM, RANK, SCENARIO_ROLES, SCORE, SYSTEM, USER, Role, Schema, fold
from recreport.inputs.scenarios import scenario_codes
from recreport.inputs.table import Table
from recreport.study import Source

_LOGGED = Schema(
    [
        USER,
        Role("explained", ("explained_item", "target", "target_item")),
        Role("condition", fallbacks=("intervention", "test", "variant")),
        replace(ITEM, fallbacks=(*ITEM.fallbacks, "list")),
    ],
    [RANK, SCORE, SYSTEM, *SCENARIO_ROLES],
)
_SPELLINGS = {fold(name): name for name in CONDITIONS} | {
    "necessity": "without",
    "sufficiency": "only",
    "necessityrandom": "without-random",
    "sufficiencyrandom": "only-random",
}
_LEAST_FAILURES = 3
_EXPLAINABLE = Schema(
    [USER, ITEM], [Role("score", ("explainability", "explainable"), ("weight", "value"))], nested=True
)
_ASPECTS = Schema(
    [
        Role("aspect", ("topic",)),
        Role("word", ("term", "token"), ("feature",)),
        Role("weight", fallbacks=("probability", "score", "importance")),
    ]
)


def read_counterfactuals(source: Source, top: int) -> Probes:
    """Return the test that a file of logged lists describes, with each list cut to its `top`.

    A row holds one item of a list, or a whole list. A blank item or an error message is an empty list.
    """
    file = open_table(source, _LOGGED)
    table = file.table
    if "system" in table and len(table.text("system").unique()) > 1:
        raise UserError(f"{table.label} holds lists of several systems. Give it those of one.")
    scenarios, scenario = scenario_codes(table)
    users, items, conditions = (
        id_cells(table, role).to_pylist() for role in ("user", "explained", "condition")
    )
    cells = list_cells(table, "item").to_pylist()
    if table.has_text("item"):
        failed = pc.match_substring_regex(table.text("item"), NO_TEXT).to_pylist()
        cells = [[] if has_failed else cell for cell, has_failed in zip(cells, failed, strict=True)]
    order = np.arange(len(table))
    if by := next((role for role in ("rank", "score") if role in table), None):
        values = table.numbers(by, blanks=True)
        for row in np.flatnonzero(np.isnan(values)).tolist():
            if cells[row]:
                table.fail(row, by, "the value is blank or NaN")
        order = np.argsort(values if by == "rank" else -values, kind="stable")
    known = {typed: _SPELLINGS.get(fold(typed)) for typed in set(conditions)}
    lists: dict[tuple[int, str, str], dict[str, list[str]]] = defaultdict(dict)
    first_row: dict[tuple[int, str, str], int] = {}
    for row in order.tolist():
        if (condition := known[conditions[row]]) is None:
            table.fail(
                row,
                "condition",
                f"'{conditions[row]}' is unknown. {nearest(conditions[row], CONDITIONS)[:-1]}",
            )
        case = int(scenario[row]), users[row], items[row]
        first_row.setdefault(case, row)
        lists[case].setdefault(condition, []).extend(cells[row])
    logged = {condition for by_condition in lists.values() for condition in by_condition}
    if not logged & {"without", "only"}:
        raise UserError(f"{table.label} has no lists for the conditions 'without' or 'only'.")
    if "original" in logged and not any(case[2] in own.get("original", ()) for case, own in lists.items()):
        _refuse_unread_lists(table, cells)
    _empty_failures([ranked for own in lists.values() for ranked in own.values()], set(items))
    probes = []
    for (at, user, item), by_condition in sorted(lists.items()):
        if missing := sorted(logged - by_condition.keys()):
            problem = (
                f"this pair has no list for '{missing[0]}'; for an empty list, write a row with a blank item"
            )
            table.fail(first_row[at, user, item], "condition", problem)
        if item in by_condition.get("original", [item])[:top]:
            cut = {name: ranked[:top] for name, ranked in by_condition.items()}
            probes.append(Probe(user, item, cut, scenario=scenarios[at]))
    return Probes(
        probes, "logged lists", not_recommended=len(lists) - len(probes), readings=[file.describe()]
    )


def _empty_failures(lists: list[list[str]], explained: set[str]) -> None:
    """Among longer lists, a value that recurs but only ever alone, such as `timeout` or −1, is no item."""
    alone = Counter(ranked[0] for ranked in lists if len(ranked) == 1)
    if 2 * alone.total() > len(lists):
        return
    items = explained.union(*(ranked for ranked in lists if len(ranked) > 1))
    for ranked in lists:
        if len(ranked) == 1 and alone[ranked[0]] >= _LEAST_FAILURES and ranked[0] not in items:
            ranked.clear()


def _refuse_unread_lists(table: Table, cells: list[list[str]]) -> None:
    """Stop at lists that hold more than ids, where that may be why no explained item is found in them."""
    for row, items in enumerate(cells):
        if odd := next((item for item in items if re.search(r"[][(){}:,\s]", item)), None):
            problem = f"no original list holds its explained item, and '{odd[:40]}' was read as an id"
            table.fail(row, "item", f"{problem}. Write each list as ids alone, as in `12|7|31`")


def read_explainable(source: Source, above: float) -> tuple[tuple[pa.Array, pa.Array], str]:
    """Return the users and items of the pairs that score `above` a threshold, and how they were read.

    In a file without scores, every pair counts.
    """
    file = open_table(source, _EXPLAINABLE)
    table = file.table
    keep = table.numbers("score") > above if "score" in table else np.ones(len(table), bool)
    users, items = (id_cells(table, role).filter(keep) for role in ("user", "item"))
    rule = (
        f"explainable where the score is above {above:g}" if "score" in table else "every row is explainable"
    )
    return (users, items), file.describe(rule)


def read_aspects(source: Source) -> tuple[dict[str, dict[str, float]], str]:
    """Return each aspect's words with their weights, and how they were read."""
    file = open_table(source, _ASPECTS)
    table = file.table
    names, words = (id_cells(table, role).to_pylist() for role in ("aspect", "word"))
    aspects: dict[str, dict[str, float]] = defaultdict(dict)
    for row, (name, word, weight) in enumerate(
        zip(names, words, table.numbers("weight").tolist(), strict=True)
    ):
        if aspects[name].setdefault(word, weight) != weight:
            table.fail(row, "word", "this word also stands earlier in the aspect, with another weight")
    return aspects, file.describe()
