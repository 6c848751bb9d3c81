"""How often each check for a fault fires on a sound study, and how often it catches its fault.

Each cell calls the check itself. Where a threat has a recheck, an alarm need not cost the verdict.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator

import recreport
from benchmarks.calibration.runner import Cell, Rate, Table
from recreport import stats
from recreport.analyses import analyse
from recreport.analyses.findings import Findings
from recreport.analyses.threats.cut_lists import cut_depths, partial_cut_depths
from recreport.data import PLAIN, Codes, Corpus, Floats, Interactions, Lists, Truth
from recreport.errors import UserError
from recreport.evidence.gathering import gather
from recreport.evidence.misfiled import misfiled_systems
from recreport.evidence.other_split import systems_hiding_tests
from recreport.evidence.trials import Trial
from recreport.evidence.upside_down import reversed_systems
from recreport.explanations.analyses.mismatch import has_other_names, has_slipped
from recreport.explanations.analyses.threats import failure_codes, scale_tops
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.measures.scores import Lexicon
from recreport.logs.completeness import sign_of_missing_rows
from recreport.logs.impressions import Impressions, Requests
from recreport.logs.joins import shares_responses
from recreport.logs.leaks import sign_of_leak
from recreport.logs.positions import appeal_rises
from recreport.logs.weighting import Correction
from recreport.metrics.reduce import reduce_run
from recreport.online.snapshots import is_running_total
from recreport.pages.sample_ratio import ALARM
from recreport.results import Results
from recreport.stats.allocation import keeps_clusters_whole, same_mix, steady_split
from recreport.stats.outages import silent_parts
from recreport.stats.units import log_amounts, parts_in_other_units, unit_factor
from recreport.study import make_study
from recreport.support.cache import Cache
from recreport.support.ragged import offsets_of
from recreport.user_studies.analyses.assignment import add_assignment_threats
from recreport.user_studies.analyses.position import add_order_threats
from recreport.user_studies.analyses.user_study import add_comparisons
from recreport.user_studies.evidence.gathering import gather_answers

FALSE_ALARM = Rate("False alarm", at_most=2)
CAUGHT = Rate("Caught")
LOOKALIKE = Rate("Alarm on a sound study that looks the same")
ITEMS, TASTES, LENGTH = 300, 6, 10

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
    return tops is not None and not is_clear_win(y, x * tops[1] / tops[0])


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


def has_units(
    rng: Generator, arms: tuple[int, int], rate: float, sd: float = 1, gain: float = 1, unit: float = 1
) -> bool:
    """`gain` multiplies both the share who pay and what they pay."""
    new = unit * gain * rng.lognormal(3, sd, rng.binomial(arms[0], rate * gain))
    x, y = log_amounts(new), log_amounts(rng.lognormal(3, sd, rng.binomial(arms[1], rate)))
    return bool(unit_factor(x, y) or unit_factor(y, x))


def days_have_units(rng: Generator, orders: int, share: float = 0.5, sd: float = 2, unit: float = 1) -> bool:
    """One arm's amounts are multiplied by `unit` on the first of 50 days."""
    day, is_new = rng.integers(0, 50, orders), rng.random(orders) < share
    paid = rng.lognormal(3, sd, orders) * np.where(is_new & (day == 0), unit, 1)
    return any(parts_in_other_units(paid, day, own).any() for own in (is_new, ~is_new))


def split_changes(rng: Generator, users: int, early: float, late: float, burst: float = 1) -> bool:
    """Users enter over 14 days, and with a `burst` above 1 mostly on the first."""
    day = np.floor(14 * rng.random(users) ** burst)
    return steady_split(rng.random(users) < np.where(day < 7, early, late), day) < ALARM


def mix_differs(rng: Generator, arms: tuple[int, int], values: int, tilt: float = 1) -> bool:
    """The values' sizes are skewed, and by `tilt` more so in the second arm."""
    arm = np.repeat([0, 1], arms)
    return same_mix((values * rng.random(len(arm)) ** (3 * tilt**arm)).astype(int), arm) < ALARM


