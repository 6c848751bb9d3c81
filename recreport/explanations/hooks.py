"""Explanations' part in gathering evidence."""

from recreport.explanations.evidence.measures import MEASURES
from recreport.explanations.settings import ExplanationStudy
from recreport.study import Study


def owns_measure(study: Study, name: str) -> bool:
    return name in MEASURES and bool(ExplanationStudy.of(study).explanations)
