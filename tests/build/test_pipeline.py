"""The cache never serves a stale or half-written result."""

import json
import os
import shutil
import signal
import subprocess
import time

import nbformat
import pandas as pd
import pytest
import yaml

from recreport import UserError
from recreport.build.own_notebooks import notebook_sections
from recreport.build.pipeline import compute, write_up
from recreport.results import Results
from recreport.study import load_study, read_front_matter
from recreport.support.cache import Cache


@pytest.fixture
def study(tmp_path):
    """Writes a study small enough that a build is mostly start-up."""
    folder = tmp_path / "study"
    folder.mkdir()
    scores = {"system": ["A"] * 20 + ["B"] * 20, "user": [*range(20)] * 2, "rr": [n / 64 for n in range(40)]}
    pd.DataFrame(scores).to_csv(folder / "scores.csv", index=False)

    def write(prose="", **settings):
        settings = {"scores": "scores.csv", "sections": ["summary", "estimates"]} | settings
        (folder / "s.qmd").write_text(
            f"---\n{yaml.safe_dump({'title': 'T', 'recreport': settings})}---\n{prose}"
        )
        return folder / "s.qmd"

    return write


def mean_of_a(build):
    return Results.load(build.results).rows.get(measure="rr", statistic="mean", system="A").value


def test_only_a_change_to_the_evidence_recomputes(study, tmp_path):
    cache = Cache(tmp_path / "cache")
    first = compute(study(), cache)
    assert compute(study("New prose.", sections=["summary"]), cache).results == first.results
    scores = first.file.with_name("scores.csv")
    before = scores.stat()
    scores.write_text(scores.read_text().replace("A,0,0.0", "A,0,0.5"))
    os.utime(scores, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert mean_of_a(compute(study(), cache)) == pytest.approx(mean_of_a(first) + 0.5 / 20)


def test_a_change_to_a_module_that_a_plugin_imports_recomputes(study, tmp_path):
    cache, file = (
        Cache(tmp_path / "cache"),
        study(scores=None, truth="t.csv", systems={"A": "r.csv"}, plugins="mine.py", metrics="flat"),
    )
    file.with_name("t.csv").write_text("user,item\n" + "".join(f"{user},a\n" for user in range(12)))
    file.with_name("r.csv").write_text("user,item,rank\n" + "".join(f"{user},a,1\n" for user in range(12)))
    file.with_name("mine.py").write_text(
        "import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\nfrom flat_level import LEVEL\n"
        "from recreport.metrics import Definition, register\n"
        "register(Definition('flat', 'Flat', lambda ranked: ranked.count * LEVEL, 'Flat.'))"
    )
    for level in (0.5, 0.25):
        file.with_name("flat_level.py").write_text(f"LEVEL = {level}")
        rows = Results.load(compute(file, cache).results).rows
        assert rows.get(measure="flat", statistic="mean", system="A").value == level


def test_failures_are_named_and_leave_the_cache_sound(study, tmp_path):
    cache = Cache(tmp_path / "cache")
    with pytest.raises(UserError, match=r"^The scores have no measure 'ndcg'"):
        compute(study(metrics="ndcg"), cache)
    assert not [path for path in cache.root.glob("results/*") if path.is_dir()]
    for code, message in [
        ("1 / 0", "own.ipynb failed in cell 1: ZeroDivisionError"),
        ("__import__('os')._exit(1)", "kernel died"),
    ]:
        nbformat.write(
            nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), tmp_path / "own.ipynb"
        )
        with pytest.raises(UserError, match=message):
            write_up(compute(study(notebooks={"Own": "../own.ipynb"}), cache), cache)
    assert not [path for path in cache.root.glob("pages/*") if path.is_dir()]


