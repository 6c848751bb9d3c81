"""Analyse each data set as a study of its own, and take its results into the whole study's."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, analyse, section
from recreport.data import Scores
from recreport.errors import UserError, nearest
from recreport.evidence.baselines import ask_about_false_rival, check_named_systems
from recreport.evidence.chance import is_named_random
from recreport.evidence.copied_means import is_copied_mean, refuse_copied_means, refuse_copied_systems
from recreport.evidence.copied_runs import refuse_copied_runs
from recreport.evidence.datasets import is_same_source
from recreport.evidence.gathering import Evidence, gather
from recreport.evidence.imported import SCALE_GAP, imported_values, metric_named
from recreport.evidence.keys import results_key
from recreport.evidence.narrowing import narrowed
from recreport.evidence.stray_means import refuse_stray_means
from recreport.inputs.matching import refuse_near_twins
from recreport.results import Measure, Outline, Results, Row, StudyOutline
from recreport.study import Source, Study
from recreport.study.base import walk
from recreport.support.cache import Cache
from recreport.support.progress import say
from recreport.support.tasks import workers

_SHORT_PART = (
    *("estimates", "proposed", "main-table", "distribution", "subgroups"),
    *("audit", "threats", "privacy", "methods", "protocol", "popularity"),
)
"""What each data set gets, unless its settings ask for some feature."""


@section("datasets", Part.SUBGROUPS, across_datasets=True)
def datasets(evidence: Evidence, out: Findings) -> dict[str, str] | None:
    if not evidence.has_datasets:
        return None
    study, means = evidence.study, evidence.means
    parts = dict(_published(evidence, means, out)) if means else _analysed(study, evidence.cache)
    if not means:
        _refuse_copies(parts)
        if "copied-runs" not in study.accept:
            _refuse_copied_systems(study, parts)
    for name, part in parts.items():
        out.results.include(name, part)
    outlines = [part.study for part in parts.values()]
    systems = list(dict.fromkeys(system for about in outlines for system in about.systems))
    _refuse_two_spellings(parts)
    # A data set with many systems lists them by rank, and the paper's table keeps the author's order.
    written = [
        name
        for own in study.dataset_studies.values()
        if isinstance(own.systems, dict)
        for name in own.systems
    ]
    in_order = [*written, *(name for part in parts.values() for name in _as_written(part))]
    systems = [name for name in dict.fromkeys([*in_order, *systems]) if name in systems]
    check_named_systems(study, systems)
    for part in parts.values() if means and study.proposed else ():
        ask_about_false_rival(study, _strongest(study, part), systems)
    for own in (study, *study.dataset_studies.values()):
        if own.baseline and own.baseline not in systems:
            raise UserError(f"The baseline '{own.baseline}' is no system. {nearest(own.baseline, systems)}")
    metrics = list(dict.fromkeys(metric for about in outlines for metric in about.metrics))
    if not metrics:
        raise UserError("datasets: no data set has lists or scores to compare.")
    out.offer(Outline("data set", metrics, metrics[0], systems, baseline=study.baseline or systems[0]))
    return None if means else {}


def _strongest(study: Study, part: Results) -> str:
    measure = part.measures[part.study.primary]
    rivals = {
        row.system: measure.sign * row.value
        for row in part.rows.select("mean", measure=measure.name)
        if row.system not in (study.proposed, *study.own_variants)
    }
    return max(rivals, key=rivals.__getitem__, default="")


def _refuse_copies(parts: dict[str, Results]) -> None:
    """One data set under several names would count as several wins."""
    names: dict[frozenset[tuple[object, ...]], str] = {}
    for name, part in parts.items():
        found = frozenset((*row[:7], row.value, row.n) for row in part.rows.all() if row.has_value)
        if found and (first := names.setdefault(found, name)) != name:
            raise UserError(
                f"The data sets {first} and {name} agree in every result, so they seem to have the same "
                "files. Check their paths, or leave one out."
            )


def _refuse_copied_systems(study: Study, parts: dict[str, Results]) -> None:
    """One system's scores were saved under a second data set, as by a script with a fixed path."""
    seen: dict[tuple[str, int], dict[str, float]] = {}
    for name, part in parts.items():
        measure = part.measures.get(part.study.primary)
        if not (measure and metric_named(study, measure.name)):
            continue
        for row in part.rows.select("mean", measure=measure.name):
            if row.group or row.scenario or not (row.n and row.has_value) or is_named_random(row.system):
                continue
            earlier = seen.setdefault((row.system, row.n), {})
            for first, mean in earlier.items():
                if (
                    first != name
                    and is_copied_mean(row.value, mean, row.n)
                    and not _share_a_truth(study, first, name)
                ):
                    raise UserError(
                        f"{row.system} has exactly the same {measure.label} on {first} as on {name}, so one "
                        "set of its results seems to be a copy. Check its files. If both are right, set "
                        "`accept: {copied-runs: REASON}`."
                    )
            earlier[name] = row.value


def _share_a_truth(study: Study, *names: str) -> bool:
    """Variants of one data set, which differ in some setting, may well leave a system's mean as it is."""
    first, second = (narrowed(study.dataset_studies[name]).truth for name in names)
    return second is not None and is_same_source(first, second)


def _refuse_two_spellings(parts: dict[str, Results]) -> None:
    """Two systems would meet on some data set. One that is spelled two ways would drop out of the ranks."""
    met = [{row.system for row in part.rows.select("mean") if row.has_value} for part in parts.values()]
    for pair in combinations(sorted(set().union(*met)), 2):
        if not any(own.issuperset(pair) for own in met):
            refuse_near_twins(list(pair), "The data sets’ systems")


