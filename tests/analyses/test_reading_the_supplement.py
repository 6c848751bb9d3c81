"""A reader of results.csv who knows everything but the values cannot solve for one person.

Nothing here uses the product's own check. Each published mean, difference and gap becomes one linear
equation, which is first confirmed against the published value and n.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg

from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.results import Row, write_csv
from recreport.study import make_study
from recreport.support.cache import Cache

SECTIONS = ["estimates", "distribution", "subgroups", "monitoring", "repetitions"]
LINEAR = ["mean", "mean-difference", "gap", "gap-change"]
MEASURES = ["gain", "utility"]


def random_attributes(rng, users):
    """Attributes that are independent, nearly repeat another, or nearly add up to everyone."""

    def with_strays(codes, levels):
        strays = rng.choice(users, rng.integers(3), replace=False)
        return np.where(np.isin(np.arange(users), strays), rng.integers(levels, size=users), codes)

    first = rng.integers(3, size=users)
    columns = [
        [first, rng.integers(2, size=users), rng.integers(4, size=users)],
        [first, with_strays(first, 3), rng.integers(2, size=users)],
        [with_strays(first == level, 2) for level in range(3)],
    ][rng.integers(3)]
    return pd.DataFrame(
        {name: [f"v{code}" for code in codes] for name, codes in zip("abc", columns, strict=True)}
    )


def random_study(seed):
    """Returns a study's settings, and its scores with each row's attributes."""
    rng = np.random.default_rng(seed)
    users = int(rng.integers(40, 130))
    attributes = random_attributes(rng, users).assign(user=range(users))
    units, settings = attributes[["user"]], {"user_groups": list("abc")[: rng.choice([0, 2, 3, 3])]}
    if rng.random() < 0.4:
        extra = rng.choice(users, rng.choice([1, 2, users]))
        units = pd.DataFrame({"user": np.r_[:users, extra]}).assign(request=lambda rows: rows.index)
    if scenario := rng.choice(["", "", "period", "repetition"]):
        parts = [units.sample(frac=rng.choice([1, 0.9, 0.5]), random_state=rng) for _ in range(2)]
        units = pd.concat(part.assign(**{scenario: at}) for at, part in enumerate(parts, 1))
    units = units.reset_index(drop=True).assign(unit=lambda rows: rows.index)
    systems = list("ABC")[: rng.integers(1, 4)]
    scores = pd.concat((units.assign(system=name) for name in systems), ignore_index=True)
    if len(systems) == 2 and rng.random() < 0.2:
        scores = scores[(scores.system == "A") == (scores.user % 2 == 0)].reset_index(drop=True)
        settings |= {"paired": False, "blank_outcomes": "missing"}
    for measure in MEASURES:
        scores[measure] = rng.random(len(scores))
        blanks = rng.choice(len(scores), rng.choice([0, 0, 1, 3, len(scores) // 5]), replace=False)
        scores.loc[blanks, measure] = np.nan
    settings |= {"scores": scores.drop(columns="unit"), "users": attributes, "slices": False}
    settings |= {"comparisons": str(rng.choice(["baseline", "all"])), "baseline": "A", "resamples": 100}
    return settings, scores.merge(attributes, on="user", how="left")


def in_scenario(scores, scenario):
    kind, _, names = scenario.partition("=")
    if kind not in ("period", "repetition"):
        return np.ones(len(scores), bool)
    return scores[kind].isin(map(int, names.split(" to "))).to_numpy()


def in_group(scores, group, labels):
    """The pool holds everyone whom the other `labels` do not name."""
    name, _, value = group.partition("=")
    if not value.endswith("other"):
        return (scores[name] == value).to_numpy()
    return ~(name + "=" + scores[name]).isin(set(labels) - {group}).to_numpy()


def equation(scores, row, labels, paired):
    """The weight of each score in a published row, and the n that the row should state."""

    def mean(system, among):
        chosen = among & (scores.system == system).to_numpy()
        weights = chosen * 1.0
        if row.scenario == "unit=user":
            weights /= np.maximum(1, np.bincount(scores.user, chosen)[scores.user])
        return weights / weights.sum()

    def estimate(among):
        if not row.versus:
            return mean(row.system, among)
        if paired:
            both = scores.system.isin([row.system, row.versus])
            among = among & (np.bincount(scores.unit, both)[scores.unit] == 2)
        return mean(row.system, among) - mean(row.versus, among)

    everyone = in_scenario(scores, row.scenario)
    inside = everyone & in_group(scores, row.group, labels) if row.group else everyone
    weights = estimate(inside)
    n = np.count_nonzero(weights > 0 if paired else weights)
    return weights - (estimate(everyone & ~inside) if row.statistic.startswith("gap") else 0), n


def solvable_people(seed, folder):
    """For each measure, who can be solved for and from how many equations; None if the study is refused."""
    settings, table = random_study(seed)
    evidence = gather(make_study(settings), Cache.locate())
    results = analyse(evidence, SECTIONS)
    if results.too_few:
        return None
    write_csv(folder / "results.csv", Row._fields, results.rows.all())
    published = pd.read_csv(folder / "results.csv", dtype=dict.fromkeys(Row._fields[:7], str))
    published = published.fillna(dict.fromkeys(Row._fields[:7], "")).dropna(subset="value")
    outcome = {}
    for measure in MEASURES:
        # The reader also knows which values were left out. No two values are alike.
        used = np.concatenate([own for key, own in evidence.observations.values.items() if key[1] == measure])
        scores = table[table[measure].isin(used[~np.isnan(used)])]
        rows = published[(published.measure == measure) & published.statistic.isin(LINEAR)]
        equations = []
        for row in rows.itertuples():
            section = "monitoring" if row.section == "monitoring" else "subgroups"
            labels = rows.group[rows.section == section]
            weights, n = equation(scores, row, labels, settings.get("paired", True))
            assert weights @ scores[measure] == pytest.approx(row.value, abs=1e-9), row
            assert row.n == n or np.isnan(row.n) or row.scenario == "unit=user" or "gap" in row.statistic, row
            equations.append(weights)
        # A combination lies within one person's scores where the equations' basis has full length there.
        basis = linalg.orth(np.array(equations).T, rcond=1e-10)
        people = scores.groupby("user").indices.items()
        outcome[measure] = (
            [user for user, own in people if np.linalg.norm(basis[own], 2) > 1 - 1e-9],
            len(rows),
        )
    return outcome


@pytest.mark.parametrize("seed", range(30))
def test_no_one_person_can_be_solved_for(seed, tmp_path):
    for people, equations in solvable_people(seed, tmp_path).values():
        assert equations and not people


def test_the_reader_does_solve_for_someone_where_nothing_is_hidden(monkeypatch, tmp_path):
    monkeypatch.setattr("recreport.evidence.leaks.isolated_rows", lambda *_: np.zeros(0, int))
    assert any(solvable_people(seed, tmp_path)["gain"][0] for seed in range(10))
