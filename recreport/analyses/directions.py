"""Measures for which the study has not said, or has said, which way is better."""

from recreport.analyses.findings import Findings
from recreport.errors import UserError, nearest
from recreport.evidence.directions import directed, is_named
from recreport.results import Measure


def skip_without_direction(out: Findings, analysis: str, measure: Measure) -> bool:
    """List an analysis as left out if its measure has no direction, and return whether it was."""
    if measure.higher_is_better is None:
        out.skip(analysis, f"higher-is-better or lower-is-better, for {measure.label}")
    return measure.higher_is_better is None


def settle_directions(out: Findings) -> None:
    """Refuse a direction that names no measure, and give the study's directions to those that lack one."""
    study, measures = out.study, out.results.measures
    for key, names in (
        ("higher-is-better", study.higher_is_better),
        ("lower-is-better", study.lower_is_better),
    ):
        for typed in names:
            if not any(is_named(measure, typed) for measure in measures.values()):
                raise UserError(f"{key}: there is no measure '{typed}'. {nearest(typed, measures)}")
    out.define(
        [directed(measure, study) for measure in measures.values() if measure.higher_is_better is None]
    )
