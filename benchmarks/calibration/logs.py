"""Impression logs whose policies' true values are known, judged from the table to the claim."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.calibration.runner import CANNOT_TELL, POWER, Cell, Outcome, Rate, Table
from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.results import Verdict
from recreport.study import make_study
from recreport.support.cache import Cache

MEAN_COVERED = Rate("Mean covered", at_least=93)
DIFFERENCE_COVERED = Rate("Difference covered", at_least=93)
COVERED_IF_GIVEN = Rate("Of those with an interval")
CALLED_WORSE = Rate("Better called worse", at_most=2.5)
SLOTS, ITEMS = 5, 30


class SimulatedLog(NamedTuple):
    frame: pd.DataFrame
    log: dict[str, Any]
    """The log's settings, without its table."""
    candidate: dict[str, Any]
    logged_value: float
    candidate_value: float

    def settings(self, **more: Any) -> dict[str, Any]:
        systems = {"Old": "logged", "New": self.candidate}
        return {"log": {"frame": self.frame, **self.log}, "outcomes": ["click"], "systems": systems, **more}


def _ranked_requests(
    rng: np.random.Generator, users: int, each: int, noise: float, shuffled: float, repeats: bool
) -> tuple[np.ndarray, ...]:
    """Each request's items, appeals and new scores in the logged order, and whether that was shuffled."""
    shape = (users * each, SLOTS)
    liking = np.repeat(rng.normal(size=(users, SLOTS)), each, axis=0) if repeats else rng.normal(size=shape)
    item = np.arange(SLOTS) + (0 if repeats else SLOTS * (np.arange(shape[0]) % each)[:, None])
    is_shuffled = rng.random(shape[0]) < shuffled
    order = np.argsort(-(liking * ~is_shuffled[:, None] + rng.normal(size=shape)), axis=1)
    item, liking = (np.take_along_axis(np.broadcast_to(own, shape), order, axis=1) for own in (item, liking))
    keenness = np.repeat(rng.normal(0, 0.7, users), each)[:, None]
    return item, 1 / (1 + np.exp(1.5 - liking - keenness)), liking + rng.normal(0, noise, shape), is_shuffled


_TRUE_APPEALS: dict[tuple[float, float], tuple[np.ndarray, np.ndarray]] = {}