def has_outage(
    rng: Generator, arms: tuple[int, int], rate: float, decay: float = 1, sd: float = 0, lost: int = 0
) -> bool:
    """The first arm's rate falls by `decay` a day. `sd` varies the days' sizes and effects."""
    sizes = rng.poisson(np.outer(arms, rng.lognormal(0, sd, 14)))
    rates = rate * np.array([decay ** np.arange(14) * rng.lognormal(0, sd / 5, 14), np.ones(14)])
    rates[0, 14 - lost :] = 0
    counts = rng.binomial(sizes, rates.clip(max=1))
    return any(silent_parts(counts[::way], sizes[::way], ALARM / 2, is_ordered=True).any() for way in (1, -1))


def is_clustered(rng: Generator, users: int, values: int, share: float, by_cluster: bool = False) -> bool:
    """Users have one of some values, whose sizes are skewed."""
    cluster = (values * rng.random(users) ** 2).astype(int)
    arm = (rng.permutation(values) < share * values)[cluster] if by_cluster else rng.random(users) < share
    return keeps_clusters_whole(cluster, arm.astype(int))


def looks_cumulative(
    rng: Generator,
    users: int,
    days: int,
    rate: float,
    growth: float = 1,
    kind: str = "daily",
) -> bool:
    values = (rng.random((users, days)) < rate) * rng.lognormal(3, 1.5, (users, days))
    values *= growth ** np.arange(days)
    so_far = values.cumsum(axis=1)
    shown = {"cumulative": so_far, "subscription": 9.99 * (so_far > 0)}.get(kind, values)
    user, day = np.nonzero(so_far == values if kind == "until a purchase" else np.ones_like(values))
    return is_running_total(user, day.astype(float), shown[user, day])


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
        "sampled": ~is_lost | (click > 0),
        "cut": place <= (place * click).max(axis=1, keepdims=True).clip(1),
    }[kind]
    sizes, position = kept.sum(axis=1), np.nonzero(kept)[1]
    owners = Requests(offsets_of(sizes[sizes > 0]), np.flatnonzero(sizes), None, None, {}, None)
    log = Impressions(
        "", owners, position, pa.array([]), position, {"click": click[kept]}, {}, None, None, None, ""
    )
    return bool(sign_of_missing_rows(log))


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


def score_leaks(
    rng: Generator, requests: int = 1000, rate: float = 0.2, skill: float = 1, kind: str = "", size: float = 0
) -> bool:
    """The sound score is the best there can be: each item's true appeal."""
    click, appeal = shown(rng, requests, 5, rate, skill)
    score = {
        "": appeal,
        "floored": appeal.clip(np.quantile(appeal, 0.5)),
        "rounded": appeal.round(1),
        "added": rng.normal(size=click.shape) + size * click,
        "filled": np.where((click == 0) & (rng.random(click.shape) < size), 0, appeal),
    }[kind]
    return bool(sign_of_leak(score.ravel(), click.ravel(), np.tile(np.arange(5), requests)))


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


def is_mismatched(
    rng: Generator,
    pairs: int = 300,
    skill: float = 0.4,
    words: int = 50,
    size: int = 8,
    slipped: float = 0,
    ids: bool = False,
) -> bool:
    """Words follow Zipf's law and are the features too. `skill` is the chance of each true word."""
    chance = 1 / np.arange(1, words + 1)
    true, other = rng.choice(words, (2, pairs, size), p=chance / chance.sum())
    own, start = np.where(rng.random(true.shape) < skill, true, other), int(pairs * (1 - slipped))
    own[start:] = np.roll(own[start:], 1, axis=0)
    listed, truth = ([[f"w{word}" for word in row] for row in side] for side in (own + words * ids, true))
    text, reference = (pa.array(map(" ".join, side)) for side in (listed, truth))
    system = Explanations(np.ones(pairs, bool), text, pa.array(listed), file_row=np.arange(pairs))
    explained = ExplainedPairs({"A": system}, reference=reference, true_features=pa.array(truth))
    return has_slipped(explained, system) or has_other_names(Lexicon(explained), system)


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


