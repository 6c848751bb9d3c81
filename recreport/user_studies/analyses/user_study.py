"""What raters say of each system: ratings, votes and preferences."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.evidence.gathering import Evidence
from recreport.results import Row
from recreport.user_studies.evidence.answers import Answers, Question
from recreport.user_studies.evidence.judged import Judged, judged_of
from recreport.user_studies.inputs.long import Kind, key_codes

COUNTS = "user-study"
SCORED: tuple[Kind, ...] = ("rating", "vote")
_MOST_BARS = 11
_TAG = re.compile(r"""</?[a-zA-Z](?:"[^"]*"|'[^']*'|[^<>"'])*>""")
_EXCERPT = 100


@section("user-study", Part.PEOPLE)
def user_study(evidence: Evidence, out: Findings) -> None:
    if (judged := evidence.derived(judged_of)) is None:
        if out.study.explanations:
            out.skip("Raters' judgments of explanations", "user-study")
        return
    answers, study = judged.answers, out.study
    out.define(question.measure for question in answers.questions)
    add_comparisons(out, answers)
    for question, asked in answers.by_question.items():
        _add_shares(out, question, asked)
    out.facts.update(_circumstances(judged), about={})
    for kind in SCORED:
        if (found := answers.observations(kind, judged.groupings, study.comparisons == "all")) is None:
            continue
        out.facts["about"][kind] = common.outline(found)
        for measure in found.measures if kind == "rating" else ():
            common.add_spread(out, found, measure, measure.bounds)
        if len(out.facts["about"]) == 1:
            found = replace(found, disclosure=judged.protected[kind].disclosure)
            for grouping in found.groupings:
                common.add_subgroups(out, found, grouping)
    _add_first_shown(out, answers)
    _add_extreme_texts(out, judged)
    counts = {
        "answers": len(answers),
        "raters": len(judged.rater_ids),
        "blank-answers": judged.audit["blank_answers"],
    }
    for name, count in counts.items():
        out.add(COUNTS, name, count)


def _circumstances(judged: Judged) -> dict[str, Any]:
    questions = judged.answers.questions
    return {
        "questions": {question.measure.name: question.kind for question in questions},
        "levels": {q.measure.name: _level_names(q) for q in questions if q.levels <= _MOST_BARS},
        "simulated": judged.settings.simulated,
        "samples_raters": judged.samples_raters,
        "samples_items": judged.samples_items,
        "unread": judged.unread,
        **{flag: judged.audit[flag] > 0 for flag in ("unnamed_raters", "own_recommendations", "blinded")},
    }


def add_comparisons(out: Findings, answers: Answers, **keys: str) -> None:
    """Means, differences and preferences. The first question is one family of tests, the others another."""
    tests: list[Row] = []
    for kind in SCORED:
        if (found := answers.observations(kind, [], out.study.comparisons == "all")) is not None:
            for measure in found.measures:
                common.add_means(out, found, measure, **keys)
                tests += common.add_mean_differences(out, found, measure, **keys)
    for question, asked in answers.by_question.items():
        for pair, side in asked.by_system() if question.kind == "preference" else ():
            # The lead is the share of wins minus the share of losses.
            lead = stats.mean_difference(2 * side.value - 1, side.design, stats.UNIT)
            share = replace(lead, **{end: (1 + getattr(lead, end)) / 2 for end in ("value", "low", "high")})
            tests.append(
                out.add_tested(question.measure.name, "preference", share, test="t-test-p", **pair, **keys)
            )
    primary = answers.questions[0].measure.name
    out.adjust([test for test in tests if test.measure == primary])
    out.adjust([test for test in tests if test.measure != primary])


def _level_names(question: Question) -> dict[str, str]:
    """The statistic for each answer's share, from the worst answer up, and its words."""
    if question.kind == "vote":
        return {"share-down": "Down", "share-up": "Up"}
    if question.kind == "preference":
        return {"share-loses": "Loss", "share-ties": "Tie", "share-wins": "Win"}
    points = range(question.scale.low, question.scale.high + 1)
    return {
        f"share-{at}": str(name) for at, name in zip(points, question.scale.labels or points, strict=True)
    }


def _add_shares(out: Findings, question: Question, asked: Answers) -> None:
    name = question.measure.name
    for keys, own in asked.by_system():
        level = question.level(own.value)
        for at, statistic in enumerate(_level_names(question) if question.levels <= _MOST_BARS else ()):
            out.add(name, statistic, stats.share(level == at, own.design), **keys)
        if question.kind == "rating" and question.higher_is_better is not None:
            out.add(name, "share-favourable", stats.share(question.side(own.value) > 0, own.design), **keys)


def _add_first_shown(out: Findings, answers: Answers) -> None:
    """How often the explanation shown first wins, which says something only where sides were swapped."""
    is_preference = [question.kind == "preference" for question in answers.questions]
    chosen = answers.take(np.flatnonzero(np.take(is_preference, answers.question)))
    swapped = [0.3 < own.shown_first.mean() < 0.7 for _, own in chosen.by_system()]
    if swapped and all(swapped):
        out.add(COUNTS, "first-shown-preference", stats.share(chosen.typed, chosen.design))


def _add_extreme_texts(out: Findings, judged: Judged) -> None:
    """Each system's best- and worst-rated wording. Users' own are quoted only if many users saw them."""
    least = out.study.min_group_size if judged.audit["own_recommendations"] else 2
    question, asked = next(iter(judged.answers.by_question.items()))
    out.facts["texts"] = {"least": least}
    if question.higher_is_better is None:
        return
    worded = asked.take(np.flatnonzero(pc.not_equal(asked.table["text"], "")))
    for keys, own in worded.by_system() if question.kind != "preference" else ():
        text = key_codes(own.table, "text")
        seen = pa.table({"text": text, "rater": own.rater}).group_by(["text", "rater"]).aggregate([])
        sizes = np.bincount(text)
        eligible = np.flatnonzero(np.bincount(seen["text"].to_numpy()) >= least)
        means = np.bincount(text, question.side(own.value)) / sizes
        for end, sign in (
            (("best", 1), ("worst", -1)) if len(eligible) > 1 and np.ptp(means[eligible]) else ()
        ):
            rows = np.flatnonzero(
                text == eligible[np.lexsort((-sizes[eligible], -sign * means[eligible]))[0]]
            )
            out.add(question.measure.name, f"{end}-text-mean", own.value[rows].mean(), len(rows), **keys)
            wording = own.table["text"][int(rows[0])].as_py()
            # Texts from one template can differ only at their ends.
            half = _EXCERPT // 2
            if len(wording) > _EXCERPT:
                # Tags would take the room that the words need.
                wording = " ".join(_TAG.sub(" ", wording).split())
            excerpt = f"{wording[:half]}…{wording[-half:]}" if len(wording) > _EXCERPT else wording
            out.facts["texts"].setdefault(end, {})[keys["system"]] = excerpt
