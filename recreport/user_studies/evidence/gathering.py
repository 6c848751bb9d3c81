"""Gather a user study's files: its questions, systems, raters and design."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.errors import UserError, nearest
from recreport.evidence.baselines import check_baseline, choose_baseline
from recreport.evidence.directions import directed, known_direction
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.features import hooks
from recreport.groups import Grouping, group_by
from recreport.inputs.ids import natural_order, positions
from recreport.inputs.matching import refuse_near_twins
from recreport.inputs.roles import fold
from recreport.stats.agreement import Outliers, outliers
from recreport.study import Source, Study
from recreport.support import limits
from recreport.user_studies.evidence.answers import Answers, Question
from recreport.user_studies.evidence.codes import refuse_bare_ticks, refuse_choice_codes
from recreport.user_studies.evidence.factors import LEAST_CASES, Factors, count_levels
from recreport.user_studies.evidence.primary import refuse_false_primary
from recreport.user_studies.evidence.privacy import protect_answers
from recreport.user_studies.inputs.headings import ANSWER_PREFIX
from recreport.user_studies.inputs.judgments import read_judgments
from recreport.user_studies.inputs.long import (
    KEYS,
    Judgments,
    Kind,
    first_repeat,
    key_codes,
)
from recreport.user_studies.inputs.raters import read_raters, with_shared_addresses
from recreport.user_studies.inputs.sheets import read_sheets
from recreport.user_studies.settings import RatedStudy, UserStudy

_LIKING = re.compile(r"(prefer|preferred|preference|better|best|choice|winner)$")
_DISLIKING = re.compile(r"(least|less|not|non|dis|un|worst|last)(prefer|preferred|preference|choice)$")


@dataclass(frozen=True)
class UserStudyEvidence:
    """A user study's answers and raters, read and checked."""

    settings: UserStudy
    answers: Answers
    rater_ids: pa.Array
    attributes: pa.Table | None
    groupings: list[Grouping]
    """These and the attributes have a row for each rater."""
    sampled: list[str]
    """Those of "rater", "item" and "user" whose variation the intervals allow for."""
    given: list[str]
    """Those of "item" and "user" of which there are several, but too few for that."""
    names_explanations: bool
    """Whether the files say which explanation was judged, and not only which system."""
    unread: list[str]
    titles: list[str]
    audit: Counter[str]
    protected: dict[Kind, Observations]
    """What may be published of the ratings and of the votes, as `protect_answers` gives it."""
    readings: list[str]
    """A line for each file that says how it was read."""
    blanks: pa.Table
    """What raters left blank, with the columns of `Judgments.answers`."""

    @cached_property
    def outliers(self) -> Outliers:
        """The raters who never vary their answer, or are out of line with the others."""
        answers = self.answers
        # Without an item or a text, the same answer to one system may be about different explanations.
        unit = answers.unit if self.names_explanations else np.arange(len(answers))
        alpha = 1 - answers.design.confidence
        return outliers(answers.question, unit, answers.rater, answers.value, answers.typed, alpha)


def read_user_study(study: Study, settings: UserStudy, known_systems: list[str]) -> UserStudyEvidence | None:
    """Return the study's ratings, votes and preferences, or None if it has only ideal explanations.

    `known_systems` gives the order of those that the study names elsewhere.
    """
    if study.user_groups and not study.grouped_evidence:
        raise UserError(
            "A user study is broken down by its own 'raters' and 'rater-groups', not 'user-groups'."
        )
    sources: dict[Kind, Source | None] = {
        "rating": settings.ratings,
        "vote": settings.votes,
        "preference": settings.preferences,
    }
    files = [read_judgments(source, kind, settings) for kind, source in sources.items() if source]
    if settings.sheets and settings.sheets.path:
        files.append(read_sheets(settings.sheets.path))
    if not files:
        return None
    table, questions, question = _questions(files, settings, study)
    systems = _systems(table, study, settings, known_systems)
    first, second = (
        positions(table[key].combine_chunks(), pa.array(systems)) for key in ("system", "versus")
    )
    in_order = first > second
    system, versus, value = np.maximum(first, second), np.minimum(first, second), table["value"].to_numpy()
    for key, codes in (("system", system), ("versus", versus)):
        table = table.set_column(KEYS.index(key), key, pa.array(["", *systems]).take(codes + 1))
    rater, user, item = (key_codes(table, key) for key in ("rater", "user", "item"))
    # With neither items nor users to go by, the explanations themselves are the sample.
    detail = key_codes(table, "detail")
    if not (_is_sample(item) or _is_sample(user)) and detail.max() + 1 < len(detail):
        item = detail if all(_is_sample(detail[system == one]) for one in np.unique(system)) else item
    factors = Factors(rater, item, user)
    unit = key_codes(table, "user", "item", "system", "versus", "detail")
    answers = Answers(
        table,
        questions,
        systems,
        question,
        system,
        versus,
        np.where(in_order, value, 1 - value),
        in_order,
        rater,
        unit,
        factors.design(study.confidence, key_codes(table, "rater", "user", "item", "detail")),
    )
    if not settings.questions:
        refuse_false_primary(answers)
    blanks = pa.concat_tables(file.blanks for file in files)
    refuse_choice_codes(answers, settings, study)
    refuse_bare_ticks(answers, blanks)
    rater_ids = table["rater"].combine_chunks().take(np.unique(rater, return_index=True)[1])
    attributes, readings = None, [file.reading for file in files]
    if settings.raters:
        raters = read_raters(settings.raters, rater_ids)
        attributes = raters.of(rater_ids)
        answers = replace(answers, table=with_shared_addresses(table, attributes, rater_ids))
        readings.append(f"raters from {raters.reading}")
    saw_baseline = [np.bincount(rater, system == 0) > 0]
    groupings = [
        group_by(attributes, names, np.arange(len(rater_ids)), study.min_group_size, parts=saw_baseline)
        for names in settings.rater_groups
    ]
    audit = sum((file.audit for file in files), Counter[str]())
    answers, groupings, protected = protect_answers(
        study,
        answers.take(np.lexsort((in_order, rater, unit, question))),
        list({one.name: one for one in groupings}.values()),
        has_raters=not audit["unnamed_raters"],
    )
    return UserStudyEvidence(
        settings,
        answers,
        rater_ids,
        attributes,
        groupings,
        list(factors.sampled),
        factors.given,
        any(pc.any(pc.not_equal(table[key], "")).as_py() for key in ("item", "detail")),
        [name for file in files for name in file.unread],
        [title for file in files for title in file.titles],
        audit,
        protected,
        readings,
        blanks,
    )


