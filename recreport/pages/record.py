"""The closing appendices: how the results were computed, and from what."""

from dataclasses import dataclass
from functools import cached_property

from recreport.render.page import Page, display
from recreport.render.tables.model import Table


@dataclass(frozen=True)
class MethodFacts:
    notation: str
    """The symbols of the ranking metrics' formulas, as Markdown; "" in a study with no lists."""


@dataclass(frozen=True)
class Definition:
    """What the measures with these labels have in common."""

    labels: list[str]
    meaning: str
    formula: str
    reference: str


class MethodsPage(Page[MethodFacts], section="methods"):
    @cached_property
    def definitions(self) -> list[Definition]:
        labels: dict[tuple[str, str, str], list[str]] = {}
        for measure in self.results.measures.values():
            if measure.meaning:
                labels.setdefault((measure.meaning, measure.formula, measure.reference), []).append(
                    measure.label
                )
        return [Definition(alike, *shared) for shared, alike in labels.items()]

    @display
    def left_out(self) -> Table | None:
        header, lines = ["Analysis", "What would unlock it"], list(self.results.skipped.items())
        return self.text_table("left-out", header, lines, caption="Analyses that were left out.")


@dataclass(frozen=True)
class ProvenanceFacts:
    settings: dict[str, str]
    inputs: dict[str, str]
    """Each input's SHA-256."""
    versions: dict[str, str]


class ProvenancePage(Page[ProvenanceFacts], section="provenance"):
    quotes_the_study = True

    @property
    def versions(self) -> list[str]:
        return [f"{library} {version}" for library, version in self.facts.versions.items()]

    @display
    def settings(self) -> Table | None:
        lines, caption = list(self.facts.settings.items()), "The settings. All others have their defaults."
        return self.text_table("settings", ["Setting", "Value"], lines, caption=caption)

    @display
    def inputs(self) -> Table | None:
        lines = list(self.facts.inputs.items())
        return self.text_table("inputs", ["Input", "SHA-256"], lines, caption="The input files.")
