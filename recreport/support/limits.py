"""Sizes past which input is refused. Each is well above real use."""

from recreport.errors import UserError

SYSTEMS = 500
GROUPINGS = 50
LIST_LENGTH = 100_000
RESAMPLES = 1_000_000
REPETITIONS = 1_000
UNZIPPED_BYTES = 8 * 2**30
EXPANDED_BYTES = 2**30
EXPANSION = 100
"""A compressed file may hold `EXPANDED_BYTES`, or this many times its size if that is more."""
NESTING = 64
"""Levels of lists and mappings in JSON and YAML."""


def refuse_over(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise UserError(f"Too many {what}: {count:,}, and the limit is {limit:,}.")
