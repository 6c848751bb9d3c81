"""Checks of ranked lists against their truth."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, sound, table
from recreport.analyses.threats.cut_lists import cut_depths, partial_cut_depths
from recreport.data import PLAIN, Codes, Corpus, Floats, Interactions, Lists, Truth
from recreport.errors import UserError
from recreport.evidence.chance import systems_at_chance
from recreport.evidence.foresight import clairvoyant_systems
from recreport.evidence.gathering import gather
from recreport.evidence.misfiled import misfiled_systems
from recreport.evidence.other_split import systems_hiding_tests
from recreport.evidence.selected_users import systems_that_chose_in_a_period, systems_that_chose_users
from recreport.evidence.trials import Trial
from recreport.evidence.upside_down import reversed_systems
from recreport.metrics.reduce import reduce_run
from recreport.study import make_study
from recreport.support.cache import Cache
from recreport.support.ragged import offsets_of

ITEMS, TASTES, LENGTH = 300, 6, 10


def best_first(rng: Generator, weights: Floats, count: int) -> Codes:
    """Draw items for each user without replacement."""
    keys = rng.standard_exponential(weights.shape, np.float32) / weights
    return np.argsort(keys, axis=1)[:, :count].astype(np.int32)


def trial_of(items: Codes, relevant: int, runs: dict[str, tuple[Codes, Codes]]) -> Trial:
    """Each user's first `relevant` items are the truth, and the rest train. A run is lists and lengths."""
    users, own = np.arange(len(items), dtype=np.int32), np.sort(items[:, :relevant]).ravel()
    truth = Truth(users, offsets_of(np.full(len(users), relevant)), own, np.ones(len(own)))
    seen = np.sort(items[:, relevant:])
    train = Interactions(users.repeat(seen.shape[1]), seen.ravel())
    corpus = Corpus(pa.array(users), pa.array(np.arange(ITEMS)), ITEMS, False, {PLAIN: truth})
    trial = Trial(PLAIN, corpus, truth, train, {})
    for name, (listed, lengths) in runs.items():
        lists = Lists(users, offsets_of(lengths), listed[np.arange(LENGTH) < lengths[:, None]])
        trial.runs[name] = reduce_run([lists], corpus, truth, patience=0.8)
    return trial


def is_cut(rng: Generator, users: int, kind: str, share: float = 0) -> bool:
    full, is_some = np.full(users, LENGTH), rng.random(users) < share
    lengths = {
        "runs out": rng.geometric(share or 1, users).clip(max=LENGTH),
        "filtered": LENGTH - rng.binomial(LENGTH - 1, share, users),
    }.get(kind, np.where(is_some, 5, LENGTH))
    listed = np.tile(np.arange(LENGTH, dtype=np.int32), (users, 1))
    runs = {"A": (listed, lengths), "B": (listed, lengths if kind == "both" else full)}
    trial = trial_of(listed[:, :1], 1, runs)
    return bool(cut_depths(trial) or partial_cut_depths(trial))


def is_misfiled(
    rng: Generator, kind: str, users: int = 400, relevant: int = 5, seen: int = 15, liking: float = 10
) -> bool:
    """Users like the items of their taste `liking` times as well as others. B knows their tastes."""
    popular = np.tile(1 / np.arange(10, 10 + ITEMS, dtype=np.float32), (users, 1))
    liked = popular * np.where(np.arange(ITEMS) % TASTES == rng.integers(TASTES, size=(users, 1)), liking, 1)
    items = rng.permuted(best_first(rng, liked, relevant + seen), axis=1)
    unseen = np.ones_like(popular)
    np.put_along_axis(unseen, items[:, relevant:], 1e-9, axis=1)
    good = best_first(rng, liked**2 * unseen, LENGTH)
    draw: dict[str, Callable[[], Codes]] = {
        "popular": lambda: best_first(rng, popular**3 * unseen, LENGTH),
        "mixed": lambda: best_first(rng, popular ** rng.choice([0, 3], (users, 1)), LENGTH),
        "weak": lambda: best_first(rng, popular * (liked / popular) ** 0.2 * unseen, LENGTH),
        "unfiltered": lambda: best_first(rng, liked**2, LENGTH),
        "themes": lambda: good[rng.integers(7, size=users)],
        "personal": lambda: good,
        "drawn": lambda: best_first(rng, popular, LENGTH),
        "misfiled": lambda: rng.permutation(good),
        "renumbered": lambda: np.argsort(np.argsort(-np.log(popular[0]) - rng.gumbel(size=ITEMS))).astype(
            np.int32
        )[good],
    }
    full = np.full(users, LENGTH)
    trial = trial_of(items, relevant, {"A": (draw[kind](), full), "B": (good, full)})
    return bool(misfiled_systems(trial, ["A"]))


