"""Means on the terminal, with no kernel or Quarto."""

import csv
import sys
from contextlib import suppress
from importlib.abc import MetaPathFinder
from pathlib import Path
from typing import Any

import click

from recreport.build.replacing import check_destination, draft_of
from recreport.cli import options
from recreport.errors import UserError
from recreport.support.importing import preload
from recreport.support.progress import say


class _WithoutPandas(MetaPathFinder):
    """Arrow imports pandas whenever it can, which would be a third of this command's time."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


@click.command()
@options.truth
@options.runs
@options.metrics
@options.train
@options.threshold
@options.filter_seen
@options.ties
@options.assignments
@click.option("--per-user", type=options.PATH, help="Also write each user's values to this CSV file.")
@click.option("--format", type=click.Choice(["table", "csv"]), default="table", show_default=True)
@options.scheduler
def score(per_user: Path | None, format: str, **given: Any) -> None:
    """Print each system's mean on each metric."""
    if not given["truth"] or not given["systems"]:
        raise UserError("Give --truth and at least one --run.")
    sys.meta_path.insert(0, finder := _WithoutPandas())
    try:
        preload("recreport.evidence.scoring")
        _score(options.as_settings(given), per_user, format)
    finally:
        sys.meta_path.remove(finder)


def _receipt(file: Path) -> Path:
    """The empty file in the cache which records that `--per-user` wrote exactly this content."""
    from recreport.support.cache import Cache, content_digest

    return Cache.locate().root / "per-user" / content_digest(file)


def _score(settings: dict[str, Any], per_user: Path | None, format: str) -> None:
    from recreport.evidence.exporting import write_table
    from recreport.evidence.scoring import score_study
    from recreport.results import spreadsheet_safe
    from recreport.study import make_study

    study = make_study(settings)
    if per_user:
        # A header does not show whether someone has since added notes or rows.
        check_destination(per_user, study.paths(), lambda _: _receipt(per_user).exists())
    scored = score_study(study)
    for note in scored.notes:
        say(note)
    if per_user:
        with draft_of(per_user) as draft:
            write_table(scored.per_user(), draft)
        # Without a receipt, the worst outcome is that the next run asks for another name.
        with suppress(OSError):
            (receipt := _receipt(per_user)).parent.mkdir(parents=True, exist_ok=True)
            receipt.touch()
    means = scored.means()
    if format == "csv":
        lines = [("system", "metric", "value", "n"), *means]
        return csv.writer(sys.stdout, lineterminator="\n").writerows(map(spreadsheet_safe, lines))
    table = {"": ["system", *dict.fromkeys(mean.metric for mean in means), "n"]}
    for system in dict.fromkeys(mean.system for mean in means):
        own = [mean for mean in means if mean.system == system]
        table[system] = [system, *(f"{mean.value:.4f}" for mean in own), f"{own[0].n:,}"]
    widths = [max(map(len, column)) for column in zip(*table.values(), strict=True)]
    for name, *cells in table.values():
        click.echo("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
