"""Users' scores with a column for each user, whose ids would be published as data sets or measures."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from recreport.errors import UserError
from recreport.inputs.roles import USER, fold, listed

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.[A-Za-z]{2,}")
_CODE = re.compile(r"(?=(.*?\d[A-Za-z]){2})[\w-]{8,}")
"""Hashes and Amazon's ids go from digits to letters again and again, and `ml-100k` does so once."""
_PERSON = {"u", "p", "participant", "subject", *map(fold, USER.names)}
_DATASET = {"d", "ds", "data", "dataset", "set", "task", "domain"}
_FEWEST_NUMBERED = dict.fromkeys(_PERSON, 3) | dict.fromkeys(_DATASET, 25)
"""By the word before the number. After any other, as many as the smallest study has users are enough."""
_MANY, _TOO_MANY = 10, 200


def refuse_users_as_columns(
    label: str, headings: Sequence[str], is_measure: Callable[[str], bool], column: str = ""
) -> None:
    """With a `column`, the headings are its values."""
    names = [name for name in headings if _ADDRESS.fullmatch(name) or not is_measure(name)]
    stems = Counter(fold(re.sub(r"\d+$", "", name)) for name in names if name[-1:].isdigit())
    if (
        any(map(_ADDRESS.fullmatch, names))
        or any(count >= _FEWEST_NUMBERED.get(stem, _MANY) for stem, count in stems.items())
        or sum(bool(_CODE.fullmatch(name)) for name in names) >= max(_MANY, len(names) / 2)
        or len(names) > _TOO_MANY
    ):
        cause = (
            f"a column for each user, such as {listed(names[:3])}. Transpose it, so that each row is a user "
            "and each column a system"
        )
        if column:
            cause = f"users under '{column}', such as {listed(names[:3])}. Head that column `user`"
        raise UserError(f"{label} seems to have {cause}. If these are data sets, list them under `datasets`.")
