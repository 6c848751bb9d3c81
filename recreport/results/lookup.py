"""Finding rows, curves, claims and facts in stored results, for analyses and pages alike."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from pydantic import TypeAdapter

from recreport.results.claims import Claim
from recreport.results.records import Curve, Row
from recreport.results.store import Results

Facts = TypeVar("Facts")
Names = str | Sequence[str]


class Lookup:
    """Keys are measure, statistic, system, versus, group and scenario. An unknown statistic is an error."""

    results: Results

    def row(self, like: Row | Curve | None = None, **keys: str) -> Row | None:
        """The row with these keys, if there is one. Keys not given are those of `like`, or else empty."""
        if "statistic" in keys:
            self._check(keys["statistic"])
        row = self.results.rows.get(like, **keys)
        self._check_needs([row.section] if row else [])
        return row

    def require(self, like: Row | Curve | None = None, **keys: str) -> Row:
        """As `row`, for one that must exist."""
        if (row := self.row(like, **keys)) is None:
            raise LookupError(f"there is no row with {keys}" + f" like {like}" * bool(like))
        return row

    def rows(self, statistic: Names, **keys: Names) -> list[Row]:
        """The rows whose keys have the given value or one of those listed; `ANY` and `SOME` are wildcards.

        Unless given, `group` and `scenario` must be empty, and the other keys may be anything.
        """
        self._check(statistic)
        rows = self.results.rows.select(statistic, **keys)
        self._check_needs(row.section for row in rows)
        return rows

    def curves(self, statistic: Names, **keys: Names) -> list[Curve]:
        """As `rows`, for curves."""
        self._check(statistic)
        return self.results.curves.select(statistic, **keys)

    def claim(self, like: Row | Curve | None = None, **keys: str) -> Claim | None:
        """The claim of the row that `row` finds."""
        row = self.row(like, **keys)
        return self.results.claim(row) if row else None

    def claims(self, statistic: Names, **keys: Names) -> list[Claim]:
        """The claims of the rows that `rows` finds."""
        return [self.results.claim(row) for row in self.rows(statistic, **keys)]

    def clear(self, statistic: Names, **keys: Names) -> list[Claim]:
        """Those of `claims` that are clear, the clearest first."""
        clear = (claim for claim in self.claims(statistic, **keys) if claim.is_clear)
        return sorted(clear, key=lambda claim: claim.p if claim.test else 1)

    def headlines(self, statistic: Names, **keys: Names) -> list[Claim]:
        """Those of `clear` that page one may state. Their analysis must have nominated them."""
        return [claim for claim in self.clear(statistic, **keys) if claim.is_headline]

    def has_section(self, name: str) -> bool:
        return name in self.results.sections

    def facts_of(self, section: str, kind: type[Facts]) -> Facts | None:
        """What another section's analysis returned, or None if the report lacks that section."""
        if not self.has_section(section):
            return None
        self._check_needs([section])
        return TypeAdapter(kind).validate_python(self.results.sections[section])

    def _check(self, statistic: Names) -> None:
        for name in [statistic] if isinstance(statistic, str) else statistic:
            self.results.check_statistic(name)

    def _check_needs(self, sections: Iterable[str]) -> None:
        """Called with the sections whose results were read. An analysis checks them against its needs."""
