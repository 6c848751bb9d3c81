"""Which system the others are compared with, in each kind of evidence that a study has."""

import re
from collections.abc import Sequence
from dataclasses import replace

from recreport.errors import UserError, nearest
from recreport.evidence.observations import Observations
from recreport.inputs.asking import ask
from recreport.inputs.matching import refuse_paths
from recreport.inputs.roles import fold
from recreport.study import Source, Study

CONTROLS = ("control", "baseline", "before", "pre", "none", "noexplanation", "noexplanations")
_INCUMBENTS = {
    "control",
    "ctrl",
    "baseline",
    "old",
    "current",
    "existing",
    "original",
    "legacy",
    "production",
    "prod",
    "stable",
    "champion",
}
_A_CHANGE = r"^[\s(]*[-+−–][\s)]*\w|^\W*(w/|(w\.o|wo|with|without|no)[\W_]|no(?-i:[A-Z][a-z]))"
"""A row such as `- text` or `No graph` names only what was done to the method."""
_NO_RIVAL = re.compile(rf"(?i){_A_CHANGE}|(^|[\W_])(oracle|skyline|upper[\W_]?bound)($|[\W_])")
_REMARK = re.compile(r"(?<=\w)\s*\([^()]*\)$")


def control_among(arms: Sequence[str]) -> str | None:
    """Return the arm whose name says that it is the control, if there is one."""
    return next((arm for name in CONTROLS for arm in arms if fold(arm) == name), None)


def incumbent_among(arms: Sequence[str]) -> str | None:
    """Return the control, or else the one whose name says that it was there first. For names in no order."""
    named = [arm for arm in arms if _INCUMBENTS.intersection(re.findall("[a-z]+", arm.lower()))]
    return control_among(arms) or (named[0] if len(named) == 1 else None)


def evident_baseline(study: Study, systems: Sequence[str]) -> str | None:
    """Return the baseline that the names of lists or scores show, unless the study lists them in order."""
    return incumbent_among(systems) if study.scores or isinstance(study.systems, Source) else None


def is_baseline_guessed(study: Study, systems: Sequence[str]) -> bool:
    """Return whether neither the study nor the names settle which of its lists or scores is the baseline."""
    if study.baseline or study.proposed or len(systems) < 2:
        return False
    if (evident := evident_baseline(study, systems)) is None:
        # The order of one file's rows, or of a folder's files, does not say which system is the current one.
        return isinstance(study.systems, Source)
    # A word within a name cannot overrule the order: `prod_v2` may well be the successor of `v1`.
    return evident != systems[0] and fold(evident) not in (*CONTROLS, *_INCUMBENTS)


def choose_baseline(
    study: Study, systems: Sequence[str], own: str | None = None, default: str | None = None
) -> str:
    """Return the baseline among `systems`.

    That is the first that they include of: the evidence's `own` setting, the study's baseline and `default`.
    Failing those, it is the first system.
    """
    return next((name for name in (own, study.baseline, default) if name and name in systems), systems[0])


def check_named_systems(study: Study, systems: Sequence[str]) -> None:
    """Refuse a name under `proposed`, `ablations` or `sensitivity` that is none of these systems."""
    refuse_paths(systems, "The systems")
    swept = [system for at_values in study.sensitivity.values() for system in at_values.values()]
    proposed = [study.proposed] if study.proposed else []
    for key, names in ("proposed", proposed), ("ablations", study.ablations), ("sensitivity", swept):
        for name in (name for name in names if name not in systems):
            raise UserError(f"{key}: '{name}' is no system. {_advice(name, systems)}")


def _advice(name: str, systems: Sequence[str]) -> str:
    if any(f"={name}" in system for system in systems):
        return f"{nearest(name, systems)} If the names join several settings, give each setting a column."
    return nearest(name, systems)


def about_proposed(study: Study, observations: Observations) -> Observations:
    """Return the observations with the study's proposed system, by default against the strongest other."""
    systems = observations.systems
    if not study.dataset:
        check_named_systems(study, systems)
    if study.proposed not in systems:
        return observations
    variants = [system for system in study.own_variants if system in systems]
    about = replace(observations, proposed=study.proposed, variants=variants)
    if not (strongest := about.strongest(about.primary)):
        if study.dataset:
            return observations
        raise UserError(f"proposed: there is no baseline to compare {study.proposed} with. Add a system.")
    ask_about_false_rival(study, strongest, systems)
    return replace(about, baseline=choose_baseline(study, systems, default=strongest))


def ask_about_false_rival(study: Study, strongest: str, systems: Sequence[str]) -> None:
    """The method's own variant, or an oracle, would decide the verdict as its strongest baseline."""
    # The variants of `Ours (full)` share only its stem.
    own = re.compile(rf"(?i){re.escape(_REMARK.sub('', study.proposed or ''))}[\W_]")
    suspects = [
        name
        for name in systems
        if name not in (study.proposed, *study.own_variants) and (own.match(name) or _NO_RIVAL.search(name))
    ]
    if strongest in suspects and study.baseline not in suspects:
        raise ask(
            f"'{strongest}' would be the strongest baseline, but is named like a variant of "
            f"{study.proposed} or an upper bound.",
            {
                "Show such systems, but not as baselines": {"ablations": [*study.ablations, *suspects]},
                "It is a baseline": {"baseline": strongest},
            },
        )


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
    # A data set may lack a system, so the whole study checks that some data set has it.
    named = own or (None if may_be_elsewhere or study.dataset else study.baseline)
    if named and named not in systems:
        advice = _advice(named, systems)
        if len(systems) == 1 and not setting:
            advice += " If one file holds several systems, name their column with `columns: {system: NAME}`."
        raise UserError(f"The baseline '{named}' {fault}. {advice}")
