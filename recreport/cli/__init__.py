"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import sys

import click

from recreport.cli.building import init, post_render, pre_render, publish, report, verify
from recreport.cli.exiting import Commands, explain_failure
from recreport.cli.scoring import score
from recreport.cli.splitting import split
from recreport.features import feature_parts


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="recreport")
def commands() -> None:
    """Distributional reports for recommender-system evaluation."""


for _command in (init, report, score, split, verify, pre_render, post_render, publish):
    commands.add_command(_command)
for _feature in feature_parts("commands"):
    for _command in _feature.COMMANDS:
        commands.add_command(_command)


def main() -> None:
    """Run the command that the process's arguments name, and exit with its status."""
    try:
        status = commands(prog_name="recreport", standalone_mode=False)
    except BaseException as error:
        status = explain_failure(error)
    sys.exit(status)
