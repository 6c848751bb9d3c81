"""Bring a study's results and pages up to date. When they are, this imports nothing heavy."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from recreport.build.drawing import DrawingPool
from recreport.errors import UserError, nearest
from recreport.evidence.keys import content_digests, results_key
from recreport.results import Results
from recreport.study import Study, load_study
from recreport.study.loading import split_study
from recreport.support.cache import TEMPLATES, Cache, code_digest, content_digest, digest
from recreport.support.progress import say


@dataclass(frozen=True)
class Build:
    """A study whose results are in the cache."""

    file: Path
    front_matter: str
    study: Study
    results: Path
    """The cache folder of results.json and the executed notebooks."""
    assignments: Sequence[str] = ()
    """The `--set` flags by which `study` differs from `front_matter`."""

    def publishable(self) -> Results:
        """The results, for anything that others will read."""
        results = Results.load(self.results)
        results.refuse_if_too_few()
        results.labels = self.study.labels
        return results


def compute(
    file: Path,
    cache: Cache,
    scheduler: str | None = None,
    assignments: Sequence[str] = (),
    pool: DrawingPool | None = None,
) -> Build:
    """Run the notebooks for the study in `file`, unless the cache holds its results already.

    `assignments` are the command line's `--set` flags. A `pool` warms up while the notebooks run.
    """
    front_matter, study = split_study(file)[0], load_study(file, assignments=assignments)
    key = results_key(file.name, study)

    def fill(folder: Path) -> None:
        _run_notebooks(file, study, cache, folder, scheduler or study.scheduler, assignments, pool)
        if results_key(file.name, load_study(file, assignments=assignments)) != key:
            raise UserError(f"{file.name} or one of its inputs changed during the build. Build it again.")

    return Build(file, front_matter, study, cache.folder("results", key, fill), assignments)


def _run_notebooks(
    file: Path,
    study: Study,
    cache: Cache,
    folder: Path,
    scheduler: str | None,
    assignments: Sequence[str],
    pool: DrawingPool | None,
) -> None:
    from recreport.build.notebooks import kernel, run_notebook

    say(f"evaluating {file.name}")
    # The notebook is published, so the code that names the cache's folder is no part of it.
    saving = f"import pathlib; evaluation.save(pathlib.Path({str(folder)!r}))"
    steps = ({"train.ipynb": ""} if study.trained_systems else {}) | {"evaluate.ipynb": saving}
    with kernel(file.parent, cache, scheduler) as manager:
        from recreport.evidence.measuring import load_metrics

        # Checked here, while the kernel starts, so that a mistyped metric costs no training.
        search_path = sys.path.copy()
        load_metrics(study)
        # A plugin may add to the path, on which the key for its imports depends.
        sys.path[:] = search_path
        parameters = {"study_file": file.name} | ({"assignments": list(assignments)} if assignments else {})
        # Loaded first, so that two threads do not import the same libraries at once.
        import_module("papermill")
        with pool.warming_up() if pool else nullcontext():
            for name, afterwards in steps.items():
                run_notebook(TEMPLATES / "notebooks" / name, folder / name, parameters, manager, afterwards)


def write_up(
    build: Build,
    cache: Cache,
    pool: DrawingPool | None = None,
    before_pdfs: Callable[[Path, str], object] = lambda draft, name: None,
) -> Path:
    """The cache folder of the study's pages: Markdown, figures and the supplement's generated files.

    If they have to be written, `before_pdfs` gets their draft and the folder's final name, as soon as only
    the supplement and the PDF figures are missing.
    """
    study = build.study
    with tempfile.TemporaryDirectory(prefix="recreport-") as scratch:
        # No key can see what an author's notebook reads, so it always runs, and its output is the key.
        own = _own_sections(build, cache, Path(scratch)) if study.notebooks else {}
        key = digest(
            build.results.name,
            code_digest("render", "build"),
            content_digest(TEMPLATES),
            study.sections,
            study.labels,
            list(study.templates),
            content_digests(study.paths(["templates"])),
            own,
            content_digest(Path(scratch)),
        )

        def fill(draft: Path) -> None:
            with pool or DrawingPool() as drawing:
                _write_pages(build, own, Path(scratch), draft, drawing, lambda: before_pdfs(draft, key))

        return cache.folder("pages", key, fill)


def _own_sections(build: Build, cache: Cache, folder: Path) -> dict[str, dict[str, str]]:
    from recreport.build.own_notebooks import notebook_sections

    return notebook_sections(build.file, build.study, cache, build.publishable(), folder)


def _write_pages(
    build: Build,
    own: dict[str, dict[str, str]],
    own_files: Path,
    folder: Path,
    pool: DrawingPool,
    before_pdfs: Callable[[], object],
) -> None:
    from recreport.render.writing import write_pages
    from recreport.study.provenance import pinned_libraries

    study, results = build.study, build.publishable()
    say(f"drawing {build.file.name}")
    shutil.copytree(own_files, folder, dirs_exist_ok=True)
    order, appendices = list(results.sections.items()), list(results.sections).index("details")
    results.sections = dict(order[:appendices]) | own | dict(order[appendices:])
    for name in [*(study.sections or ()), *study.templates]:
        if name not in results.sections:
            raise UserError(f"This study has no section '{name}'. {nearest(name, results.sections)}")
    manifest = results.sections["provenance"] | {"seed": study.seed, "libraries": pinned_libraries(study)}
    (folder / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")
    if study.sections is not None:
        results.sections = {name: results.sections[name] for name in study.sections}
    write_pages(results, folder, pool.workers, study.template_paths, build.file.stem, before_pdfs)
