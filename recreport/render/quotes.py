"""Every result in a form that an author's own text can quote, in Quarto and in LaTeX."""

import re
from collections.abc import Iterator

from recreport.render.numbers import digits_for, interval_of, show
from recreport.render.text import latex
from recreport.results import Results, Row
from recreport.support.cache import digest


def _forms(row: Row) -> dict[str, str]:
    is_count = float(row.value).is_integer() and not interval_of(row)
    digits = 0 if is_count else digits_for([row])
    is_p_value = re.search(r"-p(-adjusted)?$", row.statistic)
    forms = {
        "value": show(row.value, "p" if is_p_value else "number", digits),
        "percent": show(row.value, "percent", digits_for([row], "percent")),
    }
    if interval := interval_of(row):
        low, high = interval.split(" to ")
        forms |= {"interval": interval, "low": low, "high": high}
    return forms if row.n is None else forms | {"n": show(row.n, "count")}


def for_shortcode(results: Results) -> dict[str, dict[str, str]]:
    return {"\t".join(row[1:7]): _forms(row) for row in results.rows.all()}


def latex_macros(results: Results) -> Iterator[str]:
    """Definitions for `\\result[form]{measure/statistic/system/versus/group/scenario}`."""
    for row in results.rows.all():
        forms = _forms(row)
        parts = "".join(
            f"{{{latex(forms.get(form, ''))}}}" for form in ("value", "low", "high", "n", "percent")
        )
        yield rf"\recdefine{{{'/'.join(map(_latex_key, row[1:7])).rstrip('/')}}}{parts}" + "\n"


def _latex_key(name: str) -> str:
    """The name itself where TeX can read it as typed; else its safe characters and a hash."""
    safe = re.sub(r"[^A-Za-z0-9()@=.,+_& -]+|  +", "-", name)
    return name if safe == name else f"{safe}-{digest(name)[:4]}"
