"""The specification curve: each difference from the baseline under every design that the study lists."""

from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.designs.pages.specification import DesignFacts
from recreport.designs.settings import DesignStudy
from recreport.designs.variants import design_variants
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence, gather
from recreport.evidence.observations import Observations
from recreport.features import feature_parts

declare_statistics(
    "designs", "designs-higher", "designs-lower", "designs-clearly-higher", "designs-clearly-lower"
)


# The needs are those of `with_uncertainty`, which takes its findings from them.
@section("designs", Part.OTHER_DESIGNS, needs=["estimates", "subgroups", "exposure"])
def designs(evidence: Evidence, out: Findings) -> DesignFacts | None:
    """Run the study under each design, after Simonsohn, Simmons and Nelson (2020)."""
    if not DesignStudy.of(evidence.study).designs:
        if evidence.prepared:
            out.skip("Other experimental designs", "designs")
        return None
    if len(variants := design_variants(evidence.study)) < 2:
        return None
    sources = [bridge.DesignSource() for bridge in feature_parts("design_source")]
    for variant in variants:
        try:
            run = evidence if variant is variants[0] else gather(variant.study, evidence.cache)
        except UserError as error:
            raise UserError(f"In the design '{variant.label}': {error}") from error
        observations = run.observed
        common.add_means(out, observations, observations.primary, scenario=variant.label)
        # Each design is corrected as a study of its own, to show what that study would have concluded.
        tests = common.add_mean_differences(out, observations, observations.primary, scenario=variant.label)
        out.adjust(tests, f"differences under {variant.label}")
        for source in sources:
            source.add_design(run)
    for source in sources:
        source.report(evidence, out)
    out.add("study", "designs", len(variants))
    choices = {variant.label: variant.choices for variant in variants}
    _add_counts(out, evidence.observed, list(choices))
    return DesignFacts(choices)


def _add_counts(out: Findings, observations: Observations, labels: list[str]) -> None:
    measure = observations.primary.name
    for system, versus in observations.pairs:
        keys = {"system": system, "versus": versus}
        claims = out.claims("mean-difference", scenario=labels, **keys)
        for name, sign in ("higher", 1), ("lower", -1):
            sided = [claim for claim in claims if sign * claim.estimate.value > 0]
            clear = sum(claim.is_clear for claim in sided)
            out.add(measure, f"designs-{name}", len(sided), len(labels), **keys)
            out.add(measure, f"designs-clearly-{name}", clear, len(labels), **keys)