def loses_to_empty_lists(
    rng: Generator, cases: int, empty: tuple[float, float], necessity: tuple[float, float] = (0.3, 0.6)
) -> bool:
    """Whether a difference in necessity that chance cannot explain loses its verdict."""
    explainers = {}
    for name, lost, needed in zip("AB", empty, necessity, strict=True):
        items = np.where(rng.random(cases) < lost, "", np.where(rng.random(cases) < needed, "b|c", "a|b"))
        columns = {"user": np.arange(cases), "explained": ["a"] * cases, "condition": ["without"] * cases}
        explainers[name] = {"counterfactuals": pa.table({**columns, "items": items})}
    evidence = gather(make_study({"explanations": explainers}), Cache.locate())
    return any(claim.threats for claim in analyse(evidence, ["explanation-counterfactual"]).claims())


def _table(title: str, check: Callable[..., bool], *cells: tuple[Rate, str, dict[str, Any]]) -> Table:
    def outcome(rate: Rate, options: dict[str, Any], rng: Generator) -> dict[Rate, float]:
        return {rate: options.get("check", check)(rng, **{k: v for k, v in options.items() if k != "check"})}

    return Table(title, [Cell(name, partial(outcome, rate, options)) for rate, name, options in cells])


def _sound(name: str, **options: Any) -> tuple[Rate, str, dict[str, Any]]:
    return FALSE_ALARM, name, options


def _faulty(name: str, **options: Any) -> tuple[Rate, str, dict[str, Any]]:
    return CAUGHT, name, options


def _lookalike(name: str, **options: Any) -> tuple[Rate, str, dict[str, Any]]:
    return LOOKALIKE, name, options


def _of_judges() -> list[Table]:
    good, fair, percent = (4.2, 0.7, 1, 5), (3.5, 1, 1, 5), (80, 10, 0, 100)
    poor = (0.3, 0.4, 0, 1)
    return [
        _table(
            "different-scales: a judge’s verdict is withheld",
            loses_to_scales,
            _sound("0 or 1 against 4 of 5", low=poor, high=good),
            _sound("The same, 30 pairs", low=poor, high=good, size=30),
            _sound("4 against 80 of 100", low=(4, 2, 0, 100), high=percent),
            _sound("2 against 8 of 10", low=(2, 0.8, 1, 10), high=(8, 1, 1, 10)),
            _sound("4 against 7 of 10, 30 pairs", low=(4, 1.2, 1, 10), high=(7, 1.5, 1, 10), size=30),
            _lookalike("The same, rarely over 5", low=(3.8, 0.8, 1, 10), high=(7, 1, 1, 10), size=60),
            _faulty("Equal, out of 5 and of 10", low=good, high=(8.3, 1.4, 1, 10)),
            _faulty("Equal, out of 5 and of 100", low=fair, high=(70, 20, 1, 100)),
        ),
        _table(
            "failure-codes",
            has_codes,
            _sound("1 to 5", a=fair, b=good),
            _sound("0 to 5, with a large gain", a=(1.5, 1.5, 0, 5), b=good),
            _sound("0 to 5, 30 pairs", a=(2, 2, 0, 5), b=good, size=30),
            _sound("0 to 5, nearly always 0", a=(0, 0.5, 0, 5), b=good),
            _sound("0 to 5, erratic against steady", a=(1.5, 2, 0, 5), b=(3, 1, 0, 5)),
            _sound("0 to 5, poor against fair", a=(0.8, 1, 0, 5), b=(2.5, 0.8, 0, 5)),
            _sound("0 to 3", a=(1, 1, 0, 3), b=(2, 1, 0, 3)),
            _sound("0 to 100, often at either end", a=(50, 40, 0, 100), b=percent),
            _sound("−2 to 2, 30 pairs: the verdict is withheld", check=loses_to_codes),
            _sound("Heavy-tailed counts", check=counts_have_codes),
            _faulty("2% are −1", a=fair, b=fair, code=-1, share=0.02),
            _faulty("2% are 99", a=fair, b=fair, code=99, share=0.02),
            _faulty("15% are 0, among 1 to 5", a=good, b=good, share=0.15),
            _faulty("The same where 1 is not rare", a=fair, b=fair, share=0.15),
            _faulty("15% are 0, among 0 to 100", a=percent, b=percent, share=0.15),
        ),
    ]


