"""Compare the systems on a user study's answers, or on some of them."""

from dataclasses import replace

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.results import Claim, Results, Row
from recreport.user_studies.evidence.answers import Answers
from recreport.user_studies.inputs.long import Kind
from recreport.user_studies.pages.user_study import NO_PREFERENCE

SCORED: tuple[Kind, ...] = ("rating", "vote")


def add_comparisons(out: Findings, answers: Answers, **keys: str) -> list[Claim]:
    """Add means, differences and preferences, and return their claims, the first question's first.

    That question is one family of tests, and the others are another.
    """
    tests: list[Row] = []
    for kind in SCORED:
        if (observations := answers.observations(kind, [], out.study.comparisons == "all")) is not None:
            for measure in observations.measures:
                common.add_means(out, observations, measure, **keys)
                tests += common.add_mean_differences(out, observations, measure, **keys)
    for question, asked in answers.by_question.items():
        for pair, side in asked.by_system() if question.kind == "preference" else ():
            tests.append(
                out.add_tested(
                    question.measure.name,
                    "preference",
                    preferred_share(side.value, side.design),
                    test="t-test-p",
                    null=NO_PREFERENCE,
                    **pair,
                    **keys,
                )
            )
    primary = answers.questions[0].measure.name
    first = [test for test in tests if test.measure == primary]
    others = [test for test in tests if test.measure != primary]
    out.adjust(first, "primary question")
    out.adjust(others, "secondary questions")
    return [out.results.claim(test) for test in first + others]


def preferred_share(wins: Floats, design: stats.Design) -> stats.Estimate:
    """Return the mean of choices that are 1 for a win and a half for a tie, tested against a half."""
    net = stats.mean_difference(2 * wins - 1, design, stats.UNIT)
    return replace(net, value=(1 + net.value) / 2, low=(1 + net.low) / 2, high=(1 + net.high) / 2)


def compared_again(out: Findings, answers: Answers) -> Results:
    """Return the comparisons that these answers would give, apart from the results that are published."""
    again = replace(out, results=Results(measures=out.results.measures, study=out.results.study))
    add_comparisons(again, answers)
    return again.results
