"""Put the protocol on record: the data, the split, the candidates, and how each system was tuned."""

from collections import Counter
from dataclasses import replace
from importlib import metadata

import numpy as np
from pydantic import TypeAdapter

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.errors import UserError, nearest
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.evidence.sampling import sampling_of
from recreport.pages.protocol import DataProtocol, GridSearch, ProtocolFacts
from recreport.study.training import crossed, spelled


@section("protocol", Part.RECORD, after="methods", needs=["datasets"], across_datasets=True)
def protocol(evidence: Evidence, out: Findings) -> ProtocolFacts | None:
    """A study of several data sets gathers each one's protocol."""
    if evidence.has_datasets:
        stored = (part.sections.get("protocol") for part in out.results.parts.values())
        adapter = TypeAdapter(ProtocolFacts)
        parts = [one for facts in filter(None, stored) for one in adapter.validate_python(facts).parts]
    else:
        parts = [_of_data(evidence, out)] if evidence.observations else []
    if not parts:
        return None
    if not evidence.study.dataset:
        _check_declared(evidence, parts)
    if not any(part.sentences or part.sampled or part.records for part in parts):
        return None
    return ProtocolFacts(parts, metadata.version("recreport"))


def _check_declared(evidence: Evidence, parts: list[DataProtocol]) -> None:
    systems = [system for part in parts for system in part.systems]
    for study in (evidence.study, *evidence.study.dataset_studies.values()):
        for name in study.about.keys() - systems:
            raise UserError(f"about: '{name}' is no system. {nearest(name, systems)}")


def _of_data(evidence: Evidence, out: Findings) -> DataProtocol:
    study, prepared, sampling = evidence.study, evidence.prepared, evidence.derived(sampling_of)
    if sampling.systems:
        out.skip("Exposure and catalogue health", "lists that rank the whole catalogue")
    observations = evidence.observed
    records = {system: _record(evidence, system) for system in observations.systems}
    grids = [
        GridSearch(name, len(crossed(system.grid, "grid points")), system.aim)
        for name, system in study.trained_systems.items()
        if system.grid
    ]
    return DataProtocol(
        dataset=study.dataset or "",
        sentences=prepared.facts["sentences"] if prepared else _given_split(evidence) + _seeds(observations),
        fingerprint=prepared.facts["fingerprint"] if prepared else "",
        systems=observations.systems,
        sampled=sampling.systems,
        is_sampling_stated=sampling.is_stated,
        negatives=study.split.negatives if study.split else None,
        grids=grids,
        is_refitted=not (study.split and study.split.validation),
        threshold=study.threshold,
        filters_seen=study.filter_seen,
        metrics=[measure.label for measure in observations.measures],
        is_paired=observations.paired,
        records={system: record for system, record in records.items() if record},
    )


def _given_split(evidence: Evidence) -> list[str]:
    """The sizes of a split that was made elsewhere."""
    if not (trials := evidence.trials):
        return []
    pairs = round(np.mean([len(trial.truth.item) for trial in trials]))
    requests = round(np.mean([len(trial.truth) for trial in trials]))
    sentence = f"The test set has {pairs:,} relevant items for {requests:,} {evidence.observed.unit}s"
    if trains := [len(trial.train.item) for trial in trials if trial.train]:
        sentence += f", and the training set {round(np.mean(trains)):,} rows"
    splits = len({replace(scenario, seed="") for scenario in evidence.observed.scenarios})
    return [sentence + (f", on average over {splits:,} test sets." if splits > 1 else ".")]


def _seeds(observations: Observations) -> list[str]:
    """How many runs stand behind each system's means. Seeds that score every user alike are one run."""
    seeds, seed = np.unique([scenario.seed for scenario in observations.scenarios], return_inverse=True)
    if observations.scenario is None or len(seeds) < 2:
        return []
    counts = {}
    for system, values in observations.of(observations.primary).items():
        runs = (values[seed[observations.scenario] == one] for one in range(len(seeds)))
        counts[system] = len({run.tobytes() for run in runs if not np.isnan(run).all()})
    each = ", ".join(f"{count} for {system}" for system, count in counts.items())
    return [f"The number of distinct training runs is {each}."]


def _record(evidence: Evidence, system: str) -> dict[str, str]:
    """What is known of one system, by heading. What was done here comes before what the author declares."""
    study, prepared, record = evidence.study, evidence.prepared, {}
    if prepared and (trained := study.trained_systems.get(system)):
        winners = Counter(prepared.winners.get(system, {}).values())
        record[f"LensKit settings{', first split' * (len(winners) > 1)}"] = prepared.facts["systems"][system]
        if winners:
            record["Grid"] = spelled(trained.grid)
            splits = winners.total()
            record["Winner"] = "; ".join(
                label + f" ({wins} of {splits} splits)" * (splits > 1)
                for label, wins in winners.most_common()
            )
    for key, value in study.about[system].model_dump().items() if system in study.about else ():
        if value:
            record[key.replace("-", " ").capitalize()] = spelled(value)
    return record
