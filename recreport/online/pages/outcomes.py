"""The section on an online experiment."""

from dataclasses import dataclass, replace
from functools import cached_property

from recreport.pages import displays
from recreport.pages.arms import DecidingUser, arm_displays
from recreport.pages.effects import Effects, GroupEffects
from recreport.pages.sample_ratio import SampleRatio, SampleRatioFacts
from recreport.pages.scorecard import group_lines, measure_lines
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.report import Tabs
from recreport.render.scorecard import ScoreLine
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import Claim, Outline, Row, Verdict

COUNTS = "online"
"""The measure that the log's counts are stored under."""


@dataclass(frozen=True)
class OnlineFacts:
    about: Outline
    sample_ratio: SampleRatioFacts | None
    """None where the arms are periods, and so have no planned sizes."""
    distributions: dict[str, str]
    """The scenario of each outcome's distribution, if it has one. Only a ratio's is not empty."""
    over_time: bool
    """Whether the arms are periods, and not a random split."""
    by_day: bool
    """Whether the periods' rows have dates."""
    simulated: bool
    planned_users: int
    """Set where the test is sequential."""
    covariates: dict[str, str]
    """The formula of each measure's covariate."""
    ratios: dict[str, str]
    deciding_users: list[DecidingUser]
    is_baseline_guessed: bool = False
    """Whether the baseline is only the first arm in the alphabet."""


