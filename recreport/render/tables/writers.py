"""A table in HTML, Typst, Markdown and LaTeX.

HTML and Typst are written directly: Quarto takes seconds over the same cells as Markdown images.
"""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from recreport.render.tables.data import table_data
from recreport.render.tables.model import Cell, Table
from recreport.render.tables.sparkline import Sparkline
from recreport.render.text import html_text, latex, markdown, typst_string
from recreport.results import csv_text

_CHARACTERS_ACROSS_A_PAGE = 118
_LINES_DOWN_A_PAGE = 38
_CHARACTERS_IN_A_CAPTION_LINE = 50
_WRAPPED_FROM = 40
_SHORT, _LONG = 8, 24
_WORD_LINE_BREAK = "`<w:r><w:br/></w:r>`{=openxml}"


def _widths(table: Table) -> list[int]:
    """Roughly what each column needs, in characters, once long names wrap."""
    most = 20 if table.text_columns < len(table.header) else 70
    widths = []
    for header, cells in zip(table.header, zip(*table.lines, strict=True), strict=True):
        needs = [13 if cell.sparkline else max(len(cell.text), 0.8 * len(cell.note)) for cell in cells]
        needs += [1.15 * len(word) for word in header.split()]
        widths.append(round(min(max(needs), most)) + 3)
    return widths


def to_html(table: Table) -> str:
    def cell(index: int, cell: Cell) -> str:
        if cell.sparkline:
            return f'<td class="spark">{cell.sparkline.svg()}</td>'
        exact = f' data-value="{cell.values[0]}"' if cell.values else ""
        if index < table.text_columns:
            length = " long" if len(cell.text) > _LONG else " short" * (len(cell.text) <= _SHORT)
            return f'<td class="name{length}"{exact}>{_breakable(cell.text)}</td>'
        text = html_text(cell.text)
        text = f"<b>{text}</b>" if cell.strong else f"<u>{text}</u>" if cell.underlined else text
        note = f"<small>{html_text(cell.note)}</small>" if cell.note else ""
        return f"<td{exact}>{text}{'<sup>*</sup>' * cell.marked}{note}</td>"

    header = "".join(
        f'<th scope="col"{" class=name" * (index < table.text_columns)}>{_breakable(name)}</th>'
        for index, name in enumerate(table.header)
    )
    body = "\n".join(
        f"<tr{' class=continued' * table.continues(number)}>{''.join(map(cell, range(len(line)), line))}</tr>"
        for number, line in enumerate(table.lines)
    )
    tight = " class=tight" * (sum(_widths(table)) > _CHARACTERS_ACROSS_A_PAGE)
    # As JSON, since an attribute would lose the line breaks.
    download = html_text(json.dumps(csv_text(table_data(table))))
    # Without the comment, Quarto parses each table only to find that it must leave it alone.
    return (
        '<div class="results" tabindex="0"><!--| quarto-html-table-processing: none -->'
        f'<table data-name="{table.id}" data-csv="{download}" data-quarto-disable-processing="true"{tight}>'
        f"<thead><tr>{header}</tr></thead><tbody>\n{body}\n</tbody></table></div>"
    )


def _breakable(name: str) -> str:
    """A long generated name may break after its separators, or it would push columns out of sight."""
    return re.sub(r"[_=,](?=\S)", r"\g<0><wbr>", html_text(name)) if len(name) > _LONG else html_text(name)


def to_typst(table: Table) -> str:
    def cell(index: int, cell: Cell) -> str:
        if cell.sparkline:
            return f"rec-spark({typst_string(cell.sparkline.svg().replace(chr(34), chr(39)))})"
        if index < table.text_columns:
            return f"rec-name({typst_string(cell.text)})"
        flags = ", marked: true" * cell.marked + ", bold: true" * cell.strong
        flags += ", underlined: true" * cell.underlined
        return f"rec-value({typst_string(cell.text)}, {typst_string(cell.note)}{flags})"

    header = "".join(f"{typst_string(name)}, " for name in table.header)
    body = "\n".join(
        "rec-rule, " * opens + "".join(f"{cell(*entry)}, " for entry in enumerate(line))
        for opens, line in table.printed_lines()
    )
    return f"#rec-table(({header}), {table.text_columns},\n{body}\n)"


