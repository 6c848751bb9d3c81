"""Render one study, in or out of a project, without writing beside it."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from recreport.build.drawing import DrawingPool
from recreport.build.mirror import OUTPUT, mirror_project
from recreport.build.pipeline import Build, compute, write_up
from recreport.build.project import project_of
from recreport.build.publishing import check_documents
from recreport.build.quarto import find_quarto, own_stylesheet_cache
from recreport.build.staging import stage, stage_filters
from recreport.build.supplement import supplement_of
from recreport.errors import UserError
from recreport.support.cache import Cache
from recreport.support.progress import PREFIX, say

QUARTO_FORMATS = {"html": "html", "pdf": "typst", "docx": "docx"}


def cache_for(file: Path) -> Cache:
    """The cache that builds of this study use."""
    return Cache.locate(project_of(file))


def render_study(
    file: Path,
    output: Path,
    formats: Sequence[str],
    scheduler: str | None = None,
    assignments: Sequence[str] = (),
) -> list[Path]:
    """Build the study in `file` into `output`, and return the paths of its documents and supplement.

    Nothing in `output` changes unless every format renders.
    """
    find_quarto()  # Its absence should cost no evaluation.
    file = Path(os.path.abspath(file))  # noqa: PTH100 - resolving would follow links
    cache = cache_for(file)
    check_documents(file, output, [f"{file.stem}.{format}" for format in formats], cache)
    with DrawingPool() as pool:
        build = compute(file, cache, scheduler, assignments, pool)
        return render_build(build, output, formats, cache, pool)


def render_build(
    build: Build, output: Path, formats: Sequence[str], cache: Cache, pool: DrawingPool | None = None
) -> list[Path]:
    """As `render_study`, for a study whose results are computed."""
    quarto = find_quarto()
    renders: dict[str, Future[bytes]] = {}
    with tempfile.TemporaryDirectory(prefix="recreport-") as scratch, ThreadPoolExecutor() as threads:

        def start_renders(pages: Path) -> None:
            say(f"rendering {', '.join(formats)}")
            for format in formats:
                renders[format] = threads.submit(_render, quarto, build, pages, format, cache)

        def start_from_draft(draft: Path, name: str) -> None:
            # None of these formats reads the PDF figures. Quarto gets a copy, since the draft will move.
            start_renders(shutil.copytree(draft, Path(scratch, name)))

        pages = write_up(build, cache, pool, start_from_draft)
        if not renders:
            start_renders(pages)
        supplement = supplement_of(build, pages)
        documents = {f"{build.file.stem}.{format}": render.result() for format, render in renders.items()}
    return [*(output / name for name in documents), supplement.publish(output, cache, documents)]


def _render(quarto: str, build: Build, pages: Path, format: str, cache: Cache) -> bytes:
    """Each render gets a mirror of the project, since two in one folder overwrite each other's files."""
    with tempfile.TemporaryDirectory(prefix="recreport-") as scratch, ExitStack() as stack:
        mirror = Path(scratch).resolve()
        document, stems = mirror_project(build.file, mirror)
        stage_filters(mirror)
        stage(mirror, document, build, pages)
        variables = stack.enter_context(own_stylesheet_cache(cache)) if format == "html" else {}
        rendered = subprocess.run(
            [quarto, "render", "--to", QUARTO_FORMATS[format]],
            stdin=subprocess.DEVNULL,
            cwd=mirror,
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        log = re.sub(r"\x1b\[\d+m", "", rendered.stderr).replace(f"{mirror}/", "")
        if rendered.returncode:
            raise UserError(_cause(log))
        for warning in re.findall(r"(?m)^WARN.*", log):
            say(warning)
        # Quarto also copies out the files that the prose links to, which may be of the same format.
        outputs = (mirror / OUTPUT / document.parent).glob(f"*.{format}")
        return next(path for path in outputs if path.stem in stems).read_bytes()


def _cause(log: str) -> str:
    """Our filter's message in Quarto's log, or else Quarto's own without its stack trace."""
    if own := re.search(f"(?m)^{PREFIX}(.*)", log):
        return own[1]
    start = re.search(r"(?mi)^(error|pandoc:)", log)
    return "Quarto failed. " + log[start.start() if start else -600 :].split("Stack trace")[0].strip()[:1200]
