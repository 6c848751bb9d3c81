"""Where each seed drew its own split, lists may be scored only on the split that they were made for."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from recreport.data import Corpus, Interactions, Scenario
from recreport.inputs.asking import ask
from recreport.inputs.roles import IGNORED, named_roles
from recreport.inputs.runs.deciding import words_of
from recreport.inputs.runs.merged import ROLE_WORDS
from recreport.inputs.schemas import INTERACTIONS, RUN
from recreport.inputs.table import open_with_roles, read_columns
from recreport.study import Source
from recreport.support.arrays import distinct_values

_ADVICE = "If each drew its own split, write {repetition} for it in the paths of truth, train and lists."


def refuse_merged_splits(truth: Source) -> None:
    """Ask if a truth that would serve every run of the lists has other items for each `seed` or `run`."""
    sheet, roles = open_with_roles(truth, INTERACTIONS)
    if "repetition" in named_roles(truth.columns, INTERACTIONS, sheet.label):
        return
    words = {*ROLE_WORDS["seed"], *ROLE_WORDS["repetition"]}
    taken = {name for role, name in roles.items() if role != "split"}
    keys: dict[str, str] = {role: roles[role] for role in ("user", "request", "item") if role in roles}
    *owner, item = keys.values()
    for name in (name for name in sheet.names if name not in taken and words.intersection(words_of(name))):
        table = read_columns(sheet, keys, [name])
        values = pc.unique(table.text(name)).drop_null()
        if len(values) < 2 or not pc.all(pc.match_substring_regex(values, r"\d")).as_py():
            continue
        data = table.data.unify_dictionaries()
        owners, served, pairs, rows = (
            len(data.group_by([*owner, *more]).aggregate([])) for more in ([], [name], [item], [item, name])
        )
        # A seed item has few users, and copies of one split pool to that split.
        if served > owners * max(1, len(values) / 2) and rows < pairs * len(values):
            readings = {
                "Each is a split": {"columns": {"repetition": name}},
                "Score every run on all rows": {"columns": {"repetition": IGNORED}},
            }
            raise ask(f"{sheet.label} has other test items for each '{name}'. {_ADVICE}", readings, truth)


def refuse_lists_across_splits(
    source: Source, own: Sequence[Scenario], corpus: Corpus, is_retrained: bool
) -> None:
    """Ask if lists name no split, where the truth splits the same users several times.

    One split's training rows are then another's test rows. A single run may serve samples of one test set,
    unless the training sets differ or another system `is_retrained` for each split.
    """
    truths = corpus.truths
    splits = {one.repetition for one in truths}
    if len(splits) < 2 or any(one.repetition for one in own):
        return
    has_seeds = len({one.seed for one in own if one.seed}) > 1
    if not (has_seeds or is_retrained or _trains_differ(corpus)):
        return
    if "repetition" in named_roles(source.columns, RUN, source.label):
        return
    users = [
        distinct_values(
            np.concatenate([truth.user for one, truth in truths.items() if one.repetition == split])
        )
        for split in splits
    ]
    # One file can hold the lists of all folds if each has its own users.
    if np.bincount(np.concatenate(users)).max() > 1:
        runs, each = ("seeds", "every seed") if has_seeds else ("lists", "them")
        raise ask(
            f"The truth has {len(splits)} splits, and the {runs} of {source.label} "
            f"do not say which they were made for. {_ADVICE} In a file, call the column 'repetition'.",
            {f"Score {each} on every split": {"columns": {"repetition": IGNORED}}},
            source,
        )


def _trains_differ(corpus: Corpus) -> bool:
    """Whether the splits of some period have different training sets."""
    first: dict[str, Interactions] = {}
    return any(
        not np.array_equal(first.setdefault(scenario.period, train).item, train.item)
        for scenario, train in corpus.trains.items()
    )
