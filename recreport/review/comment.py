"""The gates' verdict as a short comment for a pull request, in GitHub's Markdown."""

from recreport.render.notebook import FirstPage
from recreport.render.text import github_markdown
from recreport.review.pages.gates import GatesPage

HEADING = "### Release gates:"
_MOST_FINDINGS = 6


def pull_request_summary(page: GatesPage) -> str:
    table = page.verdicts
    assert table is not None
    lines = [table.header, *([cell.text for cell in line] for line in table.lines)]
    header, *rows = ("| " + " | ".join(map(github_markdown, line)) + " |" for line in lines)
    answer, *findings = FirstPage.of(page.results).sentences[: 1 + _MOST_FINDINGS]
    paragraphs = [
        f"{HEADING} {page.facts.verdict}",
        # The heading has just given the verdict.
        github_markdown(answer.removeprefix(f"Release gates: {page.facts.verdict}. ")),
        "\n".join([header, "|---" * len(table.header) + "|", *rows]),
        github_markdown(table.caption),
        "\n".join(f"- {github_markdown(finding)}" for finding in findings),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
