"""The robustness section: which findings are solid, and which are fragile."""

from scipy import special

from recreport import stats
from recreport.analyses.directions import skip_without_direction
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.evidence.gathering import Evidence
from recreport.results import ANY, SOME, Row
from recreport.uncertainty.analyses.attributes import item_attributes
from recreport.uncertainty.analyses.claims import COMPARED, add_source
from recreport.uncertainty.analyses.model import model_noise
from recreport.uncertainty.analyses.relevance import intents, labels
from recreport.uncertainty.analyses.scenarios import EXPOSURE
from recreport.uncertainty.analyses.shards import shards

USERS = "users"


@section("robustness", Part.ROBUSTNESS, concludes=True)
def robustness(evidence: Evidence, out: Findings) -> None:
    """Runs after the sections that are sources too, and counts the sample of users as one more."""
    if evidence.trials:
        asked = [source(evidence, out) for source in (labels, intents, item_attributes, model_noise, shards)]
        for scenarios in filter(None, asked):
            add_source(evidence, out, scenarios)
        if not any(asked):
            out.skip("Uncertain labels, intents, scores and items", "their settings under uncertainty")
    claims = out.results.rows.select([f"{statistic}-found" for statistic in COMPARED.values()], group=ANY)
    if not claims and not out.facts:
        return
    if skip_without_direction(out, "Which findings are solid", evidence.found.primary):
        return
    candidates = out.results.study.candidates
    groups = list(dict.fromkeys(claim.group for claim in claims if claim.measure != EXPOSURE))
    claims.sort(
        key=lambda c: (candidates.index(c.system), groups.index(c.group) if c.measure != EXPOSURE else 99)
    )
    out.facts.update(solid=out.study.uncertainty.solid, claims=[_verdict(out, claim) for claim in claims])


def _verdict(out: Findings, claim: Row) -> dict[str, object]:
    statistic, rows = claim.statistic.removesuffix("-found"), out.results.rows
    keys = {"system": claim.system, "versus": claim.versus, "group": claim.group}
    holds = rows.select(f"{statistic}-holds", measure=claim.measure, scenario=SOME, **keys)
    sources = [row.scenario.removeprefix("source=") for row in holds]
    fails = [
        name for name, row in zip(sources, holds, strict=True) if row.value < out.study.uncertainty.solid
    ]
    sampled = rows.get(claim, statistic=statistic)
    if sampled is not None and sampled.low <= sampled.high:
        at = {"scenario": f"source={USERS}", **keys}
        interval = stats.Estimate(sampled.value, sampled.low, sampled.high, sampled.n or 0)
        out.add(claim.measure, f"{statistic}-spread", interval, **at)
        share = _share_of_samples(sampled, out.study.confidence)
        out.add(claim.measure, f"{statistic}-holds", share, sampled.n, **at)
        name = "t-test" if statistic == "mean-difference" else statistic
        test = rows.get(claim, statistic=f"{name}-p-adjusted")
        clear = test.value < 1 - out.study.confidence if test else sampled.low > 0 or sampled.high < 0
        sources, fails = [USERS, *sources], [USERS] * (not clear) + fails
    out.add(claim.measure, f"{statistic}-solid", float(not fails), len(sources), **keys)
    lower = claim.measure == EXPOSURE or out.results.measures[claim.measure].higher_is_better is False
    facts = {"sources": sources, "fails": fails, "better": (claim.value < 0) == lower}
    return {"measure": claim.measure, "statistic": statistic, **keys, **facts}


def _share_of_samples(estimate: Row, confidence: float) -> float:
    """The share of resamples that keep the estimate's sign, read off its interval's nearer end."""
    margin = estimate.value - estimate.low if estimate.value > 0 else estimate.high - estimate.value
    z = special.ndtri((1 + confidence) / 2)
    return min(1 - 1e-16, float(special.ndtr(z * abs(estimate.value) / margin))) if margin > 0 else 1.0
