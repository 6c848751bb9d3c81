"""The docs agree with the code, and their examples run."""

import json
import os
import re
import typing
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

from recreport.study.base import Settings
from recreport.study.complete import CompleteStudy
from recreport.study.policy import Policy
from recreport.study.source import Source

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / "docs" / page).read_text("utf-8"))


def nested_settings(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for part in typing.get_args(annotation):
        yield from nested_settings(part)


TOPICS = {
    "truth": "Data and systems",
    "baseline": "Comparisons",
    "metrics": "Metrics and groups",
    "confidence": "Statistics",
    "plugins": "Building the report",
    "item-groups": "Further analyses",
}
"""The top-level setting that opens each topic."""
MOST_INLINE = 4
"""A mapping with no more keys than this is listed in its parent's table."""
BY_NAME = ("about", "models")
"""Those of them that are given once for each system or task."""


def setting_line(key, field):
    assert field.description, f"{key} needs a description"
    default = None if field.is_required() or field.default_factory else field.default
    if default not in (None, [], {}, ()) and not isinstance(default, Settings):
        key += ": " + json.dumps(to_jsonable_python(default)).replace('"', "")
    required = " (required)" if field.is_required() else ""
    return f"| `{key}`{required} | {field.description.replace('|', '&#124;')} |"


def heading(title):
    return ["", f"## {title}", "", "| Key | Meaning |", "|---|---|"]


def settings_reference():
    seen, waiting, lines = {Source}, [(Source, "")], []

    def add_keys(model, path="", prefix=""):
        for name, field in model.model_fields.items():
            is_inherited = model is not Source and issubclass(model, Source) and name in Source.model_fields
            if name == "frame" or is_inherited:
                continue
            key = prefix + name.replace("_", "-")
            if model is CompleteStudy and key in TOPICS:
                lines.extend(heading(TOPICS[key]))
            lines.append(setting_line(key, field))
            for inner in nested_settings(field.annotation):
                if inner in seen:
                    continue
                seen.add(inner)
                if len(inner.model_fields) <= MOST_INLINE:
                    add_keys(inner, path, f"{key}.NAME." if key in BY_NAME else f"{key}.")
                else:
                    waiting.append((inner, f"{path}.{key}".lstrip(".")))

    add_keys(CompleteStudy)
    while waiting:
        model, path = waiting.pop(0)
        title = f"Under `{path}`" + (", with a `log`" if model is Policy else "")
        lines.extend(heading("Any file" if model is Source else title))
        add_keys(model, path)
    return "\n".join(lines) + "\n"


def test_the_study_reference_lists_every_setting():
    page = ROOT / "docs" / "study.md"
    prose, marker, generated = page.read_text("utf-8").partition("-->\n")
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(prose + marker + (generated := settings_reference()), "utf-8")
    assert generated == settings_reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reading_guide_names_every_section():
    sources = "".join(file.read_text("utf-8") for file in ROOT.glob("recreport/**/analyses/**/*.py"))
    guide = (ROOT / "docs" / "report.md").read_text("utf-8")
    names = re.findall(r'(?m)^@section\("([\w-]+)"', sources)
    assert names and [name for name in names if f"`{name}`" not in guide] == []


def test_the_paper_guide(command, needs, tmp_path):
    needs("pdflatex")
    done = command("bash", "-ec", "\n".join(blocks("paper.md", "sh")), cwd=tmp_path)
    project = tmp_path / "paper"
    mean = float(re.search(r"ItemKNN\s+([\d.]+)", done.stdout)[1])
    assert (
        f"ItemKNN reaches an nDCG@10 of {mean:.3f}" in (project / "_output/reports/example.html").read_text()
    )
    printed = command("pdftotext", "-layout", project / "latex/main.pdf", "-").stdout
    assert f"ItemKNN reaches {mean:.3f}" in printed
    assert re.search(rf"Films +nDCG@10 +[\d.]+ +{mean:.3f} ", printed)
    assert blocks("paper.md", "yaml")[0] in (project / "reports/example.qmd").read_text()
    assert "Verified" in done.stdout
    assert "Overfull" not in (project / "latex/main.log").read_text("latin-1")
    assert r"\recdefine{study/systems/dataset=Films}{5}" in (project / "latex/numbers.tex").read_text()

    study = project / "reports/example.qmd"
    study.write_text(study.read_text() + "\n{{< result ndcg@20 mean-rank Absent >}}\n")
    failed = command("quarto", "render", study, "--to", "html", cwd=project, check=False)
    assert failed.returncode and "No row of results.csv has measure 'ndcg@20'" in failed.stderr
    assert "Choose the system from: ItemKNN, Ours, Popular, SVD." in failed.stderr
    assert "evaluating" not in failed.stderr

    run = project / "reports/data/Books/svd-2.csv"
    run.write_text("".join(run.read_text().splitlines(keepends=True)[:-200]))
    changed = command("recreport", "verify", study, check=False)
    assert changed.returncode == 1 and "match even so" not in changed.stdout
    assert (
        "input Books/svd-2.csv" in changed.stdout
        and "number estimates / ndcg@20 / mean / SVD" in changed.stdout
    )

    configuration = project / "_extensions/recreport/_extension.yml"
    configuration.write_text(re.sub(r"(?s)  metadata:.*", "", configuration.read_text()))
    study.write_text(study.read_text().replace("Absent", "SVD"))
    stale = command("quarto", "render", "--to", "html", cwd=project, check=False)
    assert stale.returncode and "are stale" in stale.stderr


@pytest.mark.parametrize("position", ["Part.DIFFERENCES", "position=45"])
def test_the_example_plugin_adds_a_metric_and_a_section(command, example, tmp_path, position):
    (tmp_path / "mine.py").write_text(
        blocks("extending.md", "python")[0].replace("Part.DIFFERENCES", position)
    )
    (tmp_path / "mine.md.j2").write_text(blocks("extending.md", "jinja")[0])
    files = {"truth": str(example["truth"]), "systems": {"SVD": str(example["systems"]["SVD"])}}
    settings = blocks("extending.md", "yaml")[0] + "".join(
        f"  {k}: {json.dumps(v)}\n" for k, v in files.items()
    )
    (tmp_path / "s.qmd").write_text(f"---\n{settings}---\n")
    # In a process of its own, since what a plugin registers stays registered.
    code = "import recreport; e = recreport.evaluate('s.qmd'); print(e, e.per_user['two-hits@10'].mean())"
    *summary, mean = command("python", "-c", code, cwd=tmp_path).stdout.split()
    assert f"SVD fails {1 - float(mean):.0%} of users" in " ".join(summary)
