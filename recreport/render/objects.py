"""A report's figures, tables and claims as Python objects that show themselves in Jupyter."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from recreport.errors import nearest
from recreport.render.figures import PAGE_WIDTH, Figure
from recreport.render.labels import Labels
from recreport.render.notebook import table_html
from recreport.render.page import pages_of
from recreport.render.report import Report
from recreport.render.tables.data import table_data
from recreport.render.tables.model import Table
from recreport.render.tables.writers import to_latex
from recreport.render.theme import Theme
from recreport.results import Claim, Results

if TYPE_CHECKING:
    import matplotlib.figure

Display = TypeVar("Display", Table, Figure)
Shown = TypeVar("Shown")
Member = TypeVar("Member")


class Displays(Mapping[str, Shown], Generic[Display, Shown]):
    """Figures or tables by id. Each is made anew when it is asked for, so it may be changed freely."""

    def __init__(self, displays: Sequence[Display], make: Callable[[Display], Shown]) -> None:
        self._by_id: dict[str, Display] = {display.id: display for display in displays}
        self._make: Callable[[Display], Shown] = make

    def __getitem__(self, id: str) -> Shown:
        if id not in self._by_id:
            raise KeyError(f"there is no '{id}'. {nearest(str(id), self._by_id)}")
        return self._make(self._by_id[id])

    def __contains__(self, id: object) -> bool:
        return id in self._by_id

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)

    def caption(self, id: str) -> str:
        return self._by_id[id].caption

    def __repr__(self) -> str:
        return "\n".join(f"{id}: {self.caption(id)}" for id in self)

    def _repr_html_(self) -> str:
        return _frame_html(pd.DataFrame({"id": list(self), "caption": map(self.caption, self)}))


def drawn(figure: Figure) -> "matplotlib.figure.Figure":
    """A matplotlib figure that a notebook shows even where pyplot was never imported."""
    with figure.drawing(PAGE_WIDTH, "png") as made:

        def png() -> bytes:
            made.savefig(image := io.BytesIO(), format="png", dpi=130)
            return image.getvalue()

        made._repr_png_ = png
        return made


@dataclass(frozen=True, repr=False)
class ReportTable:
    """One of the report's tables."""

    _table: Table

    @property
    def caption(self) -> str:
        return self._table.caption

    def to_pandas(self) -> pd.DataFrame:
        """The numbers at full precision, with each interval's ends in columns of their own."""
        header, *lines = table_data(self._table)
        cells = [[None if cell == "" else cell for cell in line] for line in lines]
        return pd.DataFrame(cells, columns=header).infer_objects()

    def to_latex(self) -> str:
        """The table as the supplement has it, for a document that loads `recreport.sty`."""
        return to_latex(self._table)

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.to_pandas().to_string(index=False)}"

    def _repr_html_(self) -> str:
        return table_html(self._table)


class Listing(list[Member]):
    """A list of claims or gates that shows as a table."""

    def __init__(self, members: Sequence[Member], line: Callable[[Member], Mapping[str, Any]]) -> None:
        """`line` gives a member's value in each column."""
        super().__init__(members)
        self._line = line

    def to_pandas(self) -> pd.DataFrame:
        return pd.DataFrame(map(self._line, self))

    def __repr__(self) -> str:
        return repr(self.to_pandas())

    def _repr_html_(self) -> str:
        return _frame_html(self.to_pandas())


def claim_listing(results: Results) -> Listing[Claim]:
    def line(claim: Claim) -> dict[str, Any]:
        threats = ", ".join(threat.name for threat in claim.threats)
        return claim.estimate._asdict() | {
            "p": claim.p,
            "verdict": claim.verdict.value,
            "family": claim.family,
            "threats": threats,
        }

    return Listing(results.claims(), line)


def gate_listing(results: Results) -> Listing[Any]:
    def line(gate: Any) -> dict[str, Any]:
        numbers = {
            name: getattr(gate.deciding, name)
            for name in ("system", "group", "scenario", "value", "low", "high")
        }
        return {"name": gate.name, "verdict": gate.verdict.value, "needs": gate.needs, **numbers}

    # Like the claims, these keep the study's own names.
    page = pages_of(Report(results, Theme.of(results, Labels()))).get("gates")
    return Listing(page.facts.gates if page else [], line)


def _frame_html(frame: pd.DataFrame) -> str:
    shown = frame.to_html(index=False, max_rows=60)
    return f'<div class="tex2jax_ignore mathjax_ignore">{shown}</div>'
