"""The command that hands a study's split to other tools."""

from pathlib import Path

import click

from recreport.cli.options import PATH
from recreport.support.progress import say


@click.command()
@click.argument("study", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The folder to write the split into.")
def split(study: Path, output: Path) -> None:
    """Write a STUDY's training and test rows, for other tools to train on."""
    from recreport.build.split_files import export_splits
    from recreport.build.standalone import cache_for
    from recreport.study import load_study

    settings = load_study(study, needs_lists=False)
    export = export_splits(settings, cache_for(study.resolve()), output)
    for file in export.files:
        click.echo(file)
    for dataset, fingerprint in export.fingerprints.items():
        place = f"the data set {dataset}" if dataset else study.name
        say(
            f"To compare lists that were trained on these files, add `fingerprint: {fingerprint}` to {place}."
        )
