"""What Quarto runs before and after it renders a project."""

import os
from pathlib import Path

from recreport.build.publishing import publish_staged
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
    # When one document fails, Quarto keeps those before it but skips the last hook, so the filter publishes.
    early = _output() if len(documents) > 1 else None
    for document, build in builds.items():
        stage(project, document, build, pages[document], early)


def post_render() -> None:
    project, output = _project(), _output()
    rendered = {(project / file).with_suffix("") for file in _listed("QUARTO_PROJECT_OUTPUT_FILES")}
    for stem in sorted(rendered):
        for suffix in _STUDY_SUFFIXES:
            publish_staged(project, Path(os.path.relpath(stem, output) + suffix), output)
    end_turn(project, os.getppid())
