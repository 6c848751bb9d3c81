"""Checks of how lists and scores came about: ties, times, fallbacks, filters, copies and jobs that died."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, lookalike, sound, table
from recreport.analyses.findings import Findings
from recreport.analyses.threats.checking import add_threats
from recreport.analyses.threats.of_runs import failed_runs, stopped_early
from recreport.data import Codes
from recreport.errors import UserError
from recreport.evidence.copied_means import is_copied_mean, refuse_copied_means
from recreport.evidence.gathering import gather
from recreport.results import Results
from recreport.stats.units import are_mirrored
from recreport.study import make_study
from recreport.support.cache import Cache

ITEMS, LENGTH, DAY, START = 100, 10, 86_400, 1_780_000_000
SHARED = ("segment", "same")


def drawn(rng: Generator, users: int, count: int = LENGTH, power: float = 1) -> Codes:
    """Each user's items, of which the lower ids are the more popular."""
    keys = rng.standard_exponential((users, ITEMS)) * np.arange(3, 3 + ITEMS) ** power
    return np.argsort(keys, axis=1)[:, :count]


def rows(items: Codes, **columns: Any) -> pa.Table:
    columns = {"user": np.arange(len(items))[:, None], "item": items} | columns
    return pa.table({name: np.broadcast_to(own, items.shape).ravel() for name, own in columns.items()})


def finds(words: str, rng: Generator, a: pa.Table, b: pa.Table, users: int, **settings: Any) -> bool:
    """Whether some threat's finding has these words."""
    usual = {"truth": rows(drawn(rng, users, 3)), "systems": {"A": a, "B": b}, "metrics": ["ndcg@10"]}
    study = make_study(usual | settings)
    add_threats(out := Findings("threats", study, Results()), gather(study, Cache.locate()))
    return any(words in threat.finding for threat in out.results.threats)


def has_ties(rng: Generator, kind: str, users: int = 100, digits: int = 9, order: str = "id") -> bool:
    """A's rows are sorted by score. Ties stay in their `own` order, go by `id`, or have a `rank`."""
    items, logits = drawn(rng, users), -np.sort(-rng.normal(0, 1, (users, LENGTH)))
    scores = {
        "plain": logits,
        "rare": np.exp(logits - 5),
        "heavy": np.exp(3 * logits),
        "saturated": 1 / (1 + np.exp(-logits - 8)),
        "cold": logits * (rng.random((users, 1)) > 0.1),
    }[kind].round(digits)
    if order == "id":
        items = np.take_along_axis(items, np.lexsort((items, -scores)), axis=1)
    a = rows(items, score=scores, **({"rank": np.arange(LENGTH)} if order == "rank" else {}))
    try:
        return finds("tied scores", rng, a, rows(drawn(rng, users)), users)
    except UserError:
        return True


def is_mistimed(rng: Generator, a: float, b: float, spread: float = 0, users: int = 60) -> bool:
    """Lists are made `a` and `b` days after a test of 14 days begins, or up to `spread` days sooner."""
    truth = rows(drawn(rng, users, 3), timestamp=START + rng.integers(14 * DAY, size=(users, 3)))
    runs = (
        rows(
            drawn(rng, users), generated_at=(START + DAY * (day - spread * rng.random((users, 1)) ** 4)) // 1
        )
        for day in (a, b)
    )
    return finds(" were ", rng, next(runs), next(runs), users, truth=truth)


def falls_back(rng: Generator, cold: float, down: float = 0, users: int = 200) -> bool:
    """Both systems fall back for `cold` users, and A also when it is `down`."""
    is_cold = rng.random((users, 1)) < cold
    a = rows(drawn(rng, users), is_fallback=is_cold | (rng.random((users, 1)) < down))
    return finds("fallbacks", rng, a, rows(drawn(rng, users), is_fallback=is_cold), users)


def shares_a_list(
    rng: Generator, down: float = 0, cold: float = 0, a: str = "own", b: str = "own", users: int = 200
) -> bool:
    """Each system's lists are a user's `own`, `steep` in popularity, by `segment` or the `same` for all."""
    is_cold, is_down = rng.random((2, users, 1)) < np.array([cold, down])[:, None, None]

    def run(kind: str, has_none: Any) -> pa.Table:
        items = drawn(rng, users, power={"steep": 30}.get(kind, 1))
        items = items[rng.integers({"segment": 6, "same": 1}[kind], size=users)] if kind in SHARED else items
        return rows(np.where(has_none, np.arange(LENGTH), items), rank=np.arange(LENGTH))

    return finds("fallbacks", rng, run(a, is_cold | is_down), run(b, is_cold), users)


