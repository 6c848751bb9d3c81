"""Checks of an impression log."""

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, sound, table
from recreport.data import Floats
from recreport.logs.completeness import lacks_quiet_requests, sign_of_missing_rows
from recreport.logs.impressions import Impressions, Requests
from recreport.logs.joins import shares_responses
from recreport.logs.late_responses import silent_share
from recreport.logs.leaks import sign_of_leak
from recreport.logs.positions import appeal_rises, sign_of_dead_position
from recreport.logs.weighting import Correction
from recreport.support.ragged import offsets_of


def shown(rng: Generator, requests: int, slots: int, rate: float, skill: float) -> tuple[Floats, Floats]:
    """Return clicks and appeals by request and position. `skill` is the sd of the appeals' log odds."""
    appeal = 1 / (1 + np.exp(-np.log(rate / (1 - rate)) - rng.normal(0, skill, (requests, slots))))
    return 1.0 * (rng.random(appeal.shape) < appeal / np.arange(1, slots + 1) ** 0.5), appeal


def lacks_rows(
    rng: Generator, requests: int = 1000, slots: int = 10, rate: float = 0.2, kind: str = "", share: float = 0
) -> bool:
    click, _ = shown(rng, requests, slots, rate, 1)
    place, is_lost = np.arange(slots), rng.random(click.shape) < share
    kept = {
        "": ~is_lost,
        "short": place < rng.zipf(1.5, (requests, 1)),
        "advert": place != rng.integers(2, slots, (requests, 1)),
        "clicked": np.broadcast_to(click.any(axis=1, keepdims=True), click.shape),
        "sampled": ~is_lost | (click > 0),
        "cut": place <= (place * click).max(axis=1, keepdims=True).clip(1),
    }[kind]
    sizes, position = kept.sum(axis=1), np.nonzero(kept)[1]
    owners = Requests(offsets_of(sizes[sizes > 0]), np.flatnonzero(sizes), None, None, {}, None)
    log = Impressions(
        "", owners, position, pa.array([]), position, {"click": click[kept]}, {}, None, None, None, ""
    )
    return bool(sign_of_missing_rows(log)) or lacks_quiet_requests(log)


def responses_recur(
    rng: Generator,
    users: int = 300,
    visits: int = 2,
    rate: float = 0.2,
    decay: float = 1,
    joined: bool = False,
) -> bool:
    """At each visit a user sees the same five items in a new order, and clicks the liked ones they notice."""
    item = np.argsort(rng.random((users, visits, 5)), axis=2)
    user, place = np.indices(item.shape)[[0, 2]]
    click = (rng.random((users, 5)) < rate)[user, item] & (rng.random(item.shape) < (place + 1.0) ** -decay)
    if joined:
        pair = 5 * user + item
        click = np.isin(pair, pair[click])
    owners = Requests(offsets_of(np.full(users * visits, 5)), user[..., 0].ravel(), None, None, {}, None)
    outcomes = {"click": click.ravel()}
    return shares_responses(
        Impressions("", owners, item.ravel(), pa.array([]), place.ravel(), outcomes, {}, None, None, None, "")
    )


def positions_misfit(
    rng: Generator, requests: int = 1000, rate: float = 0.2, bias: float = 1, given: float = 1, top: float = 1
) -> bool:
    """Items are in random order, and `top` scales the first one's appeal. Examination is truly 1/k^bias."""
    place = np.tile(np.arange(10), requests)
    chance = rate * np.where(place, 1, top) * np.repeat(rng.lognormal(-0.5, 1, requests), 10)
    click = 1.0 * (rng.random(len(place)) < chance / (place + 1) ** bias)
    owners = Requests(10 * np.arange(requests + 1), np.arange(requests), None, None, {}, None)
    log = Impressions("", owners, place, pa.array([]), place, {"click": click}, {}, None, None, None, "")
    return appeal_rises(log, Correction("given", np.arange(1.0, 11) ** -given))


def position_is_dead(
    rng: Generator,
    requests: int = 1000,
    users: int = 1000,
    rate: float = 0.2,
    bias: float = 1,
    spread: float = 1,
    dead: int = -1,
    pinned: bool = False,
) -> bool:
    """Examination is truly 1/k^bias, and is taken for 1/k. Users' rates are lognormal with this `spread`."""
    place, user = np.tile(np.arange(10), requests), np.sort(rng.integers(users, size=requests))
    chance = rate * np.repeat(rng.lognormal(-(spread**2) / 2, spread, users)[user], 10)
    click = 1.0 * (rng.random(len(place)) < chance / (place + 1) ** bias) * (place != dead)
    item = np.where(pinned & (place == dead), 0, rng.integers(1, 200, len(place)))
    owners = Requests(10 * np.arange(requests + 1), user, None, None, {}, None)
    log = Impressions("", owners, item, pa.array([]), place, {"click": click}, {}, None, None, None, "")
    return bool(sign_of_dead_position(log, Correction.assuming(1, log)))


