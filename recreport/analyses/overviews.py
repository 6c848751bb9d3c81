"""Tables that show the result of each step in a notebook.

An executed notebook is published, so these hold only counts and rows of results.csv, and nothing of one user.
"""

import numpy as np
import pandas as pd

from recreport.evidence.auditing import count_lists, count_scores
from recreport.evidence.gathering import Evidence, Inputs
from recreport.evidence.imported import imported_values
from recreport.results import Results


def audit_table(inputs: Inputs) -> pd.DataFrame:
    """A row for each check of the lists or scores: what it counted, among how many, and what is done."""
    evidence, paired = inputs.unscored, inputs.unscored.study.paired
    if evidence.scores:
        measures, values = imported_values(evidence.study, evidence.scores)
        primary = {system: values[system, measures[0].name] for system in evidence.scores.systems}
        counts = count_scores(evidence.scores, primary, paired)
    else:
        counts = count_lists(evidence.trials, paired) if evidence.trials else []
    has_requests = any(trial.truth.request_ids is not None for trial in evidence.trials)
    lines = [
        (
            system,
            check.label.format(unit="request" if has_requests else "user"),
            count,
            among,
            check.treatment,
        )
        for check, system, count, among in counts
    ]
    table = pd.DataFrame(lines, columns=["system", "check", "count", "among", "treatment"])
    return table.astype({"among": "Int64"})


def score_table(evidence: Evidence) -> pd.DataFrame:
    """A row for each system and measure, with how many values it has and how many are blank."""
    observations = evidence.observations
    lines = (
        [
            (system, measure, observations.unit, np.count_nonzero(~np.isnan(values)), np.isnan(values).sum())
            for (system, measure), values in observations.values.items()
        ]
        if observations
        else []
    )
    return pd.DataFrame(lines, columns=["system", "measure", "unit", "values", "blanks"])


def claim_table(results: Results) -> pd.DataFrame:
    """A row for each tested estimate, with the p-value that decides it and the report's verdict."""
    keys = [
        "section",
        "measure",
        "statistic",
        "system",
        "versus",
        "group",
        "scenario",
        "value",
        "low",
        "high",
    ]
    lines = [
        (*(getattr(claim.estimate, key) for key in keys), claim.p, str(claim.verdict))
        for claim in results.claims()
    ]
    return pd.DataFrame(lines, columns=[*keys, "p", "verdict"])
