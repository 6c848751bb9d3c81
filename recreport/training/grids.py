"""A system's hyperparameter grid, and the study on validation data in which it is tried."""

from recreport.study import Study
from recreport.study.training import Data, LensKitSystem, Split, crossed, spelled
from recreport.training.dataset import StoredData, source_at
from recreport.training.stored_splits import StoredSplit

Choices = dict[str, dict[str, str]]
"""By each setting's label, its hyperparameters' values in words."""
Winners = dict[str, dict[str, str]]
"""By system and then by the name of a split, the label of the setting that won on its validation rows."""


def grid_systems(tuned: LensKitSystem) -> tuple[dict[str, LensKitSystem], Choices]:
    """Return a system for each setting of a grid, and each one's choices."""
    systems: dict[str, LensKitSystem] = {}
    choices = {}
    for point in crossed(tuned.grid, "grid points"):
        words = {name: spelled(value) for name, value in point.items()}
        label = ", ".join(f"{name}={value}" for name, value in words.items())
        systems.setdefault(label, tuned.model_copy(update={"config": tuned.config | point, "grid": {}}))
        choices[label] = words
    return systems, choices


def grid_study(study: Study, dataset: StoredData, stored: StoredSplit, system: str) -> Study:
    """Return a study whose systems are one system's settings, and whose data has no test row of `stored`."""
    return study.variant(
        data=Data.model_validate({"source": source_at(stored.known)}),
        split=_validation_split(study.split or Split.model_validate({}), dataset, stored),
        systems=grid_systems(study.trained_systems[system])[0],
        users=study.users or dataset.attributes("users"),
        items=study.items or dataset.attributes("items"),
        prepare=None,
        fingerprint=[],
        about={},
        proposed=None,
        ablations=[],
        sensitivity={},
        dataset=None,
        baseline=None,
        comparisons="baseline",
    )


def _validation_split(split: Split, dataset: StoredData, stored: StoredSplit) -> Split:
    """The split's own validation rows, or else one split of its training set, as like it as can be."""
    if file := stored.parts.get("validation"):
        return Split.model_validate({"test": source_at(file), "negatives": split.negatives})
    sizes = stored.facts
    tested = sizes["test_users"] / dataset.facts["users"]
    # A share, since fewer users have enough rows the second time.
    changes = {"users": tested if tested < 1 and (split.users or split.test) else None}
    if split.test:
        changes |= {"method": "random", "holdout": max(1, round(sizes["test_rows"] / sizes["test_users"]))}
    elif split.time is not None:
        changes["holdout"] = min(0.5, round(1 - sizes["train_rows"] / dataset.facts["rows"], 3) or 0.001)
    return split.model_copy(update={"test": None, "time": None, "repetitions": None, "seeds": 1, **changes})
