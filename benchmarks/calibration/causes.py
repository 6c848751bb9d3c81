"""Whether page one names a planted cause, and keeps quiet where there is none."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from benchmarks.calibration.runner import Cell, Outcome, Rate, Table
from benchmarks.calibration.studies import Settings, draw_groups, evaluate, with_groups
from recreport.render.page import pages_of
from recreport.render.report import Report
from recreport.support.arrays import Codes, Floats

NAMED = Rate("Names the planted cause", at_least=90)
AS_SOURCE = Rate("As the difference’s source")
OTHER = Rate("Names a cause that is not there", at_most=5)
ITEMS, CATEGORIES, RELEVANT, CANDIDATES, LENGTH = 240, 8, 5, 40, 10
SECTIONS = ["estimates", "subgroups", "monitoring", "causes"]


def draw_candidates(rng: np.random.Generator, users: int) -> Codes:
    """Return each user's candidates, of which the first `RELEVANT` are the relevant ones."""
    keys = rng.exponential(size=(users, ITEMS)) * np.arange(60, 60 + ITEMS)
    return rng.permuted(np.argpartition(keys, CANDIDATES, axis=1)[:, :CANDIDATES], axis=1)


def rank(rng: np.random.Generator, items: Codes, skill: Floats | float, without: int = -1) -> pa.Table:
    """Return the lists of a ranker that sees relevance through noise, and may drop one category."""
    scores = rng.normal(size=items.shape) + np.reshape(skill, (-1, 1)) * (np.arange(CANDIDATES) < RELEVANT)
    scores[items % CATEGORIES == without] = -np.inf
    listed = np.take_along_axis(items, np.argsort(-scores, axis=1)[:, :LENGTH], axis=1)
    user, place = np.indices(listed.shape).reshape(2, -1)
    return pa.table({"user": user, "item": listed.ravel(), "rank": place + 1})


def study_of(items: Codes, groups: dict[str, Codes], systems: dict[str, pa.Table]) -> Settings:
    catalogue = np.arange(ITEMS)
    attributes = {
        "category": [f"c{item % CATEGORIES}" for item in catalogue],
        "maker": [f"m{item // 12}" for item in catalogue],
    }
    return {
        "truth": pa.table(
            {"user": np.arange(len(items)).repeat(RELEVANT), "item": items[:, :RELEVANT].ravel()}
        ),
        "systems": systems,
        "items": pa.table({"item": catalogue, **attributes}),
        "item_groups": ["category"],
        "providers": "maker",
        "metrics": ["ndcg@10"],
        **with_groups(groups),
    }


def two_systems(
    rng: np.random.Generator,
    users: int = 2000,
    gain: float = 0,
    harm: float = 0,
    without: int = -1,
    skill: float = 1,
) -> Settings:
    """Return a study in which B's skill is higher by `gain`, and lower by `harm` for a third of the users."""
    items, groups = draw_candidates(rng, users), draw_groups(rng, users)
    usual = skill + 0.3 * groups["plan"]
    changed = usual + gain - harm * (groups["age"] == 0)
    return study_of(items, groups, {"A": rank(rng, items, usual), "B": rank(rng, items, changed, without)})


def arms(rng: np.random.Generator, **changes: float) -> Settings:
    settings = two_systems(rng, 4000, **changes)  # type: ignore[arg-type]
    lists = settings["systems"].items()
    own = {name: table.filter(np.asarray(table["user"]) % 2 == (name == "B")) for name, table in lists}
    return settings | {"systems": own, "paired": False}


def dropped_amid_gains(rng: np.random.Generator) -> Settings:
    """Return two weeks in which B is better in every category, but drops one in the second."""
    weeks = [two_systems(rng, gain=0.3), two_systems(rng, gain=0.3, without=3)]

    def joined(tables: list[pa.Table]) -> pa.Table:
        return pa.concat_tables(
            table.append_column("period", pa.array(np.full(len(table), week)))
            for week, table in enumerate(tables, 1)
        )

    systems = {name: joined([week["systems"][name] for week in weeks]) for name in "AB"}
    return weeks[1] | {"truth": joined([week["truth"] for week in weeks]), "systems": systems}


def two_periods(rng: np.random.Generator, later_share: float, gain: float, users: int = 2000) -> Settings:
    """Return one system's scores in two periods. The badly served start as 40%, and half of all return."""
    shares = np.repeat([0.4, 0.4, 2 * later_share - 0.4], users // 2)
    is_free = rng.random(len(shares)) < shares
    ease = rng.beta(3, 2, len(shares))
    user, period = np.r_[:users, users // 2 : len(shares)], np.repeat([1, 2], users)
    level = np.where(is_free[user], 0.4, 1.0) * np.where(period == 2, 1 + gain, 1)
    values = (rng.random(len(user)) < ease[user]) * rng.beta(2, 4, len(user)) * level
    groups = draw_groups(rng, len(shares)) | {"plan": is_free.astype(int)}
    scores = pa.table({"system": ["A"] * len(user), "user": user, "period": period, "gain": values})
    return {"scores": scores, **with_groups(groups)}


def causes_named(settings: Settings) -> tuple[set[str], set[str]]:
    """Return all that page one names as a cause, and what of that it calls a difference's source."""
    pages = pages_of(Report(evaluate(settings, SECTIONS)))
    sources, swings = set(), set()
    if "causes" in pages and (finding := pages["causes"].headline):  # type: ignore[attr-defined]
        sources = {finding.cause.part.group} if finding.cause else set()
        swings = {swing.after.group for swing in finding.swings}
    if "monitoring" in pages and (mix := pages["monitoring"].mix(on_page_one=True)):  # type: ignore[attr-defined]
        sources.add(f"mix of {mix.mix.estimate.group}")
    return sources | swings, sources


def _cell(name: str, draw: Callable[[np.random.Generator], Settings], planted: str = "") -> Cell:
    def simulate(rng: np.random.Generator) -> Outcome:
        named, sources = causes_named(draw(rng))
        found = {NAMED: planted in named, AS_SOURCE: planted in sources} if planted else {}
        return found | {OTHER: bool(named - {planted})}

    return Cell(name, simulate)


PLANTED = [
    _cell("All categories gain, and one is dropped in the last week", dropped_amid_gains, "category=c3"),
    _cell("One of 8 categories is dropped", partial(two_systems, without=3), "category=c3"),
    _cell("A third of the users lose a quarter of their score", partial(two_systems, harm=0.45), "age=x"),
    _cell(
        "The worse-served plan grows from 40% to 60%, and both gain 3%",
        partial(two_periods, later_share=0.6, gain=0.03),
        "mix of plan",
    ),
]
UNPLANTED = [
    _cell("Equal systems", two_systems),
    _cell("Everyone gains", partial(two_systems, gain=0.3)),
    _cell("Everyone loses, 200 users", partial(two_systems, users=200, gain=-0.6)),
    _cell("Everyone gains, in arms", partial(arms, gain=0.3)),
    _cell("Everyone loses 20% between periods", partial(two_periods, later_share=0.4, gain=-0.2)),
]


def tables() -> list[Table]:
    return [Table("Causes that page one names", [*PLANTED, *UNPLANTED])]
