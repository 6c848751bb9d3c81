"""The one score in a judge's reply. A scale that the reply states is kept, as in `3/5`."""

import re

_NUMBER = r"(?P<score>-?\d+(?:\.\d+)?)(?:\s*(?:/|out of)\s*(?P<top>\d+))?"
_SCALE = r"(?:\d+\s*(?:[-–—]|to)\s*|out of |/)(?P<scale>\d+)"
_SCORE_WORD = r"(?:final |overall )?(?:score|rating|grade)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:- |#+ )?(?P<label>[^\W\d][\w ]*?) ?[(\[]{_SCALE}[)\]] ?[:=]\s*{_NUMBER}\.?",
        rf"(?:- |#+ )?{_SCORE_WORD} ?[:=]\s*{_NUMBER}\.?",
        rf"(?:on a scale (?:of|from) {_SCALE},? )?I(?: would|['’]d)? (?:rate|give|score) (?:it|this|the)"
        rf"(?: explanation)?(?: as)?(?: an?)?(?: {_SCORE_WORD} of)? {_NUMBER}\.?",
    )
]
_TAGGED = re.compile(rf"(?i)<(score|rating|grade)>\s*{_NUMBER}\s*</\1>")
_BEFORE_SCORE = re.compile(rf"(?i)(?<=[.!?]) +(?={_SCORE_WORD} ?[:=])")
"""A score's own sentence is as good as its own line."""
_RIVAL = re.compile(
    r"(?im)\b(?:scor|rat[ei]|grad|revis|giv)[^.\n]*\d|\d\s*(?:/|out of)\s*\d|(?:^|[:=])\W*\d[\d.]*\W*$|\[\["
)
"""Reasoning that may hold a second score: another criterion's, or a change of mind."""


def plain_scores(cells: list[str | None]) -> list[str | None]:
    """Return the cells with each reply that has exactly one score cut down to it."""
    found = {cell: one for cell in set(cells) if cell and (one := _only_score(cell))}
    labels = {(one.groupdict().get("label") or "score").lower() for one in found.values()}
    if len({re.sub(_SCORE_WORD, "score", label) for label in labels}) > 1:
        # Scores of several criteria must not be averaged as one.
        return cells
    plain: dict[str | None, str] = {}
    for cell, one in found.items():
        tops = {top for top in (one["top"], one.groupdict().get("scale")) if top}
        if len(tops) < 2:
            plain[cell] = "/".join([one["score"], *tops])
    return [plain.get(cell, cell) for cell in cells]


def _only_score(cell: str) -> re.Match[str] | None:
    if len(tagged := list(_TAGGED.finditer(cell))) == 1:
        return tagged[0]
    lines = _BEFORE_SCORE.sub("\n", cell.replace("*", "")).strip().splitlines() or [""]
    for line, rest in (lines[0], lines[1:]), (lines[-1], lines[:-1]):
        # Only an opening number can do without a label.
        matches = [form.fullmatch(line.strip()) for form in _FORMS]
        matches += [re.fullmatch(_NUMBER, line.strip())] * (len(lines) > 1 and line == lines[0])
        if (one := next(filter(None, matches), None)) and not _RIVAL.search("\n".join(rest)):
            return one
    return None
