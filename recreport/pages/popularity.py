"""The section that gives every metric by item popularity."""

from dataclasses import dataclass

from recreport.render.page import Page, display
from recreport.render.report import Report
from recreport.render.tables.columns import column
from recreport.render.tables.model import Table
from recreport.render.text import listing


@dataclass(frozen=True)
class PopularityFacts:
    """Empty for a study of several data sets, each of which has its own."""

    bins: list[str]
    """Each bin's label, as the group of its rows."""
    metrics: list[str]
    has_own_bins: bool
    """Whether the study set the bins, as counts of training rows."""


class PopularityPage(Page[PopularityFacts], section="popularity"):
    @display
    def tables(self) -> list[Table | None]:
        """The primary metric's table; with several data sets, each one's."""
        tables = [_table(self, self.facts, metric) for metric in self.facts.metrics[:1]]
        for name, report in self.by_dataset.items():
            if facts := report.facts_of("popularity", PopularityFacts):
                tables.append(_table(report, facts, facts.metrics[0], name))
        return tables

    @display
    def further_tables(self) -> list[Table | None]:
        return [_table(self, self.facts, metric) for metric in self.facts.metrics[1:]]


def _table(report: Report, facts: PopularityFacts, metric: str, dataset: str = "") -> Table | None:
    study = report.study
    mark = {"statistic": "popularity-difference", "versus": study.baseline} if study.candidates else None
    columns, sizes = [], []
    for label in facts.bins:
        name = label.removeprefix("popularity=")
        columns.append(column(name.capitalize(), group=label, best=True, mark=mark))
        sizes.append(f"{report.rows('popularity-mean', measure=metric, group=label)[0].n or 0:,}")
    caption = f"Mean {report.label(metric)}{f' on {report.label(dataset)}' if dataset else ''} by the "
    caption += (
        "relevant items’ number of training rows. "
        if facts.has_own_bins
        else "relevant items’ popularity. Head, torso and tail each have about a third of the training rows. "
    )
    if mark:
        tested = f" of {study.candidates[0]}" if len(study.candidates) < len(study.systems) - 1 else ""
        caption += f"A star marks a clear difference{tested} from {study.baseline}. "
    caption += f"The columns have an n of {listing(sizes, most=None)}."
    means = report.rows("popularity-mean", measure=metric, group=facts.bins[0])
    id = ["popularity", *filter(None, [dataset]), metric]
    return report.table(id, means, by=["system"], columns=columns, caption=caption)
