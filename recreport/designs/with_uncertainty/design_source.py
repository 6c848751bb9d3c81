"""Weighs the study's findings against its other designs, for the robustness section."""

from dataclasses import dataclass, field

from recreport.analyses.findings import Findings
from recreport.evidence.gathering import Evidence
from recreport.uncertainty.analyses.headlines import add_source
from recreport.uncertainty.analyses.variations import Variations, observe
from recreport.uncertainty.quantities import Outcome


@dataclass
class DesignSource:
    """Keeps only each design's outcome, so that its evidence can be freed."""

    outcomes: list[Outcome] = field(default_factory=list)

    def add_design(self, run: Evidence) -> None:
        self.outcomes.append(observe(run))

    def report(self, evidence: Evidence, out: Findings) -> None:
        """Add the share of the designs under which each of the study's findings holds."""
        add_source(evidence, out, Variations.of("design", self.outcomes))
