"""Checks of who rated what in a user study."""

from functools import partial

import numpy as np
import pyarrow as pa
from numpy.random import Generator

import recreport
from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, lookalike, sound, table
from recreport.analyses.findings import Findings
from recreport.evidence.gathering import gather
from recreport.inputs.formats.sheet import RowPlace
from recreport.inputs.table import Table as Cells
from recreport.results import Results
from recreport.stats.rating_scales import unpassed_top
from recreport.study import make_study
from recreport.support.cache import Cache
from recreport.user_studies.analyses.assignment import add_assignment_threats
from recreport.user_studies.analyses.comparisons import add_comparisons
from recreport.user_studies.analyses.position import add_order_threats
from recreport.user_studies.evidence.gathering import gather_answers
from recreport.user_studies.inputs.answers import ratings
from recreport.user_studies.settings import Scale


def ratings_threaten(
    rng: Generator,
    name: str,
    raters: int = 20,
    items: int = 10,
    lean: float = 0,
    share: float = 0.5,
    skew: float = 0,
    both: bool = False,
    apart: bool = False,
) -> bool:
    """Raters differ in leniency, and with a `skew` in how much they rate.

    Each item comes from one system, or with `both` from each. `lean` sends B to the lenient raters or,
    with `both`, puts it first. With `apart`, each rater meets one system, and `lean` delays B's raters.
    """
    sizes = np.ceil(items * rng.lognormal(-(skew**2) / 2, skew, raters)).astype(int).clip(max=20 * items)
    rater, item = np.repeat(np.arange(raters), sizes), np.concatenate([np.arange(size) for size in sizes])
    leniency = rng.normal(0, 0.7, raters)
    if both:
        rater, item, is_new = np.tile(rater, 2), np.tile(item, 2), np.repeat([False, True], len(rater))
    elif apart:
        is_new = (rng.permutation(raters) < share * raters)[rater]
    else:
        is_new = rng.random(len(rater)) < share + lean * np.sign(leniency[rater])
        is_new[:4] = False, True, False, True
    order = rng.random(len(rater)) - both * is_new * (rng.random(raters) < lean)[rater]
    ratings = {
        "rater": rater,
        "item": item,
        "system": np.where(is_new, "B", "A"),
        "rating": rng.normal(3 + leniency[rater], 0.8).round().clip(1, 5),
        "order": order.argsort().argsort() + 1,
        "timestamp": (
            1.7e9 + 86400 * (rng.exponential(1, raters)[rater] + 30 * apart * lean * is_new)
        ).astype(int),
    }
    study = make_study({"user-study": {"ratings": pa.table(ratings)}, "min-group-size": 1})
    gathered = gather_answers(gather(study, Cache.locate()))
    assert gathered
    answers = gathered.answers
    out = Findings("user-study", study, Results())
    out.define(question.measure for question in answers.questions)
    add_comparisons(out, answers)
    add_order_threats(out, answers)
    add_assignment_threats(out, answers, "rating")
    return any(threat.name == name for threat in out.results.threats)


def groups_threaten(
    rng: Generator, raters: int = 60, share: float = 0.5, mean: float = 3, quits: float = 0.2, fault: str = ""
) -> bool:
    """Each rater meets one system, of which B is better. With a `fault`, half of B's raters have it."""
    is_new = rng.permutation(raters) < share * raters
    is_faulty = is_new & (rng.random(raters) < 0.5)
    gives_up = (rng.random(raters) < quits) | (is_faulty & (fault == "quitting"))
    sizes = np.where(gives_up, rng.integers(1, 6, raters), 12)
    rater, item = np.repeat(np.arange(raters), sizes), np.concatenate([np.arange(size) for size in sizes])
    level = mean + rng.normal(0, 0.5, raters) + (0 if fault else 0.8) * is_new
    rating = rng.normal(level[rater], 0.7).round().clip(1, 5)
    rating[is_faulty[rater] & (fault == "unvarying")] = 5
    ratings = {"rater": rater, "item": item, "system": np.where(is_new[rater], "B", "A"), "rating": rating}
    evaluation = recreport.evaluate(user_study={"ratings": pa.table(ratings)}, min_group_size=1)
    return any(claim.threats for claim in evaluation.claims)


def loses_to_gaps(
    rng: Generator, raters: int = 40, items: int = 6, lost: float = 0.1, spread: float = 0, skipped: float = 0
) -> bool:
    """Raters judge both systems and lose answers at random, at rates with this log-normal `spread`.

    They also leave out `skipped` of B's low ratings.
    """
    rater, item, is_new = np.indices((raters, items, 2)).reshape(3, -1)
    level = 3 + rng.normal(0, 0.5, raters)[rater] + rng.normal(0, 0.3, items)[item]
    rating = rng.normal(level + (0 if skipped else 0.4) * is_new, 0.9).round().clip(1, 5)
    chance = lost * rng.lognormal(0, spread, raters)[rater] + skipped * is_new * (rating < 3)
    ratings = pa.table({"rater": rater, "item": item, "system": np.where(is_new, "B", "A"), "rating": rating})
    kept = ratings.filter(rng.random(len(rater)) >= chance)
    evaluation = recreport.evaluate(user_study={"ratings": kept}, min_group_size=1)
    return any(threat.name == "uneven-response" for claim in evaluation.claims for threat in claim.threats)


