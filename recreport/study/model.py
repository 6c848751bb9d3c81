"""A study's settings: the `recreport:` block of its front matter."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    PrivateAttr,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from recreport.errors import nearest
from recreport.study.base import (
    Allocation,
    BlankOutcomes,
    Groupings,
    Name,
    Names,
    Settings,
    Share,
    as_list,
    refuse_both_directions,
    walk,
)
from recreport.study.paper import MainTable
from recreport.study.policy import Policy
from recreport.study.protocol import Bins, Filters, Sampled, SystemRecord
from recreport.study.source import EVERY_RUN, FILES_WITH_FLAGS, Source, systems_form
from recreport.study.training import Data, LensKitSystem, Split
from recreport.support import limits

SCHEDULER_VARIABLE = "RECREPORT_SCHEDULER"
THREATS = (
    "sample-ratio",
    "changing-split",
    "several-arms",
    "lost-data",
    "uneven-windows",
    "reversing-effect",
    "extreme-users",
    "assigned-in-clusters",
    "leaked-truth",
    "missing-lists",
    "missing-scores",
    "uneven-truth",
    "late-truth",
    "stale-lists",
    "copied-runs",
    "cut-lists",
    "repeated-items",
    "tied-scores",
    "different-candidates",
    "other-split",
    "wrong-lists",
    "identical-systems",
    "logged-clicks",
    "poor-overlap",
    "missing-impressions",
    "shared-responses",
    "position-bias",
    "unbalanced-covariate",
    "reversed-judge",
    "self-judging",
    "mismatched-explanations",
    "failure-codes",
    "cancelled-orders",
    "different-scales",
    "doubled-counts",
    "uneven-response",
    "uneven-assignment",
    "careless-raters",
    "self-selection",
)


def _system_form(value: Any) -> str:
    trained = isinstance(value, LensKitSystem) or (isinstance(value, dict) and "lenskit" in value)
    return "<trained>" if trained else "<policy>" if Policy.is_meant(value) else "<lists>"


# Tags in angle brackets are left out of error messages.
System = Annotated[
    Annotated[LensKitSystem, Tag("<trained>")]
    | Annotated[Policy, Tag("<policy>")]
    | Annotated[Source, Tag("<lists>")],
    Discriminator(_system_form),
]
Systems = Annotated[
    Annotated[dict[Name, System], Tag("<named>")] | Annotated[Source, Tag("<one>")],
    Discriminator(systems_form),
]
Sources = Annotated[list[Source], BeforeValidator(as_list)]
Percentiles = Annotated[list[Annotated[float, Field(gt=0, lt=100)]], BeforeValidator(as_list)]


class Study(Settings):
    """The core's settings. Each feature adds its own in a subclass, and `complete.py` joins those."""

    truth: Source | None = Field(
        None, description="The held-out interactions: user, item and optional grade."
    )
    train: Source | None = Field(None, description="The interactions that the systems were trained on.")
    users: Source | None = Field(None, description="A row of attributes for each user.")
    items: Source | None = Field(None, description="A row of attributes for each item: the catalogue.")
    requests: Source | None = Field(None, description="A row of attributes for each request.")
    systems: Systems = Field(
        {}, description="Each system's lists or LensKit scorer by name, or one file with a system column."
    )
    scores: Source | None = Field(None, description="Values measured elsewhere, in place of lists.")
    data: Data | None = Field(None, description="Interactions to split and train on, in place of `truth`.")
    prepare: Filters | None = Field(None, description="How to filter `data` before it is split.")
    split: Split | None = Field(None, description="How to hold out test rows from `data`.")
    fingerprint: Names = Field(
        [], description="What `recreport split` printed for the split on which outside lists were made."
    )
    sampled: Sampled = Field(
        False,
        description="True if the lists rank [sampled candidates](training.md#sampled-candidates), "
        "or a file of those.",
    )
    about: dict[Name, SystemRecord] = Field(
        {}, description="By system, its hyperparameters, search space, commit and cost, for the record."
    )
    list_length: int = Field(
        100, ge=1, le=limits.LIST_LENGTH, description="How many items a trained system recommends."
    )

    datasets: dict[Name, Any] = Field(
        {},
        description="[Several data sets](datasets.md) by name, each with its own settings.",
    )
    """Once loaded, each value is that data set's whole `Study`."""
    dataset: Name | None = Field(
        None, description="The data set's name. Files with a `dataset` column are read for it alone."
    )

    simulated: bool = Field(False, description="Say on page one that the input files are not real data.")

    baseline: Name | None = Field(
        None, description="The system to compare with; by default the first, or an evident control."
    )
    proposed: Name | None = Field(
        None,
        description="The method that the report is about. The baseline is then by default the strongest.",
    )
    ablations: Names = Field([], description="The systems that are the proposed one with a part taken out.")
    sensitivity: dict[Name, dict[Name, Name]] = Field(
        {}, description="For each parameter, the system at each value: `{size: {32: Small, 64: Ours}}`."
    )
    table: MainTable | None = Field(None, description="How the paper's main table prints its means.")
    comparisons: Literal["baseline", "all"] = Field(
        "baseline", description="Which pairs of systems to compare."
    )
    paired: bool = Field(True, description="False when the systems are A/B arms, each with its own users.")
    metrics: Names = Field(
        ["rbp", "ndcg@10", "rr"],
        min_length=1,
        description="What to measure. The first is the primary metric.",
    )
    higher_is_better: Names = Field([], description="The measures for which higher is better.")
    lower_is_better: Names = Field([], description="The measures for which lower is better.")
    cutoff: int | None = Field(None, ge=1, description="The cutoff for metrics that name none.")
    threshold: float | None = Field(
        None, description="The lowest grade that counts as relevant; by default any above 0 does."
    )
    ties: Literal["random", "written"] | None = Field(
        None, description="How to order items with equal scores: `random` or `written`."
    )
    patience: Share = Field(0.8, description="The browsing model's chance of looking at the next item.")
    filter_seen: bool = Field(False, description="Drop each user's training items from their lists.")

    user_groups: Groupings = Field(
        [], description="User attributes to group by. `[gender, age]` within the list crosses two."
    )
    request_groups: Groupings = Field([], description="Request attributes to break down by.")
    bins: Bins = Field(default_factory=Bins, description="Where to cut user activity and item popularity.")
    min_group_size: int = Field(
        10, ge=1, description="Smaller groups are merged; a smaller study gets no report."
    )

    percentiles: Percentiles = Field(
        [10, 90], max_length=9, description="The percentiles to show beside the median."
    )
    confidence: Share = Field(0.95, description="The level of every interval; tests use 1 minus this.")
    correction: Literal["holm", "bonferroni", "bh", "none"] = Field(
        "holm", description="How p-values are adjusted within a family of claims."
    )
    accept: dict[str, Name] = Field(
        {},
        description="Threats that should not withhold a verdict, each with a reason that the report prints.",
    )
    resamples: int = Field(
        10_000, ge=100, le=limits.RESAMPLES, description="How many draws the resampling methods make."
    )
    tie_margin: float = Field(
        0.001, ge=0, description="A user whose score moves no more than this is neither helped nor hurt."
    )
    risk_alpha: float = Field(1.0, ge=0, description="The extra weight that URisk and TRisk give to losses.")
    seed: int = Field(42, ge=0, description="The source of all randomness.")

    allocation: Allocation = Field({}, description="With `paired: false`, each arm's planned share of users.")
    blank_outcomes: BlankOutcomes = Field(
        {}, description="In an experiment, whether a blank is `zero` or `missing`: for all, or by outcome."
    )

    plugins: Sources = Field([], description="Python files that register your own metrics or sections.")
    export_per_user: bool = Field(False, description="Add per-user.csv, with user ids, to the supplement.")
    # The rest change no number, so they stay out of provenance and of the results' cache key.
    sections: Names | None = Field(None, exclude=True, description="The sections to show, in order.")
    labels: dict[Name, Name] = Field(
        {}, exclude=True, description="How a report prints a metric, a system or a group such as `age=56`."
    )
    templates: dict[Name, Source] = Field({}, exclude=True, description="Your own template for a section.")
    notebooks: dict[Name, Source] = Field(
        {}, exclude=True, description="Your own notebooks, each a section under the given title."
    )
    scheduler: str | None = Field(None, exclude=True, description="The address of a Dask scheduler.")

    _has_unlisted_datasets: bool = PrivateAttr(False)
    _written: tuple[dict[str, Any], Path] | None = PrivateAttr(None)

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if scheduler := os.environ.get(SCHEDULER_VARIABLE):
            value = value | {"scheduler": scheduler}
        # A key left blank means its default.
        return {key: setting for key, setting in value.items() if setting is not None}

    @field_validator("accept", mode="before")
    @classmethod
    def _named_with_reasons(cls, given: Any) -> dict[str, Any]:
        reasons = given if isinstance(given, dict) else dict.fromkeys(map(str, as_list(given)))
        reasons = {str(name).lower().replace("_", "-"): reason for name, reason in reasons.items()}
        for name, reason in reasons.items():
            if name not in THREATS:
                raise ValueError(f"there is no threat '{name}'. {nearest(name, THREATS)}")
            if not isinstance(reason, str) or not reason.strip():
                raise ValueError(f'give the reason, which the report prints: `accept: {{{name}: "..."}}`')
        return reasons

    @field_validator("metrics")
    @classmethod
    def _parted_at_commas(cls, names: list[str], info: ValidationInfo) -> list[str]:
        """YAML cuts `[ndcg(gain=binary, shift=1)]` at its comma, and leaves `ndcg, rr` whole.

        A bare number is a further cutoff of the metric before it, as in `ndcg@5,10,20`.
        """
        if info.data.get("scores"):
            parts = [part for name in names for part in re.split(r"(?<=\d),(?= *\d[\d, ]*$)", name)]
        else:
            parts = re.split(r",(?![^(]*\))", ",".join(names))
        metrics: list[str] = []
        for part in map(str.strip, parts):
            is_cutoff = part.isdecimal() and metrics and re.search(r"@\d+", metrics[-1])
            metrics.append(re.sub(r"@\d+", f"@{part}", metrics[-1]) if is_cutoff else part)
        return metrics

    @model_validator(mode="after")
    def _coherent(self, info: ValidationInfo) -> Self:
        refuse_both_directions(self.higher_is_better, self.lower_is_better)
        given = [key for key in ("truth", "data", "scores") if getattr(self, key) is not None]
        if len(given) > 1:
            raise ValueError(f"give one of '{given[0]}' and '{given[1]}', not both")
        if not self.evidence_settings:
            raise ValueError("the study has no evidence: give 'truth' and 'systems', 'data' or 'scores'")
        if not given and not self.datasets and "metrics" in self.model_fields_set:
            raise ValueError("'metrics' is for ranked lists. Explanations get every measure that they allow")
        named = self.systems.values() if isinstance(self.systems, dict) else ()
        if any(isinstance(system, Policy) for system in named) and not self.weighs_a_log:
            raise ValueError("a system that is `logged`, or a column, needs 'log' in place of 'truth'")
        if self.systems and not given and not self.weighs_a_log:
            raise ValueError("'truth' is missing: give the held-out rows that the lists are scored on")
        if (
            given
            and self.scores is None
            and not self.systems
            and (info.context or {}).get("needs_lists", True)
        ):
            raise ValueError("'systems' is missing: name each system and its lists")
        if self.scores is not None and self.systems:
            raise ValueError("'scores' names its own systems, so leave 'systems' out")
        if self.data is None and (self.split is not None or self.trained_systems):
            raise ValueError("'split' and LensKit systems need 'data', the interactions to train on")
        if self.data is not None and self.train is not None:
            raise ValueError("the training set is what 'split' leaves of 'data', so leave 'train' out")
        if isinstance(self.systems, dict) and self.systems:
            limits.refuse_over(len(self.systems), limits.SYSTEMS, "systems")
            if self.baseline is not None and self.baseline not in self.systems and not self.dataset:
                raise ValueError(
                    f"baseline '{self.baseline}' is no system. {nearest(self.baseline, self.systems)}"
                )
        return self

    @model_validator(mode="after")
    def _one_proposed(self) -> Self:
        if self.proposed is None and self.ablations:
            raise ValueError("'ablations' needs 'proposed', the full model that they are compared with")
        if self.proposed is not None and self.proposed in (self.baseline, *self.ablations):
            raise ValueError(f"'{self.proposed}' is the proposed method, so it is no baseline or ablation")
        return self

    @model_validator(mode="after")
    def _protocol_has_its_data(self) -> Self:
        for name in ("prepare", "fingerprint"):
            if getattr(self, name) and (self.truth or self.scores):
                raise ValueError(f"'{name}' is for `data` that is split here, not for a given split")
        if self.bins.popularity and self.truth and not self.train:
            raise ValueError("bins.popularity needs 'train', in which items are counted")
        if self.sampled and self.data and self.trained_systems:
            raise ValueError("for LensKit systems, set `split: {negatives: N}` in place of 'sampled'")
        return self

    @model_validator(mode="after")
    def _tell_sources_their_flags(self) -> Self:
        runs = self.systems if isinstance(self.systems, dict) else {EVERY_RUN: self.systems}
        for name, source in [*((key, getattr(self, key)) for key in FILES_WITH_FLAGS), *runs.items()]:
            if isinstance(source, Source):
                source.give_as(name)
        return self

    @classmethod
    def of(cls, study: "Study") -> Self:
        """The same study, typed as having the settings of the feature whose subclass this is."""
        assert isinstance(study, cls), f"the feature of {cls.__name__} is not registered"
        return study

    @property
    def judges_latest_period(self) -> bool:
        """Whether a decision would rest on the latest period alone, if there were periods."""
        return False

    @property
    def evidence_settings(self) -> list[str]:
        """The settings that give something to report on. A feature with evidence of its own extends this."""
        return [name for name in ("truth", "data", "scores", "datasets") if getattr(self, name)]

    @property
    def dataset_studies(self) -> dict[str, "Study"]:
        """The whole study of each data set that the settings name; empty if they name none."""
        return self.datasets

    @property
    def own_variants(self) -> list[str]:
        """The ablations and other settings of the proposed method, which do not count as baselines."""
        swept = [system for systems in self.sensitivity.values() for system in systems.values()]
        named = dict.fromkeys([*self.ablations, *swept]) if self.proposed else {}
        return [system for system in named if system not in (self.proposed, self.baseline)]

    @property
    def weighs_a_log(self) -> bool:
        """Whether the systems are judged on an impression log. The feature that reads one says so."""
        return False

    @property
    def grouped_evidence(self) -> list[str]:
        """The settings whose evidence `user-groups` breaks down. A feature may extend this."""
        return [name for name in ("systems", "scores") if getattr(self, name)]

    def has_evidence_besides(self, setting: str) -> bool:
        """Return whether the study would have something to report on without this setting."""
        return any(name != setting for name in self.evidence_settings)

    @property
    def may_change_unseen(self) -> bool:
        """Whether results could depend on files that the study does not name, and so cannot be reused."""
        return False

    @property
    def code_modules(self) -> list[str]:
        """The users' own code that the study names by import path. A feature that runs some extends this."""
        return []

    @property
    def trained_systems(self) -> dict[str, LensKitSystem]:
        named = self.systems if isinstance(self.systems, dict) else {}
        return {name: system for name, system in named.items() if isinstance(system, LensKitSystem)}

    @property
    def trains_all(self) -> bool:
        """Whether every system is trained here, so that none is tied to one split."""
        return isinstance(self.systems, dict) and 0 < len(self.systems) == len(self.trained_systems)

    def variant(self, **changes: Any) -> Self:
        """Return this study with other settings. A variant has only the primary metric, and no variants."""
        return self.model_copy(update={"metrics": self.metrics[:1], **changes})

    @property
    def template_paths(self) -> dict[str, Path]:
        return {name: source.path for name, source in self.templates.items() if source.path}

    def paths(self, settings: Iterable[str] | None = None) -> list[Path]:
        """The files and folders that these settings name, in order and with repeats; by default, all."""
        values = [getattr(self, name) for name in settings or type(self).model_fields]
        return [file for part in walk(values) if isinstance(part, Source) for file in part.files]

    @property
    def evidence_paths(self) -> list[Path]:
        """The paths that the numbers depend on."""
        return self.paths(name for name, field in type(self).model_fields.items() if not field.exclude)
