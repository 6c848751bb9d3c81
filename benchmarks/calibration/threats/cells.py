"""Make a table from a check and its studies: sound ones, faulty ones, and sound ones that look faulty."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.random import Generator

from benchmarks.calibration.runner import Cell, Rate, Table

FALSE_ALARM = Rate("False alarm", at_most=2)
CAUGHT = Rate("Caught")
LOOKALIKE = Rate("Alarm on a sound study that looks the same")


def table(title: str, check: Callable[..., bool], *cells: tuple[Rate, str, dict[str, Any]]) -> Table:
    def outcome(rate: Rate, options: dict[str, Any], rng: Generator) -> dict[Rate, float]:
        return {rate: options.get("check", check)(rng, **{k: v for k, v in options.items() if k != "check"})}

    return Table(title, [Cell(name, partial(outcome, rate, options)) for rate, name, options in cells])


def sound(name: str, **options: Any) -> tuple[Rate, str, dict[str, Any]]:
    return FALSE_ALARM, name, options


def faulty(name: str, **options: Any) -> tuple[Rate, str, dict[str, Any]]:
    return CAUGHT, name, options


def lookalike(name: str, **options: Any) -> tuple[Rate, str, dict[str, Any]]:
    return LOOKALIKE, name, options
