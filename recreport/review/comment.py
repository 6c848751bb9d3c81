"""The gates' verdict as a short comment for a pull request, in GitHub's Markdown."""

import re

from recreport.render.notebook import FirstPage
from recreport.render.text import one_line
from recreport.review.pages.gates import GatesPage

HEADING = "### Release gates:"
_MOST_FINDINGS = 6


def pull_request_summary(page: GatesPage) -> str:
    table = page.verdicts
    assert table is not None
    lines = [table.header, *([cell.text for cell in line] for line in table.lines)]
    header, *rows = ("| " + " | ".join(map(_escaped, line)) + " |" for line in lines)
    answer, *findings = FirstPage.of(page.results).sentences[: 1 + _MOST_FINDINGS]
    paragraphs = [
        f"{HEADING} {page.facts.verdict}",
        _escaped(answer),
        "\n".join([header, "|---" * len(table.header) + "|", *rows]),
        _escaped(table.caption),
        "\n".join(f"- {_escaped(finding)}" for finding in findings),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _escaped(text: str) -> str:
    """A backslash stops markup; only a zero-width space stops a mention, an issue's link or a web link."""
    text = re.sub(r"[\\`*_\[\]<>|&~$]|^[-+#](?=[ #])", r"\\\g<0>", one_line(text))
    return re.sub(r"(?<!\w)@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.)", r"\g<0>&#8203;", text)