class OnlinePage(Page[OnlineFacts], section="online"):
    @property
    def appendix(self) -> bool | str:
        """Beside rankings the section is an appendix, which it shares with any evidence on explanations."""
        return bool(self.study.systems) and ("Explanations" if self.has_section("evidence-map") else True)

    @property
    def is_main(self) -> bool:
        """Whether the first outcome is the whole study's primary measure."""
        return self.results.main_measure == self.facts.about.primary

    @property
    def is_alone(self) -> bool:
        """Whether page one has no other evidence from people to report."""
        return self.is_main and not self.has_section("user-study")

    def score_lines(self) -> list[ScoreLine]:
        about = self.facts.about
        lines = measure_lines(self, about) + group_lines(self, about, list(about.groups))
        return [self._at_launch(line) for line in lines]

    def _at_launch(self, line: ScoreLine) -> ScoreLine:
        """The line with the step at the launch as its size, where a trend is part of its difference."""
        step = self._step_apart(line.claim.estimate)
        if step and line.change.statistic == "mean-difference":
            step = self.row(step, statistic="launch-step")
        elif step and step.statistic == "launch-step":
            return line
        return replace(line, change=line.change._replace(value=step.value)) if step else line

    @property
    def assigned(self) -> str:
        """What was assigned to the arms."""
        return "row" if self.facts.about.unit == "row" else "user"

    def count(self, what: str) -> int:
        return int(self.require(measure=COUNTS, statistic=what).value)

    def stored(self, measure: str, statistic: str) -> Row | None:
        """Return what is recorded of an outcome as a whole, such as its cap."""
        return self.row(measure=measure, statistic=statistic)

    @property
    def step_apart(self) -> Row | None:
        """The primary outcome's step at the launch, where it is clearly not the whole difference."""
        differences = self.rows("mean-difference", measure=self.facts.about.primary)
        return self._step_apart(differences[0]) if differences else None

    def _step_apart(self, difference: Row) -> Row | None:
        """The step, in relative terms if it has them, where its interval leaves out the plain difference."""
        steps = [self.row(difference, statistic=name) for name in ("relative-launch-step", "launch-step")]
        for step, plain in zip(
            steps, (self.row(difference, statistic="relative-difference"), difference), strict=True
        ):
            if step and plain and not step.low <= plain.value <= step.high:
                return steps[0] or step
        return None

    @property
    def lacks_a_step(self) -> bool:
        """Whether the periods are long enough to be compared, yet too short to estimate the step."""
        claim = self.effects.comparisons[0].claim
        has_verdict = claim is not None and claim.verdict is not Verdict.CANNOT_TELL
        return has_verdict and not self.rows("launch-step", measure=self.facts.about.primary)

    @property
    def step_claim(self) -> Claim | None:
        """The main claim, if it has a verdict and a trend would misstate its size."""
        claim = self.effects.comparisons[0].claim if self.step_apart else None
        return claim if claim and claim.verdict is not Verdict.CANNOT_TELL else None

    @display
    def by_day(self) -> Figure | None:
        primary = self.facts.about.primary
        return self.figure(
            "lines",
            "online-by-day",
            self.curves("daily-mean", measure=primary),
            x="Days since the launch",
            y=self.label(primary),
            markers=True,
            x_marks=[-0.5],
            caption=f"{self.label(primary)} by day. A launch shows as a step at the upright line, "
            "and a trend as a slope on both sides. Days with few people are joined.",
            alt="The outcome on each day, with one line before the launch and one after it.",
        )

    @cached_property
    def effects(self) -> Effects:
        return Effects(self, self.facts.about)

    @cached_property
    def groups(self) -> GroupEffects:
        return GroupEffects(self, self.facts.about, f"{self.assigned}s")

    @cached_property
    def sample_ratio(self) -> SampleRatio | None:
        return SampleRatio(self, self.facts.sample_ratio) if self.facts.sample_ratio else None

    @display
    def means(self) -> list[Table]:
        return self._means("online-means", self.facts.about.metrics, "outcomes")

    @property
    def means_are_on_page_one(self) -> bool:
        return self.is_alone and len(self.facts.about.metrics) == 1

    @display
    def primary_means(self) -> list[Table]:
        """For page one, where a star on another outcome would be a claim outside that page's correction."""
        if not self.is_alone or self.means_are_on_page_one:
            return []
        return self._means("online-primary", [self.facts.about.primary], "primary outcome")

    def _means(self, id: str, outcomes: list[str], subject: str) -> list[Table]:
        about = self.facts.about
        caption = (
            f"Each {'period' if self.facts.over_time else 'arm'}’s {subject}, with {self.level} intervals. "
            f"A star marks a clear difference from {about.baseline}, after correction."
        )
        return displays.means_tables(self, about, id, outcomes, caption)

    @display
    def by_outcome(self) -> Tabs:
        outcomes = self.facts.about.metrics
        return Tabs({name: [self._differences(name), self._distribution(name)] for name in outcomes})

    def _differences(self, measure: str) -> Table | None:
        columns = [
            column("Difference", style="signed", mark=OWN),
            column("Relative, %", "relative-difference", style="points"),
            column("p", "t-test-p", style="p"),
            column("Adjusted p", "t-test-p-adjusted", style="p"),
        ]
        return self.table(
            ["online-differences", measure],
            self.rows("mean-difference", measure=measure),
            by=["pair"],
            columns=columns,
            caption=f"Differences in {self.label(measure)}, with {self.level} intervals.",
        )

    def _distribution(self, measure: str) -> Table | None:
        if (scenario := self.facts.distributions.get(measure)) is None:
            return None
        about, label = self.facts.about, self.label(measure)
        if measure in self.facts.covariates:
            caption = f"Each {about.unit}’s own {label}, not adjusted for the covariate. "
        elif scenario:
            caption = f"Each {about.unit}’s own {label}, so that all count alike. "
        else:
            caption = f"The distribution of {label}. "
        caption += displays.sparkline_key(self)
        return displays.sparkline_table(self, about, ["online", measure], measure, caption, scenario=scenario)

    @display
    def sizes(self) -> Table | None:
        return self.sample_ratio.sizes() if self.sample_ratio else None

    @display
    def by_group(self) -> Table | None:
        return self.groups.table("online-groups")

    @display
    def shapes(self) -> list[Table | Figure | None]:
        """How the arms' distributions differ, on the first outcome that is no ratio."""
        plain = [measure for measure, scenario in self.facts.distributions.items() if not scenario]
        return (
            arm_displays(self, self.facts.about, "online", plain[0])
            if plain and not (self.facts.over_time or self.facts.planned_users)
            else []
        )
