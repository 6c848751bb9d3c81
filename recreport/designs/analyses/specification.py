"""The specification curve: each difference from the baseline under every design that the study lists."""

from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence, gather
from recreport.evidence.observations import Observations
from recreport.training.variants import design_variants
from recreport.uncertainty.analyses.claims import add_source
from recreport.uncertainty.analyses.scenarios import Outcome, Scenarios, observe


@section("designs", Part.OTHER_DESIGNS)
def designs(evidence: Evidence, out: Findings) -> None:
    if not evidence.study.designs:
        if evidence.prepared:
            out.skip("Other experimental designs", "designs")
        return
    if len(variants := design_variants(evidence.study)) < 2:
        return
    outcomes: list[Outcome] = []
    for variant in variants:
        try:
            run = gather(variant.study, evidence.cache) if outcomes else evidence
        except UserError as error:
            raise UserError(f"In the design '{variant.label}': {error}") from error
        found = run.found
        common.add_means(out, found, found.primary, scenario=variant.label)
        # Each design is corrected as a study of its own, to show what that study would have concluded.
        out.adjust(common.add_mean_differences(out, found, found.primary, scenario=variant.label))
        outcomes.append(observe(run))
    add_source(evidence, out, Scenarios.of("design", outcomes))
    out.add("study", "designs", len(variants))
    out.facts["choices"] = {variant.label: variant.choices for variant in variants}
    _add_counts(out, evidence.found, list(out.facts["choices"]))


def _add_counts(out: Findings, found: Observations, labels: list[str]) -> None:
    for system, versus in found.pairs:
        keys = {"system": system, "versus": versus}
        rows = out.results.rows
        differences = rows.select("mean-difference", scenario=labels, **keys)
        tests = [rows.get(row, statistic="t-test-p-adjusted") for row in differences]
        for name, sign in ("higher", 1), ("lower", -1):
            sided = [
                test for row, test in zip(differences, tests, strict=True) if test and sign * row.value > 0
            ]
            clear = sum(test.value < found.design.alpha for test in sided)
            out.add(found.primary.name, f"designs-{name}", len(sided), len(labels), **keys)
            out.add(found.primary.name, f"designs-clearly-{name}", clear, len(labels), **keys)
