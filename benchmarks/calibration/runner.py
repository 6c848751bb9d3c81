"""Run each cell's simulated studies, and print the rates as Markdown tables with the misses marked."""

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from recreport.support.seeds import generator


@dataclass(frozen=True)
class Rate:
    """A column of a table: a percentage of the runs, and its target if it has one."""

    label: str
    at_most: float = np.inf
    at_least: float = -np.inf

    def is_met(self, percent: float) -> bool:
        return self.at_least <= round(percent, 1) <= self.at_most


FALSE_CLEAR = Rate("False “clearly”", at_most=7)
FALSE_PASS = Rate("False pass", at_most=4)
COVERAGE = Rate("Covered", at_least=92)
ARTEFACT = Rate("Artefact", at_most=7)
CANNOT_TELL = Rate("Cannot tell")
POWER = Rate("Power")

Outcome = Mapping[Rate, float]
"""What happened in one simulated study: usually True or False for each rate, or a share of several checks."""


@dataclass(frozen=True)
class Cell:
    """One kind of study. `simulate` draws a study of that kind, analyses it and says what happened."""

    name: str
    simulate: Callable[[np.random.Generator], Outcome]

    def measure(self, runs: int) -> dict[Rate, float]:
        """Return each rate in percent. The cell's name seeds it, so other cells do not change its figures."""
        rng, outcomes = generator(0, "calibration", self.name), defaultdict(list)
        for _ in range(runs):
            for rate, happened in self.simulate(rng).items():
                outcomes[rate].append(happened)
        return {rate: 100 * float(np.mean(happened)) for rate, happened in outcomes.items()}


@dataclass(frozen=True)
class Table:
    title: str
    cells: Sequence[Cell]


def families(package: str = "benchmarks.calibration") -> dict[str, Callable[[], list[Table]]]:
    """Return each family's `tables` function, by the name of its module."""
    names = [module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__)]
    modules = {name: importlib.import_module(f"{package}.{name}") for name in names if name != "__main__"}
    return {name: module.tables for name, module in modules.items() if hasattr(module, "tables")}


def print_table(title: str, measured: Mapping[str, Mapping[Rate, float]]) -> int:
    """Print the rates of each named cell, with those that miss their target in bold. Returns their number."""
    columns = list(dict.fromkeys(rate for rates in measured.values() for rate in rates))

    def entry(rates: Mapping[Rate, float], rate: Rate) -> str:
        if rate not in rates:
            return ""
        return f"{rates[rate]:.1f}" if rate.is_met(rates[rate]) else f"**{rates[rate]:.1f}**"

    lines = [["Study", *(rate.label for rate in columns)], ["---", *["--:"] * len(columns)]]
    lines += [[name, *(entry(rates, rate) for rate in columns)] for name, rates in measured.items()]
    print(f"### {title}\n", *("| " + " | ".join(line) + " |" for line in lines), "", sep="\n", flush=True)
    return sum(not rate.is_met(percent) for rates in measured.values() for rate, percent in rates.items())
