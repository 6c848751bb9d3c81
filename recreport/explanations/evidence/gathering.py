"""All that a study has on explanations, each part worked out when it is first wanted."""

from functools import cached_property

from recreport.errors import UserError, nearest
from recreport.evidence.baselines import check_baseline
from recreport.evidence.gathering import Evidence
from recreport.explanations.evidence.content import Content, load_explanations, measure_content
from recreport.explanations.evidence.faithfulness import Faithfulness, measure_faithfulness
from recreport.explanations.evidence.measures import MEASURES
from recreport.explanations.evidence.reach import Reach, measure_reach
from recreport.explanations.settings import ExplanationStudy


class ExplanationEvidence:
    """Get it with `evidence.derived`. A part is None where the study lacks its inputs."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._study = evidence, ExplanationStudy.of(evidence.study)
        self._trial = evidence.trials[0] if evidence.trials else None

    @cached_property
    def content(self) -> Content | None:
        explained = load_explanations(self._study, self._trial)
        return measure_content(self._study, explained, self._evidence.cache) if explained else None

    @cached_property
    def reach(self) -> Reach | None:
        explainable = self._study.explanation_options.explainable
        if explainable and self._trial is None:
            raise UserError(
                "'explainable' is matched with recommendations, so it needs 'truth' and 'systems'."
            )
        if self._trial is None or not (self._study.explanations or explainable):
            return None
        return measure_reach(self._evidence, self.content)

    @cached_property
    def faithfulness(self) -> Faithfulness | None:
        return measure_faithfulness(self._evidence, self.content)

    def check_names(self) -> None:
        """Refuse a baseline or a primary measure that no part has."""
        study, options = self._study, self._study.explanation_options
        parts = [
            part.aligned.observations
            for part in (self.content, self.reach, self.faithfulness)
            if part and part.aligned
        ]
        systems = [
            *study.explanations,
            *(system for observations in parts for system in observations.systems),
        ]
        if parts:
            check_baseline(study, systems, options.baseline, "explanations", "has no explanations")
        measures = [measure.name for observations in parts for measure in observations.measures]
        if parts and options.primary and options.primary.lower() not in measures:
            why = (
                "has no value for each explanation here"
                if options.primary.lower() in MEASURES
                else "is unknown, and `measures` and `judges` name no such column"
            )
            raise UserError(
                f"The primary measure '{options.primary}' {why}. {nearest(options.primary, measures)}"
            )
