"""One run of the benchmarks: its settings, and the table that it prints."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.speed.measuring import Timing
from benchmarks.speed.workloads import Workload

_LEAST_USERS = 200


@dataclass
class Bench:
    scale: float
    runs: int
    """How often quick work is timed. Slow peers and whole reports run once."""
    data: Path | None
    """A folder of MovieLens data sets; without one they are downloaded."""
    misses: list[str] = field(default_factory=list)

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), min(count, _LEAST_USERS))

    def workload(self, users: int, **shape: Any) -> Workload:
        return Workload(self.scaled(users), **shape)

    def movielens(self, name: str) -> str:
        return str(self.data.absolute() / name) if self.data else name

    def record(self, work: str, timing: Timing) -> Timing:
        print(f"| {work} | {timing.seconds:.3g} | {timing.whole:.3g} | {timing.gigabytes:.2f} |", flush=True)
        return timing

    def at_least(self, target: float, what: str, value: float) -> None:
        self._judge(f"{what}: {value:,.2f}, target at least {target:.3g}", value >= target)

    def at_most(self, target: float, what: str, value: float) -> None:
        self._judge(f"{what}: {value:,.2f}, target at most {target:.3g}", value <= target)

    def _judge(self, finding: str, is_met: bool) -> None:
        print(f"| **{'Met' if is_met else 'Missed'}.** {finding} | | | |", flush=True)
        if not is_met:
            self.misses.append(finding)
