"""What Quarto runs before and after it renders a project."""

import os
import re
from itertools import chain
from pathlib import Path

from recreport.build.manifest import checksum
from recreport.build.publishing import copy_edited_documents, publish_staged, stamp_file
from recreport.build.turns import end_turn, quarto_process, take_turn
from recreport.errors import UserError
from recreport.support.cache import Cache

_STUDY_SUFFIXES = (".qmd", ".md")


def _project() -> Path:
    return Path(os.environ.get("QUARTO_PROJECT_DIR", ".")).absolute()


def _output() -> Path:
    return _project() / os.environ.get("QUARTO_PROJECT_OUTPUT_DIR", "")


def _listed(name: str) -> list[Path]:
    """Quarto's INPUT_FILES or OUTPUT_FILES. A large project has it write them to a file."""
    file = os.environ.get(f"QUARTO_USE_FILE_FOR_PROJECT_{name}")
    text = Path(file).read_text("utf-8") if file else os.environ.get(f"QUARTO_PROJECT_{name}", "")
    return [Path(line) for line in text.splitlines() if line]


def _is_study(file: Path) -> bool:
    from recreport.study.loading import read_front_matter, settings_key

    if file.suffix not in _STUDY_SUFFIXES:
        return False
    try:
        return settings_key(read_front_matter(file)) is not None
    except UserError:
        # The project's other documents are Quarto's to judge, and may use YAML that a study cannot.
        keys = re.findall(r"(?m)^([\w-]+) *:", file.read_text("utf-8", errors="replace"))
        return settings_key(dict.fromkeys(keys)) is not None


def _receipts() -> dict[Path, Path]:
    """For each study that the filter has filled, the file in which it lists the stems of its outputs."""
    staged = stamp_file(_project(), Path("any")).parent
    return {file.relative_to(staged).with_suffix(""): file for file in sorted(staged.rglob("*.filled"))}


def pre_render() -> None:
    """Compute each study that Quarto is about to render, and stage it for the filter."""
    from recreport.build.pipeline import compute, write_up
    from recreport.build.staging import stage, stage_filters

    project = _project()
    cache = Cache.locate(project)
    documents = _listed("INPUT_FILES")
    builds = {
        document: compute(project / document, cache)
        for document in documents
        if _is_study(project / document)
    }
    pages = {document: write_up(build, cache) for document, build in builds.items()}
    take_turn(project, quarto_process())
    stage_filters(project)
    for receipt in _receipts().values():
        receipt.unlink()
    for document in set(documents) - set(builds):
        # It may have been a study when it was last rendered.
        stamp_file(project, document).unlink(missing_ok=True)
    # When one document fails, Quarto keeps those before it but skips the last hook, so the filter publishes.
    early_output = _output() if len(documents) > 1 else None
    for document, build in builds.items():
        supplement = stage(project, document, build, pages[document], early_output)
        # Once Quarto has replaced the documents, it is too late to refuse.
        supplement.check_room(_output() / document.parent)
        copy_edited_documents(document, _output() / document.parent)


def post_render() -> None:
    """Publish the supplement of each study that Quarto has rendered."""
    project, output = _project(), _output()
    outputs = [project / file for file in _listed("OUTPUT_FILES")]
    unpublished = {}
    for document, receipt in _receipts().items():
        stems, folder = receipt.read_text("utf-8").splitlines(), (output / document.parent).resolve()
        unpublished[document] = [
            file
            for file in outputs
            if file.stem in stems and file.parent.resolve() == folder and file.is_file()
        ]
        receipt.unlink()
    try:
        for document, files in list(unpublished.items()):
            publish_staged(project, document, output, {file.name: checksum(file) for file in files})
            del unpublished[document]
    finally:
        # A new document must not stand beside an old supplement.
        for file in chain.from_iterable(unpublished.values()):
            file.unlink(missing_ok=True)
        end_turn(project, quarto_process())
