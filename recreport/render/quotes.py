"""Every result in a form that an author's own text can quote, in Quarto and in LaTeX."""

import re
from collections import Counter
from collections.abc import Iterator

from recreport.render.numbers import UNDEFINED, digits_for, interval_of, show
from recreport.render.text import latex
from recreport.results import Results, Row
from recreport.support.cache import digest

_LATEX_FORMS = ("value", "low", "high", "n", "percent", "change")
_RELATIVE = {
    "mean-difference": "relative-difference",
    "strongest-difference": "improvement",
    "gap": "relative-gap",
    "gap-change": "relative-gap-change",
}
"""The statistic that restates each as a share."""
_AS_IN_MAIN_TABLE = ("mean", "sd-over-runs", "mean-difference", "strongest-difference")
_IS_DIFFERENCE = re.compile(r"(.+-)?(difference|gap|gap-change)|difference-of-.+")
_NOT_IN_A_KEY = re.compile(r"[%#\\{}~^\x00-\x1f\x7f]+|  +|^ | $")


def _digits(results: Results, row: Row) -> int:
    """A paper's text must agree with its tables, where those fix the decimal places."""
    chosen: int | None = (results.sections.get("main-table") or {}).get("digits")
    if chosen is not None and row.statistic in _AS_IN_MAIN_TABLE:
        return chosen
    if row.statistic == "mean-rank":
        return 2
    is_count = float(row.value).is_integer() and not interval_of(row)
    return 0 if is_count else digits_for([row])


def _forms(results: Results, row: Row) -> dict[str, str]:
    if results.is_spoilt(row):
        return dict.fromkeys((*_LATEX_FORMS, "interval"), UNDEFINED)
    digits = _digits(results, row)
    is_p_value = re.search(r"-p(-adjusted)?$", row.statistic)
    forms: dict[str, str] = {
        "value": show(row.value, "p" if is_p_value else "number", digits),
        "percent": show(row.value, "percent", digits_for([row], "percent")),
    }
    is_relative = row.statistic.startswith("relative-") or row.statistic in _RELATIVE.values()
    if _IS_DIFFERENCE.fullmatch(row.statistic) and not is_relative:
        # With a percent sign, a difference would be read as a relative change.
        forms["percent"] = f"{show(100 * row.value, digits=digits_for([row], 'percent'))} percentage points"
    if relative := row if is_relative else results.rows.get(row, statistic=_RELATIVE.get(row.statistic, "")):
        forms["change"] = show(relative.value, "change", 1)
    if interval := interval_of(row):
        low, high = (show(bound, "number", digits) for bound in (row.low, row.high))
        forms |= {"interval": interval, "low": low, "high": high}
    return forms if row.n is None else forms | {"n": show(row.n, "count")}


def for_shortcode(results: Results) -> dict[str, dict[str, str]]:
    """Return each row's forms, under its keys joined by tabs."""
    return {"\t".join(row[1:7]): _forms(results, row) for row in results.rows.all()}


def latex_macros(results: Results, study: str) -> Iterator[str]:
    """Yield the lines of numbers.tex, which define `\\result[form]{measure/statistic/system/…}`.

    They are kept under the `study`'s name, so that a paper can load several such files.
    """
    rows = results.rows.all()
    # A difference in the numbers tells two studies of one name from one file that was loaded twice.
    yield rf"\recstudy{{{_readable(study).replace(':', '-')}}}{{{digest(rows)[:8]}}}" + "\n"
    keys = [re.sub("/+", "/", "/".join(map(_readable, row[1:7]))).rstrip("/") for row in rows]
    uses = Counter(keys)
    for row, key in zip(rows, keys, strict=True):
        forms = _forms(results, row)
        parts = "".join(f"{{{latex(forms.get(form, ''))}}}" for form in _LATEX_FORMS)
        unique = key if uses[key] == 1 else f"{key}-{digest(row[1:7])[:4]}"
        yield rf"\recdefine{{{unique}}}{parts}" + "\n"


def _readable(name: str) -> str:
    """The name with a hyphen for whatever TeX cannot read as typed."""
    return _NOT_IN_A_KEY.sub("-", name)
