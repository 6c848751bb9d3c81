"""Whether an experiment's arms have their planned sizes, for this section and for any experiment's."""

from dataclasses import dataclass
from functools import cached_property

from recreport.render import numbers
from recreport.render.page import Page, display
from recreport.render.report import Report
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table

ALARM = 0.001
"""The check runs on every experiment, so only a far smaller p than usual is an alarm."""


@dataclass(frozen=True)
class SampleRatioFacts:
    name: str
    """The measure that the check's rows are under."""
    unit: str
    has_plan: bool
    """Whether the study gives an allocation. Without one, the arms should be equal."""


class SampleRatio:
    """The check of the arms' sizes."""

    alarm = ALARM

    def __init__(self, report: Report, facts: SampleRatioFacts) -> None:
        self._report, self._name = report, facts.name
        self.unit, self.has_plan = facts.unit, facts.has_plan
        self.test = report.require(measure=facts.name, statistic="sample-ratio-p")
        self.is_alarming = self.test.value < ALARM
        self.is_suspect = report.results.is_clear(self.test)

    @property
    def p_statement(self) -> str:
        """Just above the alarm, p needs a digit more to show that it is above."""
        is_near = ALARM <= self.test.value < 0.01
        return f"p = {numbers.value_of(self.test, digits=4)}" if is_near else numbers.p_statement(self.test)

    def sizes(self) -> Table | None:
        columns = [
            column(f"{self.unit.capitalize()}s", shows="n"),
            column("Share", style="percent", digits=2),
            column("Planned", "planned-share", style="percent", digits=2),
        ]
        shares = self._report.rows("arm-share", measure=self._name)
        return self._report.table(
            [self._name, "sizes"],
            shares,
            by={"system": "Arm"},
            columns=columns,
            caption="The size of each arm.",
        )


class SampleRatioPage(Page[SampleRatioFacts], section="sample-ratio"):
    @cached_property
    def check(self) -> SampleRatio:
        return SampleRatio(self, self.facts)

    @display
    def sizes(self) -> Table | None:
        return self.check.sizes()
