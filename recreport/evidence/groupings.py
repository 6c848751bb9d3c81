"""The groups that a study's rows fall into: those it names, and those its training set gives."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Codes, Floats, Interactions
from recreport.errors import UserError
from recreport.evidence.trials import Trial
from recreport.groups import Grouping, group_by
from recreport.inputs.aliases import without_user_ids
from recreport.study import Study
from recreport.support.arrays import quotient

DERIVED = ("activity", "mainstream")


def make_groupings(
    study: Study,
    user: Codes,
    user_ids: pa.Array | None,
    user_attributes: pa.Table | None,
    request_attributes: Sequence[pa.Table | None],
    trials: Sequence[Trial] = (),
    arms: Sequence[NDArray[np.bool_]] = (),
) -> tuple[list[Grouping], list[str]]:
    """Groupings of the rows of all scenarios, and the names of those that the study itself asks for.

    `arms` marks the rows of each arm of an A/B test, so that no group is small in any.
    `evidence.privacy.protect` then checks the groupings against each other.
    """
    grouped = partial(
        group_by, least=study.min_group_size, parts=arms, bins={"activity": study.bins.activity}
    )
    known = {name: user_attributes[name] for name in user_attributes.column_names} if user_attributes else {}
    derived = {}
    if trials and all(trial.train is not None for trial in trials):
        taken = {name.casefold() for name in known}
        profiles = np.hstack([_profile(trial.train, trial.truth.user) for trial in trials if trial.train])
        derived = {name: row for name, row in zip(DERIVED, profiles, strict=True) if name not in taken}
    rows = np.arange(len(user))

    def of_users(names: Sequence[str]) -> Grouping:
        if not known and not derived:
            raise UserError(f"Grouping by '{names[0]}' needs 'users', a table of user attributes.")
        if not any(name.casefold() in derived for name in names):
            return grouped(known | derived, names, user)
        # A derived value belongs to a row, since each repetition has its own training set.
        by_row = {name: column.take(user) if len(names) > 1 else column for name, column in known.items()}
        people = user if len(trials) > 1 or trials[0].truth.request_ids is not None else None
        return grouped(by_row | derived, names, rows, people=people)

    @cache
    def requests() -> pa.Table:
        table = pa.concat_tables(request_attributes)
        return table if user_ids is None else without_user_ids(table, user_ids)

    def of_requests(names: Sequence[str]) -> Grouping:
        if any(table is None for table in request_attributes):
            raise UserError(f"Grouping by '{names[0]}' needs 'requests', a table of request attributes.")
        return grouped(requests(), names, rows, people=user)

    named = [*map(of_users, study.user_groups), *map(of_requests, study.request_groups)]
    groupings = {grouping.name: grouping for grouping in named}
    planned = list(groupings)
    groupings |= {name: of_users([name]) for name in derived if name not in groupings}
    return [one for one in groupings.values() if one.name in planned or len(one) > 1], planned


def _profile(train: Interactions, users: Codes) -> Floats:
    """Each user's count of training items, and the mean percentage of users who have those items."""
    activity = np.bincount(train.user, minlength=int(users.max()) + 1)
    popularity = 100 * np.bincount(train.item) / max(1, int(np.count_nonzero(activity)))
    total = np.bincount(train.user, popularity[train.item], len(activity))
    mainstream = quotient(total, activity)
    return np.array([activity[users], mainstream[users]])
