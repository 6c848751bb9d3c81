"""A key for someone's code changes with whatever that code imports."""

import sys
from importlib import import_module

import pytest

from recreport.build import pipeline
from recreport.study import make_study
from recreport.support import local_code
from recreport.support.local_code import local_code_digest
from recreport.training.recipes import recipe_for

BESIDE = "import sys, pathlib\nsys.path.insert(0, str(pathlib.Path(__file__).parent{}))\n"


@pytest.mark.parametrize(
    ("plugin", "edited"),
    [
        (BESIDE.format("") + "import helper", "study/helper.py"),
        (BESIDE.format("") + "def metric():\n    from helper import weight", "study/deeper.py"),
        (BESIDE.format(" / 'lib'") + "import tools.weights", "study/lib/tools/weights.py"),
        (BESIDE.format(".parent") + "import shared", "shared.py"),
        ("import on_path", "elsewhere/on_path.py"),
    ],
)
def test_the_key_follows_imports_and_nothing_else(tmp_path, monkeypatch, plugin, edited):
    sources = {"study/helper.py": "import deeper", "study/unused.py": "", "study/deeper.py": ""}
    for place, text in ({edited: ""} | sources | {"study/plugin.py": plugin}).items():
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / place).write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    before = local_code_digest([tmp_path / "study/plugin.py"])
    monkeypatch.setattr(local_code, "THIS_RUN", "another")
    (tmp_path / "study/unused.py").write_text("weight = 2")
    assert local_code_digest([tmp_path / "study/plugin.py"]) == before
    (tmp_path / edited).write_text("weight = 2")
    assert local_code_digest([tmp_path / "study/plugin.py"]) != before


@pytest.mark.parametrize(
    "plugin", ["importlib.import_module(name)", "sys.path.append(os.environ['TOOLS'])\nimport nowhere_seen"]
)
def test_code_whose_imports_cannot_be_read_is_never_reused(tmp_path, monkeypatch, plugin):
    (file := tmp_path / "plugin.py").write_text(plugin)
    before = local_code_digest([file])
    monkeypatch.setattr(local_code, "THIS_RUN", "another")
    assert local_code_digest([file]) != before


def test_a_process_that_loaded_the_old_code_loads_the_new(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for weight in (1, 20):
        (tmp_path / "edited_weights.py").write_text(f"weight = {weight}")
        local_code_digest(modules=["edited_weights.Model"])
        assert import_module("edited_weights").weight == weight
    del sys.modules["edited_weights"]


@pytest.mark.parametrize(
    "settings",
    [
        {"data": "simulated", "systems": {"Own": {"lenskit": "own.Scorer"}}},
        {"explanations": {"Own": {"model": "own.Model", "reads": []}}},
        {"explanations": {"Own": {"model": "packaged.Model", "reads": []}}},
    ],
)
def test_scorers_and_explainers_are_keyed_by_what_they_import(tmp_path, monkeypatch, settings):
    if "data" in settings:
        pytest.importorskip("lenskit")
    (tmp_path / "lib").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "lib")
    for place in ("own.py", "lib/packaged.py", "lib/own_weights.py"):
        (tmp_path / place).write_text("import own_weights")
    study = make_study(settings, tmp_path)

    def keys():
        lists = [recipe_for(name, system).code for name, system in study.trained_systems.items()]
        return {pipeline.results_key(tmp_path / "s.qmd", study), *lists}

    before = keys()
    assert keys() == before
    (tmp_path / "lib/own_weights.py").write_text("weight = 2")
    assert keys().isdisjoint(before)