def reranking(
    rng: np.random.Generator,
    users: int = 1000,
    each: int = 3,
    noise: float = 0.9,
    bias: float = 1.0,
    rate: float = 1.0,
    shuffled: float = 0.0,
    repeats: bool = False,
    is_given: bool = True,
) -> SimulatedLog:
    """Draw a position-based log. The old ranker's noise is 1, so a candidate with less is the better one."""
    examination = np.arange(1.0, SLOTS + 1) ** -bias
    item, appeal, score, is_shuffled = _ranked_requests(rng, users, each, noise, shuffled, repeats)
    request = np.repeat(np.arange(users * each), SLOTS)
    columns = {"request": request, "user": request // each, "item": item.ravel(), "new": score.ravel()}
    columns["position"] = np.tile(np.arange(1, SLOTS + 1), users * each)
    columns["click"] = (rng.random(item.shape) < rate * appeal * examination).ravel().astype(int)
    if shuffled:
        columns["randomised"] = is_shuffled[request]
    if (noise, shuffled) not in _TRUE_APPEALS:
        _, appeal, score, _ = _ranked_requests(np.random.default_rng(0), 500_000, 1, noise, shuffled, False)
        reordered = np.take_along_axis(appeal, np.argsort(-score, axis=1), axis=1)
        _TRUE_APPEALS[noise, shuffled] = appeal.mean(axis=0), reordered.mean(axis=0)
    old, new = (rate * float(own @ examination) for own in _TRUE_APPEALS[noise, shuffled])
    log = {"examination": examination.tolist()} if is_given else {}
    return SimulatedLog(pd.DataFrame(columns), log, {"score": "new"}, old, new)


def bandit(
    rng: np.random.Generator,
    rows: int = 10_000,
    greed: float = 1.0,
    rate: float = 0.1,
    never: int = 0,
    is_predicted: bool = False,
) -> SimulatedLog:
    """Draw one slot a request. The logger, the more so the greedier, neglects the best items.

    It shows the `never` best ones not at all. The candidate is uniform, and so the better policy.
    """
    appeal = rate * np.linspace(0.8, 1.2, ITEMS)
    logging = np.exp(-greed * np.linspace(0, 1, ITEMS))
    logging[ITEMS - never :] = 0
    logging /= logging.sum()
    item = rng.choice(ITEMS, rows, p=logging)
    frame = pd.DataFrame(
        {"item": item, "position": 1, "click": (rng.random(rows) < appeal[item]).astype(int)}
    )
    frame = frame.assign(placement=logging[item], uniform=1 / ITEMS)
    log, candidate = {}, {"probability": "uniform"}
    if is_predicted:
        # The model is wrong on purpose: it ranks the items backwards.
        frame = frame.assign(predicted=appeal[::-1][item], predicted_uniform=appeal.mean())
        log, candidate = (
            {"predicted": {"click": "predicted"}},
            candidate | {"predicted": {"click": "predicted_uniform"}},
        )
    return SimulatedLog(frame, log, candidate, float(logging @ appeal), float(appeal.mean()))


def judge(draw: Callable[[np.random.Generator], SimulatedLog], rng: np.random.Generator) -> Outcome:
    drawn = draw(rng)
    evidence = gather(make_study(drawn.settings(resamples=100)), Cache.locate())
    results = analyse(evidence, ["estimates", "log"])
    rows = {row.statistic: row for row in results.rows.all() if row[1:4:2] == ("log:click", "New")}
    mean, difference = rows["mean"], rows["mean-difference"]
    verdict = results.claim(difference).verdict
    outcome = {CALLED_WORSE: verdict is Verdict.WORSE, POWER: verdict is Verdict.BETTER}
    outcome[CANNOT_TELL] = verdict is Verdict.CANNOT_TELL
    if results.sections["log"]["correction"] != "assumed":
        is_covered = difference.low <= drawn.candidate_value - drawn.logged_value <= difference.high
        outcome |= {
            MEAN_COVERED: mean.low <= drawn.candidate_value <= mean.high,
            DIFFERENCE_COVERED: is_covered,
        }
        if np.isfinite(difference.low):
            outcome[COVERED_IF_GIVEN] = is_covered
    return outcome


def _cell(name: str, draw: Callable[..., SimulatedLog], **options: Any) -> Cell:
    return Cell(name, partial(judge, partial(draw, **options)))


def tables() -> list[Table]:
    unknown = {"is_given": False}
    cells = [
        _cell("Examination given", reranking),
        _cell("Given, steep (1/k³)", reranking, bias=3),
        _cell("Given, steep, 2,500 users", reranking, bias=3, users=2500),
        _cell("Given, rare clicks", reranking, rate=0.05),
        _cell("Given, 100 users", reranking, users=100),
        _cell("Fitted, 20% shuffled", reranking, shuffled=0.2, **unknown),
        _cell("Fitted, repeated items", reranking, repeats=True, **unknown),
        _cell("Unknown, truly 1/k^1.8", reranking, bias=1.8, **unknown),
        _cell("Placement, good overlap", bandit),
        _cell("Placement, weak overlap", bandit, greed=4),
        _cell("Placement, very weak overlap", bandit, greed=6),
        _cell("Placement, weak and rare clicks", bandit, greed=4, rate=0.01),
        _cell("Placement, a tenth never shown", bandit, never=3),
        _cell("Doubly robust, wrong model, weak", bandit, greed=4, is_predicted=True),
    ]
    return [Table("Impression logs", cells)]