def hides_tests(
    rng: Generator,
    kind: str,
    users: int = 400,
    relevant: int = 5,
    has_train: bool = True,
    power: float = 4,
    insight: float = 0,
) -> bool:
    """B knows the users' tastes and this split. A `power` says how strictly lists follow those tastes.

    With `insight`, B is A's list headed by a test item for that share of users.
    """
    popular = np.tile(1 / np.arange(10, 10 + ITEMS, dtype=np.float32), (users, 1))
    liked = popular * np.where(np.arange(ITEMS) % TASTES == rng.integers(TASTES, size=(users, 1)), 10, 1)
    items = rng.permuted(best_first(rng, liked, relevant + 15), axis=1)

    def lists(weights: Floats, seen: Codes, factor: float = 1e-9) -> Codes:
        weights = weights**power
        np.put_along_axis(weights, seen, factor * np.take_along_axis(weights, seen, axis=1), axis=1)
        return best_first(rng, weights, LENGTH)

    train, none = items[:, relevant:], items[:, :0]
    draw: dict[str, Callable[[], tuple[Codes, Codes]]] = {
        "popular": lambda: (lists(popular, none), lists(liked, train)),
        "backfilled": lambda: (lists(popular, none), lists(popular, items[:, :1], 1e9)),
        "unfiltered": lambda: (lists(liked, none), lists(liked, train)),
        "memorised": lambda: (lists(liked, train, 30), lists(liked, train, 30)),
        "other": lambda: (lists(liked, rng.permuted(items, axis=1)[:, relevant:]), lists(liked, train)),
    }
    (a, b), full = draw[kind](), np.full(users, LENGTH)
    if insight:
        is_known = (rng.random(users) < insight) & (a != items[:, :1]).all(axis=1)
        b = np.where(is_known[:, None], np.c_[items[:, :1], a[:, :-1]], a)
    trial = trial_of(items, relevant, {"A": (a, full), "B": (b, full)})
    trial.runs["A"].counts["seen_items"] = sum(np.isin(*own).sum() for own in zip(a, train, strict=True))
    return bool(systems_hiding_tests(trial if has_train else replace(trial, train=None), ["A"]))


def is_reversed(rng: Generator, top: float, bottom: float, users: int = 400) -> bool:
    """A's chance of a hit runs from `top` to `bottom` down its lists, and B's from 0.2 to 0.02."""
    relevant = np.tile(np.arange(LENGTH, dtype=np.int32), (users, 1))

    def run(*ends: float) -> tuple[Codes, Codes]:
        is_hit = rng.random(relevant.shape) < np.geomspace(ends[0], ends[1], LENGTH)
        return np.where(is_hit, relevant, relevant + LENGTH), np.full(users, LENGTH)

    return bool(reversed_systems(trial_of(relevant, LENGTH, {"A": run(top, bottom), "B": run(0.2, 0.02)})))


def foresees(
    rng: Generator, skill: float, spread: float = 10, leaked: float = 0, users: int = 300, relevant: int = 3
) -> bool:
    """B's chance of a hit averages `skill`, and varies more by user as `spread` falls. A's is 0.1."""
    items = np.tile(np.arange(LENGTH, dtype=np.int32), (users, 1))
    chance = rng.beta(skill * spread, (1 - skill) * spread, (users, 1))
    chance[rng.random(users) < leaked] = 1
    runs = {
        name: (np.where(rng.random(items.shape) < own, items, items + LENGTH), np.full(users, LENGTH))
        for name, own in {"A": 0.1, "B": chance}.items()
    }
    return bool(clairvoyant_systems(trial_of(np.c_[items[:, :relevant], items + 2 * LENGTH], relevant, runs)))


