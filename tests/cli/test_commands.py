import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from recreport.build.scaffold import written_study
from recreport.cli import commands


@pytest.fixture
def files(tmp_path):
    (tmp_path / "truth.csv").write_text("user,item\n007,a\n7,a\nu3,a\nu4,a\n")
    (tmp_path / "run.csv").write_text("user,item,rank\n007,a,1\n")
    (tmp_path / "columns.csv").write_text("user,colour\n007,a\n")
    return tmp_path


def test_score_prints_means_and_counts_what_it_found(command, files):
    run = "--truth truth.csv --run =1+1=run.csv --metric rr --format csv --per-user users.csv"
    done = command("recreport", "score", *run.split(), cwd=files)
    assert done.stdout == "system,metric,value,n\n'=1+1,rr,0.25,4\n"
    assert "3" in done.stderr
    assert (files / "users.csv").read_text().splitlines()[1:3] == ["'=1+1,007,1.0", "'=1+1,7,0.0"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("score --truth absent.csv --run A=run.csv", "absent.csv"),
        ("score --truth truth.csv --run A=columns.csv", "item"),
        ("score --truth truth.csv --run A=run.csv --metric ndgc@10", "Did you mean 'ndcg"),
        ("score --truth truth.csv --run A=run.csv --per-user run.csv", "would overwrite"),
        ("report absent.qmd -o out", "absent.qmd"),
        ("report --truth truth.csv --run A=run.csv --to pfd -o out", "Did you mean 'pdf'"),
    ],
)
def test_bad_input_gets_one_line(command, files, arguments, cause):
    done = command("recreport", *arguments.split(), cwd=files, check=False)
    assert done.returncode == 2
    assert cause in done.stderr
    # A question goes on, indented, with a line for each reading.
    assert len([line for line in done.stderr.splitlines() if not line.startswith("  ")]) == 1
    assert not (files / "out").exists()


def test_a_pattern_names_each_run_and_commas_part_metrics(command, files):
    (files / "recs").mkdir()
    for name in ("Pop", "knn_k=1$5"):
        shutil.copy(files / "run.csv", files / "recs" / f"{name}.csv")
    run = "score --truth truth.csv --run recs/{system}.csv --metric rr,ndcg(gain=binary,shift=1) --format csv"
    lines = command("recreport", *run.split(), cwd=files).stdout.splitlines()[1:]
    assert [line.split(",")[0] for line in lines] == ["Pop", "Pop", "knn_k=1$5", "knn_k=1$5"]
    eaten = command("recreport", *run.replace("{system}", "knn_k=1").split(), cwd=files, check=False)
    assert "recs/knn_k=1.csv. Did you mean 'knn_k=1$5.csv'?" in eaten.stderr


def test_an_interrupt_is_not_taken_for_a_failed_gate(monkeypatch):
    def interrupt(**_):
        raise KeyboardInterrupt

    monkeypatch.setattr(commands.commands["check"], "callback", interrupt)
    assert CliRunner().invoke(commands, ["check", "study.qmd"]).exit_code == 130


def test_a_render_does_not_pass_over_a_mistyped_study(monkeypatch, tmp_path):
    (tmp_path / "a.qmd").write_text("---\nrecreprot: {truth: t.csv}\n---\n")
    monkeypatch.setenv("QUARTO_PROJECT_DIR", str(tmp_path))
    monkeypatch.setenv("QUARTO_PROJECT_INPUT_FILES", "a.qmd")
    assert "Did you mean 'recreport'?" in str(CliRunner().invoke(commands, ["pre-render"]).exception)


def test_a_missing_quarto_gets_one_line(monkeypatch):
    from recreport import UserError
    from recreport.build.quarto import find_quarto

    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(
        UserError, match=r"^Quarto is not installed\. Run `pip install .quarto-cli>=1.9,<1.10.`"
    ):
        find_quarto()


def write_study(output, settings):
    with written_study(output, settings) as file:
        return file


def test_a_failed_build_leaves_the_earlier_report(tmp_path):
    earlier = write_study(tmp_path, {"seed": 1}).read_text()
    with pytest.raises(ZeroDivisionError), written_study(tmp_path, {"seed": 2}):
        raise ZeroDivisionError
    assert [path.read_text() for path in tmp_path.iterdir()] == [earlier]


def test_an_edited_report_is_never_overwritten(tmp_path):
    write_study(tmp_path, {"seed": 1})
    file = write_study(tmp_path, {"seed": 2})
    assert [path.name for path in tmp_path.iterdir()] == ["report.qmd"]
    file.write_text(file.read_text() + "My conclusions.")
    write_study(tmp_path, {"seed": 3})
    assert (tmp_path / "report-edited-1.qmd").read_text().endswith("My conclusions.")


def test_scoring_files_imports_no_library_that_only_reports_need(tmp_path):
    (tmp_path / "truth.csv").write_text("user,item\n1,10\n2,20\n")
    (tmp_path / "run.csv").write_text("user,item,rank\n1,10,1\n2,10,1\n")
    command = ["-X", "importtime", "-m", "recreport", "score", "--truth", "truth.csv", "--run", "A=run.csv"]
    ran = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in ran.stderr.splitlines()}
    assert "pyarrow" in imported
    assert not imported & {"scipy", "matplotlib", "jinja2"}


def test_a_render_with_nothing_to_compute_imports_no_numerical_library():
    code = "import sys, recreport.cli, recreport.build.staging; print({'numpy', 'pyarrow'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
