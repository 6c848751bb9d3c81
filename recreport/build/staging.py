"""Put a built study where the Lua filter looks for it, under the project's `.recreport`."""

import json
import os
import time
from dataclasses import asdict
from pathlib import Path

from recreport.build.pipeline import Build
from recreport.build.publishing import Supplement, stamp_file
from recreport.build.supplement import supplement_of
from recreport.support.cache import TEMPLATES, files_under, write_atomically


def stage_filters(project: Path) -> None:
    """Copy the installed version's Lua filters and styles into the project."""
    for file in (TEMPLATES / "quarto").iterdir():
        write_atomically(project / ".recreport" / "quarto" / file.name, file.read_bytes())


def stage(project: Path, document: Path, build: Build, pages: Path, output: Path | None = None) -> Supplement:
    """Leave a study's pages for the filter, and return the supplement that goes with them.

    `document` is the study's path within the project. With `output`, the filter publishes into that folder.
    """
    supplement = supplement_of(build, pages)
    # Typst reads only what is under the project's root, and the cache may lie elsewhere.
    link = project / ".recreport" / "pages" / pages.name
    link.parent.mkdir(parents=True, exist_ok=True)
    draft = link.with_name(f".{os.getpid()}")
    draft.unlink(missing_ok=True)
    draft.symlink_to(pages)
    draft.replace(link)
    inputs = [file for path in build.study.paths() for file in (path, *files_under(path))]
    stamp: dict[str, object] = {
        "pages": link.relative_to(project).as_posix(),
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
