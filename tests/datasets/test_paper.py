"""The proposed method, and what goes in a paper."""

import shutil

import numpy as np
import pytest

from benchmarks.calibration import proposed
from benchmarks.calibration.runner import COVERAGE
from recreport.render.quotes import for_shortcode, latex_macros
from recreport.study import make_study, provenance
from recreport.support.cache import TEMPLATES


@pytest.fixture(scope="module")
def scores(long):
    rng = np.random.default_rng(1)
    ease = rng.uniform(0.1, 0.3, 200)
    levels = {"Pop": 0, "Best": 0.3, "Ours": 0.2, "No text": 0.1, "Ours 128": 0.4}
    return long({name: ease + level + rng.uniform(0, 0.1, 200) for name, level in levels.items()})


def test_page_one_says_that_the_proposed_method_loses(written, scores):
    sweep = {"size": {64: "Ours", 128: "Ours 128"}}
    report = written(
        scores=scores, higher_is_better="gain", proposed="Ours", ablations="No text", sensitivity=sweep
    )
    assert "Ours is worse than Best" in report.text("summary")
    assert "clearly better than Pop; clearly worse than Best" in report.text("summary")
    means = scores.groupby("system").gain.mean()
    assert report.displays["main"].header == ["Metric", "Pop", "Best", "Ours", "Improv."]
    ((_, _, _, change),) = report.displays["ablations"].lines
    assert change.marked and change.values[0] == pytest.approx(means["No text"] / means["Ours"] - 1)
    (curve,) = report.displays["sensitivity-size"].records
    assert curve.y == pytest.approx([means["Ours"], means["Ours 128"]])


def test_every_section_of_a_study_of_lists_takes_a_proposed_method(written, example):
    report = written(**example, proposed="ItemKNN", resamples=100)
    assert report.results.study.baseline == "SVD" and report.results.study.candidates == ["ItemKNN"]
    assert report.row("dataset", "users").value == 500


def test_too_many_systems_for_the_page_share_several_tables(written, long):
    values = {f"A long name {n}": np.linspace(0, 0.5, 20) + n / 50 for n in range(14)}
    tables = (
        written(["estimates", "main-table"], scores=long(values), table={"digits": 4})
        .pages["main-table"]
        .main
    )
    assert [name for table in tables for name in table.header[1:]] == list(values)
    assert len(tables) == 2 and sum(cell.strong for table in tables for cell in table.lines[0]) == 1


def test_a_difference_is_quoted_in_points_or_as_a_change(written, scores):
    forms = for_shortcode(written(["estimates"], scores=scores).results)[
        "gain\tmean-difference\tOurs\tPop\t\t"
    ]
    means = scores.groupby("system").gain.mean()
    assert forms["percent"].endswith(" percentage points")
    assert forms["change"] == f"{means['Ours'] / means['Pop'] - 1:+.1%}"


def test_two_studies_never_answer_for_each_other(written, long, command, tmp_path):
    shutil.copy(TEMPLATES / "latex" / "recreport.sty", tmp_path)
    for file, study, level in ("one", "films", 0.2), ("two", "books", 0.6), ("three", "films", 0.4):
        systems = {"A": np.linspace(0, 0.2, 21) + level, f"Ü/β: {file}*": np.linspace(0, 0.2, 21) + 2 * level}
        results = written(["estimates"], scores=long(systems)).results
        (tmp_path / f"{file}.tex").write_text("".join(latex_macros(results, study)), "utf-8")

    def compiled(loading, text):
        (tmp_path / "p.tex").write_text(
            rf"\documentclass{{article}}\usepackage{{recreport}}{loading}\begin{{document}}{text}\end{{document}}"
        )
        done = command(
            "pdflatex", "-interaction=nonstopmode", "-halt-on-error", "p", cwd=tmp_path, check=False
        )
        return done.stdout if done.returncode else command("pdftotext", tmp_path / "p.pdf", "-").stdout

    both = r"\input{one}\input{two}\recinput{late}{three}"
    keys = ["films:gain/mean/A", "books:gain//mean///A", "late:gain/mean/A", "gain/mean/Ü/β: one*"]
    text = (
        " ".join(rf"\result{{{key}}}" for key in keys) + r" \result[change]{gain/mean-difference/Ü/β: one*/A}"
    )
    assert compiled(both, text).split()[:5] == ["0.300", "0.700", "0.500", "0.500", "+66.7%"]
    heading = r"\MakeUppercase{at \result{films:gain/mean/A} \result[n]{books:gain/mean/A}}"
    assert compiled(both, heading).split()[:3] == ["AT", "0.300", "21"]
    assert "Several studies have gain/mean/A" in compiled(both, r"\result{gain/mean/A}")
    assert "Two studies are called films" in compiled(r"\input{one}\input{three}", "x")


@pytest.mark.parametrize("cell", proposed.tables()[0].cells[::3], ids=lambda cell: cell.name)
def test_a_method_that_only_equals_the_best_is_rarely_called_better(cell):
    rates = cell.measure(40)
    assert rates[proposed.CALLED_BETTER] <= 7.5 and rates[COVERAGE] >= 87.5


def test_page_one_says_why_its_interval_is_wider_than_the_pairs(written, scores):
    report = written(scores=scores, higher_is_better="gain", proposed="Ours 128")
    picked, pair = (
        report.row("gain", name, "Ours 128", versus="Best") for name in ("improvement", "relative-difference")
    )
    assert picked.high > pair.high
    assert "wider than that of the pair alone" in report.text("summary")


def test_the_settings_call_a_data_frame_one(scores):
    study = make_study({"truth": scores, "systems": {"A": scores, "B": {"path": scores, "format": "lists"}}})
    stated = provenance.settings(study)
    assert stated["truth"] == "a data frame"
    assert stated["systems"] == "A: a data frame, B: {path: a data frame, format: lists}"