def loses_to_doubts(
    rng: Generator,
    raters: int = 60,
    share: float = 0.5,
    gain: float = 1,
    spread: float = 0.5,
    pace: float = 1,
    bots: float = 0,
    hasty: float = 0,
) -> bool:
    """Each rater meets one system. Times are log-normal, and B's are multiplied by `pace`.

    `bots` of the raters are honest but have a low reCAPTCHA score. `hasty` of B's rush, and give 4 or 5.
    """
    is_new, rater = rng.permutation(raters) < share * raters, np.repeat(np.arange(raters), 8)
    is_hasty = is_new & (rng.random(raters) < hasty)
    level = np.where(is_hasty, 4.6, 2.6 + gain * is_new + rng.normal(0, 0.4, raters))
    seconds = rng.lognormal(6, spread, raters) * pace**is_new * np.where(is_hasty, 0.05, 1)
    ratings = {
        "rater": rater,
        "item": np.tile(np.arange(8), raters),
        "system": np.where(is_new[rater], "B", "A"),
        "rating": rng.normal(level[rater], 0.7).round().clip(1, 5),
        "duration": seconds[rater],
        "Q_RecaptchaScore": np.where(rng.random(raters) < bots, 0.3, 0.9)[rater],
    }
    evaluation = recreport.evaluate(user_study={"ratings": pa.table(ratings)}, min_group_size=1)
    return any(threat.name == "careless-raters" for claim in evaluation.claims for threat in claim.threats)


def loses_to_scale(
    rng: Generator,
    scale: tuple[int, int],
    raters: int = 30,
    mean: float = 0.5,
    gain: float = 0.15,
    spread: float = 0.15,
    heaped: float = 0,
    untouched: float = 0,
) -> bool:
    """`mean`, `gain` and `spread` are shares of the scale. `heaped` of the raters use its ends and middle."""
    rater, item, is_new = np.indices((raters, 6, 2)).reshape(3, -1)
    level = rng.normal(mean + gain * is_new + rng.normal(0, spread, raters)[rater], spread).clip(0, 1)
    level = np.where((rng.random(raters) < heaped)[rater], (2 * level).round() / 2, level)
    level[(is_new == 0) & (rng.random(len(level)) < untouched)] = 0
    rating = np.interp(level, (0, 1), scale).round()
    ratings = pa.table({"rater": rater, "item": item, "system": np.where(is_new, "B", "A"), "rating": rating})
    evaluation = recreport.evaluate(user_study={"ratings": ratings, "scale": scale}, min_group_size=1)
    return any(claim.threats for claim in evaluation.claims)


def asks_about_middle(rng: Generator, size: int = 300, middle: float = 0.25, lean: float = 0.5) -> bool:
    """Raters are neutral with the chance `middle`, and otherwise agree with the chance `lean`."""
    labels = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    low, high = (1 - middle) * (1 - lean), (1 - middle) * lean
    typed = rng.choice(labels, size, p=[0.3 * low, 0.7 * low, middle, 0.7 * high, 0.3 * high])
    try:
        ratings(Cells("ratings", pa.table({"trust": typed}), {}, RowPlace("ratings")), "trust", Scale())
    except recreport.UserError:
        return True
    return False


def has_two_tops(
    rng: Generator, low: float = 5, high: float = 6, spread: float = 1.6, size: int = 100, top: int = 10
) -> bool:
    """Means and `spread` are in tenths of a scale. The first system's scale ends at `top`."""
    ours = (rng.normal(low, spread, size) * top / 10).round().clip(1, top)
    theirs = rng.normal(high, spread, size).round().clip(1, 10)
    return unpassed_top(ours, theirs, 10) is not None


def asks_about_design(
    rng: Generator, raters: int = 20, apart: bool = False, retried: float = 0.2, by: str = "", fault: str = ""
) -> bool:
    """Devices fall to raters by chance, and retries to rows or to each level of `by`."""
    rater, item, is_new = np.indices((raters, 8, 2)).reshape(3, -1)
    is_new = rater % 2 if apart else is_new
    item = np.arange(len(item)) % 16 if apart else item
    unit = {"rater": rater, "item": 2 * item + is_new, "": np.arange(len(rater))}[by]
    is_retry = (rng.random(len(rater)) < retried)[unit] & ((is_new == 1) | (fault != "retries"))
    is_phone = is_new if fault == "device" else rng.integers(2, size=raters)[rater]
    ratings = {
        "rater": rater,
        "item": item,
        "system": np.where(is_new, "B", "A"),
        "rating": rng.integers(1, 6, len(rater)),
        "attempt": 1 + is_retry,
        "device": np.where(is_phone, "phone", "laptop"),
    }
    try:
        gather_answers(
            gather(
                make_study({"user-study": {"ratings": pa.table(ratings)}, "min-group-size": 1}),
                Cache.locate(),
            )
        )
    except recreport.UserError:
        return True
    return False


