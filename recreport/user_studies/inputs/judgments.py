"""Read ratings, votes and preferences in any layout."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.errors import UserError, nearest
from recreport.inputs import roles
from recreport.inputs.cells import id_cells
from recreport.inputs.describing import describe, some_of
from recreport.inputs.interactions import read_times
from recreport.inputs.roles import Role, Schema, fold, listed
from recreport.inputs.spare import holds_times, is_id, varying_numbers
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.study import Source
from recreport.user_studies.inputs import answers, headings
from recreport.user_studies.inputs.buttons import with_buttons_joined
from recreport.user_studies.inputs.doubts import QUALTRICS_RECORDS, doubts, is_record
from recreport.user_studies.inputs.long import (
    Judgments,
    Kind,
    are_copies,
    first_repeat,
    long_form,
    without_blanks,
)
from recreport.user_studies.inputs.screening import (
    PRACTICE_OR_CONSENT,
    refuse_false_raters,
    refuse_separate_pools,
    refuse_unapplied_swaps,
    refuse_unscreened,
)
from recreport.user_studies.settings import Scale, UserStudy

_PEOPLE = ("rater", "annotator", "worker", "judge", "participant", "respondent", "assessor", "subject")
RATER = Role(
    "rater",
    tuple(name + end for name in _PEOPLE for end in ("", "_id")),
    ("email", "email_address", "prolific_pid", "prolific_id"),
)
TEXT = Role("text", ("explanation", "explanation_text"))
_QUESTION = Role("question", ("perspective", "aspect", "criterion"))
_SHARED = [RATER, roles.USER, roles.ITEM, _QUESTION, roles.TIMESTAMP]
_COMPARED = replace(roles.ITEM, fallbacks=(*roles.ITEM.fallbacks, "question_id"))
"""In the layout of Chatbot Arena and MT-Bench, a question is what both systems answered."""
_EXPLANATION = [roles.CONDITION, TEXT, Role("explanation-id")]
_SCHEMAS: dict[Kind, Schema] = {
    "rating": Schema(optional=[*_SHARED, *_EXPLANATION, Role("rating", (), ("answer", "score", "value"))]),
    "vote": Schema(optional=[*_SHARED, *_EXPLANATION, Role("vote", (), ("answer", "thumb", "value"))]),
    "preference": Schema(
        [
            Role("first", ("system_a", "model_a", "system_1"), ("a", "left")),
            Role("second", ("system_b", "model_b", "system_2"), ("b", "right")),
        ],
        [
            *(_COMPARED if role is roles.ITEM else role for role in _SHARED),
            Role("preference", ("choice", "winner", "preferred"), ("answer",)),
        ],
    ),
}
_NUMBERED = re.compile(r"(.+?)[\s_.-]*(?:(?<![a-z])(?:r|rater|annotator))?[\s_.-]*(\d+)", re.IGNORECASE)
_USERS_OWN = re.compile(r"(?<!p)reference|(?<!p)review(?!er)|groundtruth|gold|history")
_ORDER = r"(display|presentation|shown|trial)?(order|position)"
_TRIAL = r"trial(number|num|no|index)"
_WHEN = r"(start|started|submit|submitted|completion|completed|recorded)(date|time|at)"
_ABOUT_THE_SITTING = re.compile(
    r"(trial|block|round|wave|batch|page|step|order|version|group|list|rank|age|gender|sex|education)"
    r"(number|num|no|index)?|timeelapsed(ms|s|sec|seconds)?"
    rf"|attention(check|test)\d*|{PRACTICE_OR_CONSENT}|{_ORDER}"
    # A spreadsheet's summary of each row's answers, and the size of its text.
    r"|mean|average|avg|median|sum|total"
    r"|(word|char|token)count|(n|num)(words|chars|tokens)"
    # The records of Prolific and LimeSurvey.
    r"|totalapprovals|lastpage|seed"
)
"""Folded names of columns that a survey keeps beside the answers, and often codes as small numbers too."""

ONLY_SYSTEM = "Explanations"


class _AnswerColumn(NamedTuple):
    """A column of answers, with whatever its heading gives."""

    name: str
    question: str = ""
    rater: str = ""
    system: str = ""
    item: str = ""


def read_judgments(source: Source, kind: Kind, settings: UserStudy) -> Judgments:
    """Read a row for each answer, a column for each question, or a column for each question and rater."""
    sheet, column_of = open_with_roles(source, replace(_SCHEMAS[kind], records=QUALTRICS_RECORDS))
    # Mechanical Turk puts `Input.` before the columns that it was given.
    given = {name.removeprefix("Input."): name for name in sheet.names if name.startswith("Input.")}
    for role in _SCHEMAS[kind].optional:
        names = [
            name for bare, name in given.items() if role.has_name(bare) and name not in column_of.values()
        ]
        if len(names) == 1 and role.name not in (*column_of, kind):
            column_of = column_of | {role.name: names[0]}
    response = next((name for name in sheet.names if fold(name) == "responseid"), None)
    in_headings = settings.systems and kind != "preference" and "system" not in column_of
    # Beside a system column, a `response_id` may be that of a model's response.
    if (sheet.layout == "qualtrics" or in_headings) and response and not {"rater", "user"} & column_of.keys():
        # Each response is one person's, however many rows it has been reshaped into.
        column_of = {"rater": response} | column_of
    table = read_columns(sheet, column_of, sheet.names)
    if "rater" in table and set(map(fold, table.text("rater").drop_null().unique().to_pylist())) == {
        "anonymous"
    }:
        # Microsoft Forms writes this as everyone's address.
        column_of = {role: name for role, name in column_of.items() if role != "rater"}
        table = read_columns(sheet, column_of, sheet.names)
    if kind == "rating" and (melted := _melted_roles(table, settings.scale)):
        column_of = column_of | melted
        table = read_columns(sheet, column_of, sheet.names)
    table = with_buttons_joined(table)
    refuse_unscreened(table, source, list(settings.questions))
    # A column that picks the rows, such as a survey's `Finished`, is no question unless it is named as one.
    filters = set(map(fold, source.where)) - set(map(fold, settings.questions))
    table = replace(table, data=table.data.drop_columns([n for n in table.others if fold(n) in filters]))
    who = next((role for role in ("rater", "user") if role in table), None)
    if who:
        refuse_false_raters(table, who)
        if "system" in table:
            refuse_separate_pools(table, source, who)
    row_names = pc.binary_join_element_wise(
        table.label, pa.array(np.arange(len(table))).cast(pa.string()), " "
    )
    keys = {key: id_cells(table, key) for key in ("user", "item") if key in table}
    if kind == "preference":
        keys |= {"system": id_cells(table, "first"), "versus": id_cells(table, "second")}
        if (row := pc.index(pc.equal(keys["system"], keys["versus"]), True).as_py()) >= 0:
            table.fail(row, "second", "a system is compared with itself")
        refuse_unapplied_swaps(table, keys["system"], keys["versus"])
    else:
        keys["system"] = id_cells(table, "system") if "system" in table else ONLY_SYSTEM
        if detail := next((role for role in ("explanation-id", "text") if role in table), None):
            keys["detail"] = table.text(detail).fill_null("")
        if "text" in table:
            keys["text"] = table.text("text").fill_null("")
        orders = (
            name for form in (_ORDER, _TRIAL) for name in table.others if re.fullmatch(form, fold(name))
        )
        for places in list(varying_numbers(table, orders).values())[:1]:
            keys["place"] = pa.array(places, from_pandas=True)
        if (times := _times(table)) is not None:
            keys["time"] = times

    columns = list((_columns_by_system if in_headings else _answer_columns)(table, kind, settings))
    by_column = any(one.rater for one in columns)
    if not (settings.questions or settings.numbered_columns or by_column or kind == "preference"):
        if in_headings and "item" not in table:
            headings.refuse_numbered(table.label, [one.question for one in columns])
        elif not in_headings and "system" not in table:
            headings.refuse_crossed(table.label, [one.name for one in columns])
    if by_column:
        keys["detail"] = row_names
    # With no word of who answered, each row is a rater of its own.
    people = id_cells(table, who) if who else row_names
    keys["doubt"] = doubts(table, people, [table.roles.get(one.name, one.name) for one in columns])
    table, is_unasked = _without_unasked(table, kind, settings)
    parts, copies = [], 0
    for column, question, rater, system, item in columns:
        keys |= {key: value for key, value in (("system", system), ("item", item)) if value}
        if kind == "preference":
            values = answers.choices(table, column, keys["system"], keys["versus"], settings.choices)
        elif kind == "vote":
            values = answers.votes(table, column)
        else:
            values = answers.ratings(table, column, settings.scale)
        asked = id_cells(table, "question") if "question" in table and kind in table else question
        part = long_form(values, kind=kind, question=asked, rater=rater or people, **keys)
        is_copy = are_copies(part) & ~is_unasked
        parts.append(part.filter(~(is_copy | is_unasked)))
        copies += int(is_copy.sum())
        if (row := first_repeat(part, is_copy)) is not None:
            if not {"system", "first"} & table.roles.keys():
                _refuse_nested(table)
            table.fail(
                row,
                column,
                "this rater has already answered this. If one answer was corrected or deleted, keep only "
                "the row that counts. If the explanations differ, name the column "
                "that tells them apart with `columns:` (system, user, item or explanation-id)",
            )
    read = {table.roles.get(one.name, one.name) for one in columns}
    spare = (name for name in table.others if name not in (*read, *QUALTRICS_RECORDS))
    unread = list(filter(table.is_numeric, spare))
    audit = Counter(
        unnamed_raters=not (who or by_column),
        own_recommendations=who == "user" and not by_column,
        beside_reviews=any(_USERS_OWN.search(fold(name)) for name in table.others if name not in read),
    )
    remarks = [f"answers in {some_of([name for name in table.data.column_names if name in read])}"]
    if by_column:
        # These headings may be the raters' names or ids.
        remarks = [f"answers in {len(read)} columns", "a column for each rater"]
    remarks += [f"{copies:,} repeated answers counted once"] * (copies > 0)
    reading = f"{kind}s from {describe(source, sheet, column_of, *remarks, rest='')}"
    judgments = without_blanks(pa.concat_tables(parts), settings.scale, reading, unread, audit)
    negated = (one.question for one in columns if headings.is_negated(sheet.wordings.get(one.name, "")))
    judgments = replace(judgments, negated=frozenset(negated))
    # Under a heading that names a system, a blank may be a condition that the rater was never shown.
    return replace(judgments, blanks=judgments.blanks[:0]) if in_headings else judgments


def _melted_roles(table: Table, scale: Scale) -> dict[str, str]:
    """Roles that only a row for each answer gives: elsewhere, a `response` may be a model's text."""
    spare = {fold(name): name for name in table.others}
    if "question" not in table:
        # Without a system column, the variables of a melted table could be the systems.
        is_melted = (
            "variable" in spare and "system" in table and fold(table.roles.get("rating", "")) == "value"
        )
        return {"question": spare["variable"]} if is_melted else {}
    if "rating" not in table and "response" in spare and _rating_columns(table, scale) == [spare["response"]]:
        return {"rating": spare["response"]}
    return {}


