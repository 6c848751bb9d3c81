"""Which columns of a user study hold answers, and whose answers to which question they are."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from recreport.errors import UserError, nearest
from recreport.inputs.formats.known import is_qualtrics_record
from recreport.inputs.ids import is_list
from recreport.inputs.roles import fold, listed
from recreport.inputs.spare import holds_times, is_id
from recreport.inputs.table import Table
from recreport.user_studies.inputs import answers, choices, headings
from recreport.user_studies.inputs.coding import is_about_coding
from recreport.user_studies.inputs.doubts import is_record
from recreport.user_studies.inputs.long import (
    Kind,
)
from recreport.user_studies.inputs.screening import (
    PRACTICE_OR_CONSENT,
)
from recreport.user_studies.settings import Scale, UserStudy

_NUMBERED = re.compile(r"(.+?)[\s_.-]*(?:(?<![a-z])(?:r|rater|annotator))?[\s_.-]*(\d+)", re.IGNORECASE)
ORDER = r"(display|presentation|shown|trial)?(order|position)"
ANCHORS = r"(scale)?anchors|scale(labels|direction)|(response|answer)options"
_ABOUT_THE_SITTING = re.compile(
    r"(trial|block|round|wave|batch|page|step|order|version|group|list|rank|age|gender|sex|education"
    r"|session|(survey|form|questionnaire)(version|complete))"
    r"(number|num|no|index)?|timeelapsed(ms|s|sec|seconds)?"
    rf"|attention(check|test)\d*|{PRACTICE_OR_CONSENT}|{ORDER}|{ANCHORS}"
    # A spreadsheet's summary of each row's answers, and the size of its text.
    r"|mean|average|avg|median|sum|total"
    r"|(word|char|token)count|(n|num)(words|chars|tokens)"
    # The records of Prolific and LimeSurvey, and REDCap's counter.
    r"|totalapprovals|lastpage|seed|redcaprepeatinstance"
    # oTree's own fields of each player.
    r"|(player)?(idingroup|payoff)|player(role|roundnumber)"
    # PsychoPy's counters for each loop.
    r"|\w*this((rep|trial)?n|index)|framerate"
)
"""Folded names of columns that a survey keeps beside the answers, and often codes as small numbers too."""
_SUGGESTED = re.compile(
    r"(?i)(.+)[._](?:suggestion(?:\.score|\.agent)?|prefill(?:ed)?)|(?:suggested|prefilled)[._ ](.+)"
)
_LEAST_UNANIMOUS = 50


class AnswerColumn(NamedTuple):
    """A column of answers, with whatever its heading gives."""

    name: str
    question: str = ""
    rater: str = ""
    system: str = ""
    item: str = ""


def columns_by_system(table: Table, kind: Kind, settings: UserStudy) -> Iterator[AnswerColumn]:
    """Each column whose heading names one of the `systems`. The rest of the heading is its question."""
    named, seen = set(map(fold, settings.questions)), set()
    # The longest name is tried first, since "Ours" is also in "Ours v2".
    systems = sorted(settings.systems, key=len, reverse=True)
    rests = {}
    for name in table.others:
        for system in systems:
            around = rf"(?i)[\s_.:\[(-]*(?<![^\W_]){re.escape(system)}(?![^\W_])[\s_.:\])-]*"
            rest, count = re.subn(around, " ", name, count=1)
            if count:
                rests[name] = system, rest.strip()
                break
    loops = headings.loops([rest for _, rest in rests.values()])
    raters = {}
    if settings.numbered_columns == "raters" and "rater" not in table:
        distinct = list(dict.fromkeys(rest for _, rest in rests.values()))
        raters = dict(zip(distinct, headings.questions_and_raters(distinct), strict=True))
    for name, (system, rest) in rests.items():
        (question, rater), item = raters.get(rest, (rest, "")), ""
        if settings.numbered_columns == "items":
            question, item = loops.get(rest) or headings.question_and_item(rest)
        if fold(question or kind) in named or not named:
            seen.add(system)
            yield AnswerColumn(name, question or kind, rater, system, item)
    if absent := [system for system in settings.systems if system not in seen]:
        if not seen:
            refuse_nested(table)
        raise UserError(
            f"{table.label} has no system column, and no question's heading names '{absent[0]}'. "
            f"Its columns are {listed(table.others)}."
        )


def answer_columns(table: Table, kind: Kind, settings: UserStudy) -> Iterator[AnswerColumn]:
    """Each column of answers, where a heading does not name the system."""
    if kind in table and "question" in table:
        yield AnswerColumn(kind)
        return
    # Where each rater has a column, the questions that the study names are in the rows.
    in_rows = "question" in table and settings.numbered_columns == "raters"
    named = set() if in_rows else {fold(question) for question in settings.questions}
    loops = headings.loops(table.others) if settings.numbered_columns == "items" else {}
    asked = {name: loops[name][0] if name in loops else _stem(name) for name in table.others}
    wanted = [name for name in table.others if {fold(name), fold(asked[name])} & named]
    if kind in table:
        if not named and kind == "rating" and (rivals := rating_columns(table, settings.scale)):
            raise UserError(
                f"{table.label}: '{table.roles[kind]}' could be the only question, or one beside "
                f"'{rivals[0]}'. Name the `questions:`."
            )
        if not wanted or {kind, fold(table.roles[kind])} & named:
            yield AnswerColumn(kind, table.roles[kind] if fold(table.roles[kind]) in named else kind)
        if not wanted:
            return
    candidates = wanted
    if not candidates and (kind != "rating" or not named):
        is_rating = kind == "rating"
        candidates = rating_columns(table, settings.scale) if is_rating else _choice_columns(table, settings)
    if not candidates:
        refuse_nested(table)
        if kind == "preference" and not table.others:
            raise UserError(
                f"{table.label} has no column of choices. If '{table.roles['first']}' is always the winner, "
                "copy it to a column `winner`, and give the two systems in the order shown."
            )
        hint = nearest(next(iter(settings.questions)), table.others) if named else "Name the `questions:`."
        if kind == "rating" and not named:
            hint += " If the answers are words, list them from the least to the most under `scale:`."
            if dated := [name for name in table.others if holds_times(table, name)]:
                hint += f" If they are in '{dated[0]}', a spreadsheet has made dates of answers such as 4/5."
        raise UserError(f"{table.label} has no {kind}s in its columns {listed(table.others)}. {hint}")
    if looped := [name for name in candidates if name in loops]:
        yield from (AnswerColumn(name, loops[name][0], item=loops[name][1]) for name in looped)
        return
    stems = Counter(_stem(name) for name in candidates if _stem(name) != name)
    numbered = [name for name in candidates if _stem(name) != name and stems[_stem(name)] > 1]
    # Ids can end in digits too, and a few of them can begin alike.
    is_numbering = any(not re.search(r"\d", _stem(name)) for name in numbered)
    # Two people of one name may be numbered among others who are not.
    if 2 * len(numbered) <= len(candidates) and headings.could_be_raters(list(map(_stem, candidates))):
        is_numbering = is_numbering and ("rater" in table or settings.numbered_columns == "items")
    if not (is_numbering or wanted) and _names_are_raters(table, candidates, settings):
        for name, (question, rater) in zip(
            candidates, headings.questions_and_raters(candidates), strict=True
        ):
            yield AnswerColumn(name, question or kind, rater)
    elif numbered and settings.numbered_columns == "items":
        for name in numbered:
            yield AnswerColumn(name, _stem(name), item=re.split(r"\D", name)[-1])
    elif numbered and _numbers_are_raters(table, numbered, named, settings):
        for name in numbered:
            yield AnswerColumn(name, _stem(name), re.split(r"\D", name)[-1])
    else:
        yield from (AnswerColumn(name, name) for name in candidates)


def refuse_nested(table: Table) -> None:
    """A labelling tool may keep all of a task's answers in one cell."""
    for name in table.others:
        cells = table.column(name)
        if (
            pa.types.is_nested(cells.type)
            or str(cells[0]).startswith(('{"', '[{"'))
            or name.endswith(".responses")
        ):
            raise UserError(
                f"{table.label}: '{name}' holds several values in a cell. Export a flat table, "
                "with a row for each rater and explanation and a column for each question."
            )


