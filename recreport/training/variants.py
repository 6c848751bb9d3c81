"""The studies that a study's `designs` and its systems' grids stand for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from recreport.errors import UserError
from recreport.study import Study
from recreport.study.training import Data, LensKitSystem, Split, crossed
from recreport.training.methods import moment, share_or_count

if TYPE_CHECKING:
    from recreport.training.preparing import Prepared


@dataclass(frozen=True)
class Variant:
    choices: dict[str, str]
    """What sets this variant apart, in words: {"split": "last 5", "threshold": "4"}."""
    study: Study

    @property
    def label(self) -> str:
        return ", ".join(f"{name}={choice}" for name, choice in self.choices.items())


def design_variants(study: Study) -> list[Variant]:
    """The study's own design, then each other one. Only the choices that vary are named."""
    own = study.split or (Split.model_validate({}) if study.data else None)
    if study.scores is not None:
        raise UserError(
            "'designs' needs lists, since scores that were measured elsewhere cannot be measured again."
        )
    if any(other.split for other in study.designs) and not trains_all(study):
        raise UserError("A design with another split needs 'data', and LensKit systems to train on it.")
    designs = [(own, study.threshold)]
    for other in study.designs:
        design = (other.split or own, study.threshold if other.threshold is None else other.threshold)
        if design not in designs:
            designs.append(design)
    words = [
        {"split": short_name(split) if split else "", "threshold": "any" if least is None else f"{least:g}"}
        for split, least in designs
    ]
    varying = [name for name in words[0] if len({choices[name] for choices in words}) > 1]
    variants = [
        Variant({name: choices[name] for name in varying}, _with(study, split=split, threshold=least))
        for choices, (split, least) in zip(words, designs, strict=True)
    ]
    if len({variant.label for variant in variants}) < len(variants):
        raise UserError("Two designs have files of test rows with one name. Rename one of them.")
    return variants


def trains_all(study: Study) -> bool:
    return isinstance(study.systems, dict) and 0 < len(study.systems) == len(study.trained_systems)


def short_name(split: Split) -> str:
    amount = share_or_count(split.holdout)
    if split.test:
        name = split.test.label
    elif split.method == "time":
        name = f"latest {amount} of all" if split.time is None else f"from {moment(split.time)}"
    else:
        name = f"{split.method} {amount}"
    details = {
        "users": split.users and share_or_count(split.users),
        "stratify": split.stratify,
        "min-train": None if split.min_train == 1 else str(split.min_train),
        "repetitions": split.repetitions,
        "seeds": split.seeds > 1 and split.seeds,
    }
    told = "; ".join(f"{key} {value}" for key, value in details.items() if value)
    return f"{name} ({told})" if told else name


def grid_study(study: Study, prepared: "Prepared", system: str) -> tuple[Study, dict[str, dict[str, str]]]:
    """One system's settings as the systems of a study on validation data, and each one's choices.

    The first is the system as tested. The data is the first training set, so it holds no row of that test.
    """
    tested = study.trained_systems[system]
    own = {name: tested.config.get(name, "default") for name in tested.grid}
    systems: dict[str, LensKitSystem] = {}
    choices = {}
    for point in (own, *crossed(tested.grid, "grid points")):
        words = {name: _spelled(value) for name, value in point.items()}
        label = ", ".join(f"{name}={value}" for name, value in words.items())
        config = tested.config if point is own else tested.config | point
        systems.setdefault(label, tested.model_copy(update={"config": config}))
        choices[label] = words
    data = Data.model_validate({"source": next(iter(prepared.scenarios.values())).train})
    split = validation_split(study.split or Split.model_validate({}), prepared.facts)
    changes = {"users": prepared.users, "items": prepared.items, "baseline": None, "comparisons": "baseline"}
    return _with(study, data=data, split=split, systems=systems, **changes), choices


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


def _with(study: Study, **changes: Any) -> Study:
    """A variant is judged on the primary metric alone, and has no variants of its own."""
    systems = changes.pop("systems", study.systems)
    if isinstance(systems, dict):
        systems = {
            name: system.model_copy(update={"grid": {}}) if isinstance(system, LensKitSystem) else system
            for name, system in systems.items()
        }
    return study.model_copy(
        update={"metrics": study.metrics[:1], "designs": [], "systems": systems, **changes}
    )
