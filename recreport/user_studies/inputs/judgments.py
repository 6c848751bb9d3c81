"""Read ratings, votes and preferences in any layout."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.errors import UserError
from recreport.inputs import roles
from recreport.inputs.cells import id_cells
from recreport.inputs.describing import describe, some_of
from recreport.inputs.interactions import read_times
from recreport.inputs.personal import addressed_names, describes_users, is_name, telling, titles_in
from recreport.inputs.roles import Role, Schema, fold
from recreport.inputs.spare import holds_times, varying_numbers
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.study import Source
from recreport.user_studies.inputs import answers, choices, headings
from recreport.user_studies.inputs.anchors import negated_in_rows, refuse_turned_scale
from recreport.user_studies.inputs.buttons import with_buttons_joined
from recreport.user_studies.inputs.coding import refuse_miscoded
from recreport.user_studies.inputs.columns import (
    ORDER,
    answer_columns,
    columns_by_system,
    rating_columns,
    refuse_nested,
)
from recreport.user_studies.inputs.confounds import refuse_confounds
from recreport.user_studies.inputs.doubts import QUALTRICS_RECORDS, doubts, is_attention_check
from recreport.user_studies.inputs.long import (
    Judgments,
    Kind,
    agree_beyond_chance,
    are_copies,
    first_repeat,
    long_form,
    without_blanks,
)
from recreport.user_studies.inputs.screening import (
    refuse_false_raters,
    refuse_model_raters,
    refuse_unapplied_swaps,
    refuse_unscreened,
)
from recreport.user_studies.inputs.shown import refuse_spoiled_texts
from recreport.user_studies.inputs.tallies import refuse_tallies
from recreport.user_studies.inputs.trials import refuse_places, with_answers_unpacked
from recreport.user_studies.inputs.unnamed import (
    refuse_other_raters,
    refuse_pooled_systems,
    refuse_unnamed_question,
    refuse_unnamed_raters,
)
from recreport.user_studies.settings import Scale, UserStudy

_PEOPLE = ("rater", "annotator", "worker", "judge", "participant", "respondent", "assessor", "subject")
RATER = Role(
    "rater",
    tuple(name + end for name in _PEOPLE for end in ("", "_id")),
    ("email", "email_address", "prolific_pid", "prolific_id", "participant_code", "participant_private_id"),
)
TEXT = Role("text", ("explanation", "explanation_text"))
_QUESTION = Role("question", ("perspective", "aspect", "criterion"))
_SHARED = [RATER, roles.USER, roles.ITEM, _QUESTION, roles.TIMESTAMP]
_COMPARED = replace(roles.ITEM, fallbacks=(*roles.ITEM.fallbacks, "question_id"))
"""In the layout of Chatbot Arena and MT-Bench, a question is what both systems answered."""
_EXPLANATION = [roles.CONDITION, TEXT, Role("explanation-id")]


def _side(role: str, letter: str, number: str, hand: str) -> Role:
    """The system on one side of a comparison, whether the side comes before or after the noun."""
    usual = (f"system_{letter}", f"model_{letter}", f"system_{number}")
    pairs = product(("system", "model", "method"), (letter, hand, role))
    bare = ["_".join(words) for pair in pairs for words in (pair, pair[::-1])]
    spelled = [*bare, *(f"input_{name}" for name in bare)]
    return Role(role, usual, (letter, hand, *(name for name in spelled if name not in usual)))


_SCHEMAS: dict[Kind, Schema] = {
    "rating": Schema(optional=[*_SHARED, *_EXPLANATION, Role("rating", (), ("answer", "score", "value"))]),
    "vote": Schema(optional=[*_SHARED, *_EXPLANATION, Role("vote", (), ("answer", "thumb", "value"))]),
    "preference": Schema(
        [
            _side("first", "a", "1", "left"),
            _side("second", "b", "2", "right"),
        ],
        [
            *(_COMPARED if role is roles.ITEM else role for role in _SHARED),
            Role("preference", ("choice", "winner", "preferred"), ("answer",)),
        ],
    ),
}
_LAST_RESORT_SYSTEMS = ("treatment", "explanationstyle")
"""Beside any other name for the system, these are a second factor."""
_USERS_OWN = re.compile(r"(?<!p)reference|(?<!p)review(?!er)|groundtruth|gold|history")
_LOSER = re.compile(r"(loser|losing|rejected)(model|system)?")
_TRIAL = r"trial(number|num|no|index)"
_WHEN = r"(start|started|submit|submitted|completion|completed|recorded)(date|time|at)"
_IF_DIFFERENT = (
    "If the explanations differ, name the column that tells them apart with `columns:` "
    "(system, user, item, question or explanation-id)"
)
_IF_NOT_USERS = ". Each user is taken to be the rater. If others answered, set `columns: {rater: NAME}`"

ONLY_SYSTEM = "Explanations"


def read_judgments(source: Source, kind: Kind, settings: UserStudy) -> Judgments:
    """Read a row for each answer, a column for each question, or a column for each question and rater."""
    try:
        sheet, column_of = open_with_roles(source, replace(_SCHEMAS[kind], records=QUALTRICS_RECORDS))
    except UserError:
        if kind == "preference":
            _refuse_unordered(source)
        raise
    given = {
        name: headings.TASK_PREFIX.sub("", name) for name in filter(headings.TASK_PREFIX.match, sheet.names)
    }
    for role in _SCHEMAS[kind].optional:
        names = [
            name for name, bare in given.items() if role.has_name(bare) and name not in column_of.values()
        ]
        if len(names) == 1 and role.name not in (*column_of, kind):
            column_of = column_of | {role.name: names[0]}
    if kind != "preference" and not (settings.systems or "system" in (*column_of, *source.columns)):
        arms = (name for name in sheet.names if fold(given.get(name, name)) in _LAST_RESORT_SYSTEMS)
        if arm := next((name for name in arms if name not in column_of.values()), None):
            column_of = column_of | {"system": arm}
    response = next((name for name in sheet.names if fold(name) == "responseid"), None)
    in_headings = settings.systems and kind != "preference" and "system" not in column_of
    # Beside a system column, a `response_id` may be that of a model's response.
    is_survey = sheet.layout == "qualtrics" or any(name in QUALTRICS_RECORDS for name in sheet.names)
    if (is_survey or in_headings) and response and not {"rater", "user"} & column_of.keys():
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
    table, from_zero = with_answers_unpacked(table, source)
    table = with_buttons_joined(table)
    refuse_unscreened(table, source, list(settings.questions))
    # A column that picks the rows, such as a survey's `Finished`, is no question unless it is named as one.
    filters = set(map(fold, source.where)) - set(map(fold, settings.questions))
    table = replace(table, data=table.data.drop_columns([n for n in table.others if fold(n) in filters]))
    who = next((role for role in ("rater", "user") if role in table), None)
    if who:
        refuse_false_raters(table, who)
        if not settings.simulated:
            refuse_model_raters(table, who)
    if "rater" not in table:
        refuse_tallies(table, kind, settings)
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
        orders = (name for form in (ORDER, _TRIAL) for name in table.others if re.fullmatch(form, fold(name)))
        for places in list(varying_numbers(table, orders).values())[:1]:
            keys["place"] = pa.array(places, from_pandas=True)
        if (times := _times(table)) is not None:
            keys["time"] = times

    is_unnamed = kind != "preference" and not in_headings and "system" not in table
    if is_unnamed and not (settings.numbered_columns or "question" in table):
        headings.refuse_unlisted_systems(
            table.label, table.others, list(settings.questions), settings.baseline
        )
    columns = list((columns_by_system if in_headings else answer_columns)(table, kind, settings))
    by_column = any(one.rater for one in columns)
    if is_unnamed and settings.baseline and settings.baseline in (one.name for one in columns):
        raise UserError(
            f"{table.label} has no system column, and the baseline '{settings.baseline}' is a heading. "
            "If each system has a column, list them as `systems:` under `user-study`."
        )
    if not (settings.questions or settings.numbered_columns or by_column or kind == "preference"):
        if in_headings and "item" not in table:
            headings.refuse_numbered(table.label, [one.question for one in columns])
        elif not in_headings and "system" not in table:
            headings.refuse_crossed(table.label, [one.name for one in columns])
        if "item" not in table:
            headings.refuse_loops(table.label, [one.question for one in columns])
    answered = {one.name for one in columns}
    if who and "system" in table:
        refuse_confounds(table, source, who, answered)
    refuse_spoiled_texts(table, source)
    if is_unnamed:
        refuse_pooled_systems(table, source, answered)
    if not (settings.questions or settings.numbered_columns or by_column or "rater" in table):
        headings.refuse_possible_raters(table.label, list(dict.fromkeys(one.question for one in columns)))
    if not (who or by_column):
        refuse_unnamed_raters(table, source, answered)
    elif who == "user" and not by_column:
        refuse_other_raters(table, source, answered)
    if kind in answered and "question" not in table:
        refuse_unnamed_question(table, source)
    if by_column:
        keys["detail"] = row_names
    # With no word of who answered, each row is a rater of its own.
    people = id_cells(table, who) if who else row_names
    keys["doubt"] = doubts(table, people, [table.roles.get(one.name, one.name) for one in columns], kind)
    # The columns whose question is given row by row.
    by_row = [one.name for one in columns if "question" in table and (kind in table or one.rater)]
    table, is_unasked = _without_unasked(table, by_row, settings)
    parts, copied = [], []
    negated = {one.question for one in columns if headings.is_negated(sheet.wordings.get(one.name, ""))}
    for column, question, rater, system, item in columns:
        keys |= {key: value for key, value in (("system", system), ("item", item)) if value}
        if table.roles.get(column, column) in from_zero:
            refuse_places(table, column, kind, settings.scale)
        if kind == "preference":
            values = choices.choices(table, column, keys["system"], keys["versus"], settings.choices)
        elif kind == "vote":
            values = choices.votes(table, column)
        else:
            values = answers.ratings(table, column, settings.scale)
        asked = id_cells(table, "question") if column in by_row else question
        part = long_form(values, kind=kind, question=asked, rater=rater or people, **keys)
        refuse_miscoded(table, source, settings, part)
        if kind == "rating":
            wording = sheet.wordings.get(table.roles.get(column, column), "")
            refuse_turned_scale(table, column, wording, settings, part)
        negated |= negated_in_rows(table, part)
        is_copy = are_copies(part) & ~is_unasked
        parts.append(part)
        copied.append(is_copy)
        if (row := first_repeat(part, is_copy)) is not None:
            if not {"system", "first"} & table.roles.keys():
                refuse_nested(table)
            table.fail(
                row,
                column,
                "this rater has already answered this. If one answer was corrected or deleted, keep only "
                f"the row that counts. {_IF_DIFFERENT}{_IF_NOT_USERS * (who == 'user')}"
                + _what_parts_repeats(table, part, is_copy, answered),
            )
    long, is_copy = pa.concat_tables(parts), np.concatenate(copied)
    _refuse_doubtful_copies(table, [one.name for one in columns], long, is_copy)
    long, copies = long.filter(~(is_copy | np.tile(is_unasked, len(parts)))), int(is_copy.sum())
    read = {table.roles.get(one.name, one.name) for one in columns}
    spare = (name for name in table.others if name not in (*read, *QUALTRICS_RECORDS))
    unread = list(filter(table.is_numeric, spare))
    audit = Counter(
        unnamed_raters=not (who or by_column),
        own_recommendations=who == "user" and not by_column,
        beside_reviews=any(_USERS_OWN.search(fold(name)) for name in table.others if name not in read)
        or _repeats_details(table, read),
    )
    remarks = [f"answers in {some_of([name for name in table.data.column_names if name in read])}"]
    if by_column:
        # These headings may be the raters' names or ids.
        remarks = [f"answers in {len(read)} columns", "a column for each rater"]
    remarks += [f"{copies:,} repeated answers counted once"] * (copies > 0)
    reading = f"{kind}s from {describe(source, sheet, column_of, *remarks, rest='')}"
    judgments = without_blanks(long, settings.scale, reading, unread, audit)
    judgments = replace(judgments, negated=frozenset(negated), titles=titles_in(table))
    # Under a heading that names a system, a blank may be a condition that the rater was never shown.
    return replace(judgments, blanks=judgments.blanks[:0]) if in_headings else judgments


def _what_parts_repeats(table: Table, long: pa.Table, is_copy: NDArray[np.bool_], answered: set[str]) -> str:
    """A sentence that names the unused columns in which all repeated answers differ, if there are any."""

    def parts_them(name: str) -> bool:
        detail = pc.binary_join_element_wise(long["detail"], table.text(name).fill_null(""), "\x1f")
        return first_repeat(long.drop_columns("detail").append_column("detail", detail), is_copy) is None

    spare = (n for n in table.others if n not in answered and not pa.types.is_nested(table.column(n).type))
    names = list(filter(parts_them, spare))
    return f". The repeats differ in {some_of(names)}" if names else ""


def _repeats_details(table: Table, read: set[str]) -> bool:
    """Whether some text repeats what its row says of the user, such as a name or a home town."""
    if "text" not in table:
        return False
    texts = pc.utf8_lower(table.text("text").fill_null("")).to_pylist()
    who = next((role for role in ("user", "rater") if role in table), None)
    items = id_cells(table, "item") if "item" in table else pa.repeat("", len(table))
    if who and len(addressed_names(table.text("text"), id_cells(table, who), items)):
        return True
    for name in table.others:
        if name in read or pa.types.is_nested(table.column(name).type):
            continue
        cells = telling(table.text(name))
        if is_name(name) or (who and describes_users(name, cells, id_cells(table, who), items)):
            rows = zip(pc.utf8_lower(cells).to_pylist(), texts, strict=True)
            if any(cell and cell in text for cell, text in rows):
                return True
    return False


def _refuse_unordered(source: Source) -> None:
    """Stop where a file has only winners, or winners and losers: no column of it can be `first`."""
    sheet, column_of = open_with_roles(source, Schema(optional=_SCHEMAS["preference"].roles))
    spare = [name for name in sheet.names if name not in column_of.values()]
    has_loser = any(_LOSER.fullmatch(fold(name)) for name in spare)
    if not {"first", "second"} & column_of.keys() and (
        has_loser or ("preference" in column_of and not spare)
    ):
        raise UserError(
            f"{sheet.label} says which system won, but not which was shown first. Give the columns `first`, "
            "`second` and `winner`. If the order was random but not recorded, write each pair in one fixed "
            "order, and say so under `accept: {position-bias: REASON}`."
        )


def _refuse_doubtful_copies(
    table: Table, names: list[str], long: pa.Table, is_copy: NDArray[np.bool_]
) -> None:
    """Stop where equal answers may be about two explanations, such as two users' of one item.

    `long` has the table's rows once for each of the columns `names`.
    """
    is_named = "explanation-id" in table or ("user" in table and bool(long["item"][0].as_py()))
    repeats = np.flatnonzero(is_copy & ~np.isnan(long["value"].to_numpy()))
    if len(repeats) and not (is_named or agree_beyond_chance(long, is_copy)):
        column, row = divmod(int(repeats[0]), len(table))
        table.fail(
            row,
            names[column],
            "this rater has already given this answer, which may be a copy or about another explanation, "
            f"such as another user's. Remove a copy. {_IF_DIFFERENT}",
        )


def _melted_roles(table: Table, scale: Scale) -> dict[str, str]:
    """Roles that only a row for each answer gives: elsewhere, a `response` may be a model's text."""
    spare = {fold(name): name for name in table.others}
    if "question" not in table:
        # Without a system column, the variables of a melted table could be the systems.
        is_melted = (
            "variable" in spare and "system" in table and fold(table.roles.get("rating", "")) == "value"
        )
        return {"question": spare["variable"]} if is_melted else {}
    if "rating" not in table and "response" in spare and rating_columns(table, scale) == [spare["response"]]:
        return {"rating": spare["response"]}
    return {}


