"""Ask about a column that has the shape of the systems, raters or questions, under an unknown heading."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.inputs.asking import ask
from recreport.inputs.roles import IGNORED, fold
from recreport.inputs.spare import holds_times, is_attribute, is_id, varies_within
from recreport.inputs.table import Table
from recreport.study import Source
from recreport.user_studies.inputs.columns import is_about_the_sitting
from recreport.user_studies.inputs.screening import is_about_recruiting

_LONGEST_LABEL = 40
_MOST_SYSTEMS = 8
_LEAST_ROWS_OF_A_SYSTEM = 10
_LEAST_RATERS = 5
_MOST_POINTS = 11
"""Up to so many different numbers may be the answers to another question."""
_PERSON = re.compile(
    r"(?:(?:rater|annotator|labell?er|reviewer|evaluator|grader|worker|participant|respondent|assessor"
    r"|(?:(?<!gene)rated|created|completed|submitted|scored|labell?ed)by)(?:id|name|email|code)?"
    r"|(?:user|record|expert|judge|coder)id)$"
)
_SCORE_NAME = re.compile(r"(?:score|feedback|metric|annotation)?(?:name|key)|metric|measure|dimension")
_MAY_BE_CONDITION = re.compile(r"(survey|form|questionnaire)?version|group")
"""Beside a system column these only describe the sitting."""


def refuse_pooled_systems(table: Table, source: Source, answered: Collection[str]) -> None:
    """Stop where a file with no system column has a few labels that split its answers into large parts."""
    if "system" in map(fold, source.columns):
        return
    names = [
        name
        for name, codes in _labels(table, answered, _MAY_BE_CONDITION)
        if 1 < len(sizes := np.bincount(codes)) <= _MOST_SYSTEMS
        and sizes.min() >= _LEAST_ROWS_OF_A_SYSTEM
        and not table.is_numeric(name)
        and not ("item" in table and is_attribute(table.codes("item"), codes))
    ]
    if names:
        readings = {f"'{name}' names the systems": {"columns": {"system": name}} for name in names}
        readings["All answers are about one system"] = {"columns": {"system": IGNORED}}
        raise ask(f"{table.label} has no system column, but '{names[0]}' could be one.", readings, source)


def refuse_unnamed_raters(table: Table, source: Source, answered: Collection[str]) -> None:
    """Stop where each row would count as a new rater, though some column has ids that recur."""
    if "rater" in map(fold, source.columns):
        return
    items = table.codes("item") if "item" in table else None
    names = []
    for name, codes in _labels(table, answered):
        sizes = np.bincount(codes)
        if not _LEAST_RATERS <= len(sizes) <= len(table) / 2:
            continue
        if items is not None and is_attribute(items, codes) and is_attribute(codes, items):
            continue
        # Most raters finish the same number of tasks, while ages or countries fill unequal numbers of rows.
        usual = np.bincount(sizes).argmax()
        is_even = usual > 1 and np.mean(sizes == usual) > 2 / 3
        if is_id(name) or (is_even and (len(sizes) > _MOST_POINTS or not table.is_numeric(name))):
            names.append(name)
    if names:
        readings = {f"'{name}' says who answered": {"columns": {"rater": name}} for name in names}
        readings["Each row is a different person's"] = {"columns": {"rater": IGNORED}}
        raise ask(f"{table.label} has no rater column, but '{names[0]}' could be one.", readings, source)


def refuse_other_raters(table: Table, source: Source, answered: Collection[str]) -> None:
    """Stop where users would count as the raters, though another column has people who span several users.

    A template or a cohort has the same shape, so the heading must speak of people.
    """
    if "rater" in map(fold, source.columns):
        return
    users = table.codes("user")
    for name, codes in _labels(table, answered):
        if _PERSON.search(fold(name)) and codes.max() and varies_within(codes, users):
            readings = {
                f"'{name}' says who answered": {"columns": {"rater": name}},
                "Users judged their own recommendations": {"columns": {"rater": IGNORED}},
            }
            raise ask(f"{table.label} has no rater column, but '{name}' could be one.", readings, source)


def refuse_unnamed_question(table: Table, source: Source) -> None:
    """Tracing tools write a score's name beside its value, and the name decides which way is better."""
    if "question" in map(fold, source.columns):
        return
    owners = [table.codes(role) for role in ("rater", "user", "item", "system") if role in table]
    for name, codes in _labels(table, ()):
        if not _SCORE_NAME.fullmatch(fold(name)) or table.is_numeric(name) or codes.max() >= _MOST_POINTS:
            continue
        if not codes.max() or all(varies_within(owner, codes) for owner in owners):
            readings = {
                f"'{name}' says what was asked": {"columns": {"question": name}},
                "It does not": {"columns": {"question": IGNORED}},
            }
            raise ask(f"{table.label} has no question column, but '{name}' could be one.", readings, source)


def _labels(
    table: Table, answered: Collection[str], also: re.Pattern[str] | None = None
) -> Iterator[tuple[str, Codes]]:
    """Each spare column that has a short label in every row."""
    for name in table.others:
        is_record = is_about_the_sitting(name) and not (also and also.fullmatch(fold(name)))
        is_known = name in answered or is_record or is_about_recruiting(name)
        if is_known or pa.types.is_nested(table.column(name).type):
            continue
        cells = table.text(name)
        if cells.null_count or pc.max(pc.utf8_length(cells)).as_py() > _LONGEST_LABEL:
            continue
        if not holds_times(table, name):
            yield name, table.codes(name)