def tables() -> list[Table]:
    return [
        table(
            "uneven-assignment",
            partial(ratings_threaten, name="uneven-assignment"),
            sound("20 raters, dealt at random"),
            sound("5 raters", raters=5),
            sound("One system gets a tenth", share=0.1, raters=40),
            sound("A few raters do most", skew=1.5, raters=40, items=5),
            faulty("Lenient raters get 80% from one system", lean=0.3, raters=40),
            sound("Separate groups of 5", apart=True, raters=10),
            sound("Separate groups of 6 and 54", apart=True, raters=60, share=0.1),
            faulty("Groups of 15, a month apart", apart=True, raters=30, lean=1),
        ),
        table(
            "uneven-response and careless-raters: separate groups",
            groups_threaten,
            sound("Groups of 6", raters=12),
            sound("Groups of 6 and 54", share=0.1),
            sound("Few give up", quits=0.02),
            sound("Answers at the top of the scale", mean=4.1),
            faulty("Half of one group gives up", quits=0, fault="quitting"),
            faulty("Half of one group always gives 5", quits=0, fault="unvarying"),
        ),
        table(
            "uneven-response: raters judge both systems",
            loses_to_gaps,
            sound("A tenth is lost at random"),
            sound("The same, 6 raters", raters=6),
            sound("The same, 3 raters of 60 items", raters=3, items=60),
            sound("1% is lost", lost=0.01),
            sound("A few raters lose most", lost=0.05, spread=1.5),
            faulty("Equal; 70% of one system’s low ratings are skipped", lost=0, skipped=0.7),
        ),
        table(
            "careless-raters: the export’s records withhold a verdict",
            loses_to_doubts,
            sound("Timed groups of 30"),
            sound("Timed groups of 8", raters=16),
            sound("Timed groups of 10 and 50", share=1 / 6),
            sound("Heavy-tailed times", spread=1.2),
            sound("One system takes a fifth of the time", pace=0.2),
            sound("5% score low on reCAPTCHA", bots=0.05),
            lookalike("The same, with a gain that is barely clear", bots=0.05, gain=0.3),
            faulty("Equal; 40% of one group rush and rate high", gain=0, hasty=0.4),
            faulty("The same, with groups of 75", gain=0, hasty=0.4, raters=150),
        ),
        table(
            "failure-codes and different-scales: raters’ verdict is withheld",
            partial(loses_to_scale, scale=(0, 100)),
            sound("Sliders"),
            sound("Sliders, often pushed to 0", mean=0.25, spread=0.25),
            sound("Sliders, half of the raters use three points", heaped=0.5, spread=0.2),
            sound("0 to 5, 6 raters", scale=(0, 5), raters=6, mean=0.4, gain=0.2),
            sound("0 to 5, half a point apart", scale=(0, 5), mean=0.45, gain=0.1),
            lookalike("0 to 5, a point apart", scale=(0, 5), mean=0.4, gain=0.2),
            sound("1 to 7, half of the raters use three points", scale=(1, 7), heaped=0.5, raters=10),
            faulty("Equal; 25% of one system’s sliders are untouched", mean=0.7, gain=0, untouched=0.25),
        ),
        table(
            "different-scales: ratings out of 5 beside ratings out of 10",
            has_two_tops,
            sound("Both out of 10"),
            sound("The same, 20 ratings each", size=20),
            sound("Means of 4 and 6", low=4),
            lookalike("The same, 20 ratings each", low=4, size=20),
            lookalike("Means of 3 and 6", low=3),
            lookalike("The same, and raters agree closely", low=3, spread=1),
            faulty("Equal, with rare top marks", low=6, top=5),
        ),
        table(
            "A column that goes with the system, or uneven retries: recreport asks",
            asks_about_design,
            sound("20 raters judge both"),
            sound("Groups of 5", raters=10, apart=True),
            sound("Some raters start again", apart=True, by="rater"),
            sound("Some explanations are made again", by="item"),
            faulty("Each system has its own device", fault="device"),
            faulty("A fifth of one system’s ratings are retries", fault="retries"),
        ),
        table(
            "Four labels or five: recreport asks",
            asks_about_middle,
            sound("A quarter are neutral"),
            sound("The same, 20 answers", size=20),
            sound("5% are neutral, 80 answers", size=80, middle=0.05),
            sound("5% are neutral, and most agree", middle=0.05, lean=0.9),
            faulty("There was no neutral choice", middle=0),
        ),
        table(
            "position-bias: ratings",
            partial(ratings_threaten, name="position-bias", both=True),
            sound("12 raters, in random order", raters=12),
            sound("100 raters of one item", raters=100, items=1),
            sound("A few raters do most", skew=1.5, raters=40, items=5),
            faulty("All 12 raters meet one system first", lean=1, raters=12),
            faulty("80% of 60 do", lean=0.6, raters=60, items=2),
        ),
    ]
