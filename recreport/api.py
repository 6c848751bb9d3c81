"""recreport from Python, on paths, data frames or LensKit objects."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from recreport.evidence.exporting import write_table
from recreport.evidence.scoring import score_study
from recreport.results import Results, Row
from recreport.study import load_study, make_study
from recreport.support.cache import Cache
from recreport.support.progress import say

if TYPE_CHECKING:
    from recreport.evidence.gathering import Evidence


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
    return Evaluation(evidence, analyse(evidence))


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A study's findings. A notebook shows it as the report's first page."""

    evidence: "Evidence"
    stored: Results

    @cached_property
    def results(self) -> pd.DataFrame:
        """The rows of results.csv."""
        return pd.DataFrame(self.stored.rows.all(), columns=list(Row._fields)).astype({"n": "Int64"})

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """A row for each system and user, and a column for each metric."""
        return self.evidence.per_user().to_pandas()

    @property
    def summary(self) -> list[str]:
        """The sentences of page one."""
        return self._first_page.sentences

    def save(self, folder: Path) -> None:
        """Store what a report is drawn from."""
        folder.mkdir(parents=True, exist_ok=True)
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
