"""Who is left behind: slices of users that a system under-serves, or that a candidate hurts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from recreport import stats
from recreport.analyses import breakdowns, common
from recreport.analyses.directions import skip_without_direction
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.gathering import Evidence
from recreport.evidence.groupings import DERIVED
from recreport.evidence.leaks import would_leak
from recreport.evidence.observations import Observations
from recreport.groups import Grouping, attribute_name, group_by
from recreport.review.pages.slices import SliceFacts
from recreport.review.settings import ReviewStudy
from recreport.stats.slices import LEAST_USERS, Slice, discovering_half, search
from recreport.support.seeds import generator

MOST_ATTRIBUTES = 30

declare_statistics(
    "slices-tested", "slice-mean", "slice-mean-difference", "slice-gap", "slice-relative-gap", "slice-p"
)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A slice as measured on the confirming users. `p` is 1 unless they point the same way."""

    keys: dict[str, str]
    estimates: dict[str, stats.Estimate]
    p: float
    codes: Codes
    """For each row: 0 among the discovering users, 1 among the other confirming ones, and 2 in the slice."""


@section("slices", Part.SUBGROUPS)
def slices(evidence: Evidence, out: Findings) -> SliceFacts | None:
    if (found := evidence.observations) is None or ReviewStudy.of(evidence.study).slices is False:
        return None
    if not (attributes := searched_attributes(evidence, found)):
        return None
    if skip_without_direction(out, "Slices that are left behind", found.primary):
        return None
    least = max(LEAST_USERS, out.study.min_group_size)
    if found.design.count_users(len(found)) < 8 * least:
        out.skip("Slices that are left behind", f"at least {8 * least} users")
        return None
    candidates = list(find_slices(found, attributes, least, out.study.seed))
    # The tool chose these claims, so the study's `correction` cannot loosen their test.
    adjusted = stats.adjust([candidate.p for candidate in candidates], "holm")
    name = found.primary.name
    out.add(name, "slices-tested", len(candidates))
    confirmed = {
        one: p for one, p in zip(candidates, adjusted.tolist(), strict=True) if p < out.results.alpha
    }
    shown = _safe_to_show(found, list(confirmed))
    for candidate in filter(shown.__contains__, confirmed):
        rows = {
            statistic: out.add(name, statistic, estimate, None, **candidate.keys)
            for statistic, estimate in candidate.estimates.items()
        }
        gap = rows["slice-gap"]
        test = out.add(name, "slice-p-adjusted", confirmed[candidate], gap.n, **candidate.keys)
        out.claim_by(gap, test, "slices")
        # It is already corrected for the slices that were not confirmed.
        out.nominate([test] if gap.versus else [])
    return SliceFacts([attribute.name for attribute in attributes], has_withheld=len(shown) < len(confirmed))


def _safe_to_show(observations: Observations, confirmed: list[Candidate]) -> list[Candidate]:
    """The slices that isolate nobody, together with all else that is published. Harms go first."""
    shown: list[Candidate] = []
    for candidate in sorted(confirmed, key=lambda one: ("versus" not in one.keys, one.p)):
        related = _combinable(observations, [*shown, candidate])
        if not would_leak(
            observations, observations.primary, [Breakdown(codes=one.codes) for one in related]
        ):
            shown.append(candidate)
    return shown


def _combinable(observations: Observations, candidates: list[Candidate]) -> list[Candidate]:
    """The last slice, with the others whose totals could cancel against its own.

    A slice gives the totals of one system, or of the difference between two. Where no other slices'
    systems add up to those, its totals cancel only against what is published for every system.
    """
    if not observations.paired:
        return candidates
    contrasts = np.array(
        [
            [(name == one.keys["system"]) - (name == one.keys.get("versus")) for name in observations.systems]
            for one in candidates
        ]
    )
    rank = np.linalg.matrix_rank(contrasts)
    dependent = [
        one
        for at, one in enumerate(candidates)
        if len(candidates) > rank and np.linalg.matrix_rank(np.delete(contrasts, at, axis=0)) == rank
    ]
    return dependent if candidates[-1] in dependent else candidates[-1:]


