"""The robustness section: which findings are solid, and which are fragile."""

from dataclasses import replace

from scipy import special

from recreport import stats
from recreport.analyses.directions import skip_without_direction
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.evidence.gathering import Evidence
from recreport.results import ANY, Row, Verdict
from recreport.uncertainty.analyses.bridges import item_bridges
from recreport.uncertainty.analyses.headlines import COMPARED, NEEDS, add_source
from recreport.uncertainty.analyses.model import model_noise, noisy_systems
from recreport.uncertainty.analyses.relevance import POOL_DEPTH, intents, labels
from recreport.uncertainty.analyses.selection import selection, weigh
from recreport.uncertainty.analyses.shards import shards
from recreport.uncertainty.analyses.variations import Variations, named_groupings
from recreport.uncertainty.pages.robustness import SELECTION_WEIGHTED, LabelNoise, RobustnessFacts, ScoreNoise
from recreport.uncertainty.pages.sources import SOURCES, USERS, source_scenario
from recreport.uncertainty.pages.survival import Finding, Robustness, judge_survival
from recreport.uncertainty.settings import uncertainty_of


@section("robustness", Part.ROBUSTNESS, needs=[*NEEDS, "self-selection"], concludes=True)
def robustness(evidence: Evidence, out: Findings) -> RobustnessFacts | None:
    """Runs after the sections that are sources too, and counts the sample of users as one more."""
    drawn = _add_asked_sources(evidence, out) if evidence.trials else []
    differences = out.rows([f"{statistic}-found" for statistic in COMPARED.values()], group=ANY)
    if not (differences or drawn or out.rows("effective-n", scenario=SELECTION_WEIGHTED)):
        return None
    if skip_without_direction(out, "Which findings are solid", evidence.observed.primary):
        return None
    # Each grouping has a family of tests for its groups' differences, and one for its gaps.
    of_items = {row.statistic for row in differences if row.measure != out.results.study.primary}
    families = 2 * len(named_groupings(evidence)) + len(of_items)
    findings = [_add_finding(out, row, families) for row in _in_reading_order(out, differences)]
    if not all(bridge.supports_findings(out) for bridge in item_bridges()):
        findings = [finding for finding in findings if finding.measure == out.results.study.primary]
    asked = uncertainty_of(out.study)
    return RobustnessFacts(
        findings,
        asked.solid,
        not_varied=_not_varied(evidence, findings),
        labels=LabelNoise(asked.labels.wrong, asked.labels.missed, POOL_DEPTH) if asked.labels else None,
        has_intents="intents" in drawn,
        attributes=list(asked.item_attributes) if "attributes" in drawn else [],
        model=ScoreNoise(noisy_systems(evidence, out), asked.model.depth) if asked.model else None,
        shards=asked.shards,
        popularity_exponent=asked.selection.popularity if asked.selection else None,
    )


def _not_varied(evidence: Evidence, findings: list[Finding]) -> list[str]:
    """Return, in prose, the choices that every result of the study shares."""
    scenarios = evidence.observed.scenarios

    def varies(part: str) -> bool:
        return len({getattr(scenario, part) for scenario in scenarios}) > 1

    has_designs = any("design" in finding.survival.sources for finding in findings)
    is_weighted = any("selection" in finding.survival.sources for finding in findings)
    is_fixed = {
        "the data set": not varies("dataset"),
        # An A/B test has no split.
        "the split": evidence.observed.paired and not (varies("repetition") or has_designs),
        "the training seed": not (varies("repetition") or varies("seed")),
        # A grid is searched on validation rows, and only its winner is tested.
        "the tested hyperparameters": any(own.grid for own in evidence.study.trained_systems.values()),
        "which items users chose to rate": bool(evidence.trials and weigh(evidence)) and not is_weighted,
    }
    return [choice for choice, fixed in is_fixed.items() if fixed]


def _add_asked_sources(evidence: Evidence, out: Findings) -> list[str]:
    """Weigh the sources that run only on request, and return their names."""
    drawn = [
        source(evidence, out)
        for source in (labels, selection, intents, _item_attributes, model_noise, shards)
    ]
    for variations in filter(None, drawn):
        add_source(evidence, out, variations)
    if not any(drawn):
        out.skip("Uncertain labels, intents, scores and items", "their settings under uncertainty")
    return [variations.source for variations in drawn if variations]


def _item_attributes(evidence: Evidence, out: Findings) -> Variations | None:
    if not uncertainty_of(out.study).item_attributes or not item_bridges():
        return None
    plain, draws = item_bridges()[0].under_attributes(evidence, out)
    return replace(Variations.of("attributes", draws, sampled=True), plain=plain)


def _in_reading_order(out: Findings, differences: list[Row]) -> list[Row]:
    """By candidate, and for each: all users, then one group after another, then items."""
    study = out.results.study
    groups = list(dict.fromkeys(row.group for row in differences if row.measure == study.primary))

    def place(row: Row) -> tuple[int, int]:
        part = groups.index(row.group) if row.measure == study.primary else len(groups)
        return study.candidates.index(row.system), part

    return sorted(differences, key=place)


def _add_finding(out: Findings, difference: Row, families: int) -> Finding:
    measure, statistic = difference.measure, difference.statistic.removesuffix("-found")
    keys = {"system": difference.system, "versus": difference.versus, "group": difference.group}
    shares = {
        source: holds.value
        for source in SOURCES
        if (holds := out.row(difference, statistic=f"{statistic}-holds", scenario=source_scenario(source)))
    }
    if "selection" in shares and (
        weighted := out.row(difference, statistic=statistic, scenario=SELECTION_WEIGHTED)
    ):
        # Under uneven weights, the sign of the weighted difference may be one rating's luck.
        shares["selection"] = min(shares["selection"], _share_of_samples(weighted, out.study.confidence))
    claim, is_of_items = out.claim(difference, statistic=statistic), measure != out.results.study.primary
    is_overall = not (is_of_items or difference.group)
    main = out.claim(difference, measure=out.results.study.primary, statistic="mean-difference", group="")
    survival = judge_survival(
        claim,
        shares,
        uncertainty_of(out.study).solid,
        families=1 if is_overall else families,
        is_blocked=main is not None and main.verdict is Verdict.CANNOT_TELL,
    )
    if claim and USERS in survival.sources:
        _add_users_as_source(out, claim.estimate)
    is_solid = survival.verdict is Robustness.SOLID
    out.add(measure, f"{statistic}-solid", float(is_solid), len(survival.sources), **keys)
    good_sign = -1 if is_of_items else out.results.measures[measure].sign
    return Finding(
        measure,
        statistic,
        **keys,
        is_favourable=good_sign * difference.value > 0,
        survival=survival,
        is_for_page_one=is_overall or (claim is not None and claim.is_headline),
    )


def _add_users_as_source(out: Findings, row: Row) -> None:
    at = {"system": row.system, "versus": row.versus, "group": row.group, "scenario": source_scenario(USERS)}
    out.add(
        row.measure, f"{row.statistic}-spread", stats.Estimate(row.value, row.low, row.high, row.n or 0), **at
    )
    out.add(row.measure, f"{row.statistic}-holds", _share_of_samples(row, out.study.confidence), row.n, **at)


def _share_of_samples(estimate: Row, confidence: float) -> float:
    """The share of resamples that keep the estimate's sign, read off its interval's nearer end."""
    margin = estimate.value - estimate.low if estimate.value > 0 else estimate.high - estimate.value
    z = special.ndtri((1 + confidence) / 2)
    return min(1 - 1e-16, float(special.ndtr(z * abs(estimate.value) / margin))) if margin > 0 else 1.0