def _without_unasked(table: Table, kind: Kind, settings: UserStudy) -> tuple[Table, NDArray[np.bool_]]:
    """Blank the answers in rows whose question the study does not name, such as comments, and mark them."""
    if not (settings.questions and kind in table and "question" in table):
        return table, np.zeros(len(table), bool)
    named, asked = set(map(fold, settings.questions)), id_cells(table, "question")
    wanted = [one for one in pc.unique(asked).to_pylist() if fold(one) in named]
    is_unasked = ~np.asarray(pc.is_in(asked, pa.array(wanted, asked.type))) & bool(wanted)
    name = table.roles[kind]
    cells = pc.if_else(is_unasked, None, table.text(kind))
    data = table.data.set_column(table.data.column_names.index(name), name, cells)
    return replace(table, data=data), is_unasked


def _times(table: Table) -> pa.Array | None:
    """When each row was answered. Times serve only a check, so those that cannot be read stop nothing."""
    names = [*{"timestamp"} & table.roles.keys(), *(n for n in table.others if re.fullmatch(_WHEN, fold(n)))]
    for name in names:
        with suppress(UserError):
            if holds_times(table, name):
                return pa.array(read_times(table, name), pa.float64())
    return None


def _columns_by_system(table: Table, kind: Kind, settings: UserStudy) -> Iterator[_AnswerColumn]:
    """Each column whose heading names one of the `systems`. The rest of the heading is its question."""
    named, seen = set(map(fold, settings.questions)), set()
    # The longest name is tried first, since "Ours" is also in "Ours v2".
    systems = sorted(settings.systems, key=len, reverse=True)
    for name in table.others:
        for system in systems:
            around = rf"(?i)[\s_.:\[(-]*(?<![^\W_]){re.escape(system)}(?![^\W_])[\s_.:\])-]*"
            rest, count = re.subn(around, " ", name, count=1)
            if count:
                question, item = rest.strip(), ""
                if settings.numbered_columns == "items":
                    question, item = headings.question_and_item(question)
                if fold(question or kind) in named or not named:
                    seen.add(system)
                    yield _AnswerColumn(name, question or kind, system=system, item=item)
                break
    if absent := [system for system in settings.systems if system not in seen]:
        if not seen:
            _refuse_nested(table)
        raise UserError(
            f"{table.label} has no system column, and no question's heading names '{absent[0]}'. "
            f"Its columns are {listed(table.others)}."
        )


