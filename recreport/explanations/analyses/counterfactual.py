"""Necessity and sufficiency (Tan et al. 2021), each against a random explanation of equal size."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations
from typing import TypeVar

import numpy as np

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.gathering import Evidence
from recreport.explanations.analyses.estimates import add_estimates
from recreport.explanations.analyses.pooled import add_pooled_differences
from recreport.explanations.data import RANDOM, Probes
from recreport.explanations.evidence.aligned import AlignedScores, at_rows
from recreport.explanations.evidence.faithfulness import design_of
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.explanations.evidence.measures import MEASURES
from recreport.explanations.measures.counterfactual import ignores_inputs
from recreport.explanations.measures.scores import SystemScores
from recreport.explanations.pages.counterfactual import CONTROL, CounterfactualFacts, Obstacle
from recreport.explanations.pages.scores import ScoreFacts
from recreport.explanations.settings import Explainer, ExplanationStudy
from recreport.results import Threat

Score = TypeVar("Score")
_LEAST_EMPTY = 0.05
_REMEDY = (
    "Log any failed calls again. If the model had nothing to recommend, "
    "say so under `accept: {missing-lists: REASON}`."
)

declare_statistics("tested", "not-recommended", "ignores-inputs", "fidelity")


@section("explanation-counterfactual", Part.EXPLANATIONS, after="explanation-lists")
def analyse_counterfactuals(evidence: Evidence, out: Findings) -> CounterfactualFacts | None:
    study, explanations = ExplanationStudy.of(out.study), evidence.derived(ExplanationEvidence)
    explanations.check_names()
    if (faithfulness := explanations.faithfulness) is None:
        if study.explanations:
            needs = "an explanation's history, model or counterfactuals setting"
            out.skip("Necessity and sufficiency", needs)
        return None

    obstacles = {}
    for system, test in faithfulness.tests.items():
        out.say_how_read(f"{system}'s counterfactuals from {reading}" for reading in test.readings)
        _add_counts(out, system, test)
        if obstacle := _obstacle(study.explanations[system], test):
            obstacles[system] = obstacle
    scores, metric = ScoreFacts(), ""
    if faithfulness.aligned is not None:
        scores = add_estimates(out, evidence, faithfulness.aligned)
        _add_controls(out, faithfulness.aligned)
        logged = (name for name in faithfulness.tests if study.explanations[name].counterfactuals)
        _check_empty_lists(out, {name: faithfulness.tests[name] for name in logged})
        if evidence.trials:
            metric = evidence.metrics[0].label
    return CounterfactualFacts(
        **vars(scores),
        top=study.explanation_options.top,
        methods={system: test.method for system, test in faithfulness.tests.items()},
        obstacles=obstacles,
        metric=metric,
        repetitions={
            system: len({probe.scenario for probe in test.probes})
            for system, test in faithfulness.tests.items()
            if test.probes
        },
        trials=len(evidence.trials),
    )


def _obstacle(explainer: Explainer, test: Probes) -> Obstacle | None:
    if not test.probes:
        return "nothing-explained" if test.repeatable else "unrepeatable"
    if not ignores_inputs(test.probes):
        return None
    # Only of a LensKit system is it known what the inputs are.
    is_lenskit = explainer.model is None and explainer.counterfactuals is None
    return "ignores-history" if is_lenskit else "ignores-inputs"


def _add_counts(out: Findings, system: str, test: Probes) -> None:
    out.add("counterfactuals", "tested", len(test.probes), system=system)
    out.add("counterfactuals", "not-recommended", test.not_recommended, system=system)
    if not test.probes:
        return
    out.add("counterfactuals", "ignores-inputs", ignores_inputs(test.probes), system=system)
    if test.probes[0].explanation:
        sampled = [*test.probes, *test.unexplained]
        design = design_of(ExplanationStudy.of(out.study), [probe.scenario for probe in sampled])
        design = replace(design, user=np.unique([probe.user for probe in sampled], return_inverse=True)[1])
        is_explained = np.arange(len(sampled)) < len(test.probes)
        out.add("counterfactuals", "fidelity", stats.share(is_explained, design), system=system)


def _check_empty_lists(out: Findings, logged: Mapping[str, Probes]) -> None:
    """A call that failed is logged as an empty list too, and would count as the item leaving."""
    for condition, measure in (("without", "pn"), ("only", "ps")):
        empty, of_control = _empty_shares(logged, condition), _empty_shares(logged, condition + RANDOM)
        for more, fewer in permutations(empty, 2):
            if empty[more] - empty[fewer] >= _LEAST_EMPTY:
                finding = (
                    f"{empty[more]:.0%} of {more}'s lists for '{condition}' are empty, "
                    f"against {empty[fewer]:.0%} of {fewer}'s"
                )
                _threaten(out, finding, measure, [more, fewer], empty[more] - empty[fewer])
        for system, own in empty.items():
            control = of_control.get(system, 0)
            if (most := max(own, control)) >= _LEAST_EMPTY:
                name = condition if own >= control else condition + RANDOM
                finding = f"{most:.0%} of {system}'s lists for '{name}' are empty, as when calls fail"
                _threaten(out, finding, measure, [system, CONTROL], own - control)


def _empty_shares(logged: Mapping[str, Probes], condition: str) -> dict[str, float]:
    return {
        system: float(np.mean([not probe.lists[condition] for probe in test.probes]))
        for system, test in logged.items()
        if test.probes and condition in test.probes[0].lists
    }


def _threaten(out: Findings, finding: str, measure: str, pair: list[str], gap: float) -> None:
    """The first of the pair has `gap` more empty lists, which raise necessity and lower sufficiency."""
    bias, rows = gap if measure == "pn" else -gap, []
    # A harmonic mean moves by at most twice as much as one of its parts.
    for name, statistic, reach in ((measure, "mean", bias), ("fns", "corpus", 2 * bias)):
        for row in out.rows(f"{statistic}-difference", measure=name):
            if {row.system, row.versus} == set(pair):
                shift = -reach if row.system == pair[0] else reach
                rows.append(row._replace(low=row.low + min(shift, 0), high=row.high + max(shift, 0)))
    out.threaten(
        Threat("missing-lists", finding, _REMEDY, [measure, "fns"], pair, only_between=True, rechecked=rows)
    )


def _add_controls(out: Findings, aligned: AlignedScores) -> None:
    """Test each system against its own random explanations, as if those were another system's."""
    tests = []
    for name, own in aligned.scores.items():
        control = SystemScores(_of_control(own.each), _of_control(own.pooled))
        scores, rows = {CONTROL: control, name: own}, aligned.rows[name]
        values = {
            (system, measure): at_rows(scores[system].each[measure], rows)
            for system in scores
            for measure in control.each
        }
        observations = replace(aligned.observations, systems=list(scores), values=values, baseline=CONTROL)
        both = replace(aligned, observations=observations, scores=scores, rows=dict.fromkeys(scores, rows))
        for measure in control.each:
            tests += common.add_mean_differences(out, observations, MEASURES[measure])
        for measure in control.pooled:
            tests += add_pooled_differences(out, both, MEASURES[measure])
    out.adjust(tests, "gains over random explanations")
    if not out.results.study.systems:
        # Beside rankings the section is an appendix, and says nothing on page one.
        out.nominate(test for test in tests if test.measure in ("pn", "ps"))


def _of_control(scores: Mapping[str, Score]) -> dict[str, Score]:
    """The random explanations' scores, under the names of the measures that they stand beside."""
    return {name.removesuffix(RANDOM): score for name, score in scores.items() if name.endswith(RANDOM)}
