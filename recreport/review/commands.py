"""The command that decides a release."""

from pathlib import Path

import click

from recreport.build.replacing import check_destination, draft_of
from recreport.cli import options
from recreport.cli.options import PATH
from recreport.errors import UserError

_EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}


@click.command()
@click.argument("study", type=PATH)
@click.option("-o", "--output", type=PATH, help="Also write the Markdown summary to this file.")
@options.assignments
@options.scheduler
def check(study: Path, output: Path | None, assignments: tuple[str, ...], scheduler: str | None) -> None:
    """Test a STUDY's release gates and print a Markdown summary.

    Exits 0 if all pass, 1 if any fails, 3 if the data cannot tell, and 2 if they could not be tested.
    """
    try:
        verdict, summary = _judge(study, output, assignments, scheduler)
        if output is not None:
            with draft_of(output) as draft:
                draft.write_text(summary, encoding="utf-8")
    except BaseException:
        if output is not None:
            _withdraw_verdict(output)
        raise
    click.echo(summary, nl=False)
    click.get_current_context().exit(_EXIT_STATUS[verdict])


def _withdraw_verdict(output: Path) -> None:
    """An earlier verdict must not outlive an error. Any other file may be an input, and is left alone."""
    from recreport.review.comment import HEADING

    if output.is_file() and output.read_bytes().startswith(HEADING.encode()):
        output.write_text(f"{HEADING} error\n\nThe gates were not checked; the log says why.\n", "utf-8")


def _judge(
    study: Path, output: Path | None, assignments: tuple[str, ...], scheduler: str | None
) -> tuple[str, str]:
    """The gates' verdict and its summary in Markdown."""
    from recreport.build.pipeline import compute
    from recreport.build.standalone import cache_for
    from recreport.render.report import Report
    from recreport.review.comment import HEADING, pull_request_summary
    from recreport.review.pages.gates import GatesPage
    from recreport.review.settings import ReviewStudy
    from recreport.study import load_study

    if not (settings := ReviewStudy.of(load_study(study, assignments=assignments))).every_gate:
        raise UserError(
            f"{study.name} has no gates to check. Add some, such as `gates: [{{better-than: baseline}}]`."
        )
    if output is not None:
        check_destination(output, [study, *settings.paths()], lambda line: line.startswith(HEADING))
    results = compute(study.resolve(), cache_for(study.resolve()), scheduler, assignments).publishable()
    page = GatesPage(Report(results), results.sections["gates"])
    return page.facts.verdict, pull_request_summary(page)


COMMANDS = [check]