def _answer_columns(table: Table, kind: Kind, settings: UserStudy) -> Iterator[_AnswerColumn]:
    """Each column of answers, where a heading does not name the system."""
    if kind in table and "question" in table:
        yield _AnswerColumn(kind)
        return
    named = {fold(question) for question in settings.questions}
    wanted = [name for name in table.others if {fold(name), fold(_stem(name))} & named]
    if kind in table:
        if not named and kind == "rating" and (rivals := _rating_columns(table, settings.scale)):
            raise UserError(
                f"{table.label}: '{table.roles[kind]}' could be the only question, or one beside "
                f"'{rivals[0]}'. Name the `questions:`."
            )
        if not wanted or {kind, fold(table.roles[kind])} & named:
            yield _AnswerColumn(kind, table.roles[kind] if fold(table.roles[kind]) in named else kind)
        if not wanted:
            return
    candidates = wanted
    if not candidates and (kind != "rating" or not named):
        candidates = (
            _rating_columns(table, settings.scale) if kind == "rating" else _possible_questions(table)
        )
    if not candidates:
        _refuse_nested(table)
        hint = nearest(next(iter(settings.questions)), table.others) if named else "Name the `questions:`."
        if kind == "rating" and not named:
            hint += " If the answers are words, list them from the least to the most under `scale:`."
        raise UserError(f"{table.label} has no {kind}s in its columns {listed(table.others)}. {hint}")
    stems = Counter(_stem(name) for name in candidates if _stem(name) != name)
    numbered = [name for name in candidates if _stem(name) != name and stems[_stem(name)] > 1]
    # Ids can end in digits too, and a few of them can begin alike.
    is_numbering = any(not re.search(r"\d", _stem(name)) for name in numbered)
    if (
        not (is_numbering or wanted)
        and kind != "preference"
        and _names_are_raters(table, candidates, settings)
    ):
        for name, (question, rater) in zip(
            candidates, headings.questions_and_raters(candidates), strict=True
        ):
            yield _AnswerColumn(name, question or kind, rater)
    elif numbered and settings.numbered_columns == "items":
        for name in numbered:
            yield _AnswerColumn(name, _stem(name), item=re.split(r"\D", name)[-1])
    elif numbered and _numbers_are_raters(table, numbered, named, settings):
        for name in numbered:
            yield _AnswerColumn(name, _stem(name), re.split(r"\D", name)[-1])
    else:
        yield from (_AnswerColumn(name, name) for name in candidates)


