"""Explanations' part in gathering evidence."""

from recreport.explanations.evidence.measures import MEASURES
from recreport.explanations.settings import ExplanationStudy
from recreport.study import Study


def owns_measure(study: Study, name: str) -> bool:
    own = ExplanationStudy.of(study)
    return bool(own.explanations) and (
        name in MEASURES or name in map(str.lower, own.explanation_options.supplied)
    )