def is_filtered(rng: Generator, share: float, by: str = "", power: float = 1, users: int = 100) -> bool:
    """A `share` of the items is inactive, and the systems named in `by` leave those out."""
    is_active = rng.random(ITEMS) > share

    def run(name: str, power: float) -> pa.Table:
        items = drawn(rng, users, ITEMS, power)
        order = np.argsort(~is_active[items] & (name in by), axis=1, kind="stable")
        return rows(np.take_along_axis(items, order, axis=1)[:, :LENGTH], rank=np.arange(LENGTH))

    items = pa.table({"item": np.arange(ITEMS), "is_active": is_active})
    return finds("unavailable", rng, run("A", power), run("B", 1), users, items=items)


def has_copies(rng: Generator, users: int, rate: float, noise: float, copies: int = 0) -> bool:
    """A seed draws each user's hit afresh with the chance `noise`."""
    usual = rng.random((2, 1, users)) < rate
    hits = np.where(rng.random((2, 5, users)) < noise, rng.random((2, 5, users)) < rate, usual)
    hits[0, 1 : 1 + copies] = hits[0, 0]
    system, seed, user = (axis.ravel() for axis in np.indices(hits.shape))
    scores = {
        "system": np.array(["A", "B"])[system],
        "seed": seed,
        "user": user,
        "hit@10": 1.0 * hits.ravel(),
    }
    study = make_study({"scores": pa.table(scores)})
    add_threats(out := Findings("threats", study, Results()), gather(study, Cache.locate()))
    return any(threat.name == "copied-runs" for threat in out.results.threats)


def has_other_sign(
    rng: Generator, users: int = 200, centre: float = 0, shared: float = 1, tail: int = 30, sign: int = 1
) -> bool:
    """`shared` is the spread of the users' own levels, and `tail` the degrees of freedom of the noise."""
    scores = centre + shared * rng.normal(size=users) + 0.5 * rng.standard_t(tail, (2, users))
    return are_mirrored(sign * scores[0], scores[1] + 0.3)


