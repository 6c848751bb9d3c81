"""The Bayesian comparison: Gaussian by default, and at the level of single judgments on request."""

from collections.abc import Callable
from math import inf

import numpy as np

from recreport import stats
from recreport.analyses.directions import skip_without_direction
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Codes, Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.results import Measure
from recreport.stats.bayes import Posterior, pair_posterior, pooled_posteriors, standard_error
from recreport.stats.ordinal import OrdinalModel, mean_gains
from recreport.stats.ranks import Means
from recreport.support.seeds import generator
from recreport.uncertainty.pages.bayes import BayesFacts, JudgmentFit
from recreport.uncertainty.settings import Bayes, uncertainty_of

MOST_GRADES = 3
Pair = tuple[str, str]
Fit = Callable[[Observations, dict[str, Floats], list[Pair]], dict[Pair, tuple[Posterior, int]]]


declare_statistics(
    *("posterior-difference", "probability-better", "probability-equal", "equal-within"),
    *("bayesian-risk", "bayesian-risk-if-equal", "probability-risky", "r-hat", "effective-draws"),
)


@section("bayes", Part.FURTHER_ANALYSES)
def bayes(evidence: Evidence, out: Findings) -> BayesFacts | None:
    """Add each pair's posterior difference, by a Gaussian model adapted from Carterette (ICTIR 2015)."""
    settings, observations = uncertainty_of(out.study), evidence.observations
    if (asked := settings.bayes) is None or observations is None or observations.is_weighted:
        return None
    if skip_without_direction(out, "The chance of being better", observations.primary):
        return None
    measure, values = observations.primary, observations.of(observations.primary)
    pairs = [pair for pair in observations.pairs if set(pair) <= values.keys()]
    sign = measure.sign
    pooled = asked.pooling == "all" and observations.paired
    fit = _fit_all if pooled else _fit_pairs
    for pair, (posterior, n) in (fitted := fit(observations, values, pairs)).items():
        margin = asked.equal_within * abs(float(np.nanmean(values[pair[1]])))
        _add_posterior(out, measure.name, pair, posterior, n, margin, sign)
    if not fitted:
        return None
    judgment_fits = []
    if observations.paired:
        _add_risk(out, observations, fit, pairs)
        for form in dict.fromkeys(asked.judgments):
            judgment_fits += _add_judgment_level(evidence, out, asked, form)
    has_runs = bool(observations.design.factors)
    was_asked_for = "bayes" in settings.model_fields_set
    return BayesFacts(pooled, asked.equal_within, asked.depth, was_asked_for, judgment_fits, has_runs)


def _add_risk(out: Findings, observations: Observations, fit: Fit, pairs: list[Pair]) -> None:
    """Fit the model to scores whose losses are weighted, adapted from Benham et al. (SIGIR 2020)."""
    measure, values = observations.primary, observations.of(observations.primary)
    sign = measure.sign
    # Higher means riskier, so the baseline stands at 0 and each other system at its weighted loss.
    losses = {
        name: sign * stats.differences(values[observations.baseline], column)
        for name, column in values.items()
    }
    risky = {
        name: values[observations.baseline] + np.where(loss > 0, (1 + out.study.risk_alpha) * loss, loss)
        for name, loss in losses.items()
    }
    against_baseline = [pair for pair in pairs if pair[1] == observations.baseline]
    for (system, versus), (posterior, n) in fit(observations, risky, against_baseline).items():
        at = {"system": system, "versus": versus}
        out.add(measure.name, "bayesian-risk", posterior.estimate(observations.design.alpha, n), **at)
        # Equal systems gain and lose alike, so half of every difference is a loss that counts extra.
        if_equal = out.study.risk_alpha / 2 * float(np.nanmean(np.abs(losses[system])))
        out.add(measure.name, "bayesian-risk-if-equal", if_equal, n, **at)
        # The risk less that is a multiple of the mean loss, so it is above zero just when that is.
        if better := out.row(None, measure=measure.name, statistic="probability-better", **at):
            out.add(measure.name, "probability-risky", 1 - better.value, n, **at)


def _fit_pairs(
    observations: Observations, values: dict[str, Floats], pairs: list[Pair]
) -> dict[Pair, tuple[Posterior, int]]:
    """Pairs that differ by the same amount on every row have no error to model, and are left out."""
    fitted = {}
    for pair in pairs:
        x, y = (values[name] for name in pair)
        contrast = stats.mean_contrast(x, y, observations.design, paired=observations.paired)
        if (error := contrast.error).variance > 0 and error.df > 0:
            se = standard_error(error, observations.design.alpha)
            fitted[pair] = pair_posterior(contrast.value, se, error.df, float(np.nanstd([x, y]))), contrast.n
    return fitted


def _fit_all(
    observations: Observations, values: dict[str, Floats], pairs: list[Pair]
) -> dict[Pair, tuple[Posterior, int]]:
    if (means := Means.of(values.values(), observations.design)) is None:
        return {}
    index = {name: at for at, name in enumerate(values)}
    places = {pair: (index[pair[0]], index[pair[1]]) for pair in pairs}
    if not (places := {pair: at for pair, at in places.items() if means.error(*at).variance > 1e-24}):
        return {}
    covariance = means.covariance(observations.design.alpha)
    scale = float(np.std(stats.defined(observations.design, *values.values())[1]))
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


def _add_judgment_level(evidence: Evidence, out: Findings, asked: Bayes, form: str) -> list[JudgmentFit]:
    observations, seed = evidence.observed, out.study.seed
    grades = np.concatenate([trial.truth.grade for trial in evidence.trials])
    floors, gains = _levels(grades if form == "graded" else np.ones(1))
    if form == "graded" and len(floors) == 1:
        out.skip("The graded judgment-level model", "a truth with several grades of relevance")
        return []
    name = f"judgments({form})@{asked.depth}"
    out.define(
        [Measure(name, f"{'Mean grade' if form == 'graded' else 'Share relevant'} in the top {asked.depth}")]
    )
    # The model's requests are independent, so a user who has several rows gives one.
    order = generator(seed, "one row for each user").permutation(len(observations))
    rows = (
        order
        if observations.design.users is None
        else order[np.unique(observations.design.users[order], return_index=True)[1]]
    )
    featured, fits = out.results.study.featured, []
    counts = {system: _counts(evidence, system, floors, asked.depth)[rows] for system in featured}
    for pair in (pair for pair in observations.pairs if set(pair) <= counts.keys()):
        chains = OrdinalModel.of(*(counts[system] for system in pair)).fit(generator(seed, name, *pair))
        at = {"system": pair[0], "versus": pair[1]}
        out.add(name, "r-hat", chains.r_hat, len(rows), **at)
        out.add(name, "effective-draws", chains.effective, len(rows), **at)
        fits.append(JudgmentFit(name, *pair, bool(chains.converged)))
        if not chains.converged:
            continue
        own, other = mean_gains(chains.draws.reshape(-1, chains.draws.shape[2]), gains)
        _add_posterior(
            out, name, pair, Posterior.of_draws(own - other), len(rows), asked.equal_within * other.mean()
        )
    return fits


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
