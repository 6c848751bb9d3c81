"""Put a built study where the Lua filter looks for it, under the project's `.recreport`."""

import json
import shutil
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path

from recreport.build.pipeline import Build
from recreport.build.publishing import Supplement, stamp_file
from recreport.build.supplement import supplement_of
from recreport.support.cache import TEMPLATES, files_under, fill_once, write_atomically


def stage_filters(project: Path) -> None:
    """Copy the installed version's Lua filters and styles into the project."""
    for file in (*(TEMPLATES / "quarto").iterdir(), TEMPLATES / "latex" / "recreport.sty"):
        write_atomically(project / ".recreport" / "quarto" / file.name, file.read_bytes())
    # The cache holds users' lists, and the project's own .gitignore is not ours to change.
    write_atomically(project / ".recreport" / ".gitignore", b"*\n")


def stage(project: Path, document: Path, build: Build, pages: Path, output: Path | None = None) -> Supplement:
    """Leave a study's pages for the filter, and return the supplement that goes with them.

    `document` is the study's path within the project. With `output`, the filter publishes into that folder.
    """
    supplement = supplement_of(build, pages)
    # Typst reads only what is under the project's root, and the cache may lie elsewhere.
    if not pages.is_relative_to(project / ".recreport"):
        copy = partial(
            shutil.copytree, pages, ignore=shutil.ignore_patterns("supplement"), dirs_exist_ok=True
        )
        pages = fill_once(project / ".recreport" / "pages" / pages.name, copy)
    inputs = [file for path in build.study.paths() for file in (path, *files_under(path))]
    stamp: dict[str, object] = {
        "pages": pages.relative_to(project).as_posix(),
        "supplement": asdict(supplement),
        "front_matter": build.front_matter,
        "inputs": {
            str(f): time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(f.stat().st_mtime)) for f in inputs
        },
    }
    if output:
        stamp["publish"] = ["publish", "--", str(project), str(document), str(output)]
    write_atomically(stamp_file(project, document), json.dumps(stamp).encode())
    return supplement
