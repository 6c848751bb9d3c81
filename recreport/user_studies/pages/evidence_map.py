"""The section that maps the study's evidence onto the purposes of an explanation."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from recreport.render.page import Page, display
from recreport.render.tables.model import Table
from recreport.user_studies.pages.placing import appendix_of
from recreport.user_studies.pages.user_study import UserStudyFacts

Method = Literal["cases", "measures", "raters", "online"]


class Purpose(NamedTuple):
    name: str
    aim: str
    serves: str
    needs: str
    """What would measure it."""


_PURPOSES = (
    Purpose(
        "effectiveness", "better decisions", "Users", "raters’ answers, or a measure that beats its controls"
    ),
    Purpose("transparency", "how the model works", "Designers", "raters’ answers"),
    Purpose("persuasiveness", "more interaction", "Providers", "an online experiment, or raters’ answers"),
    Purpose(
        "scrutability",
        "the link to the output",
        "Designers",
        "counterfactual tests that beat their control, or raters’ answers",
    ),
)
_METHODS: dict[Method, str] = {
    "cases": "Case studies",
    "measures": "Automatic measures",
    "raters": "Raters",
    "online": "Online",
}


@dataclass(frozen=True)
class PurposeEvidence:
    """Something that the study has on one purpose of an explanation."""

    purpose: str
    method: Method
    words: str
    """What the map's cell calls it."""
    counts: bool = True
    """False for an automatic measure on which no system is shown to beat its controls."""


@dataclass(frozen=True)
class EvidenceMapFacts:
    placed: list[PurposeEvidence]
    unplaced: list[str]
    """The labels of the questions that name no purpose."""
    scored_systems: list[str]
    """The systems whose explanations automatic measures cover."""
    stakes: Literal["high", "general"] | None
    uncredited: list[str]
    """The automatic measures on which no system is shown to beat its controls."""


class EvidenceMapPage(Page[EvidenceMapFacts], section="evidence-map"):
    appendix = property(appendix_of)

    def _covered_by(self, *methods: Method) -> list[str]:
        covered = {entry.purpose for entry in self.facts.placed if entry.method in methods}
        return [purpose.name for purpose in _PURPOSES if purpose.name in covered]

    @property
    def measured(self) -> list[str]:
        """Case studies illustrate a purpose, and do not measure it."""
        return self._covered_by("measures", "raters", "online")

    @property
    def lacking(self) -> dict[str, str]:
        """The purposes that nothing measures, each with what would."""
        return {purpose.name: purpose.needs for purpose in _PURPOSES if purpose.name not in self.measured}

    @property
    def with_people(self) -> list[str]:
        return self._covered_by("raters", "online")

    @property
    def without_people(self) -> list[str]:
        return [purpose.name for purpose in _PURPOSES if purpose.name not in self.with_people]

    @property
    def rated_systems(self) -> list[str]:
        facts = self.facts_of("user-study", UserStudyFacts)
        outlines = facts.outlines if facts else []
        return list(dict.fromkeys(system for outline in outlines for system in outline.systems))

    @property
    def systems_are_disjoint(self) -> bool:
        """Whether raters and automatic measures both judged some systems, but never the same one."""
        scored, rated = set(self.facts.scored_systems), self.rated_systems
        return bool(scored and rated) and scored.isdisjoint(rated)

    def _cell(self, purpose: str, method: Method) -> str:
        words = (one.words for one in self.facts.placed if (one.purpose, one.method) == (purpose, method))
        return ", ".join(dict.fromkeys(words)) or "–"

    @display
    def overview(self) -> Table | None:
        lines = [
            [f"{name.capitalize()}: {aim}", serves, *(self._cell(name, method) for method in _METHODS)]
            for name, aim, serves, _ in _PURPOSES
        ]
        return self.text_table(
            "evidence-map",
            ["Perspective", "Serves", *_METHODS.values()],
            lines,
            caption="What this study has on each perspective, by method. A dash is a gap. "
            "Case studies illustrate and do not measure.",
        )
