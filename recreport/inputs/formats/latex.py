"""The cells of a LaTeX `tabular`, as a paper's table of means is typed."""

import re

from recreport.errors import UserError
from recreport.inputs.formats.header import is_number

TABULAR = re.compile(r"\s*\\begin\{tab")
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_OPTION = r"(?:\[[^\]]*\])?"
_BODY = re.compile(
    rf"\\begin\{{tabular[*x]?\}}(?:\s*(?:{_GROUP}|\[\w\]))+(.*?)(?:\\end\{{tabular|\Z)", re.DOTALL
)
_UNPRINTED = re.compile(
    r"\\(?:(?:top|mid|bottom)rule|h(?:dash)?line|addlinespace)\b" + _OPTION + "|"
    rf"\\specialrule(?:{_GROUP}){{3}}|"
    rf"\\footnotemark{_OPTION}|"
    r"~?\\(?:cmidrule|cline|Xhline|cite[a-z]*|(?:row|cell|text)?color|rotatebox|[hv]space|[hv]?phantom|"
    r"tnote|footnote)"
    rf"{_OPTION}(?:\(\w*\))?{_GROUP}"
)
_COLUMNS = re.compile(rf"\\multicolumn\s*\{{(\d\d?)\}}\s*{_GROUP}")
_ROWS = re.compile(rf"\\multirow{_OPTION}\s*\{{(-?\d+)[.\d]*\}}\s*(?:\*|{_GROUP}){_OPTION}")
_PLAIN = {
    r"\\pm": "±",
    r"\\uparrow": "↑",
    r"\\downarrow": "↓",
    r"\\d?dag(ger)?": "†",
    r"\\(ast|star)\b": "*",
    r"\\textsuperscript": "^",
    r"\\textsubscript": "_",
    # A spread in small type would otherwise run on from its mean's digits.
    r"(?<=[\d}$])(?:[_^]\{?|\{?\\(?:tiny|scriptsize|small)\s*\{?)(?=\d*\.\d)": "±",
    r"(?<=\d)[}$]*\^\{?[\w,]+": "",
    r"(\.\d+)[}$]*(?:_\{?(?=\d)|\\(?:sd|std)\{)": r"\1±",
    # Digits in any other group could be a note, a spread or an exponent, but are no further decimals.
    r"(\.\d+)[}$]*(?:\\(?!textbf|mathbf|underline)[a-zA-Z]+)?\{(\d[\d.]*)\}": r"\1 [\2]",
    r"\\((text|math)[a-z]{2}|underline|uline|emph|bm|bf|it|boldsymbol|text|small|scriptsize|tiny)\b": "",
    r"\\[a-zA-Z]+(?=\{[^}])|(?<!\\)[${}^]|\\(?=[%#&_a-zA-Z])": "",
    r"_(?=\s*±)": "",
    r"(\s|~|\\[ ,;])+": " ",
}


def tabular_rows(text: str, label: str) -> list[list[str]]:
    """Return each row's cells as plain text. A label that spans rows of numbers stands in each of them."""
    bodies = _BODY.findall(re.sub(r"(?<!\\)%.*", "", text))
    if len(bodies) != 1 or "\\begin{tab" in bodies[0]:
        raise UserError(f"{label} needs exactly one `tabular`. Give each table a file of its own.")
    rows: list[list[str]] = []
    spans = []
    for line in re.split(r"\\\\(?:\[[^\]]*\])?|\\tabularnewline", _UNPRINTED.sub("", bodies[0])):
        row: list[str] = []
        for cell in re.split(r"(?<!\\)&", line):
            if tall := _ROWS.search(cell):
                spans.append((len(rows), len(row), int(tall[1])))
            wide = _COLUMNS.search(cell)
            row += [_plain(_ROWS.sub("", _COLUMNS.sub("", cell))), *[""] * (int(wide[1]) - 1 if wide else 0)]
        rows.append(row)
    for at, column, count in spans:
        for row in rows[at : at + count] if count > 0 else rows[max(at + count + 1, 0) : at]:
            if row[column : column + 1] == [""] and any(is_number(cell[:3]) for cell in row):
                row[column] = rows[at][column]
    return rows


def _plain(cell: str) -> str:
    for mark, meaning in _PLAIN.items():
        cell = re.sub(mark, meaning, cell)
    return cell.strip()