def has_stopped(
    rng: Generator, users: int, rate: float, fall: float = 1, block: int = 1, died: float = 0
) -> bool:
    """Down the file, A's chance of a hit falls to `fall` times its start. Each `block` shares some luck."""
    luck = rng.lognormal(0, 0.5, users // block).repeat(block)
    a, b = rng.random((2, users)) < rate * luck * np.array([np.geomspace(1, fall, users), np.ones(users)])
    return bool(stopped_early(1.0 * a * (np.arange(users) < (1 - died) * users), 1.0 * b))


def has_copied_means(
    rng: Generator, digits: int, metrics: int, sd: float = 0.5, copied: bool = False
) -> bool:
    """Ten systems on five data sets, whose levels differ by `sd` in logs."""
    level = 0.05 * rng.lognormal(0, sd, 5) * rng.lognormal(0, 0.1, (10, 1, 5))
    means = (level * np.arange(1, metrics + 1)[:, None] * rng.lognormal(0, 0.03, (10, metrics, 5))).round(
        digits
    )
    if copied:
        means[0, :, 1] = means[0, :, 0]
    try:
        refuse_copied_means(
            list("abcde"), {(str(s), str(m)): means[s, m] for s, m in np.ndindex(10, metrics)}
        )
    except UserError:
        return True
    return False


def has_failed_seed(
    rng: Generator, users: int, rate: float, sd: float = 0.1, tail: float = 0, block: int = 1, left: float = 1
) -> bool:
    """Five seeds differ by `sd` in logs, and the last keeps the share `left` of its hits."""
    level = rate * rng.lognormal(0, sd, (5, 1)) * np.array([[1], [1], [1], [1], [left]])
    hits = (rng.random((5, users // block)) < level).repeat(block, axis=1)
    return bool(failed_runs(list(hits * rng.lognormal(0, tail, hits.shape))))


def has_copied_scores(rng: Generator, users: int, rate: float, ranks: int = 10, copied: bool = False) -> bool:
    """One system's nDCG on two data sets that are equally large and equally hard."""
    gains = 1 / np.log2(1 + np.minimum(rng.geometric(0.3, (2, users)), ranks))
    first, second = (gains * (rng.random((2, users)) < rate)).mean(axis=1)
    return is_copied_mean(first, first if copied else second, users)


def tables() -> list[Table]:
    return [
        table(
            "tied-scores",
            has_ties,
            sound("Scores at full precision", kind="plain"),
            sound("Two decimals, 15 users", kind="plain", digits=2, users=15),
            sound("Small probabilities to four decimals", kind="rare", digits=4),
            sound("Heavy-tailed scores to two decimals", kind="heavy", digits=2),
            sound("A tenth of the users score 0 throughout", kind="cold"),
            sound("One decimal, in the system’s order", kind="plain", digits=1, order="own"),
            sound("Saturated scores beside ranks", kind="saturated", digits=3, order="rank"),
            lookalike("The system’s own counts, with ties by id", kind="heavy", digits=0),
            faulty("Saturated scores, sorted by item id", kind="saturated", digits=3),
        ),
        table(
            "stale-lists, and leaked-truth: lists that were made late",
            is_mistimed,
            sound("Both are made the night before", a=-0.5, b=0.3),
            sound("A weekly job and a daily one", a=-7, b=-1),
            sound("A few users’ lists are months old", a=0, b=0, spread=100),
            sound("Both are made afterwards, months apart", a=14, b=200),
            lookalike("A backtest with no `train`, against a snapshot", a=-1, b=20),
            faulty("One is made halfway through", a=-1, b=7),
            faulty("One is two months old", a=-60, b=-1),
        ),
        table(
            "missing-lists: fallbacks",
            falls_back,
            sound("Both fall back for new users", cold=0.3),
            sound("One in 5,000 requests times out", cold=0, down=0.0002, users=1000),
            faulty("One was down for a tenth", cold=0.1, down=0.1),
        ),
        table(
            "missing-lists: fallbacks that nothing marks",
            shares_a_list,
            sound("Both fall back for new users", cold=0.3),
            sound("The same, 30 users", cold=0.3, users=30),
            sound("One list for everyone", a="same"),
            sound("Lists by segment", a="segment"),
            sound("Nearly a ranking by popularity", a="steep"),
            sound("New users, against one list for everyone", cold=0.3, b="same"),
            lookalike("Only one lacks an answer for new users, and there is no `train`", down=0.2),
            faulty("One was down for a tenth", down=0.1, users=300),
            faulty("The same, beside new users", down=0.1, cold=0.1, users=300),
        ),
        table(
            "different-candidates: unavailable items",
            is_filtered,
            sound("Neither filters", share=0.1),
            sound("Neither filters; few inactive items, 15 users", share=0.02, users=15),
            sound("Both filter", share=0.1, by="AB"),
            lookalike("One lists only popular items, which happen to be active", share=0.1, power=30),
            faulty("One filters", share=0.1, by="A"),
        ),
        table(
            "copied-runs",
            has_copies,
            sound("Nothing is random", users=300, rate=0.3, noise=0),
            sound("Rare hits, 50 users", users=50, rate=0.03, noise=0.3),
            sound("Seeds matter little", users=300, rate=0.3, noise=0.02),
            sound("Seeds hardly matter", users=300, rate=0.3, noise=0.003),
            faulty("Three of five seeds are one", users=300, rate=0.3, noise=0.3, copies=2),
        ),
        table(
            "different-scales: one system’s sign is reversed",
            has_other_sign,
            sound("Scores around 0"),
            sound("12 users, with nothing in common", users=12, shared=0, centre=-0.15),
            sound("Heavy tails", users=30, shared=0, tail=1),
            faulty("Scores far from 0", centre=6, sign=-1),
            faulty("Scores of either sign", centre=0.3, sign=-1),
        ),
        table(
            "missing-scores: a job that died",
            has_stopped,
            sound("30 users", users=30, rate=0.5),
            sound("Rare hits", users=5000, rate=0.01),
            sound("Users come in blocks", users=1000, rate=0.3, block=50),
            sound("One system fades to a tenth down the file", users=1000, rate=0.3, fall=0.1),
            faulty("The last quarter of 1,000 users", users=1000, rate=0.4, died=0.25),
            faulty("The last quarter of 400 users", users=400, rate=0.6, died=0.25),
        ),
        table(
            "A seed that failed",
            has_failed_seed,
            sound("40 users", users=40, rate=0.8),
            sound("Rare hits", users=3000, rate=0.01),
            sound("Seeds differ widely", users=1000, rate=0.2, sd=0.5),
            sound("Heavy tails", users=1000, rate=0.3, tail=1.5),
            sound("Users come in blocks", users=1000, rate=0.1, block=10),
            faulty("A twentieth of the hits", users=500, rate=0.3, left=0.05),
        ),
        table(
            "Users' scores copied between data sets",
            has_copied_scores,
            sound("40 users", users=40, rate=0.8),
            sound("Rare hits", users=3000, rate=0.005),
            sound("Two ranks", users=50, rate=0.5, ranks=2),
            sound("Hits alone", users=100, rate=0.5, ranks=1),
            faulty("500 users", users=500, rate=0.3, copied=True),
        ),
        table(
            "Means copied between data sets",
            has_copied_means,
            sound("One metric to four digits", digits=4, metrics=1),
            sound("Two metrics to three digits", digits=3, metrics=2),
            sound("Two metrics to four digits, on like data sets", digits=4, metrics=2, sd=0.05),
            sound("Four metrics to three digits, on like data sets", digits=3, metrics=4, sd=0.05),
            faulty("Two metrics to four digits", digits=4, metrics=2, copied=True),
            faulty("Four metrics to four digits", digits=4, metrics=4, copied=True),
        ),
    ]
