"""Prediction-powered estimates under biased judges, and gains over controls where there are none."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from benchmarks.calibration.judging import ALPHA, covers, sign_found
from benchmarks.calibration.runner import FALSE_CLEAR, Cell, Outcome, Rate, Table
from recreport import stats
from recreport.explanations.measures.controls import rotate
from recreport.inputs.ids import UNKNOWN
from recreport.stats.prediction_powered import prediction_powered_mean
from recreport.support.arrays import Floats

COVERED = Rate("Covered", at_least=93)
JUDGE_COVERS = Rate("Judge alone covered")
WIDTH = Rate("Width, % of ratings alone")


@dataclass(frozen=True)
class Judged:
    """Explanations of some true quality, which a judge scores too kindly and people rate with noise."""

    name: str
    judge_sd: float = 0.5
    rated: int = 100
    explanations: int = 2000
    raters_each: int = 1
    vote_above: float | None = None
    """With this, people vote yes or no without noise, and the judge does too."""
    rater_sd: float = 0.0

    @property
    def bounds(self) -> stats.Bounds:
        return (1, 5) if self.vote_above is None else stats.UNIT

    def answers(self, quality: Floats, rng: np.random.Generator) -> Floats:
        if self.vote_above is not None:
            return (quality > self.vote_above) * 1.0
        return np.clip(np.rint(3.2 + quality + rng.normal(0, 0.5, len(quality))), 1, 5)

    def scores(self, quality: Floats, rng: np.random.Generator) -> Floats:
        seen = quality + rng.normal(0, self.judge_sd, len(quality))
        if self.vote_above is not None:
            return (seen > self.vote_above - self.judge_sd) * 1.0
        return np.clip(4 + 0.7 * seen, 1, 5)


@cache
def _truth(study: Judged) -> float:
    rng = np.random.default_rng(0)
    return float(study.answers(rng.normal(0, np.hypot(1, study.rater_sd), 2_000_000), rng).mean())


def judge(study: Judged, rng: np.random.Generator) -> Outcome:
    """Estimate people's mean answer in one study, with the judge and without."""
    quality, cases = rng.normal(size=study.explanations), stats.Design()
    scores, rated = study.scores(quality, rng), np.repeat(np.arange(study.rated), study.raters_each)
    rater, answered = rng.integers(0, 20, len(rated)), stats.Design(user=rated)
    if study.rater_sd:
        answered = stats.Design(user=rater, repetition=rated, seeds_repeat_rows=False)
    answers = study.answers(quality[rated] + rng.normal(0, study.rater_sd, 20)[rater], rng)
    powered = prediction_powered_mean(scores, cases, rated, answers, answered, study.bounds)
    alone = stats.mean(answers, answered, study.bounds)
    return {
        COVERED: covers(powered, _truth(study)),
        JUDGE_COVERS: covers(stats.mean(scores, cases), _truth(study)),
        WIDTH: (powered.high - powered.low) / (alone.high - alone.low),
    }


def no_gain(users: int, each: int, items: int, rng: np.random.Generator) -> Outcome:
    """Test explanations that know their item but not their user against others' of the same item.

    With one item, that control is someone else's explanation. Texts and references are vectors in which
    each user has a style, and a score is their product.
    """
    user, item = np.repeat(np.arange(users), each), rng.integers(0, items, users * each)
    about_item = rng.normal(0.5, 1, (items, 3))[item]
    text, reference = (
        about_item + rng.normal(size=(users, 3))[user] + rng.normal(size=(len(user), 3)) for _ in range(2)
    )
    donor = rotate(item, user, rng)
    own = (text * reference).sum(axis=1)
    control = np.where(donor == UNKNOWN, np.nan, (text[donor] * reference).sum(axis=1))
    gain = stats.mean_contrast(own, control, stats.Design(user=user), stats.UNBOUNDED, paired=True)
    return {FALSE_CLEAR: sign_found(gain.estimate(ALPHA)) != 0}


JUDGED = [
    Judged("A biased judge, 100 ratings"),
    Judged("A useless judge", judge_sd=100),
    Judged("20 ratings", rated=20),
    Judged("100 of 150 explanations rated", explanations=150),
    Judged("3 ratings each, by 20 unlike raters", raters_each=3, rater_sd=0.4),
    Judged("Votes, and a judge that errs on 2%", judge_sd=0.05, vote_above=0),
    Judged("Votes, 5% of them yes", judge_sd=0.3, vote_above=1.645),
]


def tables() -> list[Table]:
    sizes = (200, 1, 1), (30, 10, 1), (200, 1, 100), (30, 10, 20)
    controls = [Cell("{} users × {}, {} items".format(*size), partial(no_gain, *size)) for size in sizes]
    return [
        Table("Prediction-powered estimates", [Cell(one.name, partial(judge, one)) for one in JUDGED]),
        Table("Gains over controls", controls),
    ]
