"""The Bayesian comparison: Gaussian by default, and at the level of single judgments on request."""

from math import inf

import numpy as np

from recreport import stats
from recreport.analyses.directions import skip_without_direction
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.data import Codes, Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.results import Measure
from recreport.stats.bayes import Posterior, pair_posterior, pooled_posteriors, standard_error
from recreport.stats.ordinal import OrdinalModel, mean_gains
from recreport.stats.ranks import Means
from recreport.support.seeds import generator
from recreport.uncertainty.settings import Bayes

MOST_GRADES = 3
Pair = tuple[str, str]


@section("bayes", Part.FURTHER_ANALYSES)
def bayes(evidence: Evidence, out: Findings) -> None:
    asked, found = out.study.uncertainty.bayes, evidence.observations
    if asked is None or found is None:
        return
    if skip_without_direction(out, "The chance of being better", found.primary):
        return
    measure, values = found.primary, found.of(found.primary)
    pairs = [pair for pair in found.pairs if set(pair) <= values.keys()]
    sign = measure.sign
    pooled = asked.pooling == "all" and found.paired
    fit = _fit_all if pooled else _fit_pairs
    for pair, (posterior, n) in (fitted := fit(found, values, pairs)).items():
        margin = asked.equal_within * abs(float(np.nanmean(values[pair[1]])))
        _add_posterior(out, measure.name, pair, posterior, n, margin, sign)
    if not fitted:
        return
    out.facts.update(
        pooled=pooled, equal_within=asked.equal_within, depth=asked.depth, judged=[], withheld=[]
    )
    out.facts["asked"] = "bayes" in out.study.uncertainty.model_fields_set
    if not found.paired:
        return

    # Higher means riskier, so the baseline stands at 0 and each other system at its weighted loss.
    losses = {
        name: sign * stats.differences(values[found.baseline], column) for name, column in values.items()
    }
    risky = {
        name: values[found.baseline] + np.where(loss > 0, (1 + out.study.risk_alpha) * loss, loss)
        for name, loss in losses.items()
    }
    for (system, versus), (posterior, n) in fit(
        found, risky, [p for p in pairs if p[1] == found.baseline]
    ).items():
        at = {"system": system, "versus": versus}
        out.add(measure.name, "bayesian-risk", posterior.estimate(found.design.alpha, n), **at)
        out.add(measure.name, "probability-risky", posterior.between(0, inf), n, **at)
    for form in dict.fromkeys(asked.judgments):
        _add_judgment_level(evidence, out, asked, form)


def _fit_pairs(
    found: Observations, values: dict[str, Floats], pairs: list[Pair]
) -> dict[Pair, tuple[Posterior, int]]:
    """Pairs that differ by the same amount on every row have no error to model, and are left out."""
    fitted = {}
    for pair in pairs:
        x, y = (values[name] for name in pair)
        contrast = stats.mean_contrast(x, y, found.design, paired=found.paired)
        if (error := contrast.error).variance > 0 and error.df > 0:
            se = standard_error(error, found.design.alpha)
            fitted[pair] = pair_posterior(contrast.value, se, error.df, float(np.nanstd([x, y]))), contrast.n
    return fitted


def _fit_all(
    found: Observations, values: dict[str, Floats], pairs: list[Pair]
) -> dict[Pair, tuple[Posterior, int]]:
    if (means := Means.of(values.values(), found.design)) is None:
        return {}
    index = {name: at for at, name in enumerate(values)}
    places = {pair: (index[pair[0]], index[pair[1]]) for pair in pairs}
    if not (places := {pair: at for pair, at in places.items() if means.error(*at).variance > 1e-24}):
        return {}
    covariance = means.covariance(found.design.alpha)
    scale = float(np.std(stats.defined(found.design, *values.values())[1]))
    posteriors = pooled_posteriors(means.value, covariance, list(places.values()), scale)
    return {pair: (posterior, means.n) for pair, posterior in zip(places, posteriors, strict=True)}


def _add_posterior(
    out: Findings, measure: str, pair: Pair, posterior: Posterior, n: int, margin: float, sign: int = 1
) -> None:
    at = {"system": pair[0], "versus": pair[1]}
    out.add(measure, "posterior-difference", posterior.estimate(1 - out.study.confidence, n), **at)
    out.add(measure, "probability-better", posterior.between(*sorted((0, sign * inf))), n, **at)
    out.add(measure, "probability-equal", posterior.between(-margin, margin), n, **at)
    out.add(measure, "equal-within", margin, n, **at)
    out.curve(measure, "density-difference", *posterior.density(), scenario="posterior", **at)


def _add_judgment_level(evidence: Evidence, out: Findings, asked: Bayes, form: str) -> None:
    found, seed = evidence.found, out.study.seed
    grades = np.concatenate([trial.truth.grade for trial in evidence.trials])
    floors, gains = _levels(grades if form == "graded" else np.ones(1))
    if form == "graded" and len(floors) == 1:
        return out.skip("The graded judgment-level model", "a truth with several grades of relevance")
    name = f"judgments({form})@{asked.depth}"
    out.define(
        [Measure(name, f"{'Mean grade' if form == 'graded' else 'Share relevant'} in the top {asked.depth}")]
    )
    out.facts["judged"].append(name)
    # The model's requests are independent, so a user who has several rows gives one.
    order = generator(seed, "one row for each user").permutation(len(found))
    rows = (
        order
        if found.design.users is None
        else order[np.unique(found.design.users[order], return_index=True)[1]]
    )
    featured = out.results.study.featured
    counts = {system: _counts(evidence, system, floors, asked.depth)[rows] for system in featured}
    for pair in (pair for pair in found.pairs if set(pair) <= counts.keys()):
        chains = OrdinalModel.of(*(counts[system] for system in pair)).fit(generator(seed, name, *pair))
        at = {"system": pair[0], "versus": pair[1]}
        out.add(name, "r-hat", chains.r_hat, len(rows), **at)
        out.add(name, "effective-draws", chains.effective, len(rows), **at)
        if not chains.converged:
            out.facts["withheld"].append({"measure": name, **at})
            continue
        own, other = mean_gains(chains.draws.reshape(-1, chains.draws.shape[2]), gains)
        _add_posterior(
            out, name, pair, Posterior.of_draws(own - other), len(rows), asked.equal_within * other.mean()
        )


def _levels(grades: Floats) -> tuple[Floats, Floats]:
    """The grades at which the relevant levels start, and every level's mean grade, from level zero."""
    floors = np.unique(grades)
    if len(floors) > MOST_GRADES:
        cuts = np.quantile(grades, np.arange(MOST_GRADES) / MOST_GRADES, method="lower")
        floors = np.unique(cuts) if cuts[-1] > cuts[0] else floors[:2]
    level = np.searchsorted(floors, grades, "right") - 1
    return floors, np.r_[0, np.bincount(level, grades) / np.bincount(level)]


def _counts(evidence: Evidence, system: str, floors: Floats, depth: int) -> Codes:
    """How many top slots of each row's first list are at each level. An empty slot is not relevant."""
    tables = []
    for trial in evidence.trials:
        run = trial.runs[system]
        is_first = np.diff(run.request, prepend=-1) > 0
        hits = run.hits.take((run.hits.rank <= depth) & is_first[run.hits.list])
        table = np.zeros((run.request_count, len(floors) + 1), np.int64)
        np.add.at(
            table, (run.request[hits.list], np.maximum(1, np.searchsorted(floors, hits.grade, "right"))), 1
        )
        table[:, 0] = depth - table.sum(axis=1)
        tables.append(table)
    return np.concatenate(tables)
