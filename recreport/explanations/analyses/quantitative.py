"""The quantitative measures of explanations: text and features, reach into lists, and faithfulness."""

from dataclasses import replace

import numpy as np

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.privacy import note_changes, protect_quantiles
from recreport.analyses.registry import Part, section
from recreport.data import Codes
from recreport.errors import UserError
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.gathering import Evidence
from recreport.evidence.groupings import make_groupings
from recreport.evidence.leaks import would_leak
from recreport.evidence.privacy import protect
from recreport.explanations.analyses.pooled import add_pooled, add_pooled_differences
from recreport.explanations.evidence.aligned import AlignedScores, at_rows
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.explanations.evidence.measures import MEASURES
from recreport.explanations.measures.counterfactual import RANDOM, ignores_inputs
from recreport.explanations.measures.scores import Lexicon, SystemScores
from recreport.explanations.measures.tokens import TOKENIZERS
from recreport.groups.grouping import attribute_name
from recreport.inputs.attributes import read_attributes
from recreport.inputs.schemas import USERS
from recreport.results import Outline

CONTROL = "random explanation"
_GROW_WITH_SIZE = ("usr", "fcr")
_SPREAD = (
    "rouge-l",
    "rouge-1",
    "rouge-2",
    "sentence-bleu",
    "feature-f1",
    "feature-precision",
    "feature-recall",
)


@section("explanation-text", Part.EXPLANATIONS)
def text(evidence: Evidence, out: Findings) -> None:
    if (content := evidence.derived(ExplanationEvidence).content) is None:
        return out.skip("Explanations' text and features", "explanations")
    explained, aligned = content.pairs, content.aligned
    _add_all(out, evidence, aligned, [*_SPREAD, "length", "feature-count"])
    for name, system in explained.systems.items():
        given = int(system.given.sum())
        counts = {
            "given": given,
            "empty": np.nansum(aligned.scores[name].each["empty"]),
            "missing": (len(explained) - given) * content.same_pairs,
            "repeated": system.audit["repeated_pairs"],
        }
        for statistic, count in counts.items():
            out.add("explanations", statistic, count, system=name)
    lexicon = Lexicon(explained)
    if len(lexicon.vocabulary):
        out.add("explanations", "vocabulary", len(lexicon.vocabulary))
    has_text = any(system.text is not None for system in explained.systems.values())
    out.facts.update(
        tokenizer=explained.tokenizer if has_text else "",
        tokenizing=TOKENIZERS[explained.tokenizer],
        vocabulary=lexicon.origin,
        same_pairs=content.same_pairs,
        has_users=explained.user is not None,
        simulated=any(system.simulated for system in out.study.explanations.values()),
    )
    if has_text and "rouge-l" not in out.facts["about"].metrics:
        out.skip("BLEU and ROUGE", "a reference column, or explanation-options: reviews")
    if "feature-f1" not in out.facts["about"].metrics:
        out.skip("Feature precision and recall", "a true-features column, or references and a vocabulary")


@section("explanation-lists", Part.EXPLANATIONS, after="explanation-text")
def lists(evidence: Evidence, out: Findings) -> None:
    if (reach := evidence.derived(ExplanationEvidence).reach) is None:
        if out.study.explanations:
            out.skip(
                "MEP, MER and fidelity", "truth and systems, with train or explanation-options: explainable"
            )
        return
    _add_all(out, evidence, reach.aligned, ["mep", "mer"])
    options = out.study.explanation_options
    out.facts.update(
        top=options.top, neighbours=options.neighbours, share=reach.neighbour_share, is_sample=reach.is_sample
    )
    out.facts["own_scenario"] = evidence.trials[0].scenario


@section("explanation-counterfactual", Part.EXPLANATIONS, after="explanation-lists")
def counterfactual(evidence: Evidence, out: Findings) -> None:
    evidence.derived(ExplanationEvidence).check_names()
    if (faithfulness := evidence.derived(ExplanationEvidence).faithfulness) is None:
        if out.study.explanations:
            out.skip(
                "Necessity and sufficiency", "an explanation's history, model or counterfactuals setting"
            )
        return
    out.facts.update(
        about=None, top=out.study.explanation_options.top, control=CONTROL, untested={}, methods={}
    )
    for name, test in faithfulness.tests.items():
        if not test.repeatable or not test.probes or ignores_inputs(test.probes):
            out.facts["untested"][name] = (
                "ignores" if test.probes else "nothing" if test.repeatable else "random"
            )
        out.facts["methods"][name] = test.method
        out.add("counterfactuals", "tested", len(test.probes), system=name)
        out.add("counterfactuals", "not-recommended", test.not_recommended, system=name)
        if test.probes:
            out.add("counterfactuals", "ignores-inputs", ignores_inputs(test.probes), system=name)
        if test.probes and test.probes[0].explanation:
            users = [*(probe.user for probe in test.probes), *test.unexplained]
            design = stats.Design(out.study.confidence, np.unique(users, return_inverse=True)[1])
            out.add(
                "counterfactuals",
                "fidelity",
                stats.share(np.arange(len(users)) < len(test.probes), design),
                system=name,
            )
    if (aligned := faithfulness.aligned) is not None:
        _add_all(out, evidence, aligned, [])
        _add_controls(out, aligned)
        out.facts["metric"] = evidence.metrics[0].label if evidence.trials else ""
        out.facts["scenario"] = evidence.trials[0].scenario if evidence.trials else ""


