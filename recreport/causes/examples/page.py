"""The page of examples, as objects and as one file of HTML."""

import html
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from recreport.build.manifest import read_inventory
from recreport.build.replacing import check_destination, draft_of
from recreport.causes.examples.cases import Case, CaseMaker
from recreport.causes.examples.choosing import choose_by_rule, choose_users
from recreport.errors import UserError
from recreport.support.cache import TEMPLATES

if TYPE_CHECKING:
    from recreport.api import Evaluation

_FIRST_LINE = "<!DOCTYPE html><!-- recreport examples: this file holds personal data -->"
_MOST_SYSTEMS = 4


@dataclass(frozen=True, repr=False)
class Examples:
    """Real users' histories and lists. A notebook shows the page, and then holds that personal data too."""

    rule: str
    measure: str
    cases: dict[str, dict[str, list[Case]]]
    """By group, and then by the reason why they were chosen."""
    inputs: list[Path]

    @cached_property
    def html(self) -> str:
        """The whole page, which needs no other file."""
        environment = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        template = environment.from_string((TEMPLATES / "causes" / "examples.html.j2").read_text("utf-8"))
        return f"{_FIRST_LINE}\n{template.render(page=self)}\n"

    def save(self, file: str | os.PathLike[str]) -> None:
        """Write the page for its owner alone to read. It replaces only an earlier page of examples."""
        check_examples_file(Path(file), self.inputs)
        with draft_of(Path(file)) as draft:
            if draft.is_file():
                draft.chmod(0o600)
            draft.write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 40em; border: 0"'
        return f'<iframe title="Examples" {frame} srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        count = sum(len(cases) for by_reason in self.cases.values() for cases in by_reason.values())
        return f"Examples: {count} cases, with personal data"


def check_examples_file(file: Path, inputs: Sequence[Path]) -> None:
    """Refuse a file that recreport did not write, or one in a supplement, since those get published."""
    if any(read_inventory(folder).files for folder in list(file.resolve().parents)[:2]):
        raise UserError(
            "The examples hold personal data, so they cannot go in a supplement. Name another place."
        )
    check_destination(file, inputs, lambda line: line.startswith(_FIRST_LINE))


def examples(evaluation: "Evaluation", users: object = None) -> Examples:
    """Return the examples of what `recreport.evaluate` gave: for a user id or a list of them, or by rule."""
    evidence, about = evaluation.evidence, evaluation.stored.study
    if evidence.has_datasets:
        raise UserError("Examples are for one data set. Give a study without 'datasets'.")
    if not evidence.trials:
        raise UserError("Examples show users' lists, so they need 'truth' and 'systems'.")
    if users is None:
        rule, selections = choose_by_rule(evidence, evaluation.stored)
    else:
        is_one = isinstance(users, str) or not hasattr(users, "__iter__")
        rule, selections = choose_users(evidence, [users] if is_one else list(users))  # type: ignore[call-overload]
    rows = {row for selection in selections for chosen in selection.rows.values() for row in chosen}
    maker = CaseMaker(evidence, [about.baseline, *about.candidates][:_MOST_SYSTEMS], rows)
    cases = {
        selection.title: {reason: list(map(maker.make, own)) for reason, own in selection.rows.items() if own}
        for selection in selections
    }
    return Examples(rule, evidence.observed.primary.label, cases, list(evidence.study.paths()))
