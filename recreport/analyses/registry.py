"""The register of sections, and the running of their analyses."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

import pyarrow as pa

from recreport import stats
from recreport.analyses.directions import settle_directions
from recreport.analyses.findings import Findings
from recreport.evidence.gathering import Evidence
from recreport.features import FEATURES, import_everywhere
from recreport.results import Results
from recreport.results.store import to_json
from recreport.support.cores import one_blas_thread
from recreport.support.progress import Ticker


class Part(IntEnum):
    """The parts of a report, in reading order. A plugin may give a number, to stand between two."""

    SUMMARY = 10
    GATES = 15
    ACROSS_DATASETS = 14
    MAIN_TABLE = 16
    MEANS = 20
    DISTRIBUTIONS = 30
    DIFFERENCES = 40
    SUBGROUPS = 50
    PROVIDERS = 60
    PERIODS = 70
    ROBUSTNESS = 80
    OTHER_DESIGNS = 90
    EVIDENCE_MAP = 120
    EXPLANATIONS = 130
    PEOPLE = 140
    FURTHER_RESULTS = 200
    FURTHER_ANALYSES = 210
    RECORD = 295


Analysis = Callable[[Evidence, Findings], object]
SomeAnalysis = TypeVar("SomeAnalysis", bound=Analysis)


@dataclass(frozen=True)
class Section:
    name: str
    analysis: Analysis
    position: int
    after: str
    needs: tuple[str, ...]
    concludes: bool
    across_datasets: bool


_SECTIONS: dict[str, Section] = {}
_STATISTICS: set[str] = set()
_FIRST = "summary"


def section(
    name: str,
    position: int,
    *,
    after: str = "",
    needs: Sequence[str] = (),
    concludes: bool = False,
    across_datasets: bool = False,
) -> Callable[[SomeAnalysis], SomeAnalysis]:
    """Register an analysis, whose template is `NAME.md.j2`.

    The analysis returns a dataclass of the facts that its page needs. One that returns None and adds nothing
    is left out of the report.

    Args:
        name: The section's name, as `sections:` and results.csv spell it.
        position: The `Part` of the report that it is read in. The core's sections come first there, then
            each feature's.
        after: Another section of the same part and feature, which this one follows.
        needs: The sections whose results it looks up. They run first, if they exist.
        concludes: Whether it weighs all the other sections' claims, and so runs when those are final.
        across_datasets: Whether it also runs for a study of several data sets as a whole.
    """

    def register(analysis: SomeAnalysis) -> SomeAnalysis:
        _SECTIONS[name] = Section(name, analysis, position, after, tuple(needs), concludes, across_datasets)
        return analysis

    return register


def declare_statistics(*patterns: str) -> None:
    """Name the statistics that a module's analyses can give; `*` stands for any text.

    Looking up any other is an error, so a misspelling cannot pass for a result that this study lacks.
    """
    _STATISTICS.update(patterns)


def section_names() -> list[str]:
    """Every registered section, in reading order."""
    import_everywhere("analyses")
    return sorted(_SECTIONS, key=_reading_place)


def _reading_place(name: str) -> tuple[int, int, int, str]:
    own = _SECTIONS[name]
    if own.after in _SECTIONS:
        _, feature, depth, _ = _reading_place(own.after)
        return own.position, feature, depth + 1, name
    owners = [f"recreport.{package}." for package in ("analyses", *FEATURES)]
    module = own.analysis.__module__
    feature = next((index for index, owner in enumerate(owners) if module.startswith(owner)), len(owners))
    return own.position, feature, 0, name


def _with_needs(names: Sequence[str]) -> Iterator[str]:
    for name in filter(_SECTIONS.__contains__, names):
        yield from _with_needs(_SECTIONS[name].needs)
        yield name


def analyse(evidence: Evidence, only: Sequence[str] | None = None) -> Results:
    """Run every analysis that the evidence allows, or only the named ones and those that they need."""
    names = section_names()
    wanted = [name for name in names if only is None or name in only]
    sections = [_SECTIONS[name] for name in dict.fromkeys(_with_needs([_FIRST, *wanted]))]
    if evidence.has_datasets:
        sections = [one for one in sections if one.across_datasets]
    results, ticker = Results(statistics=sorted(_STATISTICS)), Ticker()

    def run(stage: Iterable[Section]) -> None:
        with one_blas_thread():
            for one in stage:
                _run(one, evidence, results)
                # The gaps that a section leaves in the heap seldom fit the next one's columns.
                pa.default_memory_pool().release_unused()
                ticker.say(f"computed the section '{one.name}'")

    run(one for one in sections if not one.concludes)
    settle_directions(Findings(_FIRST, evidence.study, results))
    corrected = stats.adjust(list(results.page_one.values()), evidence.study.correction)
    results.page_one = dict(zip(results.page_one, corrected.tolist(), strict=True))
    # A conclusion that is read earlier sums up more, so it runs later. The gates run last.
    run(one for one in reversed(sections) if one.concludes)
    results.sections = {name: results.sections[name] for name in names if name in results.sections}
    return results


def _run(one: Section, evidence: Evidence, results: Results) -> None:
    needs = None if one.concludes else {_FIRST, *_with_needs(one.needs)}
    out, rows_before = Findings(one.name, evidence.study, results, needs), len(results.rows)
    facts = one.analysis(evidence, out)
    if (
        facts is not None
        or out.facts
        or any(row.section == one.name for row in results.rows.all()[rows_before:])
    ):
        results.sections[one.name] = json.loads(to_json(out.facts if facts is None else facts))