def _add_controls(out: Findings, aligned: AlignedScores) -> None:
    """Each system against its own random explanations, as if those were another system's."""
    tests = []
    for name, scored in aligned.scores.items():
        control = SystemScores(
            {key.removesuffix(RANDOM): values for key, values in scored.each.items() if key.endswith(RANDOM)},
            {
                key.removesuffix(RANDOM): pooling
                for key, pooling in scored.pooled.items()
                if key.endswith(RANDOM)
            },
        )
        scores, rows = {CONTROL: control, name: scored}, aligned.rows[name]
        values = {
            (system, key): at_rows(scores[system].each[key], rows)
            for system in scores
            for key in control.each
        }
        observations = replace(aligned.observations, systems=list(scores), values=values, baseline=CONTROL)
        both = replace(aligned, observations=observations, scores=scores, rows=dict.fromkeys(scores, rows))
        for key in control.each:
            tests += common.add_mean_differences(out, both.observations, MEASURES[key])
        for key in control.pooled:
            tests += add_pooled_differences(out, both, MEASURES[key])
    out.adjust(tests)


def _add_all(out: Findings, evidence: Evidence, aligned: AlignedScores, sparklines: list[str]) -> None:
    """Means, tests, distributions and subgroups, as for ranking metrics."""
    observations = aligned.observations
    out.define([*observations.measures, *aligned.pooled])
    tests = []
    for measure in aligned.pooled:
        add_pooled(out, aligned, measure)
        if measure.higher_is_better is not None:
            tests += add_pooled_differences(out, aligned, measure)
    out.adjust(tests)
    out.facts["pooled"] = [measure.name for measure in aligned.pooled]
    if not observations.measures:
        out.facts.update(
            about=Outline(systems=observations.systems, baseline=observations.baseline), spread=[]
        )
        return
    spread = [measure for measure in observations.measures if measure.name in sparklines]
    for measure in observations.measures:
        common.add_means(out, observations, measure)
    for measure in spread:
        common.add_spread(out, observations, measure)
        common.add_shapes(out, observations, measure)
    common.add_tests(out, observations, observations.measures[:1])
    common.add_tests(
        out, observations, [m for m in observations.measures[1:] if m.higher_is_better and m.meaning]
    )
    if observations.primary in spread:
        common.add_differences(out, observations, observations.primary)
    grouped = _grouped(evidence, out, aligned)
    for grouping in grouped.observations.groupings:
        common.add_subgroups(out, grouped.observations, grouping)
        for label, rows in grouping.rows().items():
            group = grouped.take(rows)
            for measure in aligned.pooled:
                if measure.name not in _GROW_WITH_SIZE:
                    add_pooled(out, group, measure, group=label)
    protect_quantiles(out, grouped.observations)
    out.facts.update(
        about=common.outline(replace(observations, groupings=grouped.observations.groupings)),
        spread=[measure.name for measure in spread],
    )


def _grouped(evidence: Evidence, out: Findings, aligned: AlignedScores) -> AlignedScores:
    """The rows that every system has a primary value for, in the study's groups of users.

    Only measures that are defined on all those rows stay, so that no estimate rests on a handful of people.
    """
    study, observations = evidence.study, aligned.observations
    source = evidence.prepared.users if evidence.prepared else study.users
    if (
        source is None
        or aligned.user_ids is None
        or observations.design.user is None
        or not study.user_groups
    ):
        if study.user_groups and study.grouped_evidence == ["explanations"]:
            raise UserError("'user-groups' needs 'users', and a user column in the explanations.")
        return aligned
    attributes = read_attributes(source, USERS)
    attributes.count_missing(aligned.user_ids, "user")
    table = attributes.of(aligned.user_ids)
    # The ranking sections also know groups by activity and taste, which need a training set.
    named = [
        names for names in study.user_groups if not evidence.trials or _has_all(table.column_names, names)
    ]
    rows = np.flatnonzero(~np.isnan(list(observations.of(observations.primary).values())).any(axis=0))
    if len(np.unique(observations.design.user[rows])) < 2 * study.min_group_size:
        return aligned
    settings = study.model_copy(update={"user_groups": named, "request_groups": []})
    groupings, _ = make_groupings(settings, observations.design.user[rows], table, [])
    shared = aligned.take(rows)
    whole = [
        m
        for m in observations.measures
        if not any(np.isnan(v).any() for v in shared.observations.of(m).values())
    ]
    grouped = protect(replace(shared.observations, measures=whole, groupings=groupings), study.min_group_size)
    # The means over all rows are published too, so the rows that no group holds must be many or none.
    breakdowns = [
        Breakdown(codes=_on_all_rows(one.codes, rows, len(observations))) for one in grouped.groupings
    ]
    leaking = [measure for measure in whole if would_leak(observations, measure, breakdowns)]
    withheld = [(measure.name, one.name) for measure in leaking for one in grouped.groupings]
    grouped = replace(grouped, disclosure=replace(grouped.disclosure, withheld=withheld))
    note_changes(out, grouped)
    if observations.primary in leaking:
        return aligned
    scores = {
        system: replace(
            scored, pooled={k: p for k, p in scored.pooled.items() if p.defined[shared.rows[system]].all()}
        )
        for system, scored in shared.scores.items()
        if (shared.rows[system] >= 0).all()
    }
    return replace(shared, observations=grouped, scores=scores)


def _on_all_rows(codes: Codes, rows: Codes, count: int) -> Codes:
    """The codes of these rows among `count`, with the other rows as one further group."""
    everywhere = np.full(count, codes.max() + 1)
    everywhere[rows] = codes
    return everywhere


def _has_all(columns: list[str], names: list[str]) -> bool:
    try:
        return all(attribute_name(name, columns) for name in names)
    except UserError:
        return False
