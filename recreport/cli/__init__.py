"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import os
import signal
import sys

import click

from recreport.cli.building import init, post_render, pre_render, publish, report, verify
from recreport.cli.checking import check
from recreport.cli.scoring import score
from recreport.errors import DEBUG_VARIABLE, UserError
from recreport.features import feature_parts
from recreport.support.progress import say


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            # Click would exit with 1, which means a failed gate or a study that does not reproduce.
            say("interrupted")
            context.exit(128 + signal.SIGINT)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="recreport")
def commands() -> None:
    """Distributional reports for recommender-system evaluation."""


for _command in (init, report, score, check, verify, pre_render, post_render, publish):
    commands.add_command(_command)
for _feature in feature_parts("commands"):
    for _command in _feature.COMMANDS:
        commands.add_command(_command)


def main() -> None:
    try:
        commands(prog_name="recreport")
    except (UserError, OSError) as error:
        if DEBUG_VARIABLE in os.environ:
            raise
        say(
            f"{error.strerror}: {error.filename}"
            if isinstance(error, OSError) and error.filename
            else str(error)
        )
        sys.exit(2)
