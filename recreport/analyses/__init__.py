"""From evidence to estimates and claims. Each function marked `@section` adds a section to the report."""

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, analyse, declare_statistics, section

__all__ = ["Findings", "Part", "analyse", "declare_statistics", "section"]
