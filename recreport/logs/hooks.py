"""An impression log's part in gathering evidence."""

from typing import TYPE_CHECKING

from recreport.logs.settings import LogStudy
from recreport.study import Study

if TYPE_CHECKING:
    from recreport.evidence.gathering import Evidence
    from recreport.evidence.weighted import WeightedScores


def read_scores(study: Study) -> "WeightedScores | None":
    if not study.weighs_a_log:
        return None
    from recreport.logs.scores import score_log

    return score_log(LogStudy.of(study))


def patience_posterior(evidence: "Evidence") -> tuple[float, float] | None:
    study = LogStudy.of(evidence.study)
    if study.log is None:
        return None
    from recreport.errors import UserError
    from recreport.logs.examination import Strata, fit_patience
    from recreport.logs.reading import read_log

    log = read_log(study)
    if (shapes := fit_patience(log, Strata.of(log))) is None:
        raise UserError(
            f"Beside 'truth', {log.label} serves only to fit patience, which needs clicks on shuffled lists "
            "(`randomised: true`) or on one item shown to one user in several positions. "
            "To judge the systems on the log, leave 'truth' out."
        )
    return shapes
