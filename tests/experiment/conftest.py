import pytest

from recreport.study import make_study
from recreport.support.cache import Cache
from recreport.training.preparing import prepare

SMALL = {"simulated": {"users": 60, "items": 60, "activity": 12}}


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def prepared(tmp_path, cache, monkeypatch):
    """Prepares a small study in this process, where LensKit is loaded once for all tests."""
    pytest.importorskip("lenskit")
    monkeypatch.setattr("loky.cpu_count", lambda: 1)

    def run(**settings):
        usual = {"data": SMALL, "systems": {"Pop": {"lenskit": "pop"}}, "list-length": 10}
        return prepare(make_study(usual | settings, tmp_path), cache)

    return run