def _is_sample(codes: Codes) -> bool:
    return count_levels(codes) >= LEAST_CASES


def _questions(
    files: list[Judgments], settings: UserStudy, study: Study
) -> tuple[pa.Table, list[Question], Codes]:
    """The answers to the chosen questions, those questions, and each answer's. Spelling may vary."""
    table = pa.concat_tables(file.answers for file in files)
    if not len(table):
        raise UserError("The user study's files hold no answers: every one is blank.")
    answered: dict[tuple[str, str], Question] = {}
    spelling = {fold(name): name for name in settings.questions}
    # One figure shows all the ratings, so they share their levels.
    step = 0.5 if (table.filter(pc.equal(table["kind"], "rating"))["value"].to_numpy() % 1).any() else 1
    for file in files:
        names = pc.unique(file.answers["question"]).to_pylist()
        limits.refuse_over(len(names), limits.SYSTEMS, "questions")
        for name in names:
            kind, folded = file.answers["kind"][0].as_py(), fold(name)
            asked = Question(kind, spelling.get(folded, name), file.scale, None, step)
            direction = _direction(asked, settings, study, name in file.negated)
            answered.setdefault((kind, folded), replace(asked, higher_is_better=direction))
    for typed in (*settings.questions, *settings.higher_is_better, *settings.lower_is_better):
        if not any(name == fold(typed) for _, name in answered):
            raise UserError(
                f"No one answered '{typed}'. {nearest(typed, [q.name for q in answered.values()])}"
            )
    # A file whose kind has no named question keeps all of its own.
    narrowed = {kind for kind, name in answered if name in spelling}
    chosen = [key for key in answered if key[1] in spelling or key[0] not in narrowed]
    chosen.sort(key=lambda key: [*spelling, key[1]].index(key[1]))
    spelled = key_codes(table, "kind", "question")
    examples = table.take(np.unique(spelled, return_index=True)[1]).to_pylist()
    index = {key: at for at, key in enumerate(chosen)}
    question = np.array([index.get((row["kind"], fold(row["question"])), -1) for row in examples])[spelled]
    table, question = table.filter(question >= 0), question[question >= 0]
    questions = [answered[key] for key in chosen]
    names = pa.array([one.name for one in questions]).take(question)
    table = table.set_column(KEYS.index("question"), "question", names)
    if (row := first_repeat(table)) is not None:
        raise UserError(
            f"A rater answers '{names[row]}' twice for one explanation of {table['system'][row]}."
        )
    return table, questions, question


def _direction(question: Question, settings: UserStudy, study: Study, is_negated: bool) -> bool | None:
    """Whether a higher answer is better. A question named as its kind asks how good a thing is."""
    name = fold(question.name)
    if name in map(fold, settings.higher_is_better):
        return True
    if name in map(fold, settings.lower_is_better):
        return False
    # To be chosen is good unless the question is, say, which of the two confuses more.
    is_liking = question.kind == "preference" and bool(_LIKING.search(name)) and not _DISLIKING.search(name)
    known = name == question.kind or is_liking or known_direction(ANSWER_PREFIX.sub("", question.name))
    known = None if known and is_negated else known
    return directed(replace(question.measure, higher_is_better=known), study).higher_is_better


def _systems(table: pa.Table, study: Study, settings: UserStudy, known: list[str]) -> list[str]:
    named = {name for key in ("system", "versus") for name in pc.unique(table[key]).to_pylist()} - {""}
    limits.refuse_over(len(named), limits.SYSTEMS, "systems in the user study")
    refuse_near_twins(sorted(named), "The user study's systems")
    if unknown := [name for name in settings.systems if name not in named]:
        raise UserError(f"No one judged the system '{unknown[0]}'. {nearest(unknown[0], sorted(named))}")
    known = list(dict.fromkeys([*settings.systems, *known]))
    systems = [name for name in known if name in named] + sorted(named - set(known), key=natural_order)
    check_baseline(study, systems, settings.baseline, "user_study")
    baseline = choose_baseline(study, systems, settings.baseline)
    return sorted(systems, key=lambda system: system != baseline)


def gather_answers(evidence: Evidence) -> UserStudyEvidence | None:
    """Return the answers of the study's raters, if it has any. Call this through `evidence.derived`."""
    if (settings := RatedStudy.of(evidence.study).user_study) is None:
        return None
    systems = [system for hook in hooks("rated_systems") for system in hook(evidence)]
    return read_user_study(evidence.study, settings, systems)