def _as_written(part: Results) -> list[str]:
    return [row.system for row in part.rows.select("mean", measure=part.study.primary)]


def _analysed(study: Study, cache: Cache) -> dict[str, Results]:
    """Each data set's results, from the cache where its own settings and files are as they were."""
    studies = study.dataset_studies
    keys = {name: results_key(name, own) for name, own in studies.items() if not _has_frames(own)}
    wanted = [name for name in keys if not (cache.root / "datasets" / keys[name]).is_dir()]
    # A data set that trains sends its own systems and splits to the cluster, which shares them out finer.
    sent = [name for name in wanted if study.scheduler and studies[name].data is None]
    parts: dict[str, Results | None] = {}
    if sent:
        with workers(study.scheduler) as pool:
            parts |= pool.run((name, partial(_on_worker, studies[name])) for name in sent)
    results = {}
    for name, own in studies.items():

        def compute(name: str = name, own: Study = own) -> Results:
            say(f"evaluating the data set {name}")
            return parts.get(name) or _analyse_one(own, cache)

        if name in keys:
            folder = cache.folder("datasets", keys[name], lambda draft: compute().save(draft))
            results[name] = Results.load(folder)
        else:
            results[name] = compute()
    return results


def _has_frames(study: Study) -> bool:
    """No key can see the content of a data frame."""
    return any(isinstance(part, Source) and part.path is None for part in walk(study))


def _on_worker(study: Study) -> Results | None:
    """None where the worker shares no disk with the study, which is then analysed at home."""
    if not all(file.exists() for file in study.paths()):
        return None
    with TemporaryDirectory(prefix="recreport-") as scratch:
        return _analyse_one(study.model_copy(update={"scheduler": None}), Cache(Path(scratch)))


def _analyse_one(study: Study, cache: Cache) -> Results:
    asks_for_more = study.plugins or study.model_fields_set - Study.model_fields.keys()
    try:
        return analyse(gather(study, cache), None if asks_for_more else _SHORT_PART)
    except UserError as error:
        raise UserError(f"Data set {study.dataset}: {error}") from None


def _published(evidence: Evidence, means: Scores, out: Findings) -> Iterator[tuple[str, Results]]:
    """The results of each data set in a table of means, which give nothing to estimate an interval from."""
    assert means.user_ids is not None
    measures, values = imported_values(evidence.study, means, are_means=True)
    ranking = [measure.name for measure in measures if metric_named(evidence.study, measure.name)]
    if ranking:
        measures = [one for one in measures if not _is_bookkeeping(evidence.study, one)]
        values = {key: own for key, own in values.items() if any(one.name == key[1] for one in measures)}
    names, metrics = means.user_ids.to_pylist(), [measure.name for measure in measures]
    ranked = {key: own for key, own in values.items() if key[1] in ranking}
    refuse_copied_means(names, ranked)
    if "copied-runs" not in evidence.study.accept:
        splits = [f"{one.period} {one.repetition if one.seed else ''}" for one in means.scenarios]
        refuse_copied_runs(names, [scenario.label for scenario in means.scenarios], ranked, splits)
    method = [evidence.study.proposed or "", *evidence.study.own_variants]
    if "identical-systems" not in evidence.study.accept:
        refuse_copied_systems(ranked, method)
    if "failure-codes" not in evidence.study.accept:
        refuse_stray_means(names, ranked, method)
    for place, name in enumerate(names):
        part = Results(
            measures={measure.name: measure for measure in measures},
            study=StudyOutline(metrics=metrics, primary=metrics[0], systems=means.systems),
            statistics=out.results.statistics,
        )
        for (system, measure), column in values.items():
            runs = column[place :: len(names)]
            if len(runs := runs[~np.isnan(runs)]):
                part.rows.add(Row("main-table", measure, "mean", system, value=float(runs.mean())))
            if len(runs) > 1:
                extremes = [
                    Row("main-table", measure, "mean", system, value=x) for x in (runs.min(), runs.max())
                ]
                _refuse_mixed_scales(evidence.study, name, part.measures[measure], extremes)
                spread = float(runs.std(ddof=1))
                part.rows.add(Row("main-table", measure, "sd-over-runs", system, value=spread, n=len(runs)))
        for one in measures:
            _refuse_mixed_scales(evidence.study, name, one, part.rows.select("mean", measure=one.name))
        yield name, part


def _is_bookkeeping(study: Study, measure: Measure) -> bool:
    """A tracker notes these of every run. They belong in a paper's table only if its author wants them."""
    may_be_wanted = {"metrics", "gates"} & study.model_fields_set or measure.higher_is_better is not None
    return measure.name in ("epoch", "Runtime", "Duration") and not may_be_wanted


def _refuse_mixed_scales(study: Study, dataset: str, measure: Measure, rows: list[Row]) -> None:
    """Stop where some means of a ranking metric were copied as percentages, and others as fractions."""
    if not metric_named(study, measure.name):
        return
    in_order = sorted(rows, key=lambda row: row.value)
    low = [row for row in in_order if row.value <= 1]
    if not low or not (high := in_order[len(low) :]) or high[0].value < SCALE_GAP * low[-1].value:
        return
    # In a table of percentages, one baseline such as Random may well lie far below the rest.
    if len(low) > 1 or len(high) == 1 or low[0].system == study.proposed:
        raise UserError(
            f"On {dataset}, the {measure.label} of {high[0].system} is {high[0].value:g} and that of "
            f"{low[-1].system} is {low[-1].value:g}, so the table seems to mix percentages with fractions. "
            "Write every mean as a fraction of 1."
        )
