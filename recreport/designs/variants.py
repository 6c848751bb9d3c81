"""The studies that a study's `designs` stand for."""

from dataclasses import dataclass

from recreport.data import Scenario
from recreport.designs.settings import DesignStudy
from recreport.errors import UserError
from recreport.study import Study
from recreport.study.training import Split
from recreport.training.methods import moment, share_or_count


@dataclass(frozen=True)
class Variant:
    """A study under one design."""

    choices: dict[str, str]
    """What sets this variant apart, in words: {"split": "last 5", "threshold": "4"}."""
    study: Study

    @property
    def label(self) -> str:
        return Scenario(design=tuple(self.choices.items())).label


def design_variants(study: Study) -> list[Variant]:
    """Return the study's own design, then each other one. Only the choices that vary are named."""
    others = DesignStudy.of(study).designs
    own = study.split or (Split.model_validate({}) if study.data else None)
    if study.scores is not None or study.weighs_a_log:
        raise UserError(
            "'designs' needs lists, since scores that were measured elsewhere cannot be measured again."
        )
    if any(other.split for other in others) and not study.trains_all:
        raise UserError("A design with another split needs 'data', and LensKit systems to train on it.")
    designs = [(own, study.threshold)]
    for other in others:
        design = (other.split or own, study.threshold if other.threshold is None else other.threshold)
        if design not in designs:
            designs.append(design)
    words = [
        {"split": short_name(split) if split else "", "threshold": "any" if least is None else f"{least:g}"}
        for split, least in designs
    ]
    varying = [name for name in words[0] if len({choices[name] for choices in words}) > 1]
    variants = [
        Variant(
            {name: choices[name] for name in varying},
            study.variant(
                split=split, threshold=least, fingerprint=study.fingerprint if split == own else []
            ),
        )
        for choices, (split, least) in zip(words, designs, strict=True)
    ]
    if len({variant.label for variant in variants}) < len(variants):
        raise UserError("Two designs have files of test rows with one name. Rename one of them.")
    return variants


def short_name(split: Split) -> str:
    """Return a split in a few words, such as "last 5 (repetitions 3)"."""
    amount = share_or_count(split.holdout)
    if split.test:
        name = split.test.label
    elif split.method == "time":
        name = f"latest {amount} of all" if split.time is None else f"from {moment(split.time)}"
    else:
        name = f"{split.method} {amount}"
    details = {
        "validation": split.validation and share_or_count(split.validation),
        "negatives": split.negatives,
        "users": split.users and share_or_count(split.users),
        "stratify": split.stratify,
        "min-train": None if split.min_train == 1 else str(split.min_train),
        "repetitions": split.repetitions,
        "seeds": split.seeds > 1 and split.seeds,
    }
    told = "; ".join(f"{key} {value}" for key, value in details.items() if value)
    return f"{name} ({told})" if told else name
