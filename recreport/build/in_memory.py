"""A build from results that are already in memory, for a study that has no file."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from recreport.build.pipeline import Build
from recreport.study import Study
from recreport.support.cache import Cache, code_digest, content_digest, digest, write_atomically

_BODY = """
<!-- This study was evaluated from Python. To build it from this file, give each data frame a path. -->

::: {.recreport}
:::
"""


def build_of(study: Study, save: Callable[[Path], None], title: str, output: Path, cache: Cache) -> Build:
    """Put results in the cache as a notebook would have, beside a study file that states their settings.

    `save` writes the results into a folder. The file's place depends on `output` alone, so that a later
    report there is known to be of the same study.
    """
    with TemporaryDirectory(prefix="recreport-") as scratch:
        save(Path(scratch))
        key = digest(content_digest(Path(scratch)), code_digest())
    settings = study.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    front_matter = yaml.safe_dump(
        {"title": title, "recreport": settings}, sort_keys=False, allow_unicode=True
    ).strip()
    file = cache.root / "studies" / digest(output.resolve()) / "report.qmd"
    write_atomically(file, f"---\n{front_matter}\n---\n{_BODY}".encode())
    return Build(file, front_matter, study, cache.folder("results", key, save))