def test_builds_that_are_killed_or_run_at_once_leave_whole_results(study, tmp_path, command):
    file, output = study(), tmp_path / "out"

    def start(cache, output):
        arguments = ["recreport", "report", file, "-o", output, "--to", "html"]
        environment = os.environ | {"RECREPORT_CACHE": str(cache), "TMPDIR": scratch}
        return subprocess.Popen(arguments, env=environment, start_new_session=True, stderr=subprocess.DEVNULL)

    def contents(folder):
        return {
            path.relative_to(folder): path.read_bytes()
            for path in folder.glob("[!.]*/**/*")
            if path.is_file()
        }

    cache, scratch = tmp_path / "cache", command("mktemp", "-d").stdout.strip()
    for sign_of_a_stage in (
        "cache/results/.*.draft",
        "cache/results/.*.draft/*",
        "cache/pages/.*.draft/*",
        "out/*",
    ):
        build = start(cache, output)
        while build.poll() is None and not any(tmp_path.glob(sign_of_a_stage)):
            time.sleep(0.005)
        if build.poll() is None:
            os.killpg(build.pid, signal.SIGKILL)
        build.wait()
        assert not (output / "s.html").exists() or (output / "s.html").read_text().endswith("</html>")
        assert not (output / "s-supplement").exists() or json.loads(
            (output / "s-supplement/manifest.json").read_text()
        )

    builds = [
        start(cache, output),
        start(tmp_path / "fresh", output),
        start(tmp_path / "fresh", tmp_path / "other"),
    ]
    assert [build.wait() for build in builds] == [0, 0, 0]
    assert contents(output) == contents(tmp_path / "other")
    assert (output / "s.html").read_bytes() == (tmp_path / "other" / "s.html").read_bytes()
    shutil.rmtree(scratch)


def test_per_user_values_leave_only_on_request_and_other_files_are_kept(study, tmp_path, command):
    supplement = tmp_path / "out" / "s-supplement"
    command("recreport", "report", study(export_per_user=True), "-o", supplement.parent, "--to", "html")
    assert len(pd.read_csv(supplement / "per-user.csv")) == 40
    (supplement / "notes.txt").write_text("mine")
    command("recreport", "report", study(), "-o", supplement.parent, "--to", "html")
    assert not (supplement / "per-user.csv").exists()
    assert (supplement / "notes.txt").read_text() == "mine"


def test_an_authors_notebook_follows_a_file_that_only_it_reads(study, tmp_path):
    cache, file = Cache(tmp_path / "cache"), study(notebooks={"Own": "own.ipynb"}, sections=["notebook-own"])
    cell = nbformat.v4.new_code_cell("print(open('note.txt').read())")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), file.with_name("own.ipynb"))

    def pages_with(note):
        file.with_name("note.txt").write_text(note)
        return write_up(compute(file, cache), cache)

    first = pages_with("first note")
    assert pages_with("first note") == first
    assert "second note" in (pages_with("second note") / "html.json").read_text()


def test_too_few_people_get_no_report_and_no_check(study, tmp_path, command):
    file = study(min_group_size=21, gates={"better-than": "A"})
    for arguments in (["report", file, "-o", tmp_path / "out"], ["check", file]):
        done = command("recreport", *arguments, check=False)
        assert (done.returncode, done.stdout) == (2, "")
        assert "rests on 20 people" in done.stderr and "`min-group-size: 20`" in done.stderr
    assert not (tmp_path / "out").exists()


def test_two_notebooks_of_one_name_each_get_a_section(study, tmp_path):
    file = study(notebooks={"One": "own.ipynb", "Two": "../own.ipynb"})
    for folder in (file.parent, tmp_path):
        nbformat.write(nbformat.v4.new_notebook(), folder / "own.ipynb")
    own = notebook_sections(file, load_study(file), Cache(tmp_path / "cache"), Results(), tmp_path / "pages")
    assert [section["title"] for section in own.values()] == ["One", "Two"]


def test_the_supplement_keeps_what_set_changed(command, study, tmp_path):
    arguments = ["-o", tmp_path / "out", "--to", "html", "--set", "baseline=B"]
    command("recreport", "report", file := study(), *arguments)
    supplement = tmp_path / "out" / f"{file.stem}-supplement"
    assert read_front_matter(supplement / file.name)["recreport"]["baseline"] == "B"
    assert set(pd.read_csv(supplement / "results.csv").versus.dropna()) == {"B"}
