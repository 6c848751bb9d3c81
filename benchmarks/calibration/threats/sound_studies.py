"""Whole sound studies of explanations, with the side columns that tools export, through every check at once.

B is truly better, so that a threat has a verdict to withhold. Nothing else sets the systems apart.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from benchmarks.calibration.runner import Cell, Outcome, Rate, Table
from benchmarks.calibration.studies import Settings, evaluate
from recreport.errors import UserError
from recreport.support.arrays import Codes

# It has no target, since a verdict that rests on hasty raters is withheld even if they were honest.
LOST = Rate("Verdict lost")
REFUSED = Rate("Refused")
CLEAR = Rate("Clearly better")
_START, _SECOND = np.datetime64("2025-03-03T09:00:00"), np.timedelta64(1, "s")


def _survey_records(rng: Generator, rater: Codes, campus: float, spread: float) -> dict[str, Any]:
    """`campus` of the raters share three addresses, and their times are log-normal with this `spread`."""
    raters = rater.max() + 1
    start = _START + rng.exponential(86400, raters).astype(int) * _SECOND
    seconds = rng.lognormal(6, spread, raters).astype(int) + 1
    host = np.where(rng.random(raters) < campus, rng.integers(3, size=raters), 3 + np.arange(raters))
    records = {
        "StartDate": start.astype(str),
        "EndDate": (start + seconds * _SECOND).astype(str),
        "Status": np.repeat("IP Address", raters),
        "IPAddress": np.char.add("192.0.2.", host.astype(str)),
        "Duration (in seconds)": seconds,
        "Finished": np.ones(raters, bool),
        "Q_RecaptchaScore": rng.choice([0.3, 0.7, 0.9, 1], raters, p=[0.02, 0.08, 0.4, 0.5]),
        "country": rng.choice(["US", "UK", "IN", "DE"], raters, p=[0.6, 0.25, 0.1, 0.05]),
    }
    shuffled = np.lexsort((rng.random(len(rater)), rater)).argsort()
    order = shuffled - np.r_[0, np.bincount(rater).cumsum()][rater] + 1
    return {name: values[rater] for name, values in records.items()} | {"order": order}


def _tasks(rng: Generator, raters: int, items: int, skew: float) -> tuple[Codes, Codes]:
    """Each rater draws about `items` of a larger pool, and with a `skew` a few raters do most."""
    sizes = np.ceil(items * rng.lognormal(-(skew**2) / 2, skew, raters)).astype(int).clip(max=5 * items)
    drawn = [rng.choice(5 * items, size, replace=False) for size in sizes]
    return np.repeat(np.arange(raters), sizes), np.concatenate(drawn)


def ratings(
    rng: Generator,
    raters: int = 30,
    items: int = 6,
    share: float = 0,
    mean: float = 2.8,
    gain: float = 0.6,
    skew: float = 0,
    taste: float = 0.2,
    campus: float = 0.1,
    spread: float = 0.6,
) -> Settings:
    """Raters judge both systems, or with a `share` that many judge only B. 3% of the answers are blank.

    The gain varies among raters and among items with the standard deviation `taste`.
    """
    rater, item = _tasks(rng, raters, items, skew)
    if share:
        is_new = (rng.permutation(raters) < share * raters)[rater]
    else:
        rater, item, is_new = np.tile(rater, 2), np.tile(item, 2), np.repeat([False, True], len(rater))
    level = mean + rng.normal(0, 0.5, raters)[rater] + rng.normal(0, 0.3, 5 * items)[item]
    level += is_new * (rng.normal(gain, taste, raters)[rater] + rng.normal(0, taste, 5 * items)[item])
    trust = pa.array(rng.normal(level, 0.8).round().clip(1, 5), mask=rng.random(len(rater)) < 0.03)
    answers = {"rater": rater, "item": item, "system": np.where(is_new, "B", "A"), "trust": trust}
    return _user_study("ratings", _survey_records(rng, rater, campus, spread) | answers)


def preferences(
    rng: Generator,
    raters: int = 30,
    items: int = 8,
    gain: float = 0.8,
    ties: float = 0.1,
    skew: float = 0,
    taste: float = 0.4,
    campus: float = 0.1,
    spread: float = 0.6,
) -> Settings:
    """`gain` and `taste` are log-odds. Sides are drawn at random, and raters lean to the first."""
    rater, item = _tasks(rng, raters, items, skew)
    is_first = rng.random(len(rater)) < 0.5
    lead = rng.normal(gain, taste, raters)[rater] + rng.normal(0, taste, 5 * items)[item]
    choice = np.where(rng.logistic(np.where(is_first, lead, -lead) + 0.2) > 0, "Left", "Right")
    answers = {
        "rater": rater,
        "item": item,
        "first": np.where(is_first, "B", "A"),
        "second": np.where(is_first, "A", "B"),
        "trust": np.where(rng.random(len(rater)) < ties, "No preference", choice),
    }
    return _user_study("preferences", _survey_records(rng, rater, campus, spread) | answers)


def _user_study(kind: str, columns: dict[str, Any]) -> Settings:
    return {"user_study": {kind: pa.table(columns), "baseline": "A"}}


def texts(
    rng: Generator,
    pairs: int = 100,
    users: int = 100,
    words: int = 300,
    length: float = 10,
    spread: float = 0.4,
    longer: float = 1,
    stock: int = 0,
    empty: float = 0,
    judge: float = 0,
) -> Settings:
    """Words follow Zipf's law, lengths are log-normal, and every text opens with `stock` fixed words.

    B's texts are `longer` times as long, and `empty` of each system's are empty.
    With a `judge`, the primary measure is a score from 1 to 5 with about that mean for A.
    """
    chance = 1 / np.arange(1, words + 1)
    chance /= chance.sum()
    vocabulary = np.array(["".join(rng.choice(list("aeioubdklmnprst"), 5)) for _ in range(words)])
    user = np.arange(pairs) if users == pairs else rng.zipf(1.3, pairs) % users
    ease = rng.normal(0, 0.08, users)[user]

    def drawn(factor: float = 1) -> list[Codes]:
        sizes = np.ceil(factor * length * rng.lognormal(0, spread, pairs)).astype(int)
        return np.split(rng.choice(words, sizes.sum(), p=chance), sizes.cumsum()[:-1])

    def written(rows: list[Codes]) -> list[str]:
        return [" ".join(vocabulary[np.r_[:stock, row]]).capitalize() + "." for row in rows]

    true, parts = drawn(), []
    for system, skill, factor in ("A", 0.2, 1), ("B", 0.5, longer):
        own = [
            np.where(rng.random(len(row)) < skill + bonus, rng.choice(truth, len(row)), row)
            for row, truth, bonus in zip(drawn(factor), true, ease, strict=True)
        ]
        is_empty = rng.random(pairs) < empty
        score = rng.normal(judge + 2 * (skill - 0.2) + 4 * ease, 0.8).round().clip(1, 5)
        columns = {
            "system": np.repeat(system, pairs),
            "user": user,
            "item": np.arange(pairs),
            "text": np.where(is_empty, "", written(own)),
            "reference": written(true),
            "created_at": (_START + (86400 * len(parts) + np.arange(pairs)) * _SECOND).astype(str),
            "latency_ms": rng.lognormal(7, 0.5, pairs).astype(int),
            "completion_tokens": list(map(len, own)),
            "finish_reason": np.repeat("stop", pairs),
            "status": np.repeat("ok", pairs),
        }
        parts.append(pa.table(columns | ({"quality": np.where(is_empty, 1, score)} if judge else {})))
    judged = {"judges": {"quality": "Judge"}, "primary": "quality"} if judge else {}
    return {
        "explanations": pa.concat_tables(parts),
        "explanation_options": {"baseline": "A", **judged},
        "higher_is_better": ["quality"] if judge else [],
    }


def _outcome(draw: Callable[[Generator], Settings], section: str, measure: str, rng: Generator) -> Outcome:
    try:
        results = evaluate(draw(rng), [section])
    except UserError:
        return {LOST: True, REFUSED: True, CLEAR: False}
    claim = next(
        claim
        for claim in results.claims()
        if (claim.estimate.measure, claim.estimate.system, claim.estimate.versus) == (measure, "B", "A")
    )
    return {LOST: bool(claim.threats), REFUSED: False, CLEAR: claim.is_clear}


def tables() -> list[Table]:
    def cell(name: str, draw: Callable[..., Settings], **options: Any) -> Cell:
        if draw is texts:
            section, measure = "explanation-text", "quality" if "judge" in options else "rouge-l"
        else:
            section, measure = "user-study", "rating:trust" if draw is ratings else "preference:trust"
        return Cell(name, partial(_outcome, partial(draw, **options), section, measure))

    return [
        Table(
            "Whole sound studies: any threat or refusal",
            [
                cell("Ratings: 30 raters judge both", ratings),
                cell("Ratings: 8 raters", ratings, raters=8, gain=0.9),
                cell("Ratings: groups of 10 and 50", ratings, raters=60, share=1 / 6, gain=0.9),
                cell("Ratings: skewed answers, work and times", ratings, mean=4.2, skew=1.2, spread=1.2),
                cell("Ratings: clustered tastes and addresses", ratings, taste=0.6, campus=0.4),
                cell("Preferences: 30 raters", preferences),
                cell("Preferences: 8 raters", preferences, raters=8, gain=1.5),
                cell("Preferences: mostly ties", preferences, ties=0.7, gain=1.5),
                cell("Preferences: skewed work and times", preferences, skew=1.2, spread=1.2),
                cell("Preferences: clustered tastes and addresses", preferences, taste=1, campus=0.4),
                cell("Texts: 100 pairs", texts),
                cell("Texts: 20 pairs", texts, pairs=20, users=20),
                cell("Texts: one system's are thrice as long", texts, longer=3),
                cell("Texts: skewed lengths, few words, 5% empty", texts, spread=1, words=40, empty=0.05),
                cell("Texts: clustered users, stock openings", texts, users=25, stock=4),
                cell("Texts: a lenient judge, 3% empty", texts, judge=4, empty=0.03),
            ],
        )
    ]
