"""The section on patience and depth."""

from dataclasses import dataclass
from functools import cached_property

from recreport.pages.displays import batches
from recreport.render.figures import Figure
from recreport.render.page import Page, display
from recreport.render.tables.columns import OWN, column
from recreport.render.tables.model import Table
from recreport.results import ANY, SOME, Claim, Row

RBP = "rbp"
_MOST_PANELS = 8
_MOST_COLUMNS = 7


@dataclass(frozen=True)
class CutoffSweep:
    metric: str
    """The primary metric's label, without its cutoff."""
    scenarios: dict[int, str]
    """By cutoff."""


@dataclass(frozen=True)
class BrowsingFacts:
    prior: tuple[float, float]
    """The shapes of the Beta prior on patience."""
    patience: float
    tested: dict[str, float]
    """By scenario, the low and high patience at which differences are tested."""
    groups: list[str]
    """The groups that have curves of their own."""
    panel_groups: list[str]
    """Those of them that get a panel in the main figure."""
    was_asked_for: bool
    """Whether the study names this source, which earns it the displays by group."""
    solid_share: float
    cutoffs: CutoffSweep | None
    is_fitted: bool = False
    """Whether `prior` is the posterior from a log's clicks."""


@dataclass(frozen=True)
class Lead:
    """Which of two systems has the higher mean RBP, as patience goes from 0 to 1."""

    share: Row
    """The share of the prior on which the candidate has the higher mean."""
    patient_sign: float
    """The sign of the candidate's difference at the patient end; 0 if the two never differ."""
    crossover: Row | None
    """The patience at which the order of the two means changes."""
    crossovers: float
    solid_share: float
    ends: dict[float, Claim]
    """The claims for impatient and for patient users, by their patience."""

    def _leader_first(self, candidate_leads: bool) -> tuple[str, str]:
        pair = self.share.system, self.share.versus
        return pair if candidate_leads else (pair[1], pair[0])

    @property
    def when_patient(self) -> tuple[str, str]:
        """The leader at the patient end, and the other system."""
        return self._leader_first(self.patient_sign > 0)

    @property
    def is_remote(self) -> bool:
        """Whether one system leads on so much of the prior that the crossover hardly matters."""
        return max(self.share.value, 1 - self.share.value) >= self.solid_share

    @property
    def changes_clearly(self) -> bool:
        """Whether one system is clearly better for impatient users, and the other for patient ones."""
        return len({claim.verdict for claim in self.ends.values() if claim.is_clear}) == 2

    @property
    def is_headline(self) -> bool:
        survives = all(claim.is_headline for claim in self.ends.values())
        return self.changes_clearly and survives and not self.is_remote