def to_plain_markdown(table: Table, image_of: Callable[[Sparkline], str]) -> str:
    """A pipe table for readers with no styles, so each interval follows its value in brackets."""

    def cell(cell: Cell) -> str:
        if cell.sparkline:
            return f"![Density]({image_of(cell.sparkline)})"
        text = f"**{markdown(cell.text)}**" if cell.strong else markdown(cell.text)
        return text + markdown("*" * cell.marked + (f" ({cell.note})" if cell.note else ""))

    rule = [":--" if index < table.text_columns else "--:" for index in range(len(table.header))]
    lines = [map(markdown, table.header), rule, *(map(cell, line) for _, line in table.printed_lines())]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def to_markdown(table: Table, image_of: Callable[[Sparkline], str]) -> str:
    """For Word, whose styles are in templates/quarto/reference.docx."""

    def small(text: str) -> str:
        return text and f'[{text}]{{custom-style="Cell"}}'

    def cell(cell: Cell) -> str:
        if cell.sparkline:
            return f"![]({image_of(cell.sparkline)}){{width=0.75in}}"
        text = markdown(cell.text + "*" * cell.marked)
        note = f'{_WORD_LINE_BREAK}[{markdown(cell.note)}]{{custom-style="Interval"}}' if cell.note else ""
        text = f"[{text}]{{.underline}}" if cell.underlined else text
        return small(f"**{text}**" if cell.strong else text) + note

    # Pandoc shares the page out by the dashes under each header.
    rule = [
        (":{}" if index < table.text_columns else "{}:").format("-" * 3 * width)
        for index, width in enumerate(_widths(table))
    ]
    header = [small(markdown(name)) for name in table.header]
    lines = [header, rule, *(map(cell, line) for _, line in table.printed_lines())]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def fits_a_column(table: Table) -> bool:
    """Whether the table fits one column of a two-column page."""
    return sum(_widths(table)) <= _CHARACTERS_ACROSS_A_PAGE / 2


def split_into_pages(table: Table) -> list[Table]:
    """The table in parts that each fit a page with their caption, since a LaTeX float cannot break."""
    parts: list[list[list[Cell]]] = [[]]
    room = _LINES_DOWN_A_PAGE - len(table.caption) / _CHARACTERS_IN_A_CAPTION_LINE
    for line in table.lines:
        # An interval takes most of a second line, and long text wraps.
        height = max(max(1.9 if cell.note or cell.sparkline else 1.1, len(cell.text) / 25) for cell in line)
        if height > room and parts[-1]:
            parts.append([])
            room = _LINES_DOWN_A_PAGE
        parts[-1].append(line)
        room -= height
    return [replace(table, lines=lines) for lines in parts]


def to_latex(table: Table) -> str:
    """A booktabs `tabular`, in smaller type if it is too wide. It needs the supplement's recreport.sty."""

    def cell(cell: Cell) -> str:
        if cell.sparkline:
            return cell.sparkline.tikz()
        text = latex(cell.text)
        if len(cell.text) >= _WRAPPED_FROM:
            text = text.replace(r"\_", r"\_\allowbreak{}").replace("=", r"=\allowbreak{}")
        text = rf"\underline{{{text}}}" if cell.underlined else text
        text = (r"\textbf{%s}" if cell.strong else "%s") % text + r"\recmark" * cell.marked
        return rf"\recestimate{{{text}}}{{{latex(cell.note)}}}" if cell.note else text

    def alignment(index: int) -> str:
        if index >= table.text_columns:
            return "r"
        # A checksum has nowhere to break, and would run out of a column of fixed width.
        texts = (line[index].text for line in table.lines)
        longest = max((len(text) for text in texts if not text.isalnum()), default=0)
        return (
            "l"
            if longest < _WRAPPED_FROM
            else rf"p{{{min(longest / _CHARACTERS_ACROSS_A_PAGE, 0.45):.2f}\linewidth}}"
        )

    lines = [
        r"\addlinespace " * opens + " & ".join(map(cell, line)) + r" \\"
        for opens, line in table.printed_lines()
    ]
    return "\n".join(
        [
            f"% {latex(table.caption)}",
            r"\recfit{%",
            rf"\begin{{tabular}}{{{''.join(map(alignment, range(len(table.header))))}}}",
            r"\toprule",
            " & ".join(map(latex, table.header)) + r" \\",
            r"\midrule",
            *lines,
            r"\bottomrule",
            "\\end{tabular}}\n",
        ]
    )
