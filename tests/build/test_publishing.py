"""A build replaces only what its manifest lists, never an input, and changes its outputs together."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from recreport import UserError
from recreport.build.publishing import Supplement
from recreport.build.replacing import emptied_on_failure
from recreport.build.standalone import render_study
from recreport.support.cache import Cache

FILES = ("results.csv", "figures/ecdf.pdf", "tables/means.tex")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def publish(tmp_path, out):
    """Publishes a build in which every file holds the name of its edition."""

    def run(edition, files=FILES, formats=("html", "pdf"), inputs=(), **options):
        (source := tmp_path / edition).write_text(edition)
        copies, manifest = dict.fromkeys(files, str(source)), {"versions": {"recreport": "1"}}
        supplement = Supplement(
            str(tmp_path / "s.qmd"), list(map(str, inputs)), copies, {}, manifest, edition
        )
        documents = {f"s.{format}": edition.encode() for format in formats}
        return supplement.publish(out, Cache(tmp_path / "cache"), documents, **options)

    return run


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "manifest.json")
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def put(file, text="mine"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_other_files_stay_at_any_depth_and_ours_go_when_not_needed(publish, out):
    mine = [put(out / "s-supplement" / place) for place in ("figures/sketch.pdf", "per-user.csv", "a/b.txt")]
    publish("first")
    publish("second", files=["results.csv"])
    assert [file.read_text() for file in mine] == ["mine"] * 3
    assert sorted(contents(out).values()) == ["mine"] * 3 + ["second"] * 3


@pytest.mark.parametrize(
    "place",
    [
        "s.pdf",
        "s-supplement",
        "s-supplement/figures",
        "s-supplement/manifest.json",
        "s-supplement/figures/ecdf.pdf",
    ],
)
def test_a_file_in_the_way_stops_the_build(publish, out, place):
    file = put(out / place)
    with pytest.raises(UserError, match=f"would replace {file},"):
        publish("first")
    assert [path.read_text() for path in out.rglob("*") if path.is_file()] == ["mine"]


def test_a_file_that_became_a_link_or_a_folder_is_not_ours(publish, out, tmp_path):
    figures = publish("first") / "figures"
    figures.symlink_to(figures.rename(tmp_path / "paper-figures"))
    with pytest.raises(UserError, match="figures, and no manifest"):
        publish("second")
    (out / "s.pdf").unlink()
    put(out / "s.pdf" / "notes.txt")
    publish("second", files=["results.csv"], formats=["html"])
    assert (figures / "ecdf.pdf").read_text() == "first" and (out / "s.pdf" / "notes.txt").exists()


def test_an_edited_output_is_kept_under_another_name(publish, out, capsys):
    put(publish("first") / "tables" / "means.tex")
    publish("second")
    assert contents(out / "s-supplement/tables") == {"means.tex": "second", "means-edited-1.tex": "mine"}
    assert "means-edited-1.tex" in capsys.readouterr().err


def test_an_input_is_neither_removed_nor_replaced(publish, tmp_path):
    scores = publish("first", files=["per-user.csv", *FILES]) / "per-user.csv"
    (tmp_path / "alias.csv").symlink_to(scores)
    with pytest.raises(UserError, match="which the study reads"):
        publish("second", files=["per-user.csv"], inputs=[tmp_path / "alias.csv"])
    publish("second", inputs=[scores])
    publish("third")
    assert scores.read_text() == "first"


def test_a_document_in_another_format_stays_only_while_it_is_current(publish, out):
    publish("first")
    publish("first", formats=["docx"])
    assert sorted(file.name for file in out.glob("s.*")) == ["s.docx", "s.html", "s.pdf"]
    publish("second", formats=["html"])
    assert set(contents(out).values()) == {"second"}


def test_a_document_that_quarto_has_yet_to_render_is_not_left_stale(publish, out):
    publish("first")
    publish("second", formats=[], rendered={"s.pdf": None})
    assert set(contents(out).values()) == {"second"}


def test_a_manifest_has_no_say_outside_its_supplement(publish, out):
    file, mine = publish("first") / "manifest.json", put(out / "notes.txt")
    manifest = json.loads(file.read_text())
    manifest["wrote"]["files"] |= {"../notes.txt": None, str(mine): None}
    manifest["wrote"]["documents"]["notes.txt"] = None
    file.write_text(json.dumps(manifest))
    publish("second")
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(("owner", "step"), [(shutil, "copyfile"), (Path, "write_bytes"), (shutil, "move")])
def test_a_disk_that_fills_at_any_step_leaves_one_whole_build(publish, out, monkeypatch, owner, step):
    publish("first")
    before, real = contents(out), getattr(owner, step)
    for failing in range(100):
        calls = iter(range(100))

        def filling(*arguments, calls=calls, failing=failing):
            # A kill at this point must not leave old beside new either.
            assert len({text for name, text in contents(out).items() if name[0] != "."}) <= 1
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(*arguments)

        monkeypatch.setattr(owner, step, filling)
        try:
            publish("second")
            break
        except OSError:
            assert contents(out) == before
    assert failing > 1 and contents(out) == dict.fromkeys(before, "second")


def test_a_supplement_with_no_list_of_files_is_rebuilt_in_place(publish, out):
    folder = out / "s-supplement"
    put(folder / "manifest.json", (Path(__file__).with_name("stored-0.1.0") / "manifest.json").read_text())
    put(folder / "results.csv", "old")
    put(folder / "tables/gone.tex", "\\recfit{%")
    put(folder / "tables/gone.csv", "old")
    put(folder / "figures/ecdf.pdf", "/MediaBox [ 0 0 239.76 260.64 ]")
    put(out / "s.pdf", "/T (Summary) /Creator (Typst 0.14)")
    os.utime(put(folder / "numbers.tex", "edited"), (2**31, 2**31))
    mine = ["s.docx", "s-supplement/figures/sketch.pdf", "s-supplement/tables/own.tex"]
    for place in mine:
        put(out / place)
    mine.append("s-supplement/numbers.tex")
    publish("second", formats=["html"])
    assert {name for name, text in contents(out).items() if text != "second"} == set(mine)


@pytest.mark.parametrize("before", [{}, {"answers.csv": "mine"}])
def test_a_failure_takes_back_only_a_folder_that_was_empty(out, before):
    for name in before:
        put(out / name)
    with pytest.raises(OSError), emptied_on_failure(out):
        put(out / "sheets" / "sheet-1.csv", "new")
        raise OSError
    assert contents(out) == (before and before | {"sheets/sheet-1.csv": "new"})


def test_a_document_in_the_way_is_refused_before_the_study_is_read(tmp_path):
    (tmp_path / "absent.html").write_text("mine")
    with pytest.raises(UserError, match=r"would replace .*absent\.html"):
        render_study(tmp_path / "absent.qmd", tmp_path, ["html"])