class BrowsingPage(Page[BrowsingFacts], section="browsing"):
    @property
    def rbp(self) -> str:
        return self.label(RBP)

    @property
    def prior(self) -> str:
        return "Beta({:g}, {:g})".format(*self.facts.prior) + " fitted" * self.facts.is_fitted

    @cached_property
    def lead(self) -> Lead | None:
        """That of the best candidate against the baseline."""
        study = self.study
        share = self.row(
            measure=RBP, statistic="prior-win-probability", system=study.lead, versus=study.baseline
        )
        if share is None:
            return None
        return Lead(
            share,
            self.require(share, statistic="patient-lead-sign").value,
            self.row(share, statistic="patience-crossover"),
            self.require(share, statistic="patience-crossovers").value,
            self.facts.solid_share,
            {
                patience: self.results.claim(self.require(share, statistic="mean-difference", scenario=name))
                for name, patience in self.facts.tested.items()
            },
        )

    @property
    def is_for_page_one(self) -> bool:
        return self.lead is not None and self.lead.is_headline

    @property
    def baseline_spread(self) -> Row:
        return self.require(measure=RBP, statistic="prior-spread", system=self.study.baseline)

    @property
    def has_exposure(self) -> bool:
        return bool(self.rows("gini-spread", scenario=SOME))

    @display
    def patience(self) -> Figure | None:
        headings = {
            "mean-by-patience": "Each system",
            "difference-by-patience": "Difference",
            "prior-cdf": "Over plausible patience",
        }
        curves = [
            curve._replace(scenario=heading)
            for statistic, heading in headings.items()
            for curve in self.curves(statistic, versus=["", self.study.baseline])
        ]
        of_groups = self.curves("mean-by-patience", group=self.facts.panel_groups)
        curves += [curve._replace(scenario=self.brief(curve.group)) for curve in of_groups]
        mean = f"Mean {self.rbp}"
        axis_titles = {curve.scenario: ("Patience", mean) for curve in curves} | {
            headings["difference-by-patience"]: ("Patience", f"Change in {self.rbp}"),
            headings["prior-cdf"]: (mean, "Share at or below"),
        }
        caption = "Patience is a user’s chance of looking at the next item. "
        if self.lead:
            caption += f"Differences are from {self.study.baseline}, and bands are {self.level} intervals "
            caption += "over users. "
        caption += (
            f"The {'third' if self.lead else 'second'} panel gives the share of plausible values of patience "
            f"under which mean {self.rbp} is at most each value, so a curve further right is better."
        )
        caption += " Each later panel is the first one for a single group." * bool(of_groups)
        return self.figure(
            "lines",
            "patience",
            curves,
            panel="scenario",
            x="",
            y="",
            share="",
            y_marks=[0],
            height=1.6,
            axis_titles=axis_titles,
            caption=caption,
            alt="Mean RBP and its difference from the baseline against patience, "
            "and its cumulative distribution under the prior.",
        )

    @display
    def crossovers(self) -> Table | None:
        # Where no lead ever changes hands, every line would read 0% or 100%.
        if not (self.facts.was_asked_for or self.rows("patience-crossover", group=ANY)):
            return None
        by_group = self.study.candidates if self.facts.was_asked_for else self.study.candidates[:1]
        shares = self.rows("prior-win-probability")
        shares += self.rows("prior-win-probability", group=SOME, system=by_group)
        return self.table(
            "patience",
            sorted(shares, key=lambda share: (share.system.lower(), share.versus.lower())),
            by=["pair", "group"] if self.facts.groups else ["pair"],
            columns=[
                column("Higher on this share of the prior", style="percent", digits=0),
                column("Crossover", "patience-crossover", digits=2),
                column("Crossovers", "patience-crossovers", style="count"),
            ],
            caption=f"The share of the {self.prior} prior on patience on which the first system’s mean "
            f"{self.rbp} is higher, and the patience at which they cross (of several, the nearest to "
            f"{self.facts.patience:g}). Intervals are over users.",
        )

    @display
    def patience_by_group(self) -> Figure | None:
        mean = f"Mean {self.rbp}"
        subject = f"{mean} against patience"
        return self._by_group("mean-by-patience", "patience-by-group", subject, x="Patience", y=mean)

    @display
    def prior_by_group(self) -> Figure | None:
        subject = f"The distribution of mean {self.rbp} under the prior on patience"
        return self._by_group(
            "prior-cdf", "prior-by-group", subject, x=f"Mean {self.rbp}", y="Share of the prior"
        )

    def _by_group(self, statistic: str, id: str, subject: str, *, x: str, y: str) -> Figure | None:
        groups = self.facts.groups if self.facts.was_asked_for else []
        return self.figure(
            "lines",
            id,
            self.curves(statistic, group=groups[:_MOST_PANELS]),
            panel="group",
            x=x,
            y=y,
            height=1.2,
            caption=subject + (", for the first eight groups." if groups[_MOST_PANELS:] else ", by group."),
            alt=f"{y} against {x}, one panel for each group and one line for each system.",
        )

    @display
    def cutoffs(self) -> list[Table | None]:
        if (sweep := self.facts.cutoffs) is None:
            return []
        headings = {scenario: f"Top {cutoff}" for cutoff, scenario in sweep.scenarios.items()}
        differences = self.rows("mean-difference", measure=self.study.primary, scenario=next(iter(headings)))
        return [
            self.table(
                ["cutoffs", suffix or "1"],
                differences,
                by=["pair"],
                columns=[
                    column(headings[scenario], scenario=scenario, style="signed", mark=OWN)
                    for scenario in part
                ],
                same_digits=True,
                caption=f"The difference in mean {sweep.metric} with the lists cut at each depth, "
                f"and {self.level} intervals. A star marks one that is clear among all of these.",
            )
            for suffix, part in batches(list(headings), _MOST_COLUMNS).items()
        ]