def _refuse_listed_records(table: Table) -> None:
    """A list of records may hold the answers, or only a tool's options and spans."""
    for name in _possible_questions(table):
        kind = table.column(name).type
        if is_list(kind) and pa.types.is_nested(kind.value_type):
            raise UserError(
                f"{table.label}: '{name}' holds several values in a cell. If the answers are elsewhere, "
                "name the `questions:`. Otherwise export a flat table, with a column for each question."
            )


def _stem(name: str) -> str:
    return numbered[1] if (numbered := _NUMBERED.fullmatch(name)) else name


def rating_columns(table: Table, scale: Scale) -> list[str]:
    """The columns of ratings, in a file whose questions the study does not name."""

    def holds_levels(name: str) -> bool:
        texts = table.text(name)[:1000].drop_null().to_pylist()
        fits = (
            answers.level(text, scale) is not None or answers.is_half_point(text, scale) for text in texts
        )
        return 2 * sum(fits) > len(texts)

    def is_constant(name: str) -> bool:
        return len(table.text(name).unique()) == 1

    if any(pa.types.is_struct(table.column(name).type) for name in table.others):
        refuse_nested(table)
    _refuse_listed_records(table)
    # A rank is a list's position beside answers, but alone it is the answer.
    if "rating" not in table and list(map(fold, table.others)) == ["rank"]:
        return table.others
    names = [name for name in _possible_questions(table) if table.is_numeric(name) or holds_levels(name)]
    if not ("system" in table and {"rater", "user"} & table.roles.keys()):
        # A column may then be a rater's or a system's, and none can be spared.
        return names
    # What is the same on every row was set and not answered, and must not become the primary question.
    if len(table) >= _LEAST_UNANIMOUS and (varying := [one for one in names if not is_constant(one)]):
        names = [name for name in names if name in varying or headings.is_plainly_question(_stem(name))]
    # Numbers that are mostly off the scale, such as a price, are spare unless they could be
    # the primary question.
    fitting = [name for name in names if holds_levels(name)]
    if not (fitting and (fitting[0] == names[0] or headings.is_plainly_question(fitting[0]))):
        return names
    return [name for name in names if name in fitting or headings.is_plainly_question(_stem(name))]


