"""An author's own papermill notebooks, each as a section."""

import base64
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat

from recreport.build.notebooks import kernel, run_notebook
from recreport.render.formats import FILES
from recreport.render.report import slug
from recreport.results import Results, Row, write_csv
from recreport.study import Study
from recreport.support.cache import Cache

_IMAGES = {"image/svg+xml": "svg", "image/png": "png", "image/jpeg": "jpg"}


def notebook_sections(
    file: Path, study: Study, cache: Cache, results: Results, pages: Path
) -> dict[str, dict[str, str]]:
    """Run each notebook. Its prose and outputs, but not its code, are a section, with files in `pages`."""
    files, executed = pages / "files", pages / "supplement" / "notebooks"
    for folder in (files, executed):
        folder.mkdir(parents=True)
    own: dict[str, dict[str, str]] = {}
    for title, source in study.notebooks.items():
        assert source.path
        name = slug("notebook", re.sub(r"\W+", "-", source.path.stem.lower()))
        while name in own:
            name += "-again"
        with tempfile.TemporaryDirectory() as scratch, kernel(file.parent, cache, study.scheduler) as manager:
            write_csv(table := Path(scratch, "results.csv"), Row._fields, results.published_rows())
            ran = Path(scratch, "executed.ipynb")
            run_notebook(source.path, ran, {"study_file": file.name, "results_file": str(table)}, manager)
            # The published copy sits one folder below the supplement's results.csv.
            ran.write_text(ran.read_text("utf-8").replace(str(table), "../results.csv"), "utf-8")
            shutil.copyfile(ran, executed / f"{name}.ipynb")
            blocks = _blocks(nbformat.read(ran, 4), files, name)
        own[name] = {"template": "notebook", "title": title, "markdown": "\n\n".join(blocks)}
    return own


def _blocks(notebook: Any, files: Path, name: str) -> Iterator[str]:
    """The notebook's prose and outputs as Markdown. Its pictures are saved in `files`."""
    for number, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            # Its headings go under the section's own.
            yield re.sub(r"(?m)^#{1,2} ", "### ", cell.source)
        for place, output in enumerate(cell.get("outputs", ())):
            data = output.get("data") or {"text/plain": output.get("text", "")}
            if kind := next((kind for kind in _IMAGES if kind in data), None):
                image = f"{name}-{number}-{place}.{_IMAGES[kind]}"
                (files / image).write_bytes(
                    data[kind].encode() if "svg" in kind else base64.b64decode(data[kind])
                )
                yield f'![]({FILES}/{image}){{fig-alt="A figure from the author\'s notebook"}}'
            elif "text/markdown" in data:
                yield data["text/markdown"]
            elif table := re.search(r"<table.*</table>", data.get("text/html", ""), re.DOTALL):
                yield _fenced(table[0].replace("{", "&#123;"), "=html")
            elif text := data.get("text/plain", "").rstrip():
                yield _fenced(text, 'shortcodes="false"')


def _fenced(text: str, attribute: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{{{attribute}}}\n{text}\n{fence}"
