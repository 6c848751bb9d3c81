"""The command that writes rating sheets."""

from functools import cache
from pathlib import Path
from typing import Any

import click

from recreport.build.replacing import emptied_on_failure
from recreport.errors import UserError

_PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("study", type=_PATH)
@click.option("-o", "--output", type=_PATH, required=True, help="A new folder for the sheets and their key.")
@click.option("--raters", type=_COUNT, default=10, show_default=True, help="How many sheets to write.")
@click.option("--items", type=_COUNT, default=20, show_default=True, help="Recommendations on each sheet.")
@click.option("--overlap", type=_COUNT, default=3, show_default=True, help="Raters for each recommendation.")
@click.option("--own", is_flag=True, help="The raters are users, who judge their own recommendations.")
@click.option(
    "--kind",
    type=click.Choice(["rating", "vote", "preference"]),
    default="rating",
    show_default=True,
    help="Rate each explanation, vote on it, or choose between two.",
)
@click.option("--question", "questions", multiple=True, help="A question's name. [default: the perspectives]")
@click.option("--points", type=click.IntRange(2, 11), default=5, show_default=True, help="The top rating.")
def sheets(study: Path, output: Path, questions: tuple[str, ...], points: int, **design: Any) -> None:
    """Write blinded, randomised sheets on which raters judge a STUDY's explanations."""
    from recreport.build.standalone import cache_for
    from recreport.evidence.gathering import gather
    from recreport.evidence.titles import item_titles
    from recreport.explanations.evidence.gathering import ExplanationEvidence
    from recreport.study import load_study
    from recreport.user_studies.settings import Scale
    from recreport.user_studies.with_explanations.sheets import STATEMENTS, SheetPlan, write_sheets

    evidence = gather(load_study(study), cache_for(study))
    if (content := evidence.derived(ExplanationEvidence).content) is None:
        raise UserError(f"{study.name} has no file of 'explanations' for raters to judge.")
    plan = SheetPlan(questions=questions or list(STATEMENTS), scale=Scale(high=points), **design)
    # Sheets without their key could be filled in, but never read.
    with emptied_on_failure(output):
        count = write_sheets(evidence.study, content.pairs, cache(item_titles(evidence)), output, plan)
    click.echo(
        f"Wrote {count} sheets. Give each rater one from {output / 'sheets'}, with instructions.txt, "
        "and keep key.json from them.\nPut the filled sheets back, and give the study this folder as "
        "`user-study: {sheets: FOLDER}`."
    )


COMMANDS = [sheets]