def chose_users(
    rng: Generator, skill: float, users: int = 1000, spread: float = 50, kind: str = "plain"
) -> bool:
    """B finds each of four items with a chance that averages `skill`, and A with one of 0.2."""
    items = np.tile(np.arange(LENGTH, dtype=np.int32), (users, 1))
    chances = {"A": 0.2, "B": rng.beta(skill * spread, (1 - skill) * spread, (users, 1))}
    lists = {
        name: rng.permuted(np.where(rng.random(items.shape) < own, items, items + LENGTH), axis=1)
        for name, own in chances.items()
    }
    if kind == "sure":
        lists["B"] = np.c_[items[:, :1], np.where(lists["B"] == 0, 2 * LENGTH, lists["B"])[:, 1:]]
    kept = (lists["B"] < 4).any(axis=1) | (kind != "joined")
    runs = {name: (own[kept], np.full(kept.sum(), LENGTH)) for name, own in lists.items()}
    return bool(systems_that_chose_users(trial_of(items[kept], 4, runs)))


def chose_in_a_period(rng: Generator, skill: float, users: int, later: int, is_joined: bool = False) -> bool:
    """A finds a user's one item with the chance `skill`, in twelve periods. All but the first are small."""
    trials = []
    for period, size in enumerate([users, *[later] * 11]):
        items = np.tile(np.arange(LENGTH, dtype=np.int32), (size, 1))
        is_hit = rng.random(size) < skill
        kept = is_hit | (not is_joined or period < 11)
        lists = np.where(is_hit[:, None], items, items + LENGTH)[kept]
        trial = trial_of(items[kept], 1, {"A": (lists, np.full(len(lists), LENGTH))})
        trials.append(replace(trial, scenario=replace(PLAIN, period=str(period))))
    return bool(systems_that_chose_in_a_period(trials))


def seeds_at_chance(
    rng: Generator, lift: float, users: int = 200, seeds: int = 3, relevant: int = 1, is_fixed: bool = False
) -> bool:
    """A finds half of the relevant items, and B `lift` times as many as chance. There is no training set."""
    items = best_first(rng, np.ones((users, ITEMS), np.float32), relevant)

    def run(share: float) -> tuple[Codes, Codes]:
        weights = np.ones((users, ITEMS), np.float32)
        np.put_along_axis(weights, items, np.where(rng.random(items.shape) < share, 1e9, 1e-9), axis=1)
        return rng.permuted(best_first(rng, weights, LENGTH), axis=1), np.full(users, LENGTH)

    weak = [run(lift * LENGTH / ITEMS) for _ in range(seeds)]
    trials = [trial_of(items, relevant, {"A": run(0.5), "B": weak[0] if is_fixed else own}) for own in weak]
    corpus = replace(trials[0].corpus, catalogue_is_partial=True)
    return bool(
        systems_at_chance([replace(t, corpus=corpus, truth=trials[0].truth, train=None) for t in trials])
    )


PERIODS = (
    [str(week) for week in range(7, 13)],
    ["2025-W51", "2025-W52", *(f"2026-W{week}" for week in range(1, 5))],
    ["2025-11-30", "2025-12-31", *(f"2026-0{month}-28" for month in range(1, 5))],
    ["12/17/2025", "12/24/2025", "12/31/2025", "1/7/2026", "1/14/2026", "1/21/2026"],
    ["Jan 2026", "Feb 2026", "Mar 2026", "Apr 2026", "May 2026", "Jun 2026"],
)


def truth_is_late(rng: Generator, earlier: int = 0, later: int = 0) -> bool:
    """The truth has two periods, spelt in one of several ways. The lists have some before and after them."""
    names, start = PERIODS[rng.integers(len(PERIODS))], rng.integers(earlier, 5 - later)

    def table(periods: Sequence[str], **more: Any) -> pa.Table:
        user = np.tile(np.arange(12), len(periods))
        columns = {name: np.full(len(user), value) for name, value in more.items()}
        return pa.table({"user": user, "item": user % 3, "period": np.repeat(periods, 12), **columns})

    lists = table(names[start - earlier : start + 2 + later], rank=1)
    study = make_study({"truth": table(names[start : start + 2]), "systems": {"A": lists}})
    try:
        return bool(gather(study, Cache.locate()).trials[-1].runs["A"].counts["periods_without_truth"])
    except UserError:
        return bool(later)  # A question about the periods' order is no alarm, and no wrong verdict either.