def searched_attributes(evidence: Evidence, found: Observations) -> list[Grouping]:
    source, asked = evidence.scores or evidence.corpus, ReviewStudy.of(evidence.study).slices
    table = source.user_attributes if source else None
    own = table.column_names if table else []
    derived = {g.name: g for g in found.groupings if g.name in DERIVED and g.name not in own}
    names = [*own, *derived]
    if isinstance(asked, list):
        if not names:
            raise UserError("'slices' needs 'users', a table of user attributes.")
        names = list(dict.fromkeys(attribute_name(typed, names) for typed in asked))
    assert found.design.user is not None
    attributes: list[Grouping] = []
    for name in names:
        grouping = derived.get(name) or group_by(
            table, [name], found.design.user, evidence.study.min_group_size
        )
        if len(grouping) > 1:
            attributes.append(grouping)
        if len(attributes) == MOST_ATTRIBUTES:
            break
    return attributes


def find_slices(
    found: Observations, attributes: list[Grouping], least: int, seed: int
) -> Iterator[Candidate]:
    """Every slice that the discovering users suggest, on the primary measure."""
    measure, design = found.primary, found.design
    users = np.arange(len(found)) if design.user is None else design.user
    discovering = discovering_half(users, generator(seed, "slices"))
    sign = measure.sign
    found = replace(found, groupings=[])

    def suggested(values: Floats) -> Iterator[tuple[str, Slice]]:
        for one in search(sign * values, [each.codes for each in attributes], discovering, design, least):
            yield " & ".join(attributes[index].labels[level] for index, level in one.conditions), one

    def judged(where: Slice, keys: dict[str, str], estimates: dict[str, stats.Estimate]) -> Candidate:
        tests = [
            (one.p if sign * one.value < 0 and not np.isnan(one.p) else 1.0)
            for one in estimates.values()
            if one.p is not None
        ]
        return Candidate(keys, estimates, float(np.max(tests)), where.rows.astype(np.int8) + ~discovering)

    for system, values in found.of(measure).items():
        for label, one in suggested(values):
            gap = stats.gaps(
                np.where(discovering, np.nan, values), one.rows.astype(np.intp), 2, design, measure.bounds
            )[1]
            mean = stats.mean(values[one.rows], design.take(one.rows), measure.bounds)
            gap = found.vetted_gaps([gap, gap], measure, one.rows.astype(np.intp), system)[1]
            yield judged(one, {"system": system, "group": label}, {"slice-mean": mean, "slice-gap": gap})

    confirming = np.flatnonzero(~discovering)
    for system, versus in found.pairs:
        x, y = found.values[system, measure.name], found.values[versus, measure.name]
        both = {(system, measure.name): x, (versus, measure.name): y}
        pair = replace(found, systems=[versus, system], baseline=versus, values=both)
        for label, one in suggested(stats.differences(x, y) if found.paired else _effects(x, y, discovering)):
            inside = pair.take(np.flatnonzero(one.rows))
            if min(design.users_among(one.rows & ~np.isnan(values)) for values in (x, y)) < least:
                continue
            ((keys, (difference, _)),) = common.mean_differences(inside, measure)
            in_or_out = pair.take(confirming), measure, one.rows[confirming].astype(np.intp), 2
            ((_, changes),) = breakdowns.gap_changes(*in_or_out)
            estimates = {"slice-mean-difference": difference, "slice-gap": changes[1]}
            # A loss of the same percentage for everyone is largest where scores are highest.
            for _, relative in breakdowns.relative_gap_changes(*in_or_out):
                if not np.isnan(relative[1].value):
                    estimates["slice-relative-gap"] = relative[1]
            yield judged(one, keys | {"group": label}, estimates)


def _effects(x: Floats, y: Floats, discovering: NDArray[np.bool_]) -> Floats:
    """For unpaired arms: values whose mean over a slice grows with the slice's treatment effect."""
    effects = np.full(len(x), np.nan)
    for sign, arm in ((1, x), (-1, y)):
        known = ~np.isnan(arm)
        if (known & discovering).any():
            effects[known] = sign * (arm[known] - arm[known & discovering].mean()) / known.mean()
    return effects
