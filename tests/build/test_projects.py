"""Plain `quarto render` in a project with several studies or several renders, and adding to a project."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from recreport import UserError
from recreport.build import quarto, turns
from recreport.build.extension import add_to_project, install_extension
from recreport.build.mirror import mirror_project
from recreport.build.project import is_searched_for_inputs, read_configuration
from recreport.build.turns import end_turn, take_turn
from recreport.cli import commands
from recreport.support.cache import TEMPLATES


def start_waiting(project):
    waiting = threading.Thread(target=take_turn, args=(project, os.getpid()), daemon=True)
    waiting.start()
    return waiting


def test_a_render_waits_until_the_other_ends_its_turn_or_dies(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "_IDLE_SECONDS", 600)
    other = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    for end in (lambda: end_turn(tmp_path, other.pid), lambda: other.communicate(b"\n")):
        take_turn(tmp_path, other.pid)
        take_turn(tmp_path, other.pid)
        waiting = start_waiting(tmp_path)
        waiting.join(0.2)
        assert waiting.is_alive()
        end()
        waiting.join(60)
        assert not waiting.is_alive()
        end_turn(tmp_path, os.getpid())


def test_an_idle_preview_loses_its_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "_IDLE_SECONDS", 0.2)
    with subprocess.Popen([sys.executable, "-c", "open(0).read()"], stdin=subprocess.PIPE) as preview:
        take_turn(tmp_path, preview.pid)
        waiting = start_waiting(tmp_path)
        waiting.join(60)
        assert not waiting.is_alive() and preview.poll() is None


def write_project(folder, **section_of_study):
    parts = (TEMPLATES / "project" / "project.yml", TEMPLATES / "quarto" / "format.yml")
    (folder / "_quarto.yml").write_text("\n".join(part.read_text() for part in parts))
    install_extension(folder)
    (reports := folder / "reports").mkdir()
    pd.DataFrame({"user": range(20), "A": [n / 20 for n in range(20)]}).to_csv(reports / "s.csv", index=False)
    for name, section in section_of_study.items():
        settings = "recreport: {scores: s.csv, sections: [estimates]}"
        placeholder = f'::: {{.recreport section="{section}"}}\n:::'
        (reports / f"{name}.qmd").write_text(f"---\ntitle: T\n{settings}\n---\n\n{placeholder}\n")


def test_an_edited_document_outlives_the_next_render(tmp_path, command):
    write_project(tmp_path, a="estimates")
    output = tmp_path / "_output" / "reports"
    command("quarto", "render", "--to", "docx", cwd=tmp_path)
    (output / "a.docx").write_text("With my comments")
    # The first render leaves the edited file in place, and the second replaces it.
    for format in ("html", "docx"):
        command("quarto", "render", "--to", format, cwd=tmp_path)
    assert sorted(file.name for file in output.glob("a[-.]*x")) == ["a-edited-1.docx", "a.docx"]
    assert (output / "a-edited-1.docx").read_text() == "With my comments"
    assert (output / "a.docx").read_bytes().startswith(b"PK")


def test_a_study_that_fails_in_quarto_leaves_the_others_their_supplements(tmp_path, command):
    write_project(tmp_path, a="estimates", b="absent")
    failed = command("quarto", "render", "--to", "html", cwd=tmp_path, check=False)
    assert failed.returncode and "no section 'absent'" in failed.stderr
    output = tmp_path / "_output" / "reports"
    assert sorted(path.name for path in output.iterdir()) == ["a-supplement", "a.html"]
    assert (output / "a-supplement" / "results.csv").is_file()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "filters:\n  - recreport\n"),
        ("toc: yes  # Mine", "toc: yes  # Mine\n\nfilters:\n  - recreport\n"),
        ("\ufefftoc: true\r\n", "\ufefftoc: true\r\n\r\nfilters:\r\n  - recreport\r\n"),
        ("filters:\n    - a-b.lua # Mine\n", "filters:\n    - recreport\n    - a-b.lua # Mine\n"),
        ("filters:\n- at: x\n  path: a\n", "filters:\n- recreport\n- at: x\n  path: a\n"),
        ("filters: [a]\nx: !expr 1\n", "filters: [recreport, a]\nx: !expr 1\n"),
        ("filters: []\n", "filters: [recreport]\n"),
        ("filters:\ntoc: true\n", "filters: [recreport]\ntoc: true\n"),
        ("filters: a.lua\n", "filters: [recreport, a.lua]\n"),
        ("filters: [{path: .recreport/quarto/recreport.lua}]\n",) * 2,
    ],
)
def test_init_adds_the_filter_and_changes_nothing_else(tmp_path, before, after):
    (file := tmp_path / "_quarto.yaml").write_bytes(before.encode())
    for _ in range(2):
        assert CliRunner().invoke(commands, ["init", str(tmp_path)]).exit_code == 0
        assert file.read_bytes().decode() == after
    assert sorted(path.name for path in tmp_path.iterdir()) == ["_extensions", "_quarto.yaml"]


@pytest.mark.parametrize("text", ["{toc: true}", "toc: [", "- a"])
def test_a_configuration_that_cannot_be_extended_is_left_alone(tmp_path, text):
    (file := tmp_path / "_quarto.yml").write_text(text)
    with pytest.raises(UserError, match=r"_quarto\.yml"):
        add_to_project(file)
    assert file.read_text() == text and list(tmp_path.iterdir()) == [file]


def test_an_edited_file_of_the_extension_is_kept(tmp_path):
    install_extension(tmp_path)
    (file := tmp_path / "_extensions/recreport/result.lua").write_text("mine")
    install_extension(tmp_path)
    assert file.with_name("result-edited-1.lua").read_text() == "mine" != file.read_text()


def test_another_documents_yaml_is_not_ours_to_judge(tmp_path, monkeypatch):
    (tmp_path / "a.qmd").write_text("---\ndate: !expr Sys.Date()\n---\n")
    monkeypatch.setenv("QUARTO_PROJECT_DIR", str(tmp_path))
    monkeypatch.setenv("QUARTO_PROJECT_INPUT_FILES", "a.qmd")
    assert CliRunner().invoke(commands, ["pre-render"]).exit_code == 0


@pytest.mark.parametrize(
    ("settings", "folder", "is_searched"),
    [
        ("{}", "s-supplement", True),
        ("{output-dir: docs}", "docs/s-supplement", False),
        ("{output-dir: docs}", "out/s-supplement", True),
        ("{}", "_out/s-supplement", False),
        ("{render: [reports/*.qmd]}", "out/s-supplement", False),
        ("{render: [reports/]}", "reports/s-supplement", True),
        ("{render: ['*.qmd']}", "s-supplement", True),
    ],
)
def test_where_quarto_would_render_a_supplement(tmp_path, settings, folder, is_searched):
    (tmp_path / "_quarto.yml").write_text(f"project: {settings}")
    assert is_searched_for_inputs(tmp_path / folder) == is_searched


def test_a_mirror_keeps_the_projects_settings_and_needs_no_links(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError

    monkeypatch.setattr(Path, "symlink_to", refuse)
    (root := tmp_path / "book").joinpath("images").mkdir(parents=True)
    (root / "images/a.png").write_text("picture")
    (root / "s.qmd").write_text("---\noutput-file: paper.html\n---\n")
    (root / "_quarto.yml").write_text("project: {type: book}\nbook: {author: A}\ntheme: cosmo\nlang: no\n")
    (mirror := tmp_path / "mirror").mkdir()
    assert mirror_project(root / "s.qmd", mirror) == (Path("s.qmd"), {"s", "paper"})
    assert (mirror / "images/a.png").read_text() == "picture"
    settings = read_configuration(mirror)
    assert (settings["author"], settings["theme"], settings["lang"]) == ("A", "cosmo", "no")
    assert "theme" not in settings["format"]["html"] and "book" not in settings
    assert [(mirror / one["path"]).is_file() for one in settings["filters"]] == [True]


def test_quartos_version_is_checked(monkeypatch, capsys):
    monkeypatch.setattr(quarto, "_program", lambda: "quarto")
    monkeypatch.setattr(quarto, "_version_of", lambda _: "1.8.27")
    with pytest.raises(UserError, match=r"Quarto 1\.8\.27 is too old"):
        quarto.find_quarto()
    monkeypatch.setattr(quarto, "_version_of", lambda _: "1.10.3")
    assert quarto.find_quarto() == "quarto"
    assert "tested with Quarto 1.9, and this is 1.10.3" in capsys.readouterr().err


def test_a_page_keeps_its_figures_when_the_project_also_makes_a_pdf(tmp_path, command):
    parts = (TEMPLATES / "project" / "project.yml", TEMPLATES / "quarto" / "format.yml")
    (tmp_path / "_quarto.yml").write_text("\n".join(part.read_text() for part in parts))
    install_extension(tmp_path)
    (reports := tmp_path / "reports").mkdir()
    scores = pd.DataFrame({"user": range(40), "A": [n / 40 for n in range(40)], "B": [0.2, 0.9] * 20})
    scores.to_csv(reports / "s.csv", index=False)
    (reports / "a.qmd").write_text("---\ntitle: T\nrecreport: {scores: s.csv}\n---\n")
    command("quarto", "render", cwd=tmp_path)
    page = (tmp_path / "_output" / "reports" / "a.html").read_text("utf-8")
    assert 0 < page.count('src="data:image/') == page.count("<img ")
