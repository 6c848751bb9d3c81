"""Checks of a judge's scores."""

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, lookalike, sound, table
from recreport import stats
from recreport.data import Floats
from recreport.explanations.analyses.threats import failure_codes
from recreport.explanations.inputs.judged import share_altered
from recreport.stats.rating_scales import is_zero_based, scale_tops, splits_scale, stretched

Scale = tuple[float, float, int, int]
"""A judge's mean and sd, and the least and the most that it gives."""


def judged(rng: Generator, scale: Scale, size: int) -> Floats:
    return rng.normal(*scale[:2], size).round().clip(*scale[2:])


def is_clear_win(x: Floats, y: Floats) -> bool:
    return stats.mean_contrast(x, y, stats.Design(0.95), paired=True).interval(0.05).low > 0


def loses_to_scales(rng: Generator, low: Scale, high: Scale, size: int = 200) -> bool:
    """Whether a clear win of `high` fails the recheck on the other reading of `low`'s scale."""
    x, y = judged(rng, low, size), judged(rng, high, size)
    tops = scale_tops(x, y)
    return tops is not None and not is_clear_win(y, stretched(x, y, *tops))


def loses_to_origins(rng: Generator, low: Scale, high: Scale, size: int = 200) -> bool:
    """Whether a clear win of `high` fails the recheck in which `low` counts from 0."""
    x, y = judged(rng, low, size), judged(rng, high, size)
    return is_zero_based(x, y) and not is_clear_win(y, x + 1)


def raters_lose_to_origins(rng: Generator, low: Scale, high: Scale, size: int = 144) -> bool:
    """The same for ratings, whose scale is stated."""
    x, y = judged(rng, low, size), judged(rng, high, size)
    return (is_zero_based(x, y) or splits_scale(x, y, 5)) and not is_clear_win(y, x + 1)


def has_codes(rng: Generator, a: Scale, b: Scale, size: int = 200, code: int = 0, share: float = 0) -> bool:
    failing = np.where(rng.random(size) < share, code, judged(rng, a, size))
    return bool(failure_codes([failing, judged(rng, b, size)], is_judged=True))


def loses_to_codes(rng: Generator) -> bool:
    """In a small sample with no −2, a real −1 looks like a code. That matters if the recheck fails."""
    scores = np.array([judged(rng, (mean, 1, -2, 2), 30) for mean in (1, 0)])
    if not (codes := failure_codes(list(scores), is_judged=True)):
        return False
    return is_clear_win(*scores) and not is_clear_win(*np.where(np.isin(scores, codes), np.nan, scores))


def counts_have_codes(rng: Generator) -> bool:
    return bool(failure_codes(list(rng.lognormal(1, 1.2, (2, 200)).round()), is_judged=False))


def seems_altered(
    rng: Generator,
    means: tuple[float, float] = (3, 3.5),
    noise: float = 0,
    size: int = 200,
    raised: float = 0,
) -> bool:
    """The replies are a second judge's, who sees each text's quality with `noise`."""
    quality = rng.normal(means, 1, (size, 2)).T
    scores, stated = (one.round().clip(1, 5) for one in (quality, rng.normal(quality, noise)))
    scores[1] += rng.random(size) < raised
    return any(share_altered(scores[a], stated[a], scores[b], stated[b]) for a, b in ((0, 1), (1, 0)))


