"""Settings that run a study again under other designs."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from recreport.study.base import Settings, as_list
from recreport.study.model import Study
from recreport.study.training import MOST_VARIANTS, Split, crossed
from recreport.support import limits


class Alternative(Settings):
    """Another way to run the experiment. What it leaves out stays as in the study."""

    split: Split | None = Field(None, description="A split in place of the study's.")
    threshold: float | None = Field(None, description="A `threshold` in place of the study's.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if not isinstance(value, dict):
            return {"split": value}
        own = {key: value[key] for key in cls.model_fields if key in value}
        rest = {key: setting for key, setting in value.items() if key not in own}
        return own | {"split": rest} if rest and "split" not in own else value


def _alternatives(value: Any) -> Any:
    listed = crossed(value, "designs") if isinstance(value, dict) else as_list(value)
    limits.refuse_over(len(listed), MOST_VARIANTS, "designs")
    return listed


Designs = Annotated[list[Alternative], BeforeValidator(_alternatives)]
"""A list of alternatives, or a mapping of lists, which stands for every combination."""


class DesignStudy(Study):
    """A study with the other designs that it is run under."""

    designs: Designs = Field([], description="Other splits and thresholds, shown as a specification curve.")

    def variant(self, **changes: Any) -> Self:
        return super().variant(designs=[], **changes)


STUDY = DesignStudy
