"""The sections around the analyses: summary, further results, methods and provenance."""

from dataclasses import fields

import numpy as np

from recreport.analyses.common import outline
from recreport.analyses.findings import Findings
from recreport.analyses.privacy import count_evidence
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.analyses.threats.checking import add_threats
from recreport.evidence.gathering import Evidence
from recreport.evidence.group_names import plain_group_names
from recreport.metrics import NOTATION
from recreport.pages.record import MethodFacts, ProvenanceFacts
from recreport.pages.summary import SummaryFacts
from recreport.results import Outline, StudyOutline
from recreport.study import provenance as record

declare_statistics("systems", "users", "rows", "repetitions", "periods")


@section("summary", Part.SUMMARY, across_datasets=True)
def summary(evidence: Evidence, out: Findings) -> SummaryFacts:
    """Runs first, and sets the outline that every other analysis, page and template reads."""
    study, observations = evidence.study, evidence.observations
    about = vars(outline(observations) if observations else Outline())
    settings = {one.name: getattr(study, one.name) for one in fields(StudyOutline) if one.name not in about}
    out.results.study = StudyOutline(**about, **settings)
    out.results.labels = study.labels
    count_evidence(evidence, out)
    add_threats(out, evidence)
    if observations:
        out.define(observations.measures)
        source = evidence.scores or evidence.corpus
        users = source.user_attributes if source else None
        out.results.group_names = plain_group_names(observations.groupings, users)
        sizes = {
            "systems": len(observations.systems),
            "users": observations.design.count_users(len(observations)),
            "rows": len(observations),
        }
        if observations.design.repetitions is not None:
            sizes["repetitions"] = len(np.unique(observations.design.repetitions))
        if len(periods := {scenario.period for scenario in observations.scenarios}) > 1:
            sizes["periods"] = len(periods)
        for name, size in sizes.items():
            out.add("study", name, size)
    return SummaryFacts(simulated=study.simulated or bool(study.data and study.data.simulated))


@section("threats", Part.RECORD, concludes=True)
def threats(evidence: Evidence, out: Findings) -> dict[str, str] | None:
    """Any analysis may have found one, so this waits for them all."""
    return {} if out.results.threats else None


@section("details", Part.FURTHER_RESULTS, across_datasets=True)
def details(evidence: Evidence, out: Findings) -> dict[str, str]:
    """Every report has this appendix, which holds the other sections' further displays."""
    return {}


@section("methods", Part.RECORD, after="audit", needs=["protocol"], across_datasets=True)
def methods(evidence: Evidence, out: Findings) -> MethodFacts:
    return MethodFacts(NOTATION if evidence.trials else "")


@section("provenance", Part.RECORD, after="methods", across_datasets=True)
def provenance(evidence: Evidence, out: Findings) -> ProvenanceFacts:
    study = evidence.study
    return ProvenanceFacts(record.settings(study), record.input_hashes(study), record.main_versions(study))
