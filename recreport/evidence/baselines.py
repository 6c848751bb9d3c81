"""Which system the others are compared with, in each kind of evidence that a study has."""

from collections.abc import Sequence

from recreport.errors import UserError, nearest
from recreport.study import Study


def choose_baseline(
    study: Study, systems: Sequence[str], own: str | None = None, default: str | None = None
) -> str:
    """Return the baseline among `systems`.

    That is the first that they include of: the evidence's `own` setting, the study's baseline and `default`.
    Failing those, it is the first system.
    """
    return next((name for name in (own, study.baseline, default) if name and name in systems), systems[0])


def check_baseline(
    study: Study,
    systems: Sequence[str],
    own: str | None = None,
    setting: str = "",
    fault: str = "is no system",
) -> None:
    """Refuse a baseline that is meant for these `systems`, yet is none of them.

    They are the study's lists or scores, or else those of a feature's `setting`. The study's baseline is
    meant for a feature only where the study has no other evidence.
    """
    may_be_elsewhere = setting and study.has_evidence_besides(setting)
    named = own or (None if may_be_elsewhere else study.baseline)
    if named and named not in systems:
        raise UserError(f"The baseline '{named}' {fault}. {nearest(named, systems)}")
