"""Everything that the analyses found, and its file in the cache."""

import json
import math
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from recreport.errors import UserError, nearest
from recreport.results.claims import Claim, Test
from recreport.results.outline import Outline, StudyOutline
from recreport.results.records import NAN, Curve, Measure, Records, Row
from recreport.results.threats import Interval, Threat

_FILE = "results.json"
_ADJUSTED = "-adjusted"
_ABSOLUTE = {
    "relative-difference": "mean-difference",
    "relative-gap": "gap",
    "improvement": "strongest-difference",
}
"""A relative difference restates the absolute one, so the same test decides both."""


@dataclass(frozen=True)
class PrivacyChange:
    """Something that was done so that no subtraction of published means describes a few people."""

    kind: Literal["aligned", "pooled", "withheld", "percentiles"]
    measure: str = ""
    breakdown: str = ""
    people: int = 0


@dataclass
class Results:
    rows: Records[Row] = field(default_factory=Records)
    curves: Records[Curve] = field(default_factory=Records)
    measures: dict[str, Measure] = field(default_factory=dict)
    tests: dict[tuple[str, ...], Test] = field(default_factory=dict)
    """Each test, under the key of its estimate's row and again under that of its raw p-value's."""
    threats: list[Threat] = field(default_factory=list)
    page_one: dict[tuple[str, ...], float] = field(default_factory=dict)
    """The p-value of each secondary claim that page one could make, corrected among all those."""
    outlines: list[Outline] = field(default_factory=list)
    """Those of evidence other than the study's lists or scores, such as an online experiment."""
    sections: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The sections in reading order, each with its facts as JSON values. `Lookup.facts_of` types them."""
    skipped: dict[str, str] = field(default_factory=dict)
    """For each analysis left out, what would unlock it."""
    study: StudyOutline = field(default_factory=StudyOutline)
    statistics: list[str] = field(default_factory=list)
    """Patterns for every statistic that some analysis can give, whether or not it did in this study."""
    readings: list[str] = field(default_factory=list)
    """A line for each input that says how it was read."""
    privacy_changes: list[PrivacyChange] = field(default_factory=list)
    too_few: dict[str, int] = field(default_factory=dict)
    """The estimates that rest on too few people to be published, and on how many."""
    labels: dict[str, str] = field(default_factory=dict)
    """The study's `labels`. They change no number, so a build sets them afresh on cached results."""
    group_names: dict[str, str] = field(default_factory=dict)
    """Plain names for the groups whose labels are codes or cut points."""
    yes_or_no: list[str] = field(default_factory=list)
    """The measures whose every value is 0 or 1, so that a mean is a share."""
    constants: list[Row] = field(default_factory=list)
    """The means of values that are all the same, and not at an end of their range."""
    parts: dict[str, "Results"] = field(default_factory=dict)
    """Each data set's own results. `rows` holds their rows too, under the scenario `dataset=NAME`."""
    part_scenarios: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each scenario of those rows, its data set and what that one's own results call it."""

    def include(self, dataset: str, part: "Results") -> None:
        """Take in the results of one data set."""
        # Its package loads NumPy, which a render with nothing to compute does without.
        from recreport.data.scenario import Scenario

        self.parts[dataset], label = part, Scenario(dataset=dataset).label
        for row in part.rows.all():
            scenario = ", ".join(filter(None, [label, row.scenario]))
            self.part_scenarios[scenario] = dataset, row.scenario
            self.rows.add(row._replace(scenario=scenario))
        self.measures = self.measures | {
            name: one for name, one in part.measures.items() if name not in self.measures
        }
        self.too_few |= {f"On {dataset}, {what}": people for what, people in part.too_few.items()}
        self.readings += [f"{dataset}, {line}" for line in part.readings]

    def _in_part(self, row: Row) -> tuple["Results", Row]:
        """The results that a row comes from, and the row as those have it."""
        if row.scenario not in self.part_scenarios:
            return self, row
        dataset, scenario = self.part_scenarios[row.scenario]
        return self.parts[dataset], row._replace(scenario=scenario)

    def is_spoilt(self, row: Row) -> bool:
        """Whether the row is a mean that codes for failures may have moved, and so must not be printed."""
        part, own = self._in_part(row)
        return any(threat.spoils(own) for threat in part.threats)

    def published_rows(self) -> list[Row]:
        """The rows of results.csv, in which a spoilt mean is blank."""
        return [
            row._replace(value=NAN, low=NAN, high=NAN) if self.is_spoilt(row) else row
            for row in self.rows.all()
        ]

    @property
    def alpha(self) -> float:
        """A p-value under this is significant."""
        return round(1 - self.study.confidence, 12)

    def claim(self, row: Row) -> Claim:
        """The claim that a row makes. The row is an estimate, or either p-value of a tested one."""
        part, own = self._in_part(row)
        if part is not self:
            claim = part.claim(own)
            return replace(claim, estimate=claim.estimate._replace(scenario=row.scenario))
        if (test := self.test_of(row)) is None:
            absolute = self.rows.get(row, statistic=_ABSOLUTE.get(row.statistic, ""))
            untested = Claim(row, None, self.alpha, self._direction(row.measure))
            return replace(
                self.claim(absolute) if absolute else untested, estimate=row, exposures=self._exposures(row)
            )
        raw, adjusted, estimate, companion = (
            self.rows.get(row, statistic=name)
            for name in (test.p, test.p + _ADJUSTED, test.estimate, test.companion)
        )
        assert estimate is not None
        is_strongest = test.estimate == "strongest-difference"
        pair = self.rows.get(row, statistic="mean-difference") if is_strongest else None
        directions = {"as-measure": self._direction(row.measure), "higher": True, "lower": False}
        return Claim(
            estimate,
            adjusted or raw,
            self.alpha,
            directions.get(test.good),
            test.family,
            test.null,
            test.obstacle,
            test.remedy,
            self.claim(companion) if companion and not math.isnan(companion.value) else None,
            self._exposures(estimate),
            self.survives_page_one(row._replace(statistic=test.p)),
            self.claim(pair) if pair else None,
        )

    def _exposures(self, row: Row) -> tuple[tuple[Threat, Interval], ...]:
        if not (threats := [threat for threat in self.threats if threat.bears_on(row)]):
            return ()
        overall = self.rows.get(row, group="", scenario="")
        difference = self.rows.get(row, statistic="mean-difference", group="", scenario="")
        return tuple((threat, threat.widen(row, overall, difference)) for threat in threats)

    def survives_page_one(self, p: Row) -> bool:
        """Whether a p-value that was nominated for page one is significant among all that were."""
        return self.page_one.get(raw_key(p), 1) < self.alpha

    def outline_of(self, measure: str) -> Outline:
        """The outline of the evidence that has this measure; by default the study's."""
        return next((one for one in (self.study, *self.outlines) if measure in one.metrics), self.study)

    @property
    def main_measure(self) -> str:
        """The primary measure of the study's main evidence. Page one's claims on any other are secondary."""
        return next((one.primary for one in (self.study, *self.outlines) if one.primary), "")

    def claims(self) -> list[Claim]:
        """The claim of every estimate that was tested."""
        tested = ((row, self.test_of(row)) for row in self.rows.all())
        return [self.claim(row) for row, test in tested if test and test.estimate == row.statistic]

    def test_of(self, row: Row) -> Test | None:
        part, own = self._in_part(row)
        return part.tests.get(raw_key(own))

    def is_clear(self, row: Row) -> bool:
        """Whether a row's claim is clear. A p-value that belongs to no claim stands for itself."""
        if self.test_of(row) is None and row.statistic.removesuffix(_ADJUSTED).endswith("-p"):
            return row.value < self.alpha
        return self.claim(row).is_clear

    def _direction(self, measure: str) -> bool | None:
        return self.measures[measure].higher_is_better if measure in self.measures else None

    def is_declared(self, statistic: str) -> bool:
        """Whether some analysis can give this statistic. A declared one's p-values count as declared."""
        raw = statistic.removesuffix(_ADJUSTED)
        names = {raw, raw.removesuffix("-p")}
        return any(fnmatchcase(name, pattern) for name in names for pattern in self.statistics)

    def check_statistic(self, statistic: str) -> None:
        """Refuse a misspelt statistic, which would otherwise silently take a display or sentence away."""
        is_stored = self.rows.has_statistic(statistic) or self.curves.has_statistic(statistic)
        if not (is_stored or self.is_declared(statistic)):
            known = [*self.statistics, *(row.statistic for row in self.rows.all())]
            raise LookupError(f"no analysis gives the statistic '{statistic}'. {nearest(statistic, known)}")

    def refuse_if_too_few(self) -> None:
        if not self.too_few:
            return
        what, people = min(self.too_few.items(), key=lambda entry: entry[1])
        is_experiment = not self.study.paired or getattr(self.study, "online", None)
        stray = "An arm that is no part of the experiment is left out if `allocation` lists the others. "
        raise UserError(
            f"{what} rests on {people} {'person' if people == 1 else 'people'}, and a report publishes no "
            f"estimate for under {self.study.min_group_size}. Add people, or leave that part out. "
            f"{stray if is_experiment else ''}"
            f"If they are not people, or may be described, set `min-group-size: {people}` "
            f"(as an option, --min-group-size {people}). "
            "`recreport score` and `recreport.evaluate` publish nothing, and take any size."
        )

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(to_json(self._as_stored()), encoding="utf-8")

    def _as_stored(self) -> dict[str, Any]:
        return vars(self) | {
            "parts": {name: part._as_stored() for name, part in self.parts.items()},
            "rows": self.rows.all(),
            "curves": self.curves.all(),
            "measures": list(self.measures.values()),
            "tests": list(self.tests.items()),
            "page_one": list(self.page_one.items()),
        }

    @staticmethod
    def load(folder: Path) -> "Results":
        return Results._from_stored(json.loads((folder / _FILE).read_text(encoding="utf-8")))

    @staticmethod
    def _from_stored(stored: dict[str, Any]) -> "Results":
        stored["parts"] = {name: Results._from_stored(part) for name, part in stored.get("parts", {}).items()}
        stored["rows"] = Records(Row(*row) for row in stored["rows"])
        stored["curves"] = Records(Curve(*curve) for curve in stored["curves"])
        stored["measures"] = {measure["name"]: Measure(**measure) for measure in stored["measures"]}
        stored["tests"] = {tuple(key): Test(**test) for key, test in stored.get("tests", ())}
        stored["page_one"] = {tuple(key): p for key, p in stored.get("page_one", ())}
        stored["outlines"] = [Outline(**outline) for outline in stored.get("outlines", ())]
        stored["threats"] = [
            Threat(**threat | {"rechecked": [Row(*row) for row in threat["rechecked"]]})
            for threat in stored.get("threats", ())
        ]
        stored["constants"] = [Row(*row) for row in stored.get("constants", ())]
        stored["study"] = StudyOutline(**stored["study"])
        stored["privacy_changes"] = [PrivacyChange(**change) for change in stored.get("privacy_changes", ())]
        return Results(**stored)


def raw_key(row: Row) -> tuple[str, ...]:
    """A row's key; for an adjusted p-value, that of the raw one."""
    return row.measure, row.statistic.removesuffix(_ADJUSTED), *row[3:7]


def to_json(value: object) -> str:
    """JSON text for plain values, dataclasses and NumPy's arrays and numbers."""

    def plain(part: Any) -> object:
        return asdict(part) if is_dataclass(part) and not isinstance(part, type) else part.tolist()

    return json.dumps(value, default=plain)