def _without_unasked(
    table: Table, columns: list[str], settings: UserStudy
) -> tuple[Table, NDArray[np.bool_]]:
    """Blank the answers in rows whose question the study does not name, such as comments, and mark them."""
    if not columns:
        return table, np.zeros(len(table), bool)
    named, asked = set(map(fold, settings.questions)), id_cells(table, "question")
    names = pc.unique(asked).to_pylist()
    wanted = [one for one in names if (fold(one) in named if named else not is_attention_check(one))]
    if not named and len(wanted) == len(names):
        return table, np.zeros(len(table), bool)
    is_unasked = ~np.asarray(pc.is_in(asked, pa.array(wanted, asked.type))) & bool(wanted)
    for name in columns:
        cells = pc.if_else(is_unasked, None, table.text(name))
        table = table.with_column(table.roles.get(name, name), cells)
    return table, is_unasked


def _times(table: Table) -> pa.Array | None:
    """When each row was answered. Times serve only a check, so those that cannot be read stop nothing."""
    names = [*{"timestamp"} & table.roles.keys(), *(n for n in table.others if re.fullmatch(_WHEN, fold(n)))]
    for name in names:
        with suppress(UserError):
            if holds_times(table, name):
                return pa.array(read_times(table, name), pa.float64())
    return None