def _refuse_nested(table: Table) -> None:
    """A labelling tool may keep all of a task's answers in one cell."""
    for name in table.others:
        cells = table.column(name)
        if pa.types.is_nested(cells.type) or str(cells[0]).startswith(('{"', '[{"')):
            raise UserError(
                f"{table.label}: '{name}' holds several values in a cell. Export a flat table, "
                "with a row for each rater and explanation and a column for each question."
            )


def _stem(name: str) -> str:
    return numbered[1] if (numbered := _NUMBERED.fullmatch(name)) else name


def _rating_columns(table: Table, scale: Scale) -> list[str]:
    """The columns of ratings, in a file whose questions the study does not name."""

    def holds_levels(name: str) -> bool:
        texts = table.text(name)[:1000].drop_null().to_pylist()
        fits = (
            answers.level(text, scale) is not None or answers.is_half_point(text, scale) for text in texts
        )
        return 2 * sum(fits) > len(texts)

    if any(pa.types.is_struct(table.column(name).type) for name in table.others):
        _refuse_nested(table)
    # A rank is a list's position beside answers, but alone it is the answer.
    if "rating" not in table and list(map(fold, table.others)) == ["rank"]:
        return table.others
    names = [name for name in _possible_questions(table) if table.is_numeric(name) or holds_levels(name)]
    if not ("system" in table and {"rater", "user"} & table.roles.keys()):
        # A column may then be a rater's or a system's, and none can be spared.
        return names
    # Numbers that are mostly off the scale, such as a price, are spare unless they could be
    # the primary question.
    fitting = [name for name in names if holds_levels(name)]
    if not (fitting and (fitting[0] == names[0] or headings.is_plainly_question(fitting[0]))):
        return names
    return [name for name in names if name in fitting or headings.is_plainly_question(_stem(name))]


