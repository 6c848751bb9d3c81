"""An evaluation's figures, tables, claims and report, from Python."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import matplotlib.figure
import nbformat
import pandas as pd
import papermill
import pytest

import recreport

TRUTH = pd.DataFrame({"user": [1, 2], "item": [9007199254740993, 5]})
RUN = pd.DataFrame(
    {"user": [1, 1, 2, 2], "item": [9007199254740992, 9007199254740993, 5, 6], "rank": [1, 2, 1, 2]}
)


@pytest.fixture(scope="module")
def evaluation(example):
    frames = {name: pd.read_csv(example["systems"][name], sep=None, engine="python") for name in ["SVD"]}
    systems = {"Popular": example["systems"]["Popular"], "SVD": {"path": frames["SVD"]}}
    return recreport.evaluate(truth=example["truth"], systems=systems, gates=[{"better-than": "Popular"}])


def test_tables_hold_the_numbers_of_the_results(evaluation):
    table = evaluation.tables["means"]
    means = evaluation.results.query("section == 'estimates' and statistic == 'mean' and measure == 'rr'")
    assert table.to_pandas()["RR"].tolist() == means.value.tolist()
    assert table.to_pandas()["RR low"].tolist() == means.low.tolist()
    assert r"\begin{tabular" in table.to_latex() and "<table" in table._repr_html_()
    with pytest.raises(KeyError, match="Did you mean 'means'"):
        evaluation.tables["mean"]


def test_figures_are_matplotlibs_and_show_in_a_notebook(evaluation):
    figure = evaluation.figures["ecdf"]
    assert isinstance(figure, matplotlib.figure.Figure) and figure._repr_png_().startswith(b"\x89PNG")
    assert figure is not evaluation.figures["ecdf"] and "ecdf" in evaluation.figures._repr_html_()


def test_claims_and_gates_agree(evaluation):
    claim = next(claim for claim in evaluation.claims if claim.family == "primary measures")
    (gate,) = evaluation.gates
    assert (claim.verdict, gate.verdict, gate.deciding) == ("better", "pass", claim.estimate)
    assert evaluation.claims.to_pandas().verdict[0] == "better" and "pass" in evaluation.gates._repr_html_()


def test_results_are_saved_to_a_folder_given_as_text(evaluation, tmp_path):
    evaluation.save(str(tmp_path / "new"))
    assert (tmp_path / "new" / "results.json").exists()


def test_the_example_notebook_reports_from_data_frames(needs, own_cache, tmp_path):
    needs("quarto")
    papermill.execute_notebook(
        Path(__file__).parents[1] / "docs/example.ipynb", tmp_path / "ran.ipynb", cwd=tmp_path
    )
    outputs = [
        output
        for cell in nbformat.read(tmp_path / "ran.ipynb", 4).cells
        for output in cell.get("outputs", [])
    ]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    results = pd.read_csv(tmp_path / "out/report-supplement/results.csv")
    mean = results.query("statistic == 'mean' and system == 'New'").value.iloc[0]
    assert f"{mean:.2f}"[:3] in (tmp_path / "out/report.html").read_text("utf-8")
    assert str(tmp_path) not in (tmp_path / "out/report-supplement/report.qmd").read_text("utf-8")


@pytest.fixture(params=["sqlite", "duckdb"])
def database(request, tmp_path):
    file, tables = tmp_path / "log #1.db", {"test": TRUTH, 'my "recs"': RUN}
    with closing(sqlite3.connect(file) if request.param == "sqlite" else duckdb.connect(file)) as connection:
        for name, frame in tables.items():
            quoted = name.replace('"', '""')
            connection.execute(
                f'CREATE TABLE "{quoted}" ({", ".join(f"{column} BIGINT" for column in frame)})'
            )
            connection.executemany(
                f'INSERT INTO "{quoted}" VALUES ({", ".join("?" * frame.shape[1])})', frame.values.tolist()
            )
        connection.commit()
    return file


def test_a_database_is_read_by_table_name_and_left_as_it_was(database):
    before = database.read_bytes()
    truth, run = ({"path": database, "table": name} for name in ("Test", 'my "recs"'))
    assert recreport.score(truth, {"S": run}, "rr").value[0] == 0.75
    assert database.read_bytes() == before
    with pytest.raises(recreport.UserError, match=r"(?s)has 2 tables.*table: test"):
        recreport.score(database, {"S": run}, "rr")
    with pytest.raises(recreport.UserError, match="no table 'test; DROP"):
        recreport.score({"path": database, "table": "test; DROP TABLE test"}, {"S": run}, "rr")
