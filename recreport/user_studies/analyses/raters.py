"""How far the raters can be trusted: agreement, majorities, outliers and make-up."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.gathering import Evidence
from recreport.evidence.leaks import would_leak
from recreport.groups import group_by
from recreport.results import Claim, Results, Verdict
from recreport.stats.agreement import Agreement, agreement, majority
from recreport.stats.crossed import CORRELATION, crossed_jackknife
from recreport.stats.design import compact
from recreport.support.seeds import generator
from recreport.user_studies.analyses.comparisons import add_comparisons
from recreport.user_studies.evidence.answers import Answers, Question
from recreport.user_studies.evidence.factors import Factors
from recreport.user_studies.evidence.gathering import UserStudyEvidence, gather_answers
from recreport.user_studies.inputs.long import key_codes
from recreport.user_studies.pages.raters import ChangedVerdict, RaterFacts, WithoutOutliers
from recreport.user_studies.pages.user_study import COUNTS

WITHOUT_OUTLIERS = "raters=without outliers"
_MOST_ATTRIBUTES = 8

_RATER_COUNTS = ("unvarying", "discordant", "compared", "flagged")

declare_statistics(
    *(f"{name}-raters" for name in _RATER_COUNTS),
    *(name.replace("_", "-") for name in Agreement._fields),
    *("majority-for", "majority-against", "no-majority", "share-of-raters", "clear"),
)


@section("raters", Part.PEOPLE, after="user-study", needs=["user-study"])
def raters(evidence: Evidence, out: Findings) -> RaterFacts | None:
    """Measure the raters' agreement, find the outliers among them, and compare again without those."""
    if (gathered := evidence.derived(gather_answers)) is None or gathered.audit["unnamed_raters"]:
        return None
    answers, flags = gathered.answers, gathered.outliers
    for name in _RATER_COUNTS:
        out.add(COUNTS, f"{name}-raters", getattr(flags, name).sum())
    kept = answers.take(np.flatnonzero(~flags.flagged[answers.rater]))
    without = None
    if 0 < len(kept) < len(answers):
        without = _add_without_outliers(out, kept, _would_expose_outliers(out, gathered, flags.flagged))
    for question, asked in answers.by_question.items() if gathered.names_explanations else ():
        _add_agreement(out, question, asked)
        _add_majorities(out, question, asked)
        if without and question in kept.by_question:
            _add_agreement(out, question, kept.by_question[question], scenario=WITHOUT_OUTLIERS)
    _add_make_up(out, gathered)
    return RaterFacts(without)


def _would_expose_outliers(out: Findings, gathered: UserStudyEvidence, flagged: NDArray[np.bool_]) -> bool:
    """Whether the means without the outliers would give those of a few people, by subtraction or outright."""
    is_outlier = flagged[gathered.answers.rater]
    sides = (gathered.answers.take(np.flatnonzero(side)) for side in (~is_outlier, is_outlier))
    return any(
        len(np.unique(own.rater)) < out.study.min_group_size
        for side in sides
        for asked in side.by_question.values()
        for _, own in asked.by_system()
    ) or any(
        would_leak(scored, measure, [Breakdown(codes=flagged[scored.design.user].astype(np.intp))])
        for scored in gathered.protected.values()
        for measure in scored.measures
    )


def _add_without_outliers(out: Findings, kept: Answers, withhold_means: bool) -> WithoutOutliers:
    """Compare the systems on the `kept` answers. With `withhold_means`, only the verdicts are published."""
    # Withheld estimates go to results that are then dropped, so nothing can publish them.
    unpublished = Results(measures=out.results.measures, study=out.results.study)
    target = replace(out, results=unpublished) if withhold_means else out
    changed = []
    for claim in add_comparisons(target, kept, scenario=WITHOUT_OUTLIERS):
        row = claim.estimate
        pair = {"system": row.system, "versus": row.versus}
        out.add(row.measure, "clear", float(claim.is_clear), row.n, scenario=WITHOUT_OUTLIERS, **pair)
        if _clear_verdict(claim) is not _clear_verdict(out.claim(row, scenario="")):
            changed.append(ChangedVerdict(row.measure, row.system, row.versus))
    return WithoutOutliers(WITHOUT_OUTLIERS, withhold_means, changed)


def _clear_verdict(claim: Claim | None) -> Verdict | None:
    return claim.verdict if claim and claim.is_clear else None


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
        # A majority has no one rater, but it still shares its item and its user with others.
        factors = Factors(np.zeros(len(first), np.int64), key_codes(first, "item"), key_codes(first, "user"))
        design = factors.design(out.study.confidence, np.arange(len(first)))
        for statistic, side in (("majority-for", 1), ("majority-against", -1), ("no-majority", 0)):
            flags = np.where(np.isnan(verdict), np.nan, verdict == side)
            out.add(question.measure.name, statistic, stats.share(flags, design), **keys)


def _add_make_up(out: Findings, gathered: UserStudyEvidence) -> None:
    everyone, least = np.arange(len(gathered.rater_ids)), out.study.min_group_size
    if gathered.attributes is None or len(everyone) < least:
        return
    groupings = [
        group_by(gathered.attributes, [name], everyone, least) for name in gathered.attributes.column_names
    ]
    # An attribute that is all "other", such as a name, says nothing.
    telling = [one for one in groupings if one.labels != [f"{one.name}=other"]]
    for grouping in telling[:_MOST_ATTRIBUTES]:
        for label, count in zip(grouping.labels, np.bincount(grouping.codes).tolist(), strict=True):
            out.add(COUNTS, "share-of-raters", count / len(everyone), count, group=label)
