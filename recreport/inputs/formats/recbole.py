"""The log of one RecBole run, of which only the line of test results counts."""

import re

from recreport.errors import UserError
from recreport.inputs.formats.text import TextFile

_LOGGED = re.compile(r"(\w{3} )?\d\d \w{3} (\d{4} )?\d\d:\d\d(:\d\d)? +INFO\b")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TESTED = re.compile(r"INFO +test result: +(OrderedDict\(|\{)")
_TRAINED = re.compile(r"INFO +epoch \d+ training \[")
_PAIR = re.compile(r"'([^']+)'[,:] (?:np\.float\d+\()?([^\s,)}]+)")


def logged_test_rows(file: TextFile) -> list[list[str]] | None:
    """Return a row of metrics and a row of their values, if the file is such a log."""
    if not any(_LOGGED.match(_COLOUR.sub("", line)) for line in file.first_lines()):
        return None
    lines = [_COLOUR.sub("", line) for line in file.lines()]
    results = [pairs for line in lines if _TESTED.search(line) and (pairs := _PAIR.findall(line))]
    # Other programs log in the same style, and may go on to print a table.
    if not results and not any(map(_TRAINED.search, lines)):
        return None
    if len(results) != 1:
        raise UserError(
            f"{file.path.name} is a RecBole log with {len(results)} lines of `test result`. "
            "Give each finished run a file of its own, or save the results as a table."
        )
    return [list(row) for row in zip(*results[0], strict=True)]