def _of_explanations() -> list[Table]:
    return [
        _table(
            "uneven-assignment",
            partial(ratings_threaten, name="uneven-assignment"),
            _sound("20 raters, dealt at random"),
            _sound("5 raters", raters=5),
            _sound("One system gets a tenth", share=0.1, raters=40),
            _sound("A few raters do most", skew=1.5, raters=40, items=5),
            _faulty("Lenient raters get 80% from one system", lean=0.3, raters=40),
            _sound("Separate groups of 5", apart=True, raters=10),
            _sound("Separate groups of 6 and 54", apart=True, raters=60, share=0.1),
            _faulty("Groups of 15, a month apart", apart=True, raters=30, lean=1),
        ),
        _table(
            "uneven-response and careless-raters: separate groups",
            groups_threaten,
            _sound("Groups of 6", raters=12),
            _sound("Groups of 6 and 54", share=0.1),
            _sound("Few give up", quits=0.02),
            _sound("Answers at the top of the scale", mean=4.1),
            _faulty("Half of one group gives up", quits=0, fault="quitting"),
            _faulty("Half of one group always gives 5", quits=0, fault="unvarying"),
        ),
        _table(
            "mismatched-explanations",
            is_mismatched,
            _sound("A fair system"),
            _sound("One at chance", skill=0),
            _sound("The same, 30 pairs", skill=0, pairs=30),
            _sound("The same, one rare word each", skill=0, pairs=60, words=5000, size=1),
            _faulty("All rows slipped", slipped=1),
            _faulty("The last third did", slipped=0.33),
            _faulty("Features as ids", ids=True),
        ),
        _table(
            "position-bias: ratings",
            partial(ratings_threaten, name="position-bias", both=True),
            _sound("12 raters, in random order", raters=12),
            _sound("100 raters of one item", raters=100, items=1),
            _sound("A few raters do most", skew=1.5, raters=40, items=5),
            _faulty("All 12 raters meet one system first", lean=1, raters=12),
            _faulty("80% of 60 do", lean=0.6, raters=60, items=2),
        ),
        _table(
            "missing-lists: a counterfactual verdict is withheld",
            loses_to_empty_lists,
            _sound("2% are empty, 30 cases", cases=30, empty=(0.02, 0.02)),
            _sound("2% are empty, 100 cases", cases=100, empty=(0.02, 0.02)),
            _sound("3% are empty, 500 cases", cases=500, empty=(0.03, 0.03), necessity=(0.3, 0.4)),
            _lookalike("15% are truly empty, 100 cases", cases=100, empty=(0.15, 0.15)),
            _faulty("Equal; 30% of one’s calls fail", cases=300, empty=(0, 0.3), necessity=(0.3, 0.3)),
        ),
    ]


