"""What Quarto runs before and after it renders a project."""

import os
from collections import defaultdict
from itertools import chain
from pathlib import Path

from recreport.build.manifest import checksum
from recreport.build.publishing import publish_staged, stamp_file
from recreport.build.turns import end_turn, take_turn
from recreport.support.cache import Cache

_STUDY_SUFFIXES = (".qmd", ".md")


def _project() -> Path:
    return Path(os.environ.get("QUARTO_PROJECT_DIR", ".")).absolute()


def _output() -> Path:
    return _project() / os.environ.get("QUARTO_PROJECT_OUTPUT_DIR", "")


def _listed(variable: str) -> list[Path]:
    return [Path(line) for line in os.environ.get(variable, "").splitlines() if line]


def pre_render() -> None:
    """Compute each study that Quarto is about to render, and stage it for the filter."""
    from recreport.build.pipeline import compute, write_up
    from recreport.build.staging import stage, stage_filters
    from recreport.study.loading import read_front_matter, settings_key

    project = _project()
    cache = Cache.locate(project)
    documents = _listed("QUARTO_PROJECT_INPUT_FILES")
    builds = {
        document: compute(project / document, cache)
        for document in documents
        if document.suffix in _STUDY_SUFFIXES and settings_key(read_front_matter(project / document))
    }
    pages = {document: write_up(build, cache) for document, build in builds.items()}
    take_turn(project, os.getppid())
    stage_filters(project)
    for document in set(documents) - set(builds):
        # It may have been a study when it was last rendered.
        stamp_file(project, document).unlink(missing_ok=True)
    # When one document fails, Quarto keeps those before it but skips the last hook, so the filter publishes.
    early_output = _output() if len(documents) > 1 else None
    for document, build in builds.items():
        supplement = stage(project, document, build, pages[document], early_output)
        # Once Quarto has replaced the documents, it is too late to refuse.
        supplement.check_room(_output() / document.parent)


def post_render() -> None:
    """Publish the supplement of each study that Quarto has rendered."""
    project, output = _project(), _output()
    unpublished: dict[Path, list[Path]] = defaultdict(list)
    for file in _listed("QUARTO_PROJECT_OUTPUT_FILES"):
        stem = os.path.relpath((project / file).with_suffix(""), output)
        for document in (Path(stem + suffix) for suffix in _STUDY_SUFFIXES):
            if stamp_file(project, document).exists():
                unpublished[document].append(project / file)
    try:
        for document, files in list(unpublished.items()):
            publish_staged(project, document, output, {file.name: checksum(file) for file in files})
            del unpublished[document]
    finally:
        # A new document must not stand beside an old supplement.
        for file in chain.from_iterable(unpublished.values()):
            file.unlink(missing_ok=True)
        end_turn(project, os.getppid())
