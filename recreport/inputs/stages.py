"""Rows of scores that are stages of one run, such as its epochs, splits or settings."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.filters import FILLED
from recreport.inputs.leading import in_leading_order
from recreport.inputs.roles import CUTOFF, SPLIT, fold
from recreport.inputs.table import Table
from recreport.inputs.training_runs import series_codes, with_seed_role
from recreport.study import Source

_STEP = re.compile(r"(global)?step|iter(ation)?")
_VARIANT = re.compile(r"variant|ablation|config|setting")
SETTING = "|".join(["lr|learningrate|batchsize|weightdecay|dropout", *map(fold, CUTOFF.names)])
SIDE = "|".join(["phase|stage", *map(fold, SPLIT.names)])
_STAGE = re.compile(f"epoch|checkpoint|ckpt|stat(istic)?|{SIDE}|{SETTING}|{_STEP.pattern}|{_VARIANT.pattern}")


def ask_about_training_logs(table: Table, source: Source, measures: Collection[str]) -> None:
    """Without ids, the rows that a run logged epoch by epoch would pass for users."""
    if (name := next((one for one in table.others if fold(one) == "epoch"), None)) is None:
        return
    runs = series_codes(with_seed_role(table), "seed", "repetition", "period").tolist()
    if len(set(zip(runs, table.text(name).to_pylist(), strict=True))) > len(set(runs)):
        cause = f"{table.label} is a log of training, with rows for each '{name}'. Keep one row for each run."
        final = [
            one
            for one in table.others
            if one in measures and np.isfinite(table.numbers(one, blanks=True)).sum() == len(set(runs))
        ]
        if not final:
            raise UserError(cause)
        raise ask(cause, {f"The row that has '{final[0]}'": {"where": {final[0]: FILLED}}}, source)


def ask_about_stages(table: Table, source: Source) -> None:
    """Rows for a run's epochs, splits, cutoffs or settings are neither users nor runs to be averaged."""
    if not (names := [name for name in table.others if _STAGE.fullmatch(fold(name))]):
        return
    runs = series_codes(table, "seed", "repetition", "period", "user", "request").tolist()
    columns = {name: table.text(name).fill_null("").to_pylist() for name in names}
    if len(set(zip(runs, *columns.values(), strict=True))) < len(table):
        return
    for name, stages in columns.items():
        if len(set(zip(runs, stages, strict=True))) > len(set(runs)):
            choices = [stage for stage in dict.fromkeys(stages) if stage]
            readings: dict[str, dict[str, Any]] = {}
            if fold(name) == "epoch" or _STEP.fullmatch(fold(name)):
                # Runs stop at different times, and an epoch that some never reached would drop them.
                reached = Counter(stage for _, stage in set(zip(runs, stages, strict=True)))
                choices = [stage for stage in choices if reached[stage] == len(set(runs))]
                if final := _logged_once(table, runs):
                    readings[f"The row that has '{final}'"] = {"where": {final: FILLED}}
            readings |= {f"'{one}'": {"where": {name: one}} for one in choices[-MOST_CHOICES:]}
            if "user" in table and "request" not in table and _STEP.fullmatch(fold(name)):
                readings["All, as a user’s several requests"] = {"columns": {"request": name}}
            advice = (
                "To compare them, give each its own system name."
                if _VARIANT.fullmatch(fold(name))
                else "If that differs between systems, remove the others from the file."
            )
            cause = (
                f"{table.label} has several rows for one run of a system, which differ in '{name}'. "
                f"Keep the one to report. {advice}"
            )
            raise ask(cause, readings, source) if readings else UserError(cause)


def ask_about_breakdowns(table: Table, source: Source) -> None:
    """Name the column of a few labels, such as subgroups or backbones, for each of which a run has a row."""
    if "system" not in table:
        return
    runs = series_codes(table, "seed", "repetition", "period")
    for name in table.others:
        if not table.has_text(name) or table.is_numeric(name) or table.text(name).null_count:
            continue
        labels = pc.unique(table.text(name)).to_pylist()
        if not 1 < len(labels) <= MOST_CHOICES or (np.unique(runs, return_counts=True)[1] < 2).any():
            continue
        if len(set(zip(runs.tolist(), table.text(name).to_pylist(), strict=True))) == len(table):
            readings: dict[str, dict[str, Any]] = {f"Only '{one}'": {"where": {name: one}} for one in labels}
            for role, meaning in (
                ("dataset", "data sets, whose names are published"),
                ("seed", "training runs"),
            ):
                if role not in table or (role == "dataset" and len(pc.unique(table.text(role))) == 1):
                    readings[f"They are {meaning}"] = {"columns": {role: name}}
            raise ask(
                f"{table.label} has several rows for each system, which differ in '{name}'. "
                "Means of subgroups or of settings cannot be pooled, so report one at a time.",
                readings,
                source,
            )


def _logged_once(table: Table, runs: list[int]) -> str | None:
    """Return the column of numbers that is filled in just one row of each run, as a test metric is."""
    for name in in_leading_order(list(filter(table.is_numeric, table.others))):
        filled = np.array(runs)[np.asarray(table.text(name).is_valid())]
        if len(filled) == len(set(filled)) == len(set(runs)):
            return name
    return None
