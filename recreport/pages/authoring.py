"""The shared displays as an author's own template calls them, through `common.md.j2`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from recreport.pages import displays
from recreport.pages.comparisons import compare
from recreport.render.report import Report
from recreport.render.vocabulary import offer_to_templates
from recreport.results import Outline

_OF_AN_OUTLINE: tuple[Callable[..., Any], ...] = (
    displays.sparkline_table,
    displays.means_tables,
    displays.differences_table,
    displays.difference_ecdf,
    compare,
)


@offer_to_templates("displays")
def shared_displays(report: Report) -> dict[str, Callable[..., Any]]:
    def call(
        function: Callable[..., Any], about: Outline | Mapping[str, Any], *rest: Any, **options: Any
    ) -> Any:
        # An outline among a plugin's facts has been through JSON.
        return function(report, about if isinstance(about, Outline) else Outline(**about), *rest, **options)

    named = {function.__name__: partial(call, function) for function in _OF_AN_OUTLINE}
    return named | {"tests_table": partial(displays.tests_table, report)}
