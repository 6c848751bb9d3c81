"""The rule that chooses whose lists are shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.evidence.periods import periods_of
from recreport.features import hooks
from recreport.render.text import group_name
from recreport.results import Results

EACH = 3
"""How many users are shown for each reason, in each selection."""
MOST_SELECTIONS, MOST_USERS, MOST_REQUESTS = 20, 60, 3


@dataclass(frozen=True)
class Selection:
    """The examples from one group of users."""

    title: str
    rows: dict[str, list[int]]
    """Rows of the observations, under the reason why they were chosen."""


def choose_by_rule(evidence: Evidence, results: Results) -> tuple[str, list[Selection]]:
    """Return the rule in words, and its choices among everyone, each found slice and each group."""
    observations, about = evidence.observed, results.study
    measure, system = observations.primary, about.lead or about.baseline
    values = observations.of(measure)
    if about.lead and observations.paired:
        merit, reasons = values[system] - values[about.baseline], ("Lost most", "Typical", "Gained most")
        rule = f"the change in {measure.label} from {about.baseline} to {system}"
    else:
        merit, reasons = values[system], ("Served worst", "Typical", "Served best")
        rule = f"their {measure.label} under {system}"
    is_eligible = ~np.isnan(merit)
    if latest := periods_of(observations)[-1:]:
        is_eligible &= np.isin(np.arange(len(merit)), latest[0].rows)
        rule += f" in {latest[0].name}"
    members = {"Everyone": is_eligible}
    for hook in hooks("found_slices"):
        members |= {f"{group_name(label)} (found)": rows for label, rows in hook(evidence, results).items()}
    for grouping in observations.groupings:
        members |= {group_name(label): grouping.codes == at for at, label in enumerate(grouping.labels)}
    users = observations.design.user
    assert users is not None
    selections = [
        Selection(title, _extremes(measure.sign * merit, is_member & is_eligible, users, reasons))
        for title, is_member in list(members.items())[:MOST_SELECTIONS]
    ]
    words = (
        f"{observations.unit.capitalize()}s are ordered by {rule}. Each group shows up to {EACH} from either "
        f"end and {EACH} from the middle, no user twice. The ends are extreme by design, so they do not show "
        "how common a case is."
    )
    return words, [selection for selection in selections if any(selection.rows.values())]


def _extremes(
    merit: Floats, is_member: NDArray[np.bool_], users: Codes, reasons: Sequence[str]
) -> dict[str, list[int]]:
    rows = np.flatnonzero(is_member)
    rows = rows[np.argsort(merit[rows], kind="stable")]
    from_middle = rows[np.argsort(np.abs(np.arange(len(rows)) - (len(rows) - 1) / 2), kind="stable")]
    worst, typical, best = reasons
    # Nobody is said to have lost who did not.
    is_change = worst == "Lost most"
    queues = {
        worst: rows[merit[rows] < 0] if is_change else rows,
        best: (rows[merit[rows] > 0] if is_change else rows)[::-1],
        typical: from_middle,
    }
    chosen: dict[str, list[int]] = {reason: [] for reason in reasons}
    taken = set()
    for reason, queue in queues.items():
        for row in queue:
            if len(chosen[reason]) == EACH:
                break
            if users[row] not in taken:
                taken.add(users[row])
                chosen[reason].append(int(row))
    return chosen


def choose_users(evidence: Evidence, user_ids: Sequence[object]) -> tuple[str, list[Selection]]:
    """Return the last few requests of each of these users."""
    if len(user_ids) > MOST_USERS:
        raise UserError(f"A page holds {MOST_USERS} named users at most, and {len(user_ids):,} were given.")
    known, rows = evidence.trials[0].corpus.user_ids.cast(pa.string()), []
    for user in dict.fromkeys(map(str, user_ids)):
        own = np.flatnonzero(evidence.observed.design.user == pc.index(known, user).as_py())
        if not len(own):
            raise UserError(f"The study evaluates no user '{user}'. Only users in the truth can be shown.")
        rows += own[-MOST_REQUESTS:].tolist()
    return "These users were asked for by id.", [Selection("Named users", {"Asked for": rows})]
