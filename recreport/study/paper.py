"""Settings for the table that goes in a paper."""

from pydantic import Field

from recreport.study.base import Settings


class MainTable(Settings):
    """How the main table, the ablation table and their CSV files print their means."""

    digits: int | None = Field(
        None, ge=0, le=10, description="Decimal places; by default as many as the intervals warrant."
    )
    spread: bool = Field(False, description="Add ± the standard deviation over seeds and repetitions.")
