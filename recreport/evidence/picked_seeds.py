"""Seeds that seem picked, in tables of means that were read for one data set at a time."""

from collections.abc import Sequence

import numpy as np

from recreport.data import Scores
from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.datasets import open_results
from recreport.inputs.roles import is_answered
from recreport.inputs.table import read_columns
from recreport.inputs.training_runs import picked_seeds
from recreport.study import Source


def ask_about_seeds_across(means: Scores, sources: Sequence[Source]) -> None:
    """Data sets that were read one by one show only together that a system's seeds were picked."""
    kept: dict[str, dict[int, set[str]]] = {}
    for scenario, own in means.scenarios.items():
        for (system, _), values in own.values.items():
            for place in np.flatnonzero(~np.isnan(values)).tolist():
                kept.setdefault(system, {}).setdefault(place, set()).add(scenario.seed)
    if not (cause := picked_seeds(kept)):
        return
    for source in sources:
        sheet, columns = open_results(source)
        if "seed" not in columns:
            raise UserError(f"{cause} If it counts, give the seeds a column of their own.")
        if is_answered(source, column := columns["seed"]):
            return
        if read_columns(sheet, columns, []).text("seed").null_count:
            raise UserError(f"{cause} If it counts, first fill in every blank '{column}'.")
    raise ask(cause, {"It counts": {"where": {column: "(filled)"}}}, sources[0])
