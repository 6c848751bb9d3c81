"""The commands that say what changed, and show who it happened to."""

from pathlib import Path

import click

from recreport.build.replacing import check_destination, draft_of
from recreport.cli import options
from recreport.cli.options import PATH


@click.command()
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@click.option("-o", "--output", type=PATH, help="Also write the Markdown to this file.")
def compare(old: Path, new: Path, output: Path | None) -> None:
    """Say in Markdown what changed between the supplements OLD and NEW."""
    from recreport.causes.comparison import HEADING, compare_supplements
    from recreport.causes.supplements import open_supplement

    markdown = compare_supplements(open_supplement(old), open_supplement(new))
    if output is not None:
        check_destination(output, [], lambda line: line.startswith(HEADING))
        with draft_of(output) as draft:
            draft.write_text(markdown, encoding="utf-8")
    click.echo(markdown, nl=False)


@click.command()
@click.argument("study", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The HTML file to write.")
@click.option("--user", "users", multiple=True, metavar="ID", help="Show this user instead; repeat it.")
@options.assignments
def examples(study: Path, output: Path, users: tuple[str, ...], assignments: tuple[str, ...]) -> None:
    """Write an internal page with the lists of the users who lost and gained most.

    It holds personal data, so keep it apart from the report.
    """
    from recreport.analyses import analyse
    from recreport.api import Evaluation
    from recreport.build.standalone import cache_for
    from recreport.causes.examples import page
    from recreport.evidence.gathering import gather
    from recreport.study import load_study

    settings = load_study(study, assignments=assignments)
    page.check_examples_file(output, [study, *settings.paths()])
    evidence = gather(settings, cache_for(study.resolve()))
    evaluation = Evaluation(evidence, analyse(evidence, [] if users else ["slices"]))
    page.examples(evaluation, users or None).save(output)
    click.echo(f"Wrote {output}. It holds personal data: do not publish it.")


COMMANDS = [compare, examples]
