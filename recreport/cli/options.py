"""Options that several commands share."""

from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)


def _named_runs(_context: click.Context, _option: click.Parameter, typed: tuple[str, ...]) -> dict[str, Path]:
    runs: dict[str, Path] = {}
    for text in typed:
        for name, file in _each_system(text) or [_name_and_file(text)]:
            if name in runs:
                raise click.BadParameter(f"two runs are called '{name}'; name each as NAME=FILE")
            runs[name] = Path(file)
    return runs


def _each_system(text: str) -> list[tuple[str, str]]:
    """The runs that fit a path such as `recs/{system}.tsv`."""
    from recreport.study import Source

    matches = Source.model_validate(text).matches.values() if "{system}" in text else ()
    return [(name, text.replace("{system}", name)) for name in dict.fromkeys(m["system"] for m in matches)]


def _name_and_file(text: str) -> tuple[str, str]:
    """Both a name and a path may hold "=", so prefer the reading that names an existing file."""
    named = [(text[:at], text[at + 1 :]) for at, mark in enumerate(text) if mark == "=" and at]
    whole = (Path(text.removesuffix(".gz")).stem, text)
    likeliest = whole if not named or ("/" in named[0][0] and Path(text).parent.is_dir()) else named[0]
    return next((reading for reading in [*named, whole] if Path(reading[1]).exists()), likeliest)


truth = click.option("--truth", type=PATH, help="Held-out user, item and optional grade.")
runs = click.option(
    "--run",
    "systems",
    multiple=True,
    metavar="NAME=FILE",
    callback=_named_runs,
    help="A system's lists; repeat it. A path such as recs/{system}.tsv takes every file that fits.",
)
train = click.option("--train", type=PATH, help="The interactions that the systems were trained on.")
metrics = click.option(
    "--metric", "metrics", multiple=True, help="Such as ndcg@10; repeat it, primary first."
)
threshold = click.option("--threshold", type=float, help="The least relevant grade. [default: any above 0]")
filter_seen = click.option(
    "--filter-seen", is_flag=True, help="Drop each user's training items from their lists."
)
ties = click.option("--ties", type=click.Choice(["random", "written"]), help="How tied scores fall.")
assignments = click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="[FILE:]KEY=VALUE",
    help="Any setting of the study, as in ties=random, or of a file, as in truth:columns.grade=click. "
    "FILE is truth, train, users, items, run (every run), a run's name or a file's name. Repeat it.",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Send the work to this Dask scheduler.")


def as_settings(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, under their names in a study."""
    from recreport.study.assignments import assign

    given = {
        key: value for key, value in options.items() if value is not False and value not in (None, (), {})
    }
    typed = given.pop("assignments", ())
    settings = {key.replace("_", "-"): list(v) if isinstance(v, tuple) else v for key, v in given.items()}
    for assignment in typed:
        assign(settings, assignment)
    return settings
