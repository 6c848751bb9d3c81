"""Fill the cache with each system's lists for each split."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.parquet as pq

from recreport.errors import UserError
from recreport.study.training import spelled
from recreport.support.cache import code_digest, digest, fill_once, versions
from recreport.support.progress import say
from recreport.support.tasks import workers
from recreport.training.recipes import LIBRARIES, Recipe
from recreport.training.stored_splits import StoredSplit

_COMPONENTS = b"components"


@dataclass(frozen=True)
class Job(ABC):
    """Work for one system, whose result is one file in the cache."""

    recipe: Recipe
    file_name: ClassVar[str]

    @property
    @abstractmethod
    def key(self) -> str: ...

    @abstractmethod
    def task(self) -> Callable[[], bytes]:
        """Tasks carry bytes, not paths, so that workers need no shared disk."""

    def file(self, cache_root: Path) -> Path:
        return cache_root / "lists" / self.key / self.file_name


@dataclass(frozen=True)
class Training(Job):
    """One system, trained once on one split."""

    split: StoredSplit
    seed: int
    length: int

    file_name = "lists.parquet"

    @cached_property
    def key(self) -> str:
        code = code_digest("training/pipelines.py", "training/training.py"), self.recipe.code
        return digest(self.split.content, self.recipe.pipeline, self.seed, self.length, code)

    def task(self) -> Callable[[], bytes]:
        parts = {name: file.read_bytes() for name, file in self.split.parts.items() if name != "test"}
        return partial(_make_lists, self.recipe, parts, self.split.users(), self.seed, self.length)

    def resolved_settings(self, cache_root: Path) -> str:
        """Return the trained components in words, with every setting as LensKit filled it in."""
        components = json.loads(pq.read_schema(self.file(cache_root)).metadata[_COMPONENTS])
        return "; ".join(f"{name} ({spelled(config)})" if config else name for name, config in components)


def run_jobs(jobs: Iterable[Job], cache_root: Path, scheduler: str | None) -> None:
    """Do the jobs whose results are missing, storing each as it finishes."""
    missing = list({job.key: job for job in jobs if not job.file(cache_root).parent.is_dir()}.values())
    if not missing:
        return
    say(f"training {len(missing)} model{'s' * (len(missing) > 1)} with LensKit")
    recipes = {digest(job.recipe.pipeline): job.recipe for job in missing}
    with workers(scheduler, at_most=len(missing)) as pool:
        for _, theirs in pool.run((key, partial(_check, recipe)) for key, recipe in recipes.items()):
            if theirs != versions(*LIBRARIES):
                raise UserError(
                    f"The cluster's workers have {theirs}; this machine has {versions(*LIBRARIES)}."
                )
        for done, (job, result) in enumerate(pool.run((job, job.task()) for job in missing), 1):
            _store(result, job.file(cache_root))
            say(f"trained {job.recipe.name} ({done} of {len(missing)})")


def _store(result: bytes, file: Path) -> None:
    fill_once(file.parent, lambda draft: (draft / file.name).write_bytes(result))


def _check(recipe: Recipe) -> dict[str, Any]:
    from recreport.training import pipelines

    pipelines.build(recipe, seed=0)
    return versions(*LIBRARIES)


def _make_lists(recipe: Recipe, parts: dict[str, bytes], users: pa.Array, seed: int, length: int) -> bytes:
    from recreport.training import pipelines

    rows = {name: pq.read_table(pa.BufferReader(content)) for name, content in parts.items()}
    pipeline = pipelines.train(recipe, rows["train"], seed)
    sink = pa.BufferOutputStream()
    lists = pipelines.top_lists(
        recipe, pipeline, users, length, rows.get("validation"), rows.get("candidates")
    )
    components = json.dumps(pipelines.resolved_components(recipe, pipeline), default=str)
    lists = lists.replace_schema_metadata({_COMPONENTS: components})
    pq.write_table(lists, sink, use_dictionary=["user", "item", "rank"])
    return sink.getvalue().to_pybytes()
