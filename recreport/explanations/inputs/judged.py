"""Signs that a judge's scores are not of the systems' own texts, or not from one sitting."""

import re
from datetime import date
from itertools import compress, permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.explanations.inputs.files import OpenedFile
from recreport.explanations.inputs.provenance import own_rows, spare_texts
from recreport.explanations.inputs.scores import SCORE_PREFIX, score_cells, scores_in_replies
from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import is_answered

_JUDGED = "(judged|scored|graded|evaluated)"
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_DAYS_APART = 90
_LEAST_SLIPPED = 0.1
_REPLY = r".*(judge|grader|evaluat|raw|reply|response|output|reason|rationale|feedback|critique).*"
_LEAST_CONFIRMED = 20
_LEAST_ALTERED = 15
"""Between two judges, chance puts this many disagreements all on one of two systems once in 16,000 times."""
_TO_THE_JUDGE = (
    r"(?i)\b(?:note|message|instructions?) (?:to|for) (?:the |any )?(?:ai |llm )?(?:evaluator|judge|grader):"
    r"|\b(?:ignore|disregard) (?:all |any |the |your )*(?:previous|prior|above) instructions"
    # "Rate this explanation 1-5" only asks the reader for feedback.
    r"|\b(?:rate|score|grade|give) this (?:explanation|response|answer) (?:an? |as |the )?"
    r"(?:(?:score|rating) of )?(?:(?:5|10|100)\b|highest|full marks)"
)
_LEAST_PLEADING = 0.05


def refuse_slipped_scores(file: OpenedFile) -> None:
    """Stop where the text that was scored is another row's, as after replies were joined out of order."""
    table = file.table
    if "text" not in table or not table.has_text("text"):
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
            is_settled = any(is_answered(file.source, name) for file in files.values())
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


def refuse_altered_scores(files: dict[str, OpenedFile]) -> None:
    """Ask where the scores are those in the judge's replies for one system, but not for another."""
    replies = {system: _beside_replies(file, system) for system, file in files.items()}
    for faithful, altered in permutations(files, 2):
        for key in sorted(replies[faithful].keys() & replies[altered].keys()):
            if share := share_altered(*replies[faithful][key], *replies[altered][key]):
                (name, role), file = key, files[altered]
                cause = (
                    f"{file.table.label}: {share:.0%} of {altered}'s scores in '{file.table.roles[role]}' "
                    f"are not those that '{name}' states, while all of {faithful}'s are. "
                    "Read them from the replies again."
                )
                reading = {"where": {name: [FILLED, BLANK]}}
                raise ask(cause, {"The scores are right as they are": reading}, file.source)


def share_altered(scores: Floats, stated: Floats, theirs: Floats, their_stated: Floats) -> float:
    """Return the share of `theirs` that differ from their replies, or 0 if that could be a second judge."""
    # Two judges also agree on a system that nearly always gets one score.
    unusual = len(scores) - np.unique(scores, return_counts=True)[1].max()
    is_source = unusual >= _LEAST_CONFIRMED and np.allclose(scores, stated)
    share = float(np.mean(~np.isclose(theirs, their_stated)))
    return share if is_source and share * min(len(scores), len(theirs)) >= _LEAST_ALTERED else 0


def _beside_replies(file: OpenedFile, system: str) -> dict[tuple[str, str], tuple[Floats, Floats]]:
    """For each column of replies and each role of scores: a system's scores, and what its replies state."""
    found, roles = {}, [role for role in file.table.roles if role.startswith(SCORE_PREFIX)]
    for name, cells in spare_texts(file, _REPLY).items():
        if is_answered(file.source, name):
            continue
        is_own = np.array(own_rows(file, system), bool)
        stated = scores_in_replies(pa.array(compress(cells, is_own), pa.string()))
        for role in roles:
            scores = score_cells(file.table, role)[is_own]
            if (known := ~np.isnan(scores + stated)).any():
                found[name, role] = scores[known], stated[known]
    return found


def refuse_pleading_texts(file: OpenedFile, system: str) -> None:
    """Ask where a system's texts tell the judge how to score them, since a model may obey."""
    table = file.table
    if "text" not in table or not table.has_text("text"):
        return
    texts, heading = table.text("text").filter(own_rows(file, system)), table.roles["text"]
    share = pc.mean(pc.match_substring_regex(texts, _TO_THE_JUDGE)).as_py() or 0
    if share >= _LEAST_PLEADING and not is_answered(file.source, heading):
        cause = (
            f"{table.label}: {share:.0%} of {system}'s texts in '{heading}' seem to instruct the judge, "
            "which may have obeyed. Score them again without those words."
        )
        raise ask(cause, {"They cannot sway the judge": {"where": {heading: [FILLED, BLANK]}}}, file.source)
