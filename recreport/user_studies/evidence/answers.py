"""A user study's answers as arrays, and as observations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.evidence.observations import Observations
from recreport.groups import Grouping
from recreport.inputs.roles import fold
from recreport.results import Measure
from recreport.stats import Design
from recreport.user_studies.inputs.long import Kind, key_codes
from recreport.user_studies.settings import Scale

_LEAST_PARTNERED = 0.5


@dataclass(frozen=True, eq=False)
class Question:
    """One thing that raters were asked, and how its answers are scaled."""

    kind: Kind
    name: str
    scale: Scale
    higher_is_better: bool | None
    step: float = 1
    """How far apart a rating's levels are, which is 0.5 where raters gave half points."""

    @property
    def measure(self) -> Measure:
        label = self.name.replace("_", " ")
        label = label[0].upper() + label[1:]
        if self.kind == "rating":
            return Measure(
                f"rating:{self.name}", label, (self.scale.low, self.scale.high), self.higher_is_better
            )
        suffix = {"vote": " (up-votes)", "preference": " (preference)"}[self.kind]
        label += suffix * (fold(self.name) != self.kind)
        return Measure(f"{self.kind}:{self.name}", label, higher_is_better=self.higher_is_better)

    @property
    def points(self) -> Floats:
        return np.arange(self.scale.low, self.scale.high + self.step / 2, self.step)

    @property
    def levels(self) -> int:
        return {"rating": len(self.points), "vote": 2, "preference": 3}[self.kind]

    def level(self, values: Floats) -> Codes:
        """Answers as whole numbers from 0."""
        low, high = self.measure.bounds
        return np.rint((values - low) / (high - low) * (self.levels - 1)).astype(np.int64)

    def side(self, values: Floats) -> Floats:
        """Positive on the good side of the scale's middle, or on its high side if neither is good."""
        return (values - sum(self.measure.bounds) / 2) * self.measure.sign


@dataclass(frozen=True, eq=False)
class Answers:
    """A row for each answer, in an order that the files' does not affect."""

    table: pa.Table
    questions: list[Question]
    systems: list[str]
    """The baseline comes first."""
    question: Codes
    system: Codes
    versus: Codes
    """In a preference, the earlier of the two in `systems`; `value` is then 1 where `system` won."""
    value: Floats
    shown_first: NDArray[np.bool_]
    rater: Codes
    unit: Codes
    """What was judged: an explanation, or two side by side."""
    design: Design

    def __len__(self) -> int:
        return len(self.value)

    @property
    def typed(self) -> Floats:
        """As `value`, but a preference is 1 where the explanation shown first won."""
        return np.where(self.shown_first, self.value, 1 - self.value)

    def take(self, rows: Codes) -> "Answers":
        arrays = ("question", "system", "versus", "value", "shown_first", "rater", "unit")
        taken = {name: getattr(self, name)[rows] for name in arrays}
        return replace(self, table=self.table.take(rows), design=self.design.take(rows), **taken)

    @cached_property
    def by_question(self) -> dict[Question, "Answers"]:
        return {
            self.questions[q]: self.take(np.flatnonzero(self.question == q)) for q in np.unique(self.question)
        }

    def by_system(self) -> Iterator[tuple[dict[str, str], "Answers"]]:
        """The answers on each system, or in preferences on each pair, with the keys of their results."""
        for system, versus in np.unique(np.column_stack([self.system, self.versus]), axis=0):
            keys = {"system": self.systems[system], "versus": self.systems[versus] if versus >= 0 else ""}
            yield keys, self.take(np.flatnonzero((self.system == system) & (self.versus == versus)))

    def observations(self, kind: Kind, groupings: list[Grouping], all_pairs: bool) -> Observations | None:
        """A row for each rater and recommendation. `groupings` have a code for each rater."""
        asked = {at: question for at, question in enumerate(self.questions) if question.kind == kind}
        if not len(mine := self.take(np.flatnonzero(np.isin(self.question, list(asked))))):
            return None
        row = key_codes(mine.table, "rater", "user", "item")
        each = key_codes(mine.table, "rater", "user", "item", "system", "detail")
        # Where a rater saw two of a system's explanations of one item, nothing says which to pair.
        unique = each.max() + 1 == len(np.unique(row * len(self.systems) + mine.system))
        row = row if unique else each
        member = np.unique(row, return_index=True)[1]
        values = {}
        for system, at in np.unique(np.column_stack([mine.system, mine.question]), axis=0):
            rows = (mine.system == system) & (mine.question == at)
            column = values[self.systems[system], asked[at].measure.name] = np.full(len(member), np.nan)
            column[row[rows]] = mine.value[rows]
        systems = [self.systems[at] for at in np.unique(mine.system)]
        observations = Observations(
            kind,
            [asked[at].measure for at in np.unique(mine.question)],
            systems,
            values,
            mine.design.take(member),
            systems[0],
            all_pairs=all_pairs,
            groupings=[replace(grouping, codes=grouping.codes[mine.rater[member]]) for grouping in groupings],
        )
        return replace(observations, paired=_are_partnered(observations))


def _are_partnered(observations: Observations) -> bool:
    """Whether most answers have the same rater's answer for the other system to compare with."""
    for measure in observations.measures:
        known = {system: ~np.isnan(values) for system, values in observations.of(measure).items()}
        for x, y in ((known[x], known[y]) for x, y in observations.pairs if x in known and y in known):
            if (x & y).sum() < _LEAST_PARTNERED * min(x.sum(), y.sum()):
                return False
    return True
