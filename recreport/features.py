"""The register of features. The core finds each one here by name, and imports none of them itself.

A feature is a folder of this package, with its templates in `templates/NAME`. It may hold these parts:

- `settings`, whose subclass of `Study` adds the feature's settings;
- `hooks`, with any of the functions that `evidence/hooks.py` describes;
- `analyses`, `pages` and `figures`, which are packages like the core's own;
- `commands`, whose `COMMANDS` join the command line.

No feature imports another. What needs two lives in a folder `with_OTHER` of one of them. That folder has
the same parts, and is loaded only while both features are registered.
"""

import pkgutil
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

FEATURES = (
    "exposure",
    "review",
    "causes",
    "uncertainty",
    "designs",
    "simulation",
    "explanations",
    "user_studies",
    "online",
    "logs",
)


def feature_packages() -> Iterator[tuple[str, Path]]:
    """The import name and folder of each registered feature, and of its bridges to the others."""
    for feature in FEATURES:
        for parts in [feature], *([feature, f"with_{other}"] for other in FEATURES):
            if (folder := Path(__file__).parent.joinpath(*parts)).is_dir():
                yield ".".join([__package__, *parts]), folder


@cache
def feature_parts(part: str) -> list[ModuleType]:
    """Import this part, such as "hooks" or "figures.lorenz", of every feature that has it."""
    relative = Path(*part.split("."))
    return [
        import_module(f"{package}.{part}")
        for package, folder in feature_packages()
        if (folder / relative / "__init__.py").exists() or (folder / relative).with_suffix(".py").exists()
    ]


def hooks(name: str) -> list[Callable[..., Any]]:
    """The function of this name from each feature that defines it."""
    return [getattr(module, name) for module in feature_parts("hooks") if hasattr(module, name)]


def import_everywhere(part: str) -> None:
    """Import every module of the core's package of this name and of each feature's, so that they register."""
    for package in import_module(f"{__package__}.{part}"), *feature_parts(part):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