def _of_experiments() -> list[Table]:
    return [
        _table(
            "different-scales: money",
            has_units,
            _sound("Arms of 30", arms=(30, 30), rate=0.3, sd=2),
            _sound("1% pay; 500 against 9,500", arms=(500, 9500), rate=0.01, sd=2),
            _sound("Three times as many pay three times as much", arms=(300, 300), rate=0.03, sd=2, gain=3),
            _faulty("Cents; 5% of 1,000 pay", arms=(1000, 1000), rate=0.05, unit=100),
            _faulty("Cents; 1% pay, heavy-tailed", arms=(1000, 1000), rate=0.01, sd=2, unit=100),
            _sound("50 days of 15 heavy-tailed orders", check=days_have_units, orders=750),
            _sound("50 days of 100, a canary of 5%", check=days_have_units, orders=5000, share=0.05),
            _faulty("Cents on one day of 30 orders", check=days_have_units, orders=1500, sd=1, unit=100),
        ),
        _table(
            "changing-split",
            split_changes,
            _sound("60 users", users=60, early=0.5, late=0.5),
            _sound("5,000 users", users=5000, early=0.5, late=0.5),
            _sound("A canary of 1%", users=5000, early=0.01, late=0.01),
            _sound("10%, most on the first day", users=1000, early=0.1, late=0.1, burst=8),
            _faulty("From 10% to 50% of 1,000", users=1000, early=0.1, late=0.5),
            _faulty("From 45% to 55% of 5,000", users=5000, early=0.45, late=0.55),
        ),
        _table(
            "uneven-assignment: an experiment’s mix of users",
            mix_differs,
            _sound("Arms of 30", arms=(30, 30), values=3),
            _sound("A canary of 1%, in 50 countries", arms=(50, 5000), values=50),
            _sound("Arms of 2,000, in 50 countries", arms=(2000, 2000), values=50),
            _faulty("79% against 89% of 1,000 on one device", arms=(1000, 1000), values=2, tilt=2),
        ),
        _table(
            "lost-data",
            has_outage,
            _sound("15 users a day", arms=(15, 15), rate=0.3),
            _sound("A canary of 1%", arms=(50, 5000), rate=0.05),
            _sound("Rare purchases", arms=(1000, 1000), rate=0.003),
            _sound("Heavy-tailed days", arms=(200, 200), rate=0.1, sd=2),
            _sound("One arm fades by a third a day", arms=(500, 500), rate=0.2, decay=0.67),
            _faulty("A day of 50 buyers an arm", arms=(500, 500), rate=0.1, lost=1),
            _faulty("Three days of 20 buyers an arm", arms=(200, 200), rate=0.1, lost=3),
        ),
        _table(
            "assigned-in-clusters",
            is_clustered,
            _sound("30 users in 20 cities", users=30, values=20, share=0.5),
            _sound("60 users, few of whom share a value", users=60, values=200, share=0.5),
            _sound("A canary of 1%, in households", users=1000, values=1000, share=0.01),
            _sound("A canary of 5%, in 8 cities", users=200, values=8, share=0.05),
            _faulty("8 cities", users=2000, values=8, share=0.5, by_cluster=True),
            _faulty("A tenth of 40 stores", users=2000, values=40, share=0.1, by_cluster=True),
            _faulty("Households", users=500, values=400, share=0.5, by_cluster=True),
        ),
        _table(
            "Running totals",
            looks_cumulative,
            _sound("30 users on 2 days", users=30, days=2, rate=0.9),
            _sound("Rare purchases", users=500, days=14, rate=0.005),
            _sound("Spending doubles each day", users=30, days=3, rate=1, growth=2),
            _sound("Rows end at a purchase", users=500, days=7, rate=0.1, kind="until a purchase"),
            _sound("A subscription", users=500, days=7, rate=0.1, kind="subscription"),
            _faulty("Totals of 100 users", users=100, days=7, rate=0.1, kind="cumulative"),
            _faulty("Totals of rare purchases", users=500, days=14, rate=0.005, kind="cumulative"),
        ),
    ]


