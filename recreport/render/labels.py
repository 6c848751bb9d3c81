"""Results under the names that a report prints. results.csv and quoted results keep the study's own."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any, TypeVar

from recreport.errors import UserError, nearest
from recreport.render.text import conditions_of
from recreport.results import Curve, Measure, Records, Results, Row, Threat

Value = TypeVar("Value")


@dataclass(frozen=True)
class Labels:
    """The printed names of systems and of groups, by the names that the study knows them under."""

    systems: dict[str, str] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    """From a label with one condition, such as `age=56`, to its value as printed."""
    measures: dict[str, str] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    """From each system's and measure's name as it would have been printed, to its label."""
    datasets: dict[str, str] = field(default_factory=dict)
    parts: dict[str, "Labels"] = field(default_factory=dict)
    """Each data set's own, since the same label can mean another group there."""

    @staticmethod
    def of(results: Results) -> "Labels":
        """Sort the study's `labels` by what each names. One that names nothing is a UserError."""
        labels = Labels._matched(results, results.labels, is_whole=True)
        labels.parts.update(
            {
                name: Labels._matched(part, results.labels, is_whole=False)
                for name, part in results.parts.items()
            }
        )
        return labels

    @staticmethod
    def _matched(results: Results, given: Mapping[str, str], is_whole: bool) -> "Labels":
        labels = Labels(groups=dict(results.group_names))
        if not given:
            return labels
        rows = results.rows.all()
        systems = {row.system for row in rows} - {""}
        groups = {"=".join(one) for group in {row.group for row in rows} for one in conditions_of(group)}
        attributes = {group.partition("=")[0].casefold() for group in groups}
        for typed, label in given.items():
            measures = _measures_called(typed, results.measures.values())
            attribute, equals, value = (part.strip() for part in typed.partition("="))
            if typed in systems:
                labels.systems[typed] = labels.words[typed] = label
            elif measures:
                labels.measures.update(dict.fromkeys(measures, label))
                labels.words.update({results.measures[name].label: label for name in measures})
            elif typed in results.parts:
                labels.datasets[typed] = label
            elif equals and attribute.casefold() in attributes:
                # A group may be absent because it was merged for its size, which is no mistake.
                wanted = f"{attribute}={value}".casefold()
                labels.groups.update({group: label for group in groups if group.casefold() == wanted})
            elif is_whole:
                hint = nearest(typed, sorted({*systems, *results.measures, *groups}))
                raise UserError(f"labels: there is no metric, system or group '{typed}'. {hint}")
        _refuse_alike({name: labels.system(name) for name in systems}, taken=systems)
        _refuse_alike({group: labels.group(group) for group in groups}, taken=set())
        return labels

    def system(self, name: str) -> str:
        return self.systems.get(name, name)

    def group(self, label: str) -> str:
        """A group's label, such as `gender=F & age=56`, with each value as printed."""
        if not self.groups or "=" not in label:
            return label
        parts = []
        for attribute, value in conditions_of(label):
            # A pool is named after its one large member.
            named = value if f"{attribute}={value}" in self.groups else value.removesuffix(" or other")
            parts.append((attribute, self.groups.get(f"{attribute}={named}", named) + value[len(named) :]))
        return " & ".join(map("=".join, parts)) if parts != conditions_of(label) else label

    def in_prose(self, text: str) -> str:
        """A generated sentence or a gate's name, with the study's labels in it."""
        if not self.words:
            return text
        names = "|".join(map(re.escape, sorted(self.words, key=len, reverse=True)))
        return re.sub(rf"(?<![\w-])(?:{names})(?![\w-])", lambda name: self.words[name[0]], text)

    def in_keys(self, keys: Mapping[str, Any]) -> dict[str, Any]:
        """A look-up's keys under the printed names."""
        return {key: self.within(one) if key in _NAMING_KEYS else one for key, one in keys.items()}

    def within(self, value: Value) -> Value:
        """A section's facts, or any part of them, with every system and group under its printed name."""
        return self._renamed(value) if self.systems or self.groups else value

    def _renamed(self, value: Any) -> Any:
        if isinstance(value, Row | Curve):
            renamed: tuple[Any, ...] = (value.section, *self._key(value[1:7]), *value[7:])
            return type(value)(*renamed)
        if isinstance(value, str) and not isinstance(value, Enum):
            return self.systems.get(value) or self.group(value)
        if isinstance(value, dict):
            return {self._renamed(key): self._renamed(part) for key, part in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(self._renamed, value))
        if is_dataclass(value) and not isinstance(value, type):
            parts = (one.name for one in fields(value) if one.init and one.name not in _NOT_NAMES)
            return replace(value, **{name: self._renamed(getattr(value, name)) for name in parts})
        return value

    def _key(self, key: tuple[Any, ...]) -> tuple[str, ...]:
        measure, statistic, system, versus, group, scenario = key
        return measure, statistic, self.system(system), self.system(versus), self._groups(group), scenario

    def _groups(self, label: str) -> str:
        """Thousands of rows share a few labels."""
        if label not in self._printed_groups:
            self._printed_groups[label] = self.group(label)
        return self._printed_groups[label]

    @cached_property
    def _printed_groups(self) -> dict[str, str]:
        return {}

    def apply(self, results: Results) -> Results:
        """Return a copy of the results under the printed names. Sections' facts are renamed when read."""
        if self.measures:
            relabelled = {
                name: replace(results.measures[name], label=to) for name, to in self.measures.items()
            }
            results = replace(results, measures=results.measures | relabelled)
        if not (self.systems or self.groups or self.parts):
            return results
        owners = {scenario: self.parts[name] for scenario, (name, _) in results.part_scenarios.items()}
        return replace(
            results,
            rows=Records(owners.get(row.scenario, self).within(row) for row in results.rows.all()),
            parts={name: self.parts[name].apply(part) for name, part in results.parts.items()},
            curves=Records(self.within(results.curves.all())),
            tests={self._key(key): test for key, test in results.tests.items()},
            page_one={self._key(key): p for key, p in results.page_one.items()},
            constants=self.within(results.constants),
            threats=[self._threat(threat) for threat in results.threats],
            outlines=self.within(results.outlines),
            study=self.within(results.study),
        )

    def _threat(self, threat: Threat) -> Threat:
        finding, remedy = self.in_prose(threat.finding), self.in_prose(threat.remedy)
        return replace(self.within(threat), finding=finding, remedy=remedy)


_NAMING_KEYS = ("system", "versus", "group")
_NOT_NAMES = ("unit", "metrics", "primary", "measure", "measures", "correction")
"""Fields that keep their text, even where a system has the same name."""


def _measures_called(typed: str, measures: Iterable[Measure]) -> list[str]:
    """Those of this name or label. Failing that, the only one that has it before its parameters."""
    wanted = typed.casefold()
    spellings = {one.name: {one.name, one.name.split(":", 1)[-1], one.label} for one in measures}
    exact = [name for name, known in spellings.items() if wanted in map(str.casefold, known)]
    loose = [name for name in spellings if re.sub(r"\(.*\)", "", name).casefold() == wanted]
    return exact or (loose if len(loose) == 1 else [])


def _refuse_alike(printed: Mapping[str, str], taken: set[str]) -> None:
    """Two that print alike could not be told apart, nor could a label that is another's own name."""
    owners = {name: name for name in taken}
    for name, label in sorted(printed.items()):
        if owners.setdefault(label, name) != name:
            raise UserError(f"labels: '{label}' would stand for both '{owners[label]}' and '{name}'.")
