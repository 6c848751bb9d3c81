"""A system's hyperparameter grid, and the validation split that it is tried on."""

from typing import Any

from recreport.study.training import LensKitSystem, Split, crossed

Choices = dict[str, dict[str, str]]
"""By each setting's label, its hyperparameters' values in words."""


def grid_systems(tested: LensKitSystem) -> tuple[dict[str, LensKitSystem], Choices]:
    """Return a system for each setting of a grid, and each one's choices. The first is the one tested."""
    own = {name: tested.config.get(name, "default") for name in tested.grid}
    systems: dict[str, LensKitSystem] = {}
    choices = {}
    for point in (own, *crossed(tested.grid, "grid points")):
        words = {name: _spelled(value) for name, value in point.items()}
        label = ", ".join(f"{name}={value}" for name, value in words.items())
        config = tested.config if point is own else tested.config | point
        systems.setdefault(label, tested.model_copy(update={"config": config}))
        choices[label] = words
    return systems, choices


def validation_split(split: Split, facts: dict[str, Any]) -> Split:
    """One split of a training set, as like the study's own as it can be."""
    sizes = facts["split"]
    tested = sizes["test_users"] / facts["data"]["users"]
    # A share, since fewer users have enough rows the second time.
    changes = {"users": tested if tested < 1 and (split.users or split.test) else None}
    if split.test:
        changes |= {"method": "random", "holdout": max(1, round(sizes["test_rows"] / sizes["test_users"]))}
    elif split.time is not None:
        changes["holdout"] = min(0.5, round(1 - sizes["train_rows"] / facts["data"]["rows"], 3) or 0.001)
    return split.model_copy(update={"test": None, "time": None, "repetitions": None, "seeds": 1, **changes})


def _spelled(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)