def tables() -> list[Table]:
    good, fair, percent = (4.2, 0.7, 1, 5), (3.5, 1, 1, 5), (80, 10, 0, 100)
    poor, slider = (0.3, 0.4, 0, 1), (50, 22, 0, 100)
    return [
        table(
            "different-scales: a judge’s verdict is withheld",
            loses_to_scales,
            sound("0 or 1 against 4 of 5", low=poor, high=good),
            sound("The same, 30 pairs", low=poor, high=good, size=30),
            sound("4 against 80 of 100", low=(4, 2, 0, 100), high=percent),
            sound("2 against 8 of 10", low=(2, 0.8, 1, 10), high=(8, 1, 1, 10)),
            sound("4 against 7 of 10, 30 pairs", low=(4, 1.2, 1, 10), high=(7, 1.5, 1, 10), size=30),
            lookalike("The same, rarely over 5", low=(3.8, 0.8, 1, 10), high=(7, 1, 1, 10), size=60),
            faulty("Its twin: out of 5 and of 10", low=(3.8, 0.8, 1, 5), high=(7, 1, 1, 10), size=60),
            faulty("Equal, out of 5 and of 10", low=good, high=(8.3, 1.4, 1, 10)),
            sound("3 against 6 of 10, alike in spread", low=(3, 0.8, 1, 10), high=(6, 0.9, 1, 10)),
            sound("The same, 30 pairs, less apart", low=(3, 1.2, 1, 10), high=(5, 1.3, 1, 10), size=30),
            sound("2 against 7 of 10, erratic", low=(2, 0.8, 1, 10), high=(7, 2, 1, 10)),
            lookalike("3 against 6 of 10, twice as spread", low=(3, 0.8, 1, 10), high=(6, 1.6, 1, 10)),
            faulty("Equal, and top marks are rare", low=(3, 0.8, 1, 5), high=(6, 1.6, 1, 10)),
            faulty("Equal, out of 5 and of 100", low=fair, high=(70, 20, 1, 100)),
        ),
        table(
            "different-scales: 0 to 4 beside 1 to 5",
            loses_to_origins,
            sound("0 to 5, half a point apart", low=(2.2, 1, 0, 5), high=(2.7, 1, 0, 5)),
            sound("The same, 30 pairs", low=(2.2, 1, 0, 5), high=(2.7, 1, 0, 5), size=30),
            sound("The same, narrow, 1,000 pairs", low=(2.25, 0.7, 0, 5), high=(2.75, 0.7, 0, 5), size=1000),
            lookalike("0 to 5, a point apart", low=(2, 0.95, 0, 5), high=(3, 0.95, 0, 5), size=300),
            sound("The same, widely spread, 30 pairs", low=(2, 1.4, 0, 5), high=(3, 1.4, 0, 5), size=30),
            lookalike("0 to 10, a point apart", low=(4.5, 2, 0, 10), high=(5.5, 2, 0, 10)),
            faulty("Equal, around the middle", low=(2, 1, 0, 4), high=(3, 1, 1, 5), size=300),
            faulty("Equal, and widely spread", low=(2.5, 1.3, 0, 4), high=(3.5, 1.3, 1, 5)),
        ),
        table(
            "different-scales: ratings from 0 to 4 beside 1 to 5",
            raters_lose_to_origins,
            sound("0 to 5, equal", low=(2.5, 1, 0, 5), high=(2.5, 1, 0, 5)),
            sound("0 to 5, half a point apart", low=(2.2, 1, 0, 5), high=(2.7, 1, 0, 5)),
            sound("The same, 30 pairs", low=(2.2, 1, 0, 5), high=(2.7, 1, 0, 5), size=30),
            sound("0 to 5, two points apart", low=(1.5, 0.9, 0, 5), high=(3.5, 0.9, 0, 5)),
            lookalike("0 to 5, a point apart", low=(2.2, 0.85, 0, 5), high=(3.2, 0.85, 0, 5)),
            faulty("Equal, with few at the ends", low=(2.2, 0.85, 0, 4), high=(3.2, 0.85, 1, 5)),
        ),
        table(
            "One system’s scores are not those in the replies",
            seems_altered,
            sound("A second judge", noise=0.5),
            sound("A nearly identical one", noise=0.05),
            sound("A close one, 50 pairs", noise=0.2, size=50),
            sound("A close one, and a system near the top", means=(3, 6), noise=0.1),
            faulty("20% of one system’s were raised", raised=0.2),
        ),
        table(
            "failure-codes",
            has_codes,
            sound("1 to 5", a=fair, b=good),
            sound("0 to 5, with a large gain", a=(1.5, 1.5, 0, 5), b=good),
            sound("0 to 5, 30 pairs", a=(2, 2, 0, 5), b=good, size=30),
            sound("0 to 5, nearly always 0", a=(0, 0.5, 0, 5), b=good),
            sound("0 to 5, erratic against steady", a=(1.5, 2, 0, 5), b=(3, 1, 0, 5)),
            sound("0 to 5, poor against fair", a=(0.8, 1, 0, 5), b=(2.5, 0.8, 0, 5)),
            sound("1 to 7, rarely over 5", a=(3.5, 1, 1, 7), b=(4, 1, 1, 7)),
            sound("1 to 7, widely spread, 30 pairs", a=(4, 3, 1, 7), b=(5, 3, 1, 7), size=30),
            sound("1 to 10, far apart", a=(3.5, 0.7, 1, 10), b=(7, 0.2, 1, 10)),
            sound("0 to 3", a=(1, 1, 0, 3), b=(2, 1, 0, 3)),
            sound("0 to 100, often at either end", a=(50, 40, 0, 100), b=percent),
            sound("0 to 100, erratic against steady", a=(30, 45, 0, 100), b=(50, 22, 0, 100)),
            sound("0 to 100, poor against fair", a=(10, 25, 0, 100), b=(40, 22, 0, 100)),
            sound("The same, 1,000 pairs", a=(10, 25, 0, 100), b=(40, 22, 0, 100), size=1000),
            sound("0 to 100, very poor against poor", a=(5, 25, 0, 100), b=(35, 20, 0, 100)),
            sound("−2 to 2, 30 pairs: the verdict is withheld", check=loses_to_codes),
            sound("Heavy-tailed counts", check=counts_have_codes),
            faulty("2% are −1", a=fair, b=fair, code=-1, share=0.02),
            faulty("10% are 7, among 1 to 5", a=fair, b=fair, code=7, share=0.1),
            faulty("2% are 99", a=fair, b=fair, code=99, share=0.02),
            faulty("15% are 0, among 1 to 5", a=good, b=good, share=0.15),
            faulty("The same where 1 is not rare", a=fair, b=fair, share=0.15),
            faulty("15% are 0, among 0 to 100", a=percent, b=percent, share=0.15),
            faulty("30% are 0 where a few zeros are real", a=slider, b=slider, share=0.3),
        ),
    ]
