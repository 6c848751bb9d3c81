import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError


@pytest.fixture
def study():
    """Two equally good systems, each of which finds about 30% of a user's four items."""
    rng, user = np.random.default_rng(0), np.arange(600)
    items = np.array([rng.choice(400, 14, replace=False) for _ in user])

    def run():
        listed = items[:, 4:].copy()
        listed[:, :4] = np.where(rng.random((600, 4)) < 0.3, items[:, :4], listed[:, :4])
        return pd.DataFrame({"user": user.repeat(10), "item": rng.permuted(listed, axis=1).ravel()})

    return pd.DataFrame({"user": user.repeat(4), "item": items[:, :4].ravel()}), {"Old": run(), "New": run()}


def test_a_truth_of_only_one_systems_successes_gives_no_verdict(written, study):
    truth, systems = study
    assert not written(["estimates"], truth=truth, systems=systems).results.threats
    joined = truth[truth.user.isin(truth.merge(systems["New"]).user)]
    report = written(["estimates"], truth=joined, systems=systems)
    assert [threat.name for threat in report.results.threats] == ["logged-clicks"]
    assert "Cannot tell" in report.text("summary")


def test_a_baseline_may_be_in_a_column_that_was_not_read(written, study, tmp_path):
    truth, systems = study
    both = pd.concat(run.assign(build=name, rank=np.arange(6000) % 10 + 1) for name, run in systems.items())
    both.to_csv(tmp_path / "all.csv", index=False)
    with pytest.raises(UserError, match=r"columns: \{system: "):
        written(["estimates"], truth=truth, systems=tmp_path / "all.csv", baseline="Old")


@pytest.mark.parametrize(("is_joined", "expected"), [(False, []), (True, ["logged-clicks"])])
def test_one_period_of_only_successes_shows_beside_another(written, study, is_joined, expected):
    truth, systems = study
    truth = truth.drop_duplicates("user").head(200)
    later = truth.merge(systems["New"]) if is_joined else truth
    periods = pd.concat([truth.assign(period=1), later.assign(period=2)])
    threats = written(["estimates"], truth=periods, systems=systems).results.threats
    assert [threat.name for threat in threats if threat.name == "logged-clicks"] == expected
