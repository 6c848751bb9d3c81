"""The protocol paragraph, and the record of each system's settings."""

from dataclasses import dataclass
from functools import cached_property

from recreport.render.page import Page, display
from recreport.render.tables.model import Table


@dataclass(frozen=True)
class GridSearch:
    system: str
    settings: int
    aim: str


@dataclass(frozen=True)
class DataProtocol:
    """How the systems were evaluated on one data set."""

    dataset: str
    sentences: list[str]
    """On the data and its split."""
    fingerprint: str
    """Empty for a split that was made elsewhere."""
    systems: list[str]
    sampled: list[str]
    """The systems whose lists rank sampled candidates."""
    is_sampling_stated: bool
    negatives: int | None
    grids: list[GridSearch]
    is_refitted: bool
    """Whether a grid's winner was trained again with the rows on which it had been chosen."""
    threshold: float | None
    filters_seen: bool
    metrics: list[str]
    is_paired: bool
    records: dict[str, dict[str, str]]
    """By system and heading: its settings, search space and so on, in words."""


@dataclass(frozen=True)
class ProtocolFacts:
    parts: list[DataProtocol]
    version: str


class ProtocolPage(Page[ProtocolFacts], section="protocol"):
    @property
    def has_several(self) -> bool:
        return len(self.facts.parts) > 1

    @property
    def sampled(self) -> DataProtocol | None:
        """The part to warn of on page one. Each of several data sets gives its own warning."""
        return next((part for part in self.facts.parts if part.sampled and not self.by_dataset), None)

    @cached_property
    def shared_metrics(self) -> list[str]:
        """The metrics, if every data set has the same; else empty."""
        first = self.facts.parts[0].metrics
        return first if all(part.metrics == first for part in self.facts.parts) else []

    @property
    def is_paired(self) -> bool:
        return len(self.study.systems) != 1 and all(part.is_paired for part in self.facts.parts)

    @display
    def systems(self) -> Table | None:
        datasets: dict[tuple[str, str, str], list[str]] = {}
        for system in dict.fromkeys(system for part in self.facts.parts for system in part.records):
            for part in self.facts.parts:
                for heading, text in part.records.get(system, {}).items():
                    datasets.setdefault((system, heading, text), []).append(part.dataset)
        lines = [
            [system, heading if len(on) == len(self.facts.parts) else f"{heading} ({', '.join(on)})", text]
            for (system, heading, text), on in datasets.items()
        ]
        caption = (
            "Each system on record. LensKit settings, grids and winners are as they were run. "
            "Anything else is as the author declares it."
        )
        return self.text_table("systems-on-record", ["System", "Entry", "Value"], lines, caption=caption)
