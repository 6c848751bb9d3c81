"""Settings for tracing a difference to its causes."""

from pydantic import Field

from recreport.study.base import Name
from recreport.study.model import Study
from recreport.study.source import Source


class CausesStudy(Study):
    """A study with the candidates that its systems retrieved."""

    retrieved: dict[Name, Source] = Field(
        {},
        description="For a system, the candidates that it retrieved before ranking, in any format of lists.",
    )


STUDY = CausesStudy
