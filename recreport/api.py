"""recreport from Python, on paths, data frames or LensKit objects."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from recreport.errors import UserError, nearest
from recreport.evidence.exporting import write_table
from recreport.evidence.scoring import score_study
from recreport.results import Claim, Results, Row
from recreport.study import load_study, make_study
from recreport.support.cache import Cache
from recreport.support.progress import say

if TYPE_CHECKING:
    import matplotlib.figure

    from recreport.evidence.gathering import Evidence
    from recreport.render.figures import Figure
    from recreport.render.objects import Displays, Listing, ReportTable
    from recreport.render.tables.model import Table


def score(
    truth: Any,
    runs: Any,
    metrics: str | Sequence[str] | None = None,
    *,
    per_user: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Each system's mean on each metric, as columns system, metric, value and n.

    `runs` maps names to lists, or is one run, or one table with a system column. With `per_user`, the
    result has a row for each system and user and a column for each metric. `settings` are a study's.
    """
    systems = dict(runs) if isinstance(runs, Mapping) else runs
    scored = score_study(make_study({"truth": truth, "systems": systems, "metrics": metrics, **settings}))
    for note in scored.notes:
        say(note)
    return scored.per_user().to_pandas() if per_user else pd.DataFrame(scored.means())


def evaluate(study: str | os.PathLike[str] | None = None, /, **settings: Any) -> "Evaluation":
    """Every analysis of a report, for a study file or for settings given as keywords."""
    from recreport.analyses import analyse
    from recreport.evidence.gathering import gather

    if study is not None and settings:
        raise TypeError("give a study file or settings, not both")
    evidence = gather(make_study(settings) if study is None else load_study(Path(study)), Cache.locate())
    return Evaluation(evidence, analyse(evidence), None if study is None else Path(study).absolute())


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A study's findings. A notebook shows it as the report's first page."""

    evidence: "Evidence"
    stored: Results
    study_file: Path | None = None

    @cached_property
    def results(self) -> pd.DataFrame:
        """The rows of results.csv."""
        return pd.DataFrame(self.stored.published_rows(), columns=list(Row._fields)).astype({"n": "Int64"})

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """A row for each system and user, and a column for each metric."""
        return self.evidence.per_user().to_pandas()

    @property
    def summary(self) -> list[str]:
        """The sentences of page one."""
        return self._first_page.sentences

    @cached_property
    def claims(self) -> "Listing[Claim]":
        """The claim of every test, with its verdict."""
        from recreport.render.objects import claim_listing

        return claim_listing(self.stored)

    @cached_property
    def gates(self) -> "Listing[Any]":
        """Each release gate's name, verdict, needs and weakest result."""
        from recreport.render.objects import gate_listing

        return gate_listing(self.stored)

    @cached_property
    def figures(self) -> "Displays[Figure, matplotlib.figure.Figure]":
        """The report's figures by id."""
        from recreport.render.objects import Displays, Figure, drawn

        return Displays([one for one in self._displays if isinstance(one, Figure)], drawn)

    @cached_property
    def tables(self) -> "Displays[Table, ReportTable]":
        """The report's tables by id, each with `to_pandas()` and `to_latex()`."""
        from recreport.render.objects import Displays, ReportTable, Table

        return Displays([one for one in self._displays if isinstance(one, Table)], ReportTable)

    @cached_property
    def _displays(self) -> Sequence[object]:
        from recreport.render.sections import fill_sections
        from recreport.render.vocabulary import Vocabulary

        fill_sections(vocabulary := Vocabulary(self.stored), self.evidence.study.template_paths)
        return vocabulary.displays

    def report(
        self,
        folder: str | os.PathLike[str],
        to: str | Sequence[str] = ("html",),
        *,
        title: str = "Evaluation report",
    ) -> list[Path]:
        """Write the report in each format of `to`, and its supplement, and return their paths.

        A study file is built as `recreport report` would build it, with its own title and prose.
        """
        from recreport.build.in_memory import build_of
        from recreport.build.standalone import QUARTO_FORMATS, render_build, render_study

        formats = list(dict.fromkeys(name.lower() for name in ([to] if isinstance(to, str) else to)))
        for unknown in (name for name in formats if name not in QUARTO_FORMATS):
            raise UserError(f"There is no format '{unknown}'. {nearest(unknown, QUARTO_FORMATS)}")
        if self.study_file:
            return render_study(self.study_file, Path(folder), formats)
        cache = self.evidence.cache
        return render_build(
            build_of(self.evidence.study, self.save, title, Path(folder), cache), Path(folder), formats, cache
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Store what a report is drawn from."""
        (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
        self.stored.save(folder)
        if self.evidence.study.export_per_user:
            write_table(self.evidence.per_user(), folder / "per-user.csv")

    @cached_property
    def _first_page(self) -> Any:
        from recreport.render.notebook import FirstPage

        return FirstPage.of(self.stored, self.evidence.study.template_paths)

    def _repr_html_(self) -> str:
        return str(self._first_page.html())

    def __repr__(self) -> str:
        return "\n".join(self.summary)
