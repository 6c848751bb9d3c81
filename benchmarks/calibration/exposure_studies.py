"""Simulated lists and truth, as the `Evidence` that `recreport.evaluate` hands to exposure's analyses."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import PLAIN, Codes, Corpus, Floats, Interactions, Lists, Scenario, Truth
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.evidence.seeds import Slot
from recreport.evidence.trials import Trial
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import provider_tallies
from recreport.groups import Grouping
from recreport.metrics import reduce_run
from recreport.results import Measure, Results
from recreport.support.seeds import generator

LENGTH, LIKED = 10, 5
"""The items in each list, and the relevant items of each request."""
SKEWS = {"Base": 1.5, "Twin": 1.5, "Flatter": 1.0}
"""Each system draws items by a Zipf law with this power, so Twin is just as good as Base."""


def analysed(evidence: Evidence, *analyses: Callable[[Evidence, Findings], object]) -> Findings:
    """Run these analyses, and return what they found."""
    out = Findings("exposure", evidence.study, Results(statistics=["*"]))
    for analysis in analyses:
        analysis(evidence, out)
    return out


@dataclass(frozen=True)
class Catalogue:
    """Studies whose systems draw items by Zipf laws. A provider has ten items on average."""

    users: int
    items: int
    systems: tuple[str, ...] = tuple(SKEWS)
    paired: bool = True
    splits: int = 1
    seeds: int = 1
    lacking_seeds: int = 0
    """How many fewer seeds the first system has."""
    tested: float = 1
    """The share of all users that each split tests."""
    spread: float = 0
    """The standard deviation of a system's skew between splits, which all of a split's users share."""
    history: int = 0
    """The training items of each user."""
    fixed_top: bool = False
    """Whether every list holds the most popular items of the training set, in place of a draw."""

    def draw(self, rng: np.random.Generator) -> Evidence:
        """One study. A user keeps half of their luck across systems, and most of it across trials."""
        study = _study(self.systems, providers="maker").model_copy(update={"paired": self.paired})
        everyone = round(self.users / self.tested)
        corpus = _corpus_with_makers(everyone, self.items)

        def redrawn(lots: Floats, chance: float) -> Floats:
            return np.where(rng.random(lots.shape) < chance, rng.random(lots.shape), lots)

        taste = rng.random((everyone, LENGTH))
        own = {system: redrawn(taste, 0.5) for system in self.systems}
        arm = rng.integers(len(self.systems), size=everyone)
        train = self._train(everyone, rng)
        trials, served = [], defaultdict(list)
        for split in range(self.splits):
            user = np.sort(rng.permutation(everyone)[: self.users])
            truth = _truth(user, _by_zipf(redrawn(taste[user, :LIKED], 0.5), self.items, 1))
            skews = {system: rng.normal(SKEWS[system], self.spread) for system in self.systems}
            for seed in range(self.seeds):
                repeated = self.systems[:1] if seed >= self.seeds - self.lacking_seeds else ()
                scenario, slot = (
                    Scenario(repetition=f"{split}", seed=f"{seed}"),
                    Slot("", {}, frozenset(repeated)),
                )
                trials.append(Trial(scenario, corpus, truth, train, {}, slot=slot))
                for index, (system, skew) in enumerate(skews.items()):
                    served[system].append(self.paired | (arm[user] == index))
                    request = np.flatnonzero(served[system][-1])
                    shown = _by_zipf(redrawn(own[system][user[request]], 0.2), self.items, skew)
                    if self.fixed_top and train is not None:
                        shown[:] = np.argsort(-np.bincount(train.item), kind="stable")[:LENGTH]
                    _add_run(study, trials[-1], system, request, shown)
        return _evidence(study, trials, {system: np.concatenate(rows) for system, rows in served.items()})

    def novelty(self, train: Interactions) -> float:
        """The first system's true novelty: its mean over all users' lists, given this training set."""
        count = np.bincount(train.item, minlength=self.items)
        surprise = np.log2(len(np.unique(train.user)) / np.maximum(count, 1))
        if self.fixed_top:
            return float(np.sort(surprise)[:LENGTH].mean())
        chances = np.arange(1, self.items // LENGTH + 1.0) ** -SKEWS[self.systems[0]]
        return float(np.average(surprise.reshape(-1, LENGTH).mean(axis=1), weights=chances))

    def _train(self, users: int, rng: np.random.Generator) -> Interactions | None:
        if not self.history:
            return None
        # The largest keys, after Gumbel noise, are a draw without replacement.
        keys = rng.gumbel(size=(users, self.items)) - np.log(np.arange(1, self.items + 1))
        items = np.sort(np.argpartition(-keys, self.history)[:, : self.history])
        return Interactions(np.repeat(np.arange(users), self.history), items.ravel())


@dataclass(frozen=True)
class Genres:
    """Studies whose lists and relevant items both follow each user's taste in genres.

    So a system is ideal in expectation, unless it has a `boost`. Genre 0 is the rare one.
    """

    users: int
    rare: float = 0.005
    genres: int = 8
    concentration: float = 20
    """Of the Dirichlet law of tastes. At 1, most users keep to a genre or two."""
    requests: float = 0
    """The standard deviation of the logarithm of each user's number of requests."""
    systems: tuple[str, ...] = ("Base",)
    boost: float = 1
    """How many times the last system's users' taste for genre 1 counts in its lists."""
    as_providers: bool = False

    @property
    def shares(self) -> Floats:
        """Each genre's true share of the ideal exposure."""
        common = 1 / np.arange(2.0, self.genres + 1)
        return np.r_[self.rare, (1 - self.rare) * common / common.sum()]

    def draw(self, rng: np.random.Generator) -> Evidence:
        """One study. Its users fall in three groups that have nothing to do with their tastes."""
        role = {"providers": "genre"} if self.as_providers else {"item_groups": "genre"}
        study = _study(self.systems, exposure={"candidates": "relevant"}, **role)
        requests = np.ceil(rng.lognormal(0, self.requests, self.users)).astype(int)
        user = np.repeat(np.arange(self.users), requests)
        taste = rng.dirichlet(self.concentration * self.shares, self.users)[user]
        truth = _truth(user, _by_taste(taste, LIKED, rng))
        trial = Trial(PLAIN, _corpus_with_genres(self.users, self.genres), truth, None, {})
        for system in self.systems:
            if system == self.systems[-1]:
                taste[:, 1] *= self.boost
            _add_run(study, trial, system, np.arange(len(user)), _by_taste(taste, LENGTH, rng))
        sides = Grouping("side", ["side=a", "side=b", "side=c"], user % 3)
        return _evidence(study, [trial], dict.fromkeys(self.systems, np.ones(len(user), bool)), [sides])


