"""Systems compared over all of a study's data sets: ranks, geometric means, profiles and rank tests."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.gathering import Evidence
from recreport.pages.across_datasets import LEAST_TO_GENERALISE, AcrossFacts, Block
from recreport.results import Measure, Results, Row, Verdict
from recreport.stats import benchmarking
from recreport.support.arrays import Floats

declare_statistics("mean-rank", "geometric-mean", "performance-profile", "friedman", "rank-biserial")


@section("across-datasets", Part.ACROSS_DATASETS, needs=["datasets"], across_datasets=True)
def across_datasets(evidence: Evidence, out: Findings) -> AcrossFacts | None:
    if not evidence.has_datasets:
        return None
    study, parts, about = evidence.study, out.results.parts, out.results.outlines[0]
    systems = [system for system in about.systems if system not in study.own_variants]
    needed = systems.index(study.proposed) if study.proposed else None
    blocks, secondary_tests = {}, []
    flatters, doubtful = False, []
    for name in about.metrics:
        rows = [
            [part.rows.get(measure=name, statistic="mean", system=s) for s in systems]
            for part in parts.values()
        ]
        values = np.array([[row.value if row else np.nan for row in line] for line in rows])
        measure = out.results.measures[name]
        kept_rows, kept_columns = benchmarking.complete_block(measure.sign * values, needed)
        if min(len(kept_rows), len(kept_columns)) < 2:
            continue
        block = Block([list(parts)[at] for at in kept_rows], [systems[at] for at in kept_columns])
        if name == about.primary:
            flatters = needed is not None and benchmarking.hides_loss(
                measure.sign * values, kept_rows, kept_columns, needed
            )
            doubtful = [one for one, part in parts.items() if _is_doubtful(part, measure, systems)]
        blocks[name], values = block, values[np.ix_(kept_rows, kept_columns)]
        _add_averages(out, measure, block, values)
        tests = _add_rank_tests(out, measure, block, values) if len(values) >= LEAST_TO_GENERALISE else []
        if name == about.primary:
            out.adjust(tests, "primary measure across data sets")
        else:
            secondary_tests += tests
    out.adjust(secondary_tests, "secondary measures across data sets")
    if len(parts) < LEAST_TO_GENERALISE:
        out.skip("Friedman’s test and a critical-difference diagram", f"{LEAST_TO_GENERALISE} data sets")
    return AcrossFacts(blocks, systems, study.proposed or "", evidence.means is not None, flatters, doubtful)


def _is_doubtful(part: Results, measure: Measure, systems: list[str]) -> bool:
    """Whether a data set cannot tell how two of these systems compare."""
    rows = part.rows.select("mean-difference", measure=measure.name, system=systems, versus=systems)
    return any(part.claim(row).verdict is Verdict.CANNOT_TELL for row in rows)


def _add_averages(out: Findings, measure: Measure, block: Block, values: Floats) -> None:
    design = stats.Design(out.study.confidence)
    ranks = benchmarking.mean_ranks(measure.sign * values, design)
    for system, rank, own in zip(block.systems, ranks, values.T, strict=True):
        out.add(measure.name, "mean-rank", rank, system=system)
        if not np.isnan((mean := benchmarking.geometric_mean(own, design, measure.bounds[1])).value):
            out.add(measure.name, "geometric-mean", mean, system=system)
    if values.min() >= 0:
        profiles = benchmarking.performance_profiles(values, measure.sign > 0)
        for system, (shortfalls, shares) in zip(block.systems, profiles, strict=True):
            out.curve(measure.name, "performance-profile", shortfalls, shares, system=system)


def _add_rank_tests(out: Findings, measure: Measure, block: Block, values: Floats) -> list[Row]:
    """Add Friedman's test, and return the signed-rank test of each pair, for the caller to adjust."""
    statistic, p = benchmarking.friedman(values)
    out.add(measure.name, "friedman", statistic, len(values))
    out.add(measure.name, "friedman-p", p, len(values))
    doubts = _doubts(out, measure, block)
    tests = []
    for first, second in combinations(range(len(block.systems)), 2):
        # The proposed system is the subject of its comparisons, as it is in each data set.
        own, other = (first, second) if block.systems[first] == out.study.proposed else (second, first)
        pair = {"system": block.systems[own], "versus": block.systems[other]}
        comparison = benchmarking.signed_rank_comparison(values[:, own], values[:, other])
        if caveat := doubts.get(pair["system"]) or doubts.get(pair["versus"]):
            comparison = replace(comparison, p=np.nan, caveat=caveat)
        tests.append(out.add_tested(measure.name, "rank-biserial", comparison, **pair))
    return tests


def _doubts(out: Findings, measure: Measure, block: Block) -> dict[str, stats.Caveat]:
    """The systems for which a threat withholds a verdict in some data set. Their means cannot be ranked."""
    doubts: dict[str, stats.Caveat] = {}
    for name in block.datasets:
        part = out.results.parts[name]
        for row in part.rows.select("mean-difference", measure=measure.name):
            for threat in part.claim(row).threats:
                caveat = stats.Caveat(threat.name, f"On {name}, {threat.finding}.", threat.remedy)
                doubts |= dict.fromkeys(threat.systems, caveat)
    return doubts
