"""Tell apart the two things that people call a propensity.

Placement is the chance that the logging policy put an item in a position. Examination is the chance that a
position is looked at.
"""

import numpy as np

from recreport.data import Codes
from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.roles import Role
from recreport.inputs.table import Table
from recreport.logs.impressions import Requests
from recreport.logs.settings import LogStudy
from recreport.study.policy import Policy

PROPENSITY_ROLES = (
    Role("placement", ("placement_probability", "action_probability", "action_prob", "logging_probability")),
    Role("examination", ("examination_probability", "examination_prob", "p_examination", "p_examine")),
    Role("propensity", ("propensity_score", "pscore"), ("logging_propensity", "position_propensity")),
)
_READINGS = {
    "The chance that this item was put in this position": {"propensity": "placement"},
    "The chance that this position is looked at": {"propensity": "examination"},
}


def chances(table: Table, key: str, *, may_be_zero: bool = False) -> np.ndarray:
    """Return a column of probabilities, or refuse the first row that holds none."""
    values = table.stored_numbers(key)
    if (is_bad := (values > 1) | (values < 0 if may_be_zero else values <= 0)).any():
        row = int(is_bad.argmax())
        rule = (
            "a probability lies between 0 and 1" if may_be_zero else "a propensity is above 0 and at most 1"
        )
        table.fail(row, key, f"{rule}, and this is {values[row]:g}")
    return values


def meaning_of_propensity(
    study: LogStudy, table: Table, role: str, values: np.ndarray, position: Codes, requests: Requests
) -> str:
    """Return "placement" or "examination" for the column with this role, or ask where it could be either."""
    assert study.log is not None
    if len(rivals := [one.name for one in PROPENSITY_ROLES if one.name in table]) > 1:
        choices = {
            f"Correct by '{table.roles[kept]}'": {
                "columns": {name: "none" for name in rivals if name != kept}
            }
            for kept in rivals
        }
        raise ask(f"{table.label} has more than one column of propensities.", choices, study.log)
    if role != "propensity":
        if study.log.propensity not in (None, role):
            raise UserError(
                f"'propensity' says {study.log.propensity}, but {table.label} has a column of {role}."
            )
        return role
    if study.log.propensity:
        return study.log.propensity

    typical = np.zeros(int(position.max()) + 1, values.dtype)
    typical[position] = values
    varies_within_positions = bool((typical[position] != values).any())
    systems = study.systems.values() if isinstance(study.systems, dict) else ()
    has_probabilities = any(isinstance(system, Policy) and system.probability for system in systems)
    # A policy's probability can be divided only by a chance of placement.
    if has_probabilities and (varies_within_positions or values.min() == values.max()):
        return "placement"
    # Examination may differ between requests, as by device, but one position is not often ahead of another
    # in one request and behind it in the next.
    step = np.sign(np.diff(values))
    step[requests.offsets[1:-1] - 1] = 0
    rises, falls = (np.bincount(position[1:][step == way], minlength=len(typical)) for way in (1, -1))
    if varies_within_positions and np.minimum(rises, falls).sum() > 0.1 * np.count_nonzero(step):
        return "placement"
    raise ask(f"In {table.label}, '{table.roles[role]}' could mean two things.", _READINGS, study.log)
