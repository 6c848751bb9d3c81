"""How often each check for a fault fires on a sound study, and how often it catches its fault.

Each cell calls the check itself. Where a threat has a recheck, an alarm need not cost the verdict.
Every module here with a function `tables()` is one subject, and is found without being listed.
"""

from benchmarks.calibration.runner import Table, families


def tables() -> list[Table]:
    return [table for subject in families(__name__).values() for table in subject()]