def score_leaks(
    rng: Generator, requests: int = 1000, rate: float = 0.2, skill: float = 1, kind: str = "", size: float = 0
) -> bool:
    """The sound score is the best there can be: each item's true appeal."""
    click, appeal = shown(rng, requests, 5, rate, skill)
    score = {
        "": appeal,
        "floored": appeal.clip(np.quantile(appeal, 0.5)),
        "rounded": appeal.round(1),
        "cold": np.where(rng.random(click.shape) < size, 0.5, appeal),
        "sparse": np.where(abs(appeal - rate) < size, rate, appeal),
        "inside": np.where((click == 0) & (rng.random(click.shape) < size), rate / 2, appeal),
        "added": rng.normal(size=click.shape) + size * click,
        "filled": np.where((click == 0) & (rng.random(click.shape) < size), 0, appeal),
    }[kind]
    return bool(sign_of_leak(score.ravel(), click.ravel(), np.tile(np.arange(5), requests)))


def days_are_silent(
    rng: Generator, requests: int = 3000, rate: float = 0.3, spread: float = 5, lost: int = 0
) -> bool:
    """Users of heavy-tailed activity each come on one of seven days. The last `lost` have no responses."""
    user = rng.choice(requests, requests, p=(weight := rng.pareto(1.2, requests)) / weight.sum())
    days = rng.integers(7, size=requests)[user].astype(float)
    responded = rng.random(requests) < rng.beta(rate * spread, (1 - rate) * spread, requests)[user]
    return silent_share(days, responded & (days < 7 - lost), user) > 0


def tables() -> list[Table]:
    return [
        table(
            "missing-impressions",
            lacks_rows,
            sound("Heavy-tailed lengths", kind="short"),
            sound("The same, with rare clicks", kind="short", rate=0.01),
            sound("The same, 50 requests", kind="short", requests=50),
            sound("1% of rows are lost at random", share=0.01),
            sound("2% are, of 100 requests", share=0.02, requests=100),
            sound("An advert takes a varying slot", kind="advert"),
            faulty("Half of the unclicked rows are dropped", kind="sampled", share=0.5),
            faulty("A fifth are, of 5 slots", kind="sampled", share=0.2, slots=5),
            faulty("Cut at the last click", kind="cut"),
            sound("Most requests have a click", requests=60, rate=0.4),
            sound("Nearly all do", rate=0.9),
            faulty("Only requests with a click are kept", kind="clicked"),
        ),
        table(
            "shared-responses",
            responses_recur,
            sound("30 users", users=30),
            sound("Rare clicks", users=1000, rate=0.01),
            sound("Five users with 20 visits", users=5, visits=20),
            sound("Hardly any position bias", users=50, decay=0.2),
            faulty("300 users", joined=True),
            faulty("Rare clicks of 2,000", users=2000, rate=0.01, joined=True),
        ),
        table(
            "position-bias: responses that do not fit",
            positions_misfit,
            sound("A random order, 30 requests", requests=30),
            sound("Rare clicks, steep examination", rate=0.01, bias=2, given=2),
            sound("Nobody clicks a pinned first item", requests=5000, top=0),
            faulty("Positions only number the rows", bias=0),
        ),
        table(
            "position-bias: a position with no response",
            position_is_dead,
            sound("30 requests", requests=30),
            sound("Rare clicks", rate=0.005, requests=4000),
            sound("Far steeper examination than assumed", bias=4),
            sound("Five users", users=5, bias=3),
            sound("Heavy-tailed users", spread=3, bias=2),
            sound("Nobody clicks a pinned first item", dead=0, pinned=True),
            faulty("The top position is not tracked", dead=0),
            faulty("The third is not, of 3,000 requests", dead=2, requests=3000, users=3000),
        ),
        table(
            "A log’s first or last days have no responses",
            days_are_silent,
            sound("50 requests", requests=50),
            sound("Rare responses", rate=0.001),
            sound("A few users make most responses", rate=0.02, spread=0.5),
            faulty("Two days of seven", lost=2),
        ),
        table(
            "leaked-truth: a log’s score",
            score_leaks,
            sound("A perfect model, 100 requests", requests=100, skill=3),
            sound("A perfect model of near-certain clicks", skill=6),
            sound("A perfect model of rare clicks", rate=0.005, skill=2, requests=4000),
            sound("Half of the scores are at a floor", kind="floored", rate=0.02, skill=3),
            sound("Scores are rounded", kind="rounded", rate=0.02, skill=3),
            sound("New items get a high default score", kind="cold", size=0.05, rate=0.02, skill=3),
            sound("A few do, of 100 requests", kind="cold", size=0.05, requests=100, skill=3),
            sound("Middling scores are all alike", kind="sparse", size=0.004, rate=0.005, skill=2),
            faulty("30% of unclicked rows get a middling score", kind="inside", size=0.3),
            faulty("A click adds 3 sd", kind="added", size=3),
            faulty("A click adds 1 sd", kind="added", size=1),
            faulty("60% of unclicked rows score 0", kind="filled", size=0.6),
        ),
    ]
