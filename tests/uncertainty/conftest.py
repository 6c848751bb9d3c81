from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.render.sections import as_plain_text, fill_sections
from recreport.render.vocabulary import Vocabulary
from recreport.study import make_study
from recreport.support.cache import Cache

SECTIONS = ["estimates", "subgroups", "ranks", "repetitions", "browsing", "robustness", "bayes"]


class Report:
    """Looks rows up without their measure, and by default for system B against any baseline."""

    def __init__(self, **settings):
        self.results = analyse(gather(make_study(settings), Cache.locate()), SECTIONS)

    def text(self, section):
        """Fills this section alone, which saves compiling every other template."""
        alone = replace(self.results, sections={section: self.results.sections[section]})
        return as_plain_text(fill_sections(Vocabulary(alone))[0].body)

    def row(self, statistic, system="B", **keys):
        return next(iter(self.results.rows.select(statistic, system=system, **keys)), None)

    def under(self, source, statistic, system="B", **keys):
        return self.row(statistic, system, scenario=f"source={source}", **keys)


@pytest.fixture
def report():
    return Report


@pytest.fixture
def lists():
    def make(items_by_user):
        rows = [(u, item, rank) for u, items in items_by_user.items() for rank, item in enumerate(items, 1)]
        return pd.DataFrame(rows, columns=["user", "item", "rank"])

    return make


@pytest.fixture
def world():
    """120 users with 6 graded items of 40 each. System B sees more of the truth than A."""
    rng = np.random.default_rng(0)
    relevant = np.argsort(rng.random((120, 40)), axis=1) < 6
    user, item = np.nonzero(relevant)
    systems = {}
    for name, skill in ("A", 0.3), ("B", 1.2):
        score = skill * relevant + rng.normal(size=relevant.shape) + (name == "A") * np.linspace(0, 2, 40)
        top = np.argsort(-score, axis=1)[:, :20]
        systems[name] = pd.DataFrame(
            {
                "user": np.repeat(np.arange(120), 20),
                "item": top.ravel(),
                "score": np.take_along_axis(score, top, axis=1).ravel(),
            }
        )
    return {
        "truth": pd.DataFrame({"user": user, "item": item, "grade": rng.integers(1, 4, len(user))}),
        "systems": systems,
        "users": pd.DataFrame({"user": np.arange(120), "side": ["x", "y"] * 60}),
        "user_groups": ["side"],
        "metrics": ["rbp"],
    }
