"""Only a verdict exits with 1, and a file named on the command line is replaced only if it is ours."""

import os
import subprocess
import sys

import click
import pytest

from recreport.cli import commands, main

SCORE = ["score", "--truth", "truth.csv", "--run", "A=run.csv"]


@pytest.fixture
def status(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "truth.csv").write_text("user,item\nu,a\n")
    (tmp_path / "run.csv").write_text("user,item,rank\nu,a,1\n")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["recreport", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0

    return run


@pytest.mark.parametrize("debug", [False, True])
@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (KeyError("length"), 2),
        (MemoryError(), 2),
        (EOFError(), 2),
        (SystemExit(1), 2),
        (SystemExit(0), 2),
        (click.FileError("a"), 2),
        (click.Abort(), 130),
        (click.exceptions.Exit(1), 1),
    ],
)
def test_no_failure_is_taken_for_a_verdict(status, monkeypatch, error, expected, debug):
    def fail(**_):
        raise error

    monkeypatch.setattr(commands.commands["check"], "callback", fail)
    if debug:
        monkeypatch.setenv("RECREPORT_DEBUG", "1")
    assert status("check", "study.qmd") == expected


@pytest.mark.parametrize("arguments", [["--help"], [*SCORE, "--format", "csv"]])
def test_a_closed_pipe_is_not_a_failed_gate(status, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "recreport", *arguments], stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 141


def test_per_user_values_replace_only_earlier_ones(status, tmp_path):
    assert [status(*SCORE, "--per-user", "values.csv") for _ in range(2)] == [0, 0]
    (other := tmp_path / "other.csv").write_text(text := "system,user,item,rank\nA,u,a,1\n")
    assert status(*SCORE, "--per-user", "other.csv") == 2 and other.read_text() == text


def test_a_summary_does_not_replace_someones_file(status, tmp_path):
    (tmp_path / "s.qmd").write_text("---\nrecreport: {scores: run.csv, gates: [{at-least: 0}]}\n---\n")
    (tmp_path / "README.md").write_text("Mine")
    assert status("check", "s.qmd", "-o", "README.md") == 2 and (tmp_path / "README.md").read_text() == "Mine"
