"""The cache's key for a study's results. Every build starts here, so this imports nothing heavy."""

from collections.abc import Sequence
from pathlib import Path

from recreport.errors import UserError
from recreport.study import Study
from recreport.study.provenance import LIBRARIES, TRAINING_LIBRARIES
from recreport.support.cache import PACKAGE, TEMPLATES, code_digest, content_digest, digest, versions
from recreport.support.local_code import THIS_RUN, local_code_digest

_NOT_COMPUTING = ("render", "build", "cli", "__pycache__", "templates")
_READING_LIBRARIES = ("chardet", "openpyxl", "python-dateutil", "regex")


def results_key(name: str, study: Study) -> str:
    """Return a key for everything that the numbers of the study of this name depend on."""
    computing = sorted(part.name for part in PACKAGE.iterdir() if part.name not in _NOT_COMPUTING)
    return digest(
        name,
        study.model_dump(mode="json"),
        # A setting that is spelt out can mean something else than its default, as `metrics` does for scores.
        study.model_dump(mode="json", exclude_unset=True),
        content_digests(study.paths(["plugins"]) if study.datasets else study.evidence_paths),
        code_digest(*computing),
        content_digest(TEMPLATES / "notebooks"),
        versions(*LIBRARIES, *TRAINING_LIBRARIES, *_READING_LIBRARIES),
        [results_key(*named) for named in study.dataset_studies.items()],
        _scorer_code(study),
        local_code_digest(_python_files(study), study.code_modules),
        THIS_RUN if study.may_change_unseen else None,
    )


def _python_files(study: Study) -> list[Path]:
    return [*study.paths(["plugins"]), *(path for path in study.evidence_paths if path.suffix == ".py")]


def _scorer_code(study: Study) -> list[object]:
    if not study.trained_systems:
        return []
    from recreport.training.recipes import recipe_for

    return [recipe_for(name, system).code for name, system in study.trained_systems.items()]


def content_digests(paths: Sequence[Path]) -> list[str]:
    """Return a key for the content of each file or folder."""
    try:
        known = {path: content_digest(path) for path in set(paths)}
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return [known[path] for path in paths]