def _by_zipf(lots: Floats, items: int, skew: float) -> Codes:
    """A row of distinct items for each row of lots: one from each of as many interleaved strata."""
    count = lots.shape[1]
    chances = np.cumsum(np.arange(1, items // count + 1.0) ** -skew)
    return np.searchsorted(chances, lots * chances[-1]) * count + np.arange(count)


def _by_taste(taste: Floats, count: int, rng: np.random.Generator) -> Codes:
    """A row of distinct items for each row of tastes. A genre has an item for each place in a list."""
    chances = taste.cumsum(axis=1)
    lots = rng.random((len(taste), count)) * chances[:, -1:]
    return (lots[:, :, None] > chances[:, None]).sum(axis=2) * LENGTH + np.arange(count)


def _study(systems: tuple[str, ...], **settings: Any) -> ExposureStudy:
    files = {"truth": "t", "items": "i", "systems": dict.fromkeys(systems, "s")}
    return ExposureStudy.model_validate(files | settings)


def _corpus(users: int, attribute: str, labels: Codes) -> Corpus:
    table, items = pa.table({attribute: labels.astype(str)}), len(labels)
    return Corpus(pa.array(range(users)), pa.array(range(items)), items, False, {}, item_attributes=table)


@cache
def _corpus_with_makers(users: int, items: int) -> Corpus:
    return _corpus(users, "maker", generator(0, "makers").integers(items // 10, size=items))


@cache
def _corpus_with_genres(users: int, genres: int) -> Corpus:
    return _corpus(users, "genre", np.repeat(np.arange(genres), LENGTH))


def _truth(user: Codes, liked: Codes) -> Truth:
    return Truth(user, np.arange(len(user) + 1) * LIKED, np.sort(liked).ravel(), np.ones(liked.size))


def _add_run(study: ExposureStudy, trial: Trial, system: str, request: Codes, shown: Codes) -> None:
    lists = Lists(request, np.arange(len(request) + 1) * LENGTH, shown.ravel())
    tallies = provider_tallies(study, trial.corpus, trial.truth, trial.train, {})
    trial.runs[system] = reduce_run(
        [lists], trial.corpus, trial.truth, patience=study.patience, hits_only=True, tallies=tallies
    )


def _evidence(
    study: ExposureStudy, trials: list[Trial], served: dict[str, Any], groupings: list[Grouping] | None = None
) -> Evidence:
    """`served` flags each system's rows. Exposure reads no score, so they are all zero."""
    design = stats.Design(user=np.concatenate([trial.truth.user for trial in trials]))
    values = {(system, "m"): np.where(rows, 0, np.nan) for system, rows in served.items()}
    observations = Observations(
        "user",
        [Measure("m", "M")],
        list(served),
        values,
        design,
        "Base",
        study.paired,
        groupings=groupings or [],
    )
    return Evidence(study, None, observations, trials=trials)
