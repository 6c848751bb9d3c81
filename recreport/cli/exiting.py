"""Exit statuses. Status 1 is a verdict (a gate failed, or a study did not reproduce), so no failure gives it.

A command gives its verdict with `click.Context.exit`.
"""

import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from recreport.errors import DEBUG_VARIABLE, UserError
from recreport.support.progress import say

FAILED = 2
INTERRUPTED = 128 + signal.SIGINT
BROKEN_PIPE = 141


class Commands(click.Group):
    """A group that handles the failures for which Click itself would exit with 1."""

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with _own_statuses():
            return super().make_context(*arguments, **options)

    def invoke(self, context: click.Context) -> None:
        with _own_statuses():
            super().invoke(context)
            # A failure to write shows only once the buffer is flushed.
            print(end="", flush=True)


@contextmanager
def _own_statuses() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, click.Abort):
        say("interrupted")
        raise click.exceptions.Exit(INTERRUPTED) from None
    except BrokenPipeError:
        # Python flushes once more as it ends, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise click.exceptions.Exit(BROKEN_PIPE) from None
    except EOFError as error:
        raise UserError(f"A file ended too soon: {error}") from error
    except SystemExit as error:
        raise UserError(f"A plugin or library stopped the program with exit({error.code!r}).") from error


def explain_failure(error: BaseException) -> int:
    """Say on standard error what went wrong, and return the status to exit with."""
    if isinstance(error, SystemExit) and not error.code:
        # Click ends shell completion so.
        return 0
    # Standard error may itself be closed or full.
    with suppress(OSError, ValueError):
        if isinstance(error, click.ClickException):
            error.show()
        elif DEBUG_VARIABLE in os.environ:
            traceback.print_exception(error)
        else:
            say(_message(error))
    return FAILED


def _message(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}"
    if isinstance(error, UserError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this study."
    return f"Failed unexpectedly with {type(error).__name__}: {error}\nSet {DEBUG_VARIABLE}=1 to see where."
