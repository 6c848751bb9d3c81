"""What a set of observations is about: its systems, measures and groups."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Outline:
    """What the shared tables and sentences need to know. It is empty where there are no observations."""

    unit: str = ""
    """What one observation is, in the singular: "user", "request" or "explanation"."""
    metrics: list[str] = field(default_factory=list)
    primary: str = ""
    systems: list[str] = field(default_factory=list)
    """In the order that tables list them."""
    ranked: list[str] = field(default_factory=list)
    """By their mean on the primary measure, best first."""
    baseline: str = ""
    candidates: list[str] = field(default_factory=list)
    """The systems other than the baseline, best first; or only the proposed one."""
    featured: list[str] = field(default_factory=list)
    """The baseline and the best few, which are all that figures draw."""
    paired: bool = True
    is_weighted: bool = False
    """Whether the values are weighted outcomes, which have means but no distribution to show."""
    groups: dict[str, list[str]] = field(default_factory=dict)
    """The labels of each grouping's groups."""
    is_proxy: bool = False
    """Whether its measures only stand in for what people would say or do, as ROUGE does."""

    @property
    def lead(self) -> str:
        """The best candidate, or "" if the baseline is alone."""
        return self.candidates[0] if self.candidates else ""

    def labels(self, groupings: list[str] | None = None) -> list[str]:
        """The groups of these groupings, by default of all."""
        return [
            label for name in (self.groups if groupings is None else groupings) for label in self.groups[name]
        ]


@dataclass(frozen=True)
class StudyOutline(Outline):
    """The outline of the study's lists or scores, with the settings that every section's wording uses."""

    confidence: float = 0.95
    correction: str = "holm"
    min_group_size: int = 10
    patience: float = 0.8
    percentiles: list[float] = field(default_factory=list)
    resamples: int = 0
    risk_alpha: float = 1.0
    seed: int = 0
    threshold: float | None = None
    tie_margin: float = 0.0
