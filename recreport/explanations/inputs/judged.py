"""Signs that a judge's scores are not of the systems' own texts, or not from one sitting."""

import re
from datetime import date
from itertools import compress, permutations

from recreport.explanations.inputs.files import OpenedFile
from recreport.explanations.inputs.provenance import own_rows, spare_texts
from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.ids import is_text
from recreport.inputs.roles import fold

_JUDGED = "(judged|scored|graded|evaluated)"
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_DAYS_APART = 90
_LEAST_SLIPPED = 0.1


def refuse_slipped_scores(file: OpenedFile) -> None:
    """Stop where the text that was scored is another row's, as after replies were joined out of order."""
    table = file.table
    if "text" not in table or not is_text(table.column("text").type):
        return
    for name, cells in spare_texts(file, f"{_JUDGED}(text|output|explanation|response)").items():
        texts = table.text("text").to_pylist()
        known = set(filter(None, texts))
        rows = [row for row, cell in enumerate(cells) if cell in known and cell != texts[row]]
        if len(rows) >= _LEAST_SLIPPED * len(texts):
            problem = (
                f"'{name}' holds another row's text, as on {len(rows) / len(texts):.0%} of the rows, so the "
                "scores are of other explanations. Join the scores to the texts again"
            )
            table.fail(rows[0], "text", problem)


def refuse_distant_sittings(files: dict[str, OpenedFile]) -> None:
    """Ask where systems were judged months apart, since a hosted model changes under one name."""
    days = {system: _days(file, system) for system, file in files.items()}
    for early, late in permutations(files, 2):
        for name in sorted(days[early].keys() & days[late].keys()):
            gap = (min(days[late][name]) - max(days[early][name])).days
            is_settled = any(fold(name) in map(fold, file.source.where) for file in files.values())
            if gap > _MOST_DAYS_APART and not is_settled:
                cause = (
                    f"{files[late].table.label}: '{name}' says that {late} was judged {gap:,} days after "
                    f"{early}, and the judge may have changed meanwhile. Judge both at one time."
                )
                reading = {"where": {name: [FILLED, BLANK]}}
                raise ask(cause, {"The judge was the same": reading}, files[late].source)


def _days(file: OpenedFile, system: str) -> dict[str, list[date]]:
    """The days on which a system was judged, by each column that gives them."""
    found = {}
    for name, cells in spare_texts(file, f"{_JUDGED}(at|on|date|time)", of_any_type=True).items():
        starts = {cell[:10] for cell in compress(cells, own_rows(file, system)) if cell and _DAY.match(cell)}
        try:
            found[name] = list(map(date.fromisoformat, starts))
        except ValueError:
            continue
    return {name: days for name, days in found.items() if days}
