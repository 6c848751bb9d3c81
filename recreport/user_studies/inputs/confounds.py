"""Ask about a column that changes along with the system, so that it may be what raters responded to."""

import re
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import fold, is_answered
from recreport.inputs.spare import holds_times
from recreport.inputs.table import Table
from recreport.study import Source
from recreport.user_studies.inputs.coding import is_about_coding
from recreport.user_studies.inputs.columns import ANCHORS, ORDER, is_suggestion, suggested_for
from recreport.user_studies.inputs.doubts import DURATION
from recreport.user_studies.inputs.screening import is_about_recruiting

_OF_THE_SYSTEM = re.compile(
    r"system|model|method|algo|condition|treatment|variant|baseline|control|explanation|explainer|generat"
    r"|recommender|llm|prompt|template|style|strategy|checkpoint|config|param|temperature|personali[sz]ed"
    r"|(word|char|token)(s|count)$|length|latency|cost"
    r"|^(cond|arm|(is)?test|run|seed|top[kp]|label|blind(ed)?|engine|provider|stimulus)(id|name|code|label)?$"
)
"""What is part of a system differs with it by design, and only a heading can tell that from a setting."""
_CONDITION = re.compile(
    r"(survey|form|questionnaire|instructions?)(version|revision|id|name)?|version|group|list|block|cell|fl\d+do"
)
"""Where each rater meets one system, these only name the condition."""
_INSTRUMENT = re.compile(
    r"(survey|form|questionnaire|instructions?|guidelines?|rubric|scale)(version|revision)"
    rf"|questionnaire|instructions?|guidelines?|question(text|wording)|{ANCHORS}"
)
_LEAST_RATERS, _LEAST_ROWS, _MOST_VALUES = 5, 10, 4
_MOSTLY, _RARELY = 0.75, 0.1
_LEAST_COPIED = 50
"""Even raters who agree with a model nine times in ten match it so often in a row once in 200 studies."""


class _Met(NamedTuple):
    """The values of a column under which a system was rated, by whom, and in how many rows."""

    system: str
    values: list[str]
    raters: list[str]
    rows: int


def refuse_confounds(table: Table, source: Source, who: str, answered: Collection[str]) -> None:
    """Ask where two systems have no value of some column in common, such as a pool, a form or a device."""
    _refuse_one_sided(table, source)
    _refuse_copied_suggestions(table, source)
    for name in table.others:
        # These have checks of their own.
        is_checked = is_about_coding(name) or any(re.fullmatch(one, fold(name)) for one in (ORDER, DURATION))
        is_known = name in answered or is_checked
        if is_known or pa.types.is_nested(table.column(name).type) or _OF_THE_SYSTEM.search(fold(name)):
            continue
        for one, other in combinations(_met(table, name, who), 2):
            if set(one.values).isdisjoint(other.values) and _parts(table, name, one, other):
                everything = [FILLED, *[BLANK] * (table.text(name).null_count > 0)]
                pair = f"{one.system} and {other.system}"
                cause = (
                    f"the raters of {pair} have no '{name}' in common"
                    if set(one.raters).isdisjoint(other.raters)
                    else f"{pair} were rated under different '{name}'"
                )
                raise ask(
                    f"{table.label}: {cause}, so that may be what differs, and not the systems. "
                    "Mix it across systems.",
                    {"It is part of the system, or cannot matter": {"where": {name: everything}}},
                    source,
                )


def _refuse_one_sided(table: Table, source: Source) -> None:
    """Ask where something that sways raters holds for most of one system's rows, and hardly another's."""
    for name, marked, finding in _influences(table):
        rows = pa.table({"system": table.text("system"), "marked": marked}).drop_null()
        groups = rows.group_by("system", use_threads=False).aggregate(
            [("marked", "mean"), ("marked", "count")]
        )
        shares = {
            one["system"]: one["marked_mean"]
            for one in groups.to_pylist()
            if one["marked_count"] >= _LEAST_ROWS
        }
        most = [system for system, share in shares.items() if share >= _MOSTLY]
        least = [system for system, share in shares.items() if share <= _RARELY]
        if most and least and not is_answered(source, name):
            raise ask(
                f"{table.label}: '{name}' says that {finding} for {most[0]} but not for {least[0]}, "
                "so that may be what differs, and not the systems. Rate all systems alike.",
                {"It is part of the system, or cannot matter": {"where": {name: [FILLED, BLANK]}}},
                source,
            )


def _refuse_copied_suggestions(table: Table, source: Source) -> None:
    """Ask where no rater ever changed a proposed answer, so that the answers may be a model's."""
    for name in table.others:
        if not (answer := suggested_for(table, name)) or is_answered(source, name):
            continue
        if any(pa.types.is_nested(table.column(one).type) for one in (name, answer)):
            continue
        is_same = pc.equal(table.text(name), table.text(answer)).drop_null()
        if len(is_same) >= _LEAST_COPIED and pc.all(is_same).as_py():
            raise ask(
                f"{table.label}: all {len(is_same):,} answers that have a suggestion in '{name}' repeat it, "
                "so they may be a model's and not the raters'. Rate without suggestions.",
                {"Raters checked each one": {"where": {name: [FILLED, BLANK]}}},
                source,
            )


def _influences(table: Table) -> Iterator[tuple[str, pa.Array, str]]:
    if "rater" in table and "user" in table:
        is_own = pc.equal(table.text("rater"), table.text("user"))
        yield table.roles["user"], is_own, "raters judged their own recommendations"
    for name in table.others:
        if is_suggestion(table, name) and not pa.types.is_nested(table.column(name).type):
            yield name, table.text(name).is_valid(), "an answer was suggested"


def _met(table: Table, name: str, who: str) -> list[_Met]:
    cells = pa.table({"system": table.text("system"), "value": table.text(name), "who": table.text(who)})
    groups = cells.drop_null().group_by("system", use_threads=False)
    found = groups.aggregate([("value", "distinct"), ("who", "distinct"), ("who", "count")]).to_pylist()
    met = [_Met(one["system"], one["value_distinct"], one["who_distinct"], one["who_count"]) for one in found]
    # A value that names its system differs for that reason alone.
    return [one for one in met if not all(_names(value, one.system) for value in one.values)]


def _names(value: str, system: str) -> bool:
    """Whether a value holds the system's name, or is a word for a kind of system, such as `llm`."""
    if _OF_THE_SYSTEM.fullmatch(fold(value)):
        return True
    # A short name must be a word of its own, or `A` would be found in `tablet`.
    if len(fold(system)) > 2:
        return fold(system) in fold(value)
    return fold(system) in re.split(r"[\W_]+", value.casefold())


def _parts(table: Table, name: str, one: _Met, other: _Met) -> bool:
    """Whether values that two systems do not share are settings, which chance would not have parted."""
    share_raters, most = not set(one.raters).isdisjoint(other.raters), max(len(one.values), len(other.values))
    if not share_raters and _CONDITION.fullmatch(fold(name)):
        return False
    if most == 1 and _INSTRUMENT.fullmatch(fold(name)):
        return True
    # Many values, or several numbers, describe single explanations. Times have a check of their own.
    is_detail = most > (1 if table.is_numeric(name) else _MOST_VALUES) or holds_times(table, name)
    if is_detail and not is_about_recruiting(name):
        return False
    if share_raters:
        return all(own.rows >= _LEAST_ROWS * len(own.values) for own in (one, other))
    return all(len(own.raters) >= _LEAST_RATERS * len(own.values) for own in (one, other))
