"""Systems' scored explanations, lined up as observations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from recreport.data import Codes, Floats
from recreport.evidence.baselines import choose_baseline
from recreport.evidence.directions import directed
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.observations import Observations
from recreport.evidence.privacy import protect
from recreport.explanations.data import measures_quality
from recreport.explanations.evidence.measures import MEASURES
from recreport.explanations.measures.scores import SystemScores
from recreport.explanations.settings import ExplanationStudy
from recreport.inputs.ids import UNKNOWN, positions, sorted_ids
from recreport.results import Measure
from recreport.stats import Design
from recreport.support.ragged import offsets_of, position_of


@dataclass(frozen=True)
class AlignedScores:
    """Observations, and what is needed to work out the pooled measures on any of their rows."""

    observations: Observations
    scores: dict[str, SystemScores]
    rows: dict[str, Codes]
    """For each system and each observation, its row in the system's scores, or `UNKNOWN`."""
    user_ids: pa.Array | None
    """What the design's user codes stand for."""
    published: Sequence[Breakdown] = ()
    """Once it is divided into groups: each grouping, over the rows that it had before."""

    @property
    def pooled(self) -> list[Measure]:
        return _in_order([scored.pooled for scored in self.scores.values()])

    def take(self, chosen: Codes) -> "AlignedScores":
        return replace(
            self,
            observations=self.observations.take(chosen),
            rows={s: rows[chosen] for s, rows in self.rows.items()},
        )


def _in_order(scores: Sequence[Mapping[str, object]], supplied: Sequence[Measure] = ()) -> list[Measure]:
    known = (*MEASURES.values(), *supplied)
    return [measure for measure in known if any(measure.name in names for names in scores)]


def at_rows(values: Floats, rows: Codes) -> Floats:
    """Return the values at these rows, with NaN where a row is `UNKNOWN`."""
    return np.where(rows == UNKNOWN, np.nan, values[rows])


def observe(
    study: ExplanationStudy,
    unit: str,
    scores: dict[str, SystemScores],
    rows: dict[str, Codes],
    users: pa.Array | None,
    supplied: Sequence[Measure] = (),
    trials: Design | None = None,
) -> AlignedScores:
    """Return the systems' scores as observations of one `unit`, with the primary measure first.

    For each observation, `rows` gives its row in each system's scores, and `users` gives its user.
    `supplied` has the records of the study's own measures, and `trials` each row's repetition and seed.
    """
    measures = [directed(one, study) for one in _in_order([own.each for own in scores.values()], supplied)]
    wanted = (study.explanation_options.primary or "").lower()
    leading = [measure for measure in measures if measure.name == wanted] or [
        measure
        for measure in measures
        if measures_quality(measure) and all(measure.name in s.each for s in scores.values())
    ]
    user_ids = None if users is None else sorted_ids([users])
    observations = Observations(
        unit,
        list(dict.fromkeys([*leading[:1], *measures])),
        list(scores),
        {
            (system, name): at_rows(values, rows[system])
            for system, scored in scores.items()
            for name, values in scored.each.items()
        },
        replace(
            trials or Design(study.confidence), user=None if users is None else positions(users, user_ids)
        ),
        choose_baseline(study, list(scores), study.explanation_options.baseline),
        all_pairs=study.comparisons == "all",
    )
    if users is not None and measures:
        observations = protect(observations, study.min_group_size)
    return AlignedScores(observations, scores, rows, user_ids)


def by_user(users: Mapping[str, pa.Array]) -> tuple[dict[str, Codes], pa.Array]:
    """Line up each system's first row for a user, then its second, and so on; null rows take no part.

    Gives each system's row for each observation, and each observation's user.
    """
    ids = sorted_ids(users.values())
    codes = {system: positions(column, ids) for system, column in users.items()}
    counts = {
        system: np.bincount(code[code != UNKNOWN], minlength=len(ids)) for system, code in codes.items()
    }
    most = np.max(list(counts.values()), axis=0)
    rows: dict[str, Codes] = {}
    for system, code in codes.items():
        order = np.argsort(code, kind="stable")[np.count_nonzero(code == UNKNOWN) :]
        rows[system] = np.full(most.sum(), UNKNOWN)
        rows[system][offsets_of(most)[code[order]] + position_of(offsets_of(counts[system]))] = order
    return rows, ids.take(np.repeat(np.arange(len(ids)), most))
