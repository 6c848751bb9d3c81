"""From a system's settings to the configuration of a LensKit pipeline, without loading LensKit."""

import copy
import re
import tomllib
from dataclasses import dataclass
from importlib import util
from pathlib import Path
from typing import Any

import yaml

from recreport.errors import UserError, nearest
from recreport.study.provenance import training_device
from recreport.study.training import LensKitSystem
from recreport.support.cache import content_digest, digest, files_under, versions
from recreport.support.local_code import local_code_digest

LIBRARIES = ("lenskit", "torch", "numpy", "scipy")
_IMPLICIT = {"feedback": "implicit"}
SHORT_NAMES: dict[str, tuple[str, dict[str, Any]]] = {
    "popular": ("lenskit.basic.PopScorer", {"score": "count"}),
    "random": ("lenskit.basic.PopScorer", {}),
    "bias": ("lenskit.basic.BiasScorer", {}),
    "item-knn": ("lenskit.knn.ItemKNNScorer", _IMPLICIT),
    "user-knn": ("lenskit.knn.UserKNNScorer", _IMPLICIT),
    "ease": ("lenskit.knn.EASEScorer", {}),
    "slim": ("lenskit.knn.SLIMScorer", {}),
    "implicit-mf": ("lenskit.als.ImplicitMFScorer", {}),
    "biased-mf": ("lenskit.als.BiasedMFScorer", {}),
    "bpr": ("lenskit.flexmf.FlexMFImplicitScorer", {"preset": "bpr"}),
    "warp": ("lenskit.flexmf.FlexMFImplicitScorer", {"preset": "warp"}),
    "lightgcn": ("lenskit.flexmf.FlexMFImplicitScorer", {"preset": "lightgcn"}),
}
_SPELLINGS = {name.replace("-", ""): name for name in SHORT_NAMES} | {
    "pop": "popular",
    "mostpop": "popular",
    "popularity": "popular",
    "iknn": "item-knn",
    "uknn": "user-knn",
    "ials": "implicit-mf",
}


@dataclass(frozen=True)
class Recipe:
    """All that a worker needs to build one system."""

    name: str
    pipeline: dict[str, Any]
    module: tuple[str, bytes] | None
    """The name and source of the study's own module."""
    code: str
    """A key for the code that the pipeline runs, and the device that it runs on."""
    device: str


def recipe_for(name: str, system: LensKitSystem) -> Recipe:
    if "lenskit" not in versions(*LIBRARIES):
        raise UserError(
            "Training needs LensKit, on Python 3.12.5 or later: pip install 'lenskit>=2026.4,<2027'"
        )
    file = system.file.path if system.file else None
    module = file if file and file.suffix == ".py" else None
    if isinstance(system.lenskit, dict):
        pipeline = copy.deepcopy(system.lenskit)
    elif file and not module:
        pipeline = _read_pipeline(file)
    else:
        pipeline = _top_n(name, system.lenskit)
    components = pipeline.get("components")
    if not isinstance(components, dict) or not all(isinstance(part, dict) for part in components.values()):
        raise UserError(f"System '{name}': a pipeline needs 'components', each with a class and a config.")
    if system.config:
        if "scorer" not in components:
            raise UserError(f"System '{name}': 'config' is for the scorer, and this pipeline has none.")
        components["scorer"]["config"] = (components["scorer"].get("config") or {}) | system.config
    packages = {re.split(r"[.:]", component_class(part))[0] for part in components.values()}
    foreign = sorted(package for package in packages - {"lenskit"} if package.isidentifier())
    imported = [package for package in foreign if not (module and package == module.stem)]
    code = digest(
        versions(*LIBRARIES),
        training_device(),
        [_package_digest(package) for package in imported],
        local_code_digest([module] if module else [], imported),
    )
    source = (module.stem, module.read_bytes()) if module else None
    return Recipe(name, pipeline, source, code, training_device())


def component_class(component: dict[str, Any]) -> str:
    return str(component.get("class") or component.get("code") or "")


def _top_n(name: str, scorer: str) -> dict[str, Any]:
    components: dict[str, Any] = {"scorer": {"class": scorer}}
    if not re.search(r"[.:]", scorer):
        short = _SPELLINGS.get(re.sub(r"[-_ ]|scorer$", "", scorer.lower()))
        if short is None:
            raise UserError(
                f"System '{name}': no LensKit scorer is called '{scorer}'. {nearest(scorer, SHORT_NAMES)}"
            )
        components["scorer"] = {"class": SHORT_NAMES[short][0], "config": dict(SHORT_NAMES[short][1])}
        if short == "random":
            components["ranker"] = {"class": "lenskit.basic.RandomSelector"}
    return {"options": {"base": "std:topn"}, "components": components}


def _read_pipeline(file: Path) -> dict[str, Any]:
    parse = tomllib.loads if file.suffix.lower() == ".toml" else yaml.safe_load
    try:
        pipeline = parse(file.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read the pipeline in {file.name}: {str(error).splitlines()[0]}") from None
    return pipeline if isinstance(pipeline, dict) else {}


def _package_digest(package: str) -> str:
    """Edits to a scorer under development change no version number, so its source is the key."""
    found = util.find_spec(package) if package != "__main__" else None
    if found is None:
        return ""
    roots = found.submodule_search_locations or [found.origin or ""]
    sources = [file for root in roots for file in files_under(Path(root)) if file.suffix == ".py"]
    return digest([content_digest(file) for file in sources])