def _possible_questions(table: Table) -> list[str]:
    """The columns with no role, but for those of ids, of the order of trials and of who the rater is."""
    # Mechanical Turk marks its answers, among many columns of numbers about the task.
    names = [name for name in table.others if name.startswith("Answer.")] or table.others
    names = [name for name in names if name not in QUALTRICS_RECORDS]
    return [
        name
        for name in names
        if not (is_id(name) or is_record(name) or _ABOUT_THE_SITTING.fullmatch(fold(name)))
    ]


def _names_are_raters(table: Table, names: list[str], settings: UserStudy) -> bool:
    """Whether each column is a rater's. Read as questions, they would publish each rater's name and means."""
    if "rater" in table or not {"item", "text", "explanation-id"} & table.roles.keys():
        return False
    if settings.numbered_columns:
        return settings.numbered_columns == "raters"
    if headings.could_be_raters(names):
        raise UserError(
            f"{table.label}: '{names[0]}' and '{names[1]}' could be two raters or two questions. "
            "Set `numbered-columns: raters`, or name the `questions:`."
        )
    return False


def _numbers_are_raters(table: Table, numbered: list[str], named: set[str], settings: UserStudy) -> bool:
    if settings.numbered_columns:
        return settings.numbered_columns == "raters"
    if "rater" in table or any(fold(name) in named for name in numbered):
        return False
    if "user" in table or not {"item", "text", "explanation-id"} & table.roles.keys():
        raise UserError(
            f"{table.label}: '{numbered[0]}' and '{numbered[1]}' could be two raters or two questions. "
            "Say which with `numbered-columns: raters` or `numbered-columns: questions`."
        )
    return True