def tables() -> list[Table]:
    return [
        table(
            "cut-lists",
            is_cut,
            sound("Lists run out of items, 30 users", users=30, kind="runs out", share=0.15),
            sound("Most run out early", users=300, kind="runs out", share=0.25),
            sound("Seen items were dropped", users=100, kind="filtered", share=0.1),
            sound("Both show 5 on a phone", users=300, kind="both", share=0.4),
            faulty("All are cut at 5", users=100, kind="cut", share=1),
            faulty("A fifth are cut at 5", users=100, kind="cut", share=0.2),
        ),
        table(
            "wrong-lists: other users’ or items’ ids",
            is_misfiled,
            sound("Popular items", kind="popular"),
            sound("Popular for some, random for others", kind="mixed"),
            sound("Items drawn by popularity", kind="drawn"),
            sound("A weak model", kind="weak"),
            sound("A model of faint tastes that keeps seen items", kind="unfiltered", liking=2),
            sound("Seven themes in rotation", kind="themes"),
            sound("A good model; 60 users, one test item", kind="personal", users=60, relevant=1),
            sound("A good model of faint tastes", kind="personal", liking=2),
            faulty("400 users", kind="misfiled"),
            faulty("100 users", kind="misfiled", users=100),
            faulty("One test item each", kind="misfiled", relevant=1),
            faulty("Items numbered as they were met", kind="renumbered"),
        ),
        table(
            "wrong-lists: at chance over several seeds",
            seeds_at_chance,
            sound("Three times chance", lift=3),
            sound("The same lists with every seed", lift=3, seeds=5, is_fixed=True),
            sound("40 users, ten seeds", lift=3, users=40, seeds=10),
            sound("Five test items each", lift=3, users=60, relevant=5),
            faulty("Three seeds", lift=1),
            faulty("Five seeds", lift=1, seeds=5),
        ),
        table(
            "logged-clicks: only users with a hit",
            chose_users,
            sound("30 users", skill=0.5, users=30),
            sound("A strong system", skill=0.8, users=200),
            sound("Rare hits", skill=0.02),
            sound("Users differ widely", skill=0.7, spread=1),
            sound("One item is sure to be relevant", skill=0.2, kind="sure"),
            faulty("1,000 users", skill=0.3, kind="joined"),
            faulty("300 users", skill=0.2, users=300, kind="joined"),
        ),
        table(
            "logged-clicks: only users with a hit, in one period",
            chose_in_a_period,
            sound("Small periods", skill=0.7, users=300, later=20),
            sound("A strong system", skill=0.9, users=30, later=20),
            sound("Rare hits", skill=0.02, users=1000, later=100),
            faulty("250 users", skill=0.4, users=250, later=250, is_joined=True),
        ),
        table(
            "other-split",
            hides_tests,
            sound("Popular items", kind="popular", has_train=False),
            sound("Popular items, which a far better system fills up with", kind="backfilled"),
            sound("One system keeps seen items; 40 users", kind="unfiltered", users=40),
            sound("Both favour seen items; no training set", kind="memorised", has_train=False),
            sound("A hybrid adds a few hits to lists that keep seen items", kind="unfiltered", insight=0.1),
            faulty("400 users", kind="other"),
            faulty("One test item each; no training set", kind="other", relevant=1, has_train=False),
        ),
        table(
            "wrong-lists: upside down",
            is_reversed,
            sound("Good items in no order", top=0.1, bottom=0.1),
            sound("The same, 30 users", top=0.1, bottom=0.1, users=30),
            sound("A rating predictor with obscure items first", top=0.001, bottom=0.04),
            faulty("400 users", top=0.02, bottom=0.2),
            faulty("100 users", top=0.02, bottom=0.2, users=100),
        ),
        table(
            "leaked-truth: some users",
            foresees,
            sound("A far better model", skill=0.7),
            sound("The same, 40 users", skill=0.7, users=40),
            sound("Some users are easy to foresee", skill=0.3, spread=1),
            sound("The same, ten test items", skill=0.3, spread=1, relevant=10),
            sound("Four first items in five are right", skill=0.8, users=100),
            faulty("A third of the users", skill=0.1, leaked=0.33),
            faulty("A tenth, five test items", skill=0.05, leaked=0.1, relevant=5),
        ),
        table(
            "late-truth",
            truth_is_late,
            sound("Lists start before the truth", earlier=2),
            faulty("Lists go on a period longer", later=1),
        ),
    ]
