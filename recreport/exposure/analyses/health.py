"""Catalogue health: coverage, entropy, novelty, popularity bias, diversity and calibration."""

from functools import partial

import numpy as np

from recreport import stats
from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.sampling import has_sampled_lists
from recreport.evidence.trials import Trial
from recreport.exposure.analyses.folds import SystemExposure, each_row, exposure_by_trial
from recreport.exposure.analyses.pool import POSITIVE, Pool
from recreport.exposure.analyses.requests import observe_requests
from recreport.exposure.analyses.shares import SharePool
from recreport.exposure.analyses.tiers import Tiers
from recreport.exposure.measures.health import CALIBRATION_SMOOTHING, Popularity, recall_within
from recreport.exposure.pages.health import HealthFacts
from recreport.exposure.settings import ExposureStudy
from recreport.metrics import entropy
from recreport.metrics.popularity import TIERS
from recreport.results import Measure
from recreport.support.memo import per_object

_KINDS: dict[str, tuple[stats.Bounds, bool | None]] = {
    "popularity": (stats.UNIT, None),
    "novelty": (POSITIVE, None),
    "diversity": (stats.UNIT, None),
    "miscalibration": ((0, -np.log(CALIBRATION_SMOOTHING)), False),
}

declare_statistics(
    "entropy-*",
    "coverage@*",
    "entropy",
    "lift",
    *(f"{tier}-{kind}" for tier in TIERS for kind in ("share", "items")),
)


@per_object
def _popularity(trial: Trial) -> tuple[np.ndarray, Floats]:
    """Each item's tier, and for each request the mean popularity of its user's training items."""
    assert trial.train is not None
    popularity = Popularity.of(trial.train, trial.corpus)
    return popularity.tiers(), popularity.of_histories(trial.train, trial.corpus)[trial.truth.user]


def _values(names: list[str], has_train: bool, exposure: SystemExposure) -> dict[str, Floats]:
    top = ExposureStudy.of(exposure.study).exposure.top
    values = {f"{name}@{top}": exposure.run.value(name) for name in names}
    for index, tier in enumerate(TIERS if has_train else ()):
        chosen = _popularity(exposure.trial)[0] == index
        values[f"recall-{tier}@{top}"] = recall_within(exposure.run, exposure.trial.truth, chosen, top)
    return values


@section("catalogue-health", Part.PROVIDERS, after="providers")
def catalogue_health(evidence: Evidence, out: Findings) -> HealthFacts | None:
    """Measure what the top of the lists holds, for the whole catalogue and for each request."""
    if not evidence.trials or has_sampled_lists(evidence):
        return None
    top = ExposureStudy.of(evidence.study).exposure.top
    has_train = all(trial.train is not None for trial in evidence.trials)
    add_catalogue_statistics(evidence, out, has_train)
    if not has_train:
        out.skip("Novelty, popularity bias and calibration", "train")

    runs = [run for trial in evidence.trials for run in trial.runs.values()]
    names = [
        n for n in runs[0].values if n.partition("(")[0] in _KINDS and all(n in run.values for run in runs)
    ]
    measures = []
    for name in names:
        bounds, higher_is_better = _KINDS[name.partition("(")[0]]
        label = name[0].upper() + name[1:].replace("(", " (", 1)
        measures.append(Measure(f"{name}@{top}", label, bounds, higher_is_better))
    facts = HealthFacts(
        top,
        [measure.name for measure in measures if measure.name != f"popularity@{top}"],
        list(TIERS) if has_train else [],
        has_diversity=any(name.startswith("diversity(") for name in names),
        has_miscalibration=any(name.startswith("miscalibration(") for name in names),
    )
    measures += [Measure(f"recall-{tier}@{top}", f"Recall@{top}, {tier}") for tier in facts.tiers]
    out.define(measures)
    observations, tests = observe_requests(evidence, measures, partial(_values, names, has_train)), []
    for measure in measures:
        common.add_means(out, observations, measure)
        tests += common.add_mean_differences(out, observations, measure)
    out.adjust(tests, "catalogue health")

    if has_train:
        own = np.concatenate([_popularity(trial)[1] for trial in evidence.trials])
        for system in observations.systems:
            lift = stats.ratio(
                observations.values[system, f"popularity@{top}"] - own, own, observations.design, (-1, np.inf)
            )
            out.add(f"popularity@{top}", "lift", lift, system=system)
    return facts


def add_catalogue_statistics(evidence: Evidence, out: Findings, has_train: bool) -> None:
    """Add coverage and entropy and, given a training set, each popularity tier's share of exposure."""
    pool, top = Pool(evidence, out), ExposureStudy.of(evidence.study).exposure.top
    shares = SharePool(pool, out)
    for systems in exposure_by_trial(evidence):
        trial, folds = systems[0].trial, systems[0].folds if systems[0].with_folds else None
        tiers = Tiers.of(trial, _popularity(trial)[0], folds, evidence.study.seed) if has_train else None
        for exposure in systems:
            system, given = exposure.system, exposure.exposure()
            covered = [np.count_nonzero(row) / len(row) for row in exposure.shown()]
            pool.add(
                "exposure", f"coverage@{top}", covered, stats.UNIT, system=system, step=1 / given.shape[1]
            )
            pool.add("exposure", "entropy", each_row(entropy, given), POSITIVE, system=system)
            if tiers is not None:
                for name, share in zip(TIERS, tiers.shares(given), strict=True):
                    shares.add("exposure", f"{name}-share", share, exposure.users, system=system)
    shares.report()
    pool.report([f"coverage@{top}", "entropy"], good="higher")
    about = out.results.study
    pair = {"system": about.lead, "versus": about.baseline}
    out.nominate(out.rows(f"coverage@{top}-difference-p", measure="exposure", **pair))
    if has_train:
        size = evidence.trials[0].corpus.catalogue_size
        for index, name in enumerate(TIERS):
            share = np.mean([(_popularity(trial)[0][:size] == index).mean() for trial in evidence.trials])
            out.add("exposure", f"{name}-items", share, size)
