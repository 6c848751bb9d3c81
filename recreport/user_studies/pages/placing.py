"""Where the sections on a user study stand in the report."""

from recreport.render.report import Report


def appendix_of(report: Report) -> bool | str:
    """Beside rankings they are appendices, which they share with the other evidence on explanations."""
    return bool(report.study.systems) and ("Explanations" if report.has_section("evidence-map") else True)
