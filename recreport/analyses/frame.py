"""The sections around the analyses: summary, further results, methods and provenance."""

import numpy as np

from recreport.analyses.common import outline
from recreport.analyses.privacy import count_evidence
from recreport.analyses.registry import Findings, section
from recreport.data import scenario_part
from recreport.evidence.gathering import Evidence
from recreport.metrics import NOTATION
from recreport.study import provenance as record

_SHARED_SETTINGS = {
    "confidence",
    "correction",
    "min_group_size",
    "patience",
    "percentiles",
    "resamples",
    "risk_alpha",
    "seed",
    "threshold",
    "tie_margin",
}


@section("summary", position=10, runs_at=0)
def summary(evidence: Evidence, out: Findings) -> None:
    """Also sets the facts that every template gets as `study`."""
    study, found = evidence.study, evidence.observations
    out.results.study = {name: getattr(study, name) for name in sorted(_SHARED_SETTINGS)}
    out.results.study |= outline(found) if found else {"systems": [], "featured": []}
    out.facts["simulated"] = study.simulated or bool(study.data and study.data.simulated)
    count_evidence(evidence, out)
    if found:
        out.define(found.measures)
        sizes = {
            "systems": len(found.systems),
            "users": found.design.count_users(len(found)),
            "rows": len(found),
        }
        if found.design.repetitions is not None:
            sizes["repetitions"] = len(np.unique(found.design.repetitions))
        if len(periods := {scenario_part(label, "period") for label in found.scenarios}) > 1:
            sizes["periods"] = len(periods)
        for name, size in sizes.items():
            out.add("study", name, size)


@section("details", position=200)
def details(evidence: Evidence, out: Findings) -> None:
    out.facts["gathers"] = "details"


@section("methods", position=300)
def methods(evidence: Evidence, out: Findings) -> None:
    out.facts["notation"] = NOTATION if evidence.trials else ""
    out.facts["training"] = evidence.prepared.facts if evidence.prepared else None


@section("provenance", position=310)
def provenance(evidence: Evidence, out: Findings) -> None:
    study = evidence.study
    out.facts.update(
        settings=record.settings(study),
        inputs=record.input_hashes(study),
        versions=record.main_versions(study),
    )