def _of_logs() -> list[Table]:
    return [
        _table(
            "missing-impressions",
            lacks_rows,
            _sound("Heavy-tailed lengths", kind="short"),
            _sound("The same, with rare clicks", kind="short", rate=0.01),
            _sound("The same, 50 requests", kind="short", requests=50),
            _sound("1% of rows are lost at random", share=0.01),
            _sound("2% are, of 100 requests", share=0.02, requests=100),
            _sound("An advert takes a varying slot", kind="advert"),
            _faulty("Half of the unclicked rows are dropped", kind="sampled", share=0.5),
            _faulty("A fifth are, of 5 slots", kind="sampled", share=0.2, slots=5),
            _faulty("Cut at the last click", kind="cut"),
        ),
        _table(
            "shared-responses",
            responses_recur,
            _sound("30 users", users=30),
            _sound("Rare clicks", users=1000, rate=0.01),
            _sound("Five users with 20 visits", users=5, visits=20),
            _sound("Hardly any position bias", users=50, decay=0.2),
            _faulty("300 users", joined=True),
            _faulty("Rare clicks of 2,000", users=2000, rate=0.01, joined=True),
        ),
        _table(
            "position-bias: responses that do not fit",
            positions_misfit,
            _sound("A random order, 30 requests", requests=30),
            _sound("Rare clicks, steep examination", rate=0.01, bias=2, given=2),
            _sound("Nobody clicks a pinned first item", requests=5000, top=0),
            _faulty("Positions only number the rows", bias=0),
        ),
        _table(
            "leaked-truth: a log’s score",
            score_leaks,
            _sound("A perfect model, 100 requests", requests=100, skill=3),
            _sound("A perfect model of near-certain clicks", skill=6),
            _sound("A perfect model of rare clicks", rate=0.005, skill=2, requests=4000),
            _sound("Half of the scores are at a floor", kind="floored", rate=0.02, skill=3),
            _sound("Scores are rounded", kind="rounded", rate=0.02, skill=3),
            _faulty("A click adds 3 sd", kind="added", size=3),
            _faulty("A click adds 1 sd", kind="added", size=1),
            _faulty("60% of unclicked rows score 0", kind="filled", size=0.6),
        ),
    ]


def _of_lists() -> list[Table]:
    return [
        _table(
            "cut-lists",
            is_cut,
            _sound("Lists run out of items, 30 users", users=30, kind="runs out", share=0.15),
            _sound("Most run out early", users=300, kind="runs out", share=0.25),
            _sound("Seen items were dropped", users=100, kind="filtered", share=0.1),
            _sound("Both show 5 on a phone", users=300, kind="both", share=0.4),
            _faulty("All are cut at 5", users=100, kind="cut", share=1),
            _faulty("A fifth are cut at 5", users=100, kind="cut", share=0.2),
        ),
        _table(
            "wrong-lists: other users’ or items’ ids",
            is_misfiled,
            _sound("Popular items", kind="popular"),
            _sound("Popular for some, random for others", kind="mixed"),
            _sound("Items drawn by popularity", kind="drawn"),
            _sound("A weak model", kind="weak"),
            _sound("A model of faint tastes that keeps seen items", kind="unfiltered", liking=2),
            _sound("Seven themes in rotation", kind="themes"),
            _sound("A good model; 60 users, one test item", kind="personal", users=60, relevant=1),
            _sound("A good model of faint tastes", kind="personal", liking=2),
            _faulty("400 users", kind="misfiled"),
            _faulty("100 users", kind="misfiled", users=100),
            _faulty("One test item each", kind="misfiled", relevant=1),
            _faulty("Items numbered as they were met", kind="renumbered"),
        ),
        _table(
            "other-split",
            hides_tests,
            _sound("Popular items", kind="popular", has_train=False),
            _sound("Popular items, which a far better system fills up with", kind="backfilled"),
            _sound("One system keeps seen items; 40 users", kind="unfiltered", users=40),
            _sound("Both favour seen items; no training set", kind="memorised", has_train=False),
            _sound("A hybrid adds a few hits to lists that keep seen items", kind="unfiltered", insight=0.1),
            _faulty("400 users", kind="other"),
            _faulty("One test item each; no training set", kind="other", relevant=1, has_train=False),
        ),
        _table(
            "wrong-lists: upside down",
            is_reversed,
            _sound("Good items in no order", top=0.1, bottom=0.1),
            _sound("The same, 30 users", top=0.1, bottom=0.1, users=30),
            _sound("A rating predictor with obscure items first", top=0.001, bottom=0.04),
            _faulty("400 users", top=0.02, bottom=0.2),
            _faulty("100 users", top=0.02, bottom=0.2, users=100),
        ),
        _table(
            "late-truth",
            truth_is_late,
            _sound("Lists start before the truth", earlier=2),
            _faulty("Lists go on a period longer", later=1),
        ),
    ]


def tables() -> list[Table]:
    return [*_of_judges(), *_of_explanations(), *_of_experiments(), *_of_logs(), *_of_lists()]
