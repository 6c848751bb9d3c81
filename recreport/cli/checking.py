"""The command that decides a release."""

import sys
from pathlib import Path

import click

from recreport.cli import options
from recreport.cli.options import PATH
from recreport.errors import UserError

_EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}


@click.command()
@click.argument("study", type=PATH)
@click.option("-o", "--output", type=PATH, help="Also write the Markdown summary to this file.")
@options.scheduler
def check(study: Path, output: Path | None, scheduler: str | None) -> None:
    """Test a STUDY's release gates and print a Markdown summary.

    Exits 0 if all pass, 1 if any fails, 3 if the data cannot tell, and 2 on bad input.
    """
    from recreport.render.verdict import HEADING

    try:
        verdict, summary = _judge(study, output, scheduler)
    except Exception:
        # An earlier verdict must not outlive the error. Any other file may be an input, and is left alone.
        if output and output.is_file() and output.read_bytes().startswith(HEADING.encode()):
            output.write_text(f"{HEADING} error\n\nThe gates were not checked; the log says why.\n", "utf-8")
        raise
    click.echo(summary, nl=False)
    if output is not None:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(summary, encoding="utf-8")
    sys.exit(_EXIT_STATUS[verdict])


def _judge(study: Path, output: Path | None, scheduler: str | None) -> tuple[str, str]:
    from recreport.build.pipeline import compute
    from recreport.build.standalone import cache_for
    from recreport.render.verdict import pull_request_summary
    from recreport.study import load_study

    if not (settings := load_study(study)).gates:
        raise UserError(
            f"{study.name} has no gates to check. Add some, such as `gates: [{{better-than: baseline}}]`."
        )
    if output is not None and output.resolve() in {
        path.resolve() for path in (study, *settings.evidence_paths)
    }:
        raise UserError(f"The summary would overwrite {output.name}, which the study reads.")
    results = compute(study.resolve(), cache_for(study.resolve()), scheduler).publishable()
    return results.sections["gates"]["verdict"], pull_request_summary(results)
