"""Build, train and query LensKit pipelines. Importing this module loads LensKit and torch."""

import copy
import logging
import pkgutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import torch
from lenskit import Pipeline, recommend
from lenskit.data import ItemList, from_interactions_df
from lenskit.parallel import ensure_parallel_init
from lenskit.pipeline.components import component_inputs
from lenskit.training import TrainingOptions
from pydantic import TypeAdapter, ValidationError
from threadpoolctl import threadpool_limits

from recreport.errors import UserError, nearest
from recreport.training.recipes import Recipe, component_class

_LENSKIT_COLUMNS = {"user": "user_id", "item": "item_id", "grade": "rating"}


def build(recipe: Recipe, seed: int) -> Pipeline:
    """The untrained pipeline. Components that draw at random when they recommend get the seed."""
    config = copy.deepcopy(recipe.pipeline)
    with blamed_on(recipe):
        if recipe.module:
            _load_afresh(*recipe.module)
        for component in config["components"].values():
            if settings := _config_class(component_class(component)):
                given = component["config"] = component.get("config") or {}
                _check_config(settings, given)
                if "rng" in _fields(settings) and given.get("rng") in (None, "user"):
                    given["rng"] = seed
        pipeline = Pipeline.from_config(config)
        if pipeline.node("recommender", missing="none") is None:
            raise UserError("its pipeline has no 'recommender' component")
    return pipeline


def train(recipe: Recipe, interactions: pa.Table, seed: int) -> Pipeline:
    """The pipeline, trained on rows of user, item and optional grade and timestamp."""
    pipeline = build(recipe, seed)
    frame = interactions.to_pandas().rename(columns=_LENSKIT_COLUMNS)
    for column in ("user_id", "item_id"):
        if frame[column].dtype.kind != "i":
            # LensKit cannot take the Arrow-backed strings of pandas 3.
            frame[column] = frame[column].astype(object)
    # Compiling needs a C++ compiler, and gives the same lists.
    options = TrainingOptions(rng=seed, device=recipe.device, environment={"LK_TORCH_COMPILE": "0"})
    with blamed_on(recipe), reproducible():
        pipeline.train(from_interactions_df(frame), options)
    return pipeline


def resolved_components(recipe: Recipe, pipeline: Pipeline) -> list[tuple[str, dict[str, Any]]]:
    """The class of each component that the recipe names, and its settings with LensKit's defaults."""
    built = pipeline.config.components
    return [
        (component_class(component) or role, dict(built[role].config or {}))
        for role, component in recipe.pipeline["components"].items()
    ]


def top_lists(
    recipe: Recipe,
    pipeline: Pipeline,
    users: pa.Array,
    length: int,
    hidden: pa.Table | None = None,
    candidates: pa.Table | None = None,
) -> pa.Table:
    """Each user's recommendations, as rows of user, item, rank and, if the pipeline gives one, score.

    No list holds a pair of user and item in `hidden`. Given `candidates`, a list holds only pairs in those.
    """
    items, scores = [], []
    hidden_from, offered_to = _items_by_user(hidden), _items_by_user(candidates)
    with blamed_on(recipe), reproducible(), _signatures_remembered():
        for user in users.to_pylist():
            if offered_to:
                ranked = recommend(pipeline, user, length, ItemList(item_ids=offered_to[user]))
            else:
                ranked = recommend(pipeline, user, length + len(hidden_from.get(user, ())))
            if user in hidden_from:
                ranked = ranked[~np.isin(ranked.ids(), hidden_from[user])]
            items.append(ranked.ids()[:length])
            if len(ranked):
                scores.append(ranked.scores())
        if not scores:
            raise UserError("it recommended nothing to anyone")
    lengths = np.array([len(ranked) for ranked in items])
    owner = np.repeat(np.arange(len(users)), lengths)
    rank = np.arange(1, len(owner) + 1) - (np.cumsum(lengths) - lengths)[owner]
    columns = {
        "user": users.take(owner),
        "item": pa.array(np.concatenate([ranked for ranked in items if len(ranked)])),
        "rank": rank.astype(np.int32),
    }
    if all(score is not None for score in scores):
        score = np.concatenate([score[:length] for score in scores])
        # After a reranker, the scores no longer describe the ranking.
        if np.all((score[1:] <= score[:-1]) | (rank[1:] == 1)):
            columns["score"] = score
    return pa.table(columns)


def _items_by_user(pairs: pa.Table | None) -> dict[Any, np.ndarray]:
    if pairs is None:
        return {}
    grouped = pairs.group_by("user", use_threads=False).aggregate([("item", "list")])
    items = (own.values.to_numpy(zero_copy_only=False) for own in grouped["item_list"])
    return dict(zip(grouped["user"].to_pylist(), items, strict=True))


@contextmanager
def reproducible() -> Iterator[None]:
    """One BLAS and torch thread, since their sums depend on the count. LensKit's own threads do not."""
    ensure_parallel_init()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _signatures_remembered() -> Iterator[None]:
    """LensKit reads each component's type hints again for every user, which is a third of a quick query."""
    known: dict[int, Any] = {}

    def remembered(component: Any, **options: Any) -> Any:
        if id(component) not in known:
            known[id(component)] = component, component_inputs(component, **options)
        return known[id(component)][1]

    with ExitStack() as stack:
        # The runner is private to LensKit, and a version that moves it is only slower.
        with suppress(ImportError, AttributeError):
            stack.enter_context(patch("lenskit.pipeline._runner.component_inputs", remembered))
        yield


@contextmanager
def blamed_on(recipe: Recipe) -> Iterator[None]:
    """Keep LensKit quiet, and report whatever a system's own code raises as that system's fault."""
    logging.getLogger("lenskit").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise UserError(f"System '{recipe.name}': {place}: {fault['msg']}.") from error
    except UserError as error:
        raise UserError(f"System '{recipe.name}': {error}") from error
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise UserError(f"System '{recipe.name}' failed in LensKit with {cause}") from error


def _load_afresh(name: str, source: bytes) -> None:
    """An ordinary import would keep the code from before an edit."""
    module = sys.modules[name] = ModuleType(name)
    exec(compile(source, f"{name}.py", "exec"), vars(module))


def _config_class(name: str) -> Any:
    if not name or name.startswith("@"):
        return None
    try:
        component = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"cannot load '{name}': {error}.") from error
    return component.config_class() if hasattr(component, "config_class") else None


def _fields(settings: Any) -> list[str]:
    return list(getattr(settings, "model_fields", None) or getattr(settings, "__dataclass_fields__", ()))


def _check_config(settings: Any, given: dict[str, Any]) -> None:
    """Most of LensKit's scorers ignore a misspelt key, and would train with the default instead."""
    if getattr(settings, "model_config", {}).get("extra") == "allow":
        return
    try:
        TypeAdapter(settings).validate_python(dict(given), extra="forbid")
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] not in ("extra_forbidden", "unexpected_keyword_argument"):
            raise
        key = str(fault["loc"][-1])
        raise UserError(f"unknown setting '{key}'. {nearest(key, _fields(settings))}") from error
