"""The core's settings joined with those of every registered feature."""

from typing import TYPE_CHECKING

from recreport.features import feature_parts
from recreport.study.model import Study

if TYPE_CHECKING:
    CompleteStudy = Study
else:
    # Pydantic lists the fields of the last base first.
    _BASES = [module.STUDY for module in reversed(feature_parts("settings"))] or [Study]

    class CompleteStudy(*_BASES):
        """The class of every study that is loaded."""
