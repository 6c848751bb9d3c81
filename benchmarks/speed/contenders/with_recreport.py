from typing import Any

import numpy as np

import recreport
from benchmarks.speed.contenders.common import CUTOFFS, GROUPS, QUANTILES, RESAMPLES, Answers, skewed_scores
from recreport import stats
from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.study import make_study
from recreport.support.cache import Cache
from recreport.support.seeds import generator

METRICS = [*(f"{name}@{k}" for name in ("ndcg", "precision", "recall", "ap", "hit") for k in CUTOFFS), "rr"]


def per_user(truth: str, run: str, metrics: list[str] = METRICS) -> Answers:
    scores = recreport.score(truth, run, metrics, per_user=True)
    return {name: scores[column].to_numpy() for name, column in zip(metrics, scores.columns[2:], strict=True)}


def evaluate(settings: dict[str, Any]) -> Answers:
    results = recreport.evaluate(**settings).results
    return {column: results[column].to_numpy() for column in ("value", "low", "high")}


def sections(settings: dict[str, Any], names: list[str]) -> Answers:
    results = analyse(gather(make_study(settings), Cache.locate()), names)
    assert results.sections.keys() >= set(names), results.skipped
    return {}


def experiment(settings: dict[str, Any]) -> Answers:
    means = recreport.evaluate(**settings).results.query("statistic == 'mean' and group == scenario == ''")
    return {f"{row.system} {row.measure}": np.array(row.value) for row in means.itertuples()}


def intervals(count: int) -> Answers:
    x, design = skewed_scores(count)[0], stats.Design()
    quantiles = stats.quantiles(x, QUANTILES, design, stats.UNIT)
    return _ends([stats.mean(x, design, stats.UNIT), *quantiles])


def randomization(count: int) -> Answers:
    x, y = skewed_scores(count)
    return {"p": np.array(stats.randomization(x - y, stats.Design(), RESAMPLES, generator(0, "speed")))}


def subgroups(count: int) -> Answers:
    groups = stats.split(skewed_scores(count)[0], np.arange(count) % GROUPS, GROUPS, stats.Design())
    return _ends([stats.mean(*group, stats.UNIT) for group in groups])


def _ends(estimates: list[stats.Estimate]) -> Answers:
    return {"ends": np.array([[one.low for one in estimates], [one.high for one in estimates]])}