def _choice_columns(table: Table, settings: UserStudy) -> list[str]:
    """The columns of votes or preferences, without those of other words, such as a country or a comment."""
    _refuse_listed_records(table)
    names = _possible_questions(table)
    # Otherwise a column may be a rater's or a system's, and none can be spared.
    if not ("first" in table or ("system" in table and {"rater", "user"} & table.roles.keys())):
        return names
    fitting = [name for name in names if choices.holds_choices(table, name, settings.choices)]
    if not fitting:
        return names
    # As among ratings, numbers are spare only where they could not be the primary question.
    earlier = filter(table.is_numeric, names[: names.index(fitting[0])])
    kept = {*fitting, *(() if headings.is_plainly_question(fitting[0]) else earlier)}
    return [name for name in names if name in kept or headings.is_plainly_question(_stem(name))]


def _possible_questions(table: Table) -> list[str]:
    """The columns with no role, but for those of ids, of the order of trials and of who the rater is."""
    # Crowd platforms mark their answers, among many columns of numbers about the task.
    names = [name for name in table.others if headings.ANSWER_PREFIX.match(name)] or table.others
    # Appen and Prodigy start their own records with an underscore.
    names = [name for name in names if not name.startswith("_")] or names
    names = [name for name in names if not is_suggestion(table, name)]
    return [name for name in names if not (is_id(name) or is_about_the_sitting(name))]


def is_suggestion(table: Table, name: str) -> bool:
    """Whether a column holds what a labelling tool proposed as the answer in another column."""
    return suggested_for(table, name) is not None


def suggested_for(table: Table, name: str) -> str | None:
    """The column of answers for which this one holds a labelling tool's proposals."""
    parts = _SUGGESTED.fullmatch(name)
    answer = parts and (parts[1] or parts[2])
    return answer if answer and answer in table.data.column_names else None


def is_about_the_sitting(name: str) -> bool:
    """Whether a column is named as one of the records that a survey keeps beside the answers."""
    # A reshaped export keeps Qualtrics's, and `Finished` would pass for a rating of 1 or an up-vote.
    is_known = is_qualtrics_record(name) or is_record(name) or is_about_coding(name)
    return is_known or bool(_ABOUT_THE_SITTING.fullmatch(fold(name)))


def _names_are_raters(table: Table, names: list[str], settings: UserStudy) -> bool:
    """Whether each column is a rater's. Read as questions, they would publish each rater's name and means."""
    if "rater" in table:
        return False
    if settings.numbered_columns:
        return settings.numbered_columns == "raters"
    # Without items, the reader first asks whether the headings name items or systems.
    if {"item", "text", "explanation-id"} & table.roles.keys():
        headings.refuse_possible_raters(table.label, names)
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
