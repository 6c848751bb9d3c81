"""How far the raters can be trusted: agreement, majorities, outliers and make-up."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.gathering import Evidence
from recreport.evidence.leaks import would_leak
from recreport.groups import group_by
from recreport.results import Results
from recreport.stats.agreement import Agreement, agreement, majority, outliers
from recreport.stats.crossed import CORRELATION, crossed_jackknife
from recreport.stats.design import compact
from recreport.support.seeds import generator
from recreport.user_studies.analyses.user_study import COUNTS, add_comparisons
from recreport.user_studies.evidence.answers import Answers, Question
from recreport.user_studies.evidence.judged import Judged, judged_of

WITHOUT_OUTLIERS = "raters=without outliers"
_MOST_ATTRIBUTES = 8


@section("raters", Part.PEOPLE, after="user-study")
def raters(evidence: Evidence, out: Findings) -> None:
    if (judged := evidence.derived(judged_of)) is None or judged.audit["unnamed_raters"]:
        return
    answers = judged.answers
    # Without an item or a text, the same answer to one system may be about different explanations.
    unit = answers.unit if judged.names_explanations else np.arange(len(answers))
    found = outliers(
        answers.question, unit, answers.rater, answers.value, answers.typed, 1 - out.study.confidence
    )
    for name in ("unvarying", "discordant", "compared", "flagged"):
        out.add(COUNTS, f"{name}-raters", getattr(found, name).sum())
    kept = answers.take(np.flatnonzero(~found.flagged[answers.rater]))
    out.facts["without"] = WITHOUT_OUTLIERS if 0 < len(kept) < len(answers) else ""
    if out.facts["without"]:
        _add_without_outliers(out, judged, found.flagged)
    for question, asked in answers.by_question.items() if judged.names_explanations else ():
        _add_agreement(out, question, asked)
        _add_majorities(out, question, asked)
        if out.facts["without"] and question in kept.by_question:
            _add_agreement(out, question, kept.by_question[question], scenario=WITHOUT_OUTLIERS)
    _add_make_up(out, judged)


def _add_without_outliers(out: Findings, judged: Judged, flagged: NDArray[np.bool_]) -> None:
    """Subtraction gives the outliers' own means, so where they are few, only the verdicts are published."""
    is_outlier = flagged[judged.answers.rater]
    kept, dropped = (judged.answers.take(np.flatnonzero(side)) for side in (~is_outlier, is_outlier))
    private = Findings(out.section, out.study, Results())
    add_comparisons(private, kept, scenario=WITHOUT_OUTLIERS)
    out.facts["withheld"] = any(
        len(np.unique(own.rater)) < out.study.min_group_size
        for side in (kept, dropped)
        for asked in side.by_question.values()
        for _, own in asked.by_system()
    ) or any(
        would_leak(scored, measure, [Breakdown(codes=flagged[scored.design.user].astype(np.intp))])
        for scored in judged.protected.values()
        for measure in scored.measures
    )
    for row in private.results.rows.all():
        if not out.facts["withheld"]:
            out.results.rows.add(row)
        if row.statistic == "t-test-p-adjusted":
            out.results.rows.add(row._replace(statistic="clear", value=float(row.value < out.results.alpha)))


def _add_agreement(out: Findings, question: Question, asked: Answers, **keys: str) -> None:
    if not len(shared := asked.take(np.flatnonzero(np.bincount(asked.unit)[asked.unit] > 1))):
        return
    unit, rater, level = compact(shared.unit), compact(shared.rater), question.level(shared.value)
    name = question.measure.name

    def coefficients(keep: NDArray[np.bool_]) -> Agreement:
        return agreement(unit[keep], rater[keep], level[keep], question.levels)

    rng = generator(out.study.seed, "agreement", name, *keys.values())
    estimates = crossed_jackknife(coefficients, len(shared), shared.design, rng, CORRELATION)
    estimates[-1] = replace(estimates[-1], low=np.maximum(0, estimates[-1].low))
    for statistic, estimate in zip(Agreement._fields, estimates, strict=True):
        out.add(name, statistic.replace("_", "-"), estimate, **keys)


def _add_majorities(out: Findings, question: Question, asked: Answers) -> None:
    if question.higher_is_better is None:
        return
    for keys, own in asked.by_system():
        verdict = majority(compact(own.unit), question.side(own.value))
        if np.isnan(verdict).all():
            continue
        first = own.table.take(np.unique(own.unit, return_index=True)[1])
        item = np.unique(first["item"].to_numpy(), return_inverse=True)[1]
        design = stats.Design(out.study.confidence, item if item.any() else None)
        for statistic, side in (("majority-for", 1), ("majority-against", -1), ("no-majority", 0)):
            flags = np.where(np.isnan(verdict), np.nan, verdict == side)
            out.add(question.measure.name, statistic, stats.share(flags, design), **keys)


def _add_make_up(out: Findings, judged: Judged) -> None:
    everyone, least = np.arange(len(judged.rater_ids)), out.study.min_group_size
    if judged.attributes is None or len(everyone) < least:
        return
    groupings = [
        group_by(judged.attributes, [name], everyone, least) for name in judged.attributes.column_names
    ]
    # An attribute that is all "other", such as a name, says nothing.
    telling = [one for one in groupings if one.labels != [f"{one.name}=other"]]
    for grouping in telling[:_MOST_ATTRIBUTES]:
        for label, count in zip(grouping.labels, np.bincount(grouping.codes).tolist(), strict=True):
            out.add(COUNTS, "share-of-raters", count / len(everyone), count, group=label)
