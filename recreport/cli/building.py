"""Commands that start, build and verify reports."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from recreport.cli import options
from recreport.cli.options import PATH
from recreport.errors import UserError, nearest

_MOST_DIFFERENCES = 200


@click.command()
@click.argument("folder", type=PATH)
@click.option("--lenskit", is_flag=True, help="Start from a study that trains LensKit models.")
@click.option("--paper", is_flag=True, help="Start from a study of one method on three data sets.")
def init(folder: Path, lenskit: bool, paper: bool) -> None:
    """Start a Quarto project with an example study, or add recreport to the project in FOLDER."""
    from recreport.build.extension import add_to_project
    from recreport.build.project import configuration_file
    from recreport.build.scaffold import start_project

    if lenskit and paper:
        raise UserError("Give one of --lenskit and --paper.")
    if configuration := configuration_file(folder):
        if flag := "--lenskit" * lenskit + "--paper" * paper:
            raise UserError(f"{configuration} exists already, and {flag} is for a new project.")
        add_to_project(configuration)
        return click.echo(
            f"{configuration} has recreport. To make a document a study, give it `recreport:` settings "
            "and a `::: {.recreport}` placeholder, and run `quarto render`."
        )
    study = start_project(folder, lenskit, paper)
    click.echo(f"Wrote {study}. To build it, run `quarto render` in {folder}.")


@click.command()
@click.argument("study", type=PATH, required=False)
@click.option("-o", "--output", type=PATH, required=True, help="The folder to write the report into.")
@click.option("--to", default="html,pdf", show_default=True, help="Any of html, pdf and docx.")
@options.truth
@options.runs
@options.train
@click.option("--users", type=PATH, help="A row of attributes for each user.")
@click.option("--items", type=PATH, help="A row of attributes for each item: the catalogue.")
@click.option("--baseline", help="The system to compare with. [default: the first]")
@options.metrics
@click.option("--higher-is-better", multiple=True, metavar="MEASURE", help="Say that more of this is better.")
@click.option("--lower-is-better", multiple=True, metavar="MEASURE", help="Say that less of this is better.")
@click.option("--user-group", "user_groups", multiple=True, help="A user attribute, or A,B to intersect.")
@click.option("--item-group", "item_groups", multiple=True, help="An item attribute.")
@click.option("--min-group-size", type=int, help="The fewest people behind an estimate. [default: 10]")
@options.threshold
@options.filter_seen
@options.ties
@options.assignments
@options.scheduler
def report(study: Path | None, output: Path, to: str, scheduler: str | None, **given: Any) -> None:
    """Build a report from a STUDY file, or from --truth and --run."""
    from recreport.build.quarto import find_quarto
    from recreport.build.scaffold import written_study
    from recreport.build.standalone import QUARTO_FORMATS, render_study
    from recreport.study import make_study

    formats = list(dict.fromkeys(name.strip().lower() for name in to.split(",")))
    for name in formats:
        if name not in QUARTO_FORMATS:
            raise UserError(f"Cannot write '{name}'. {nearest(name, QUARTO_FORMATS)}")
    given["user_groups"] = tuple(
        names.split(",") if "," in names else names for names in given["user_groups"]
    )
    assignments = given.pop("assignments") if study else ()
    settings = options.as_settings(given)
    if study is not None and settings:
        raise UserError(
            f"Give a study file or options, not both: put '{next(iter(settings))}' in {study.name}."
        )
    if study is None:
        if not settings.keys() >= {"truth", "systems"}:
            raise UserError("Give a study file, or --truth and at least one --run.")
        make_study(settings)
        find_quarto()
    with nullcontext(study) if study else written_study(output, settings) as file:
        written = render_study(file, output, formats, scheduler, assignments)
    for path in written:
        click.echo(path)


@click.command()
@click.argument("study", type=PATH)
@click.option("-o", "--output", type=PATH, help="The build's folder or supplement. [default: the last build]")
def verify(study: Path, output: Path | None) -> None:
    """Rerun a STUDY from nothing and compare it with its last build."""
    from recreport.build.verifying import verify

    outcome = verify(study, output)
    if not outcome.differences:
        return click.echo(
            f"Verified: the inputs, versions and {outcome.rows:,} results match {outcome.supplement}."
        )
    # Causes come last, where a long list of numbers cannot push them off the screen.
    shown = outcome.differences[:_MOST_DIFFERENCES]
    click.echo("\n".join(sorted(shown, key=lambda line: not line.startswith("number "))))
    unlisted = f", the first {_MOST_DIFFERENCES} listed" * (len(outcome.differences) > _MOST_DIFFERENCES)
    click.echo(
        f"Not verified. Differences from {outcome.supplement}: {len(outcome.differences):,}{unlisted}."
    )
    if outcome.same_numbers:
        click.echo(f"All {outcome.rows:,} results match even so.")
    click.get_current_context().exit(1)


@click.command("pre-render", hidden=True)
def pre_render() -> None:
    from recreport.build import hooks

    hooks.pre_render()


@click.command("post-render", hidden=True)
def post_render() -> None:
    from recreport.build import hooks

    hooks.post_render()


@click.command(hidden=True)
@click.argument("paths", type=PATH, nargs=3)
@click.argument("names", nargs=-1)
def publish(paths: tuple[Path, Path, Path], names: tuple[str, ...]) -> None:
    from recreport.build.publishing import publish_staged

    project, document, output = paths
    publish_staged(project, document, output, dict.fromkeys(names))
