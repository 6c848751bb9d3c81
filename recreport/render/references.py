"""The works that reports cite, from templates/latex/recreport.bib."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from recreport.render.text import listing, short_citation
from recreport.support.cache import TEMPLATES

BIBLIOGRAPHY = TEMPLATES / "latex" / "recreport.bib"
_PLACE_IN_SOURCE = {"volume": " {}", "number": "({})", "articleno": ", article {}", "pages": ", {}"}


@dataclass(frozen=True)
class Work:
    citation: str
    """As the text names it, such as 'Moffat and Zobel 2008'."""
    reference: str
    """Its entry in the list of references."""


def find_work(key_or_reference: str) -> Work:
    """The work with this key in the bibliography. A plugin's own work is given as its whole reference."""
    entry = _entries().get(key_or_reference)
    reference = _reference(entry) if entry else key_or_reference
    return Work(short_citation(reference), reference)


@cache
def _entries() -> dict[str, Any]:
    from pybtex.database.input.bibtex import Parser

    return dict(Parser().parse_string(BIBLIOGRAPHY.read_text("utf-8")).entries)


def _reference(entry: Any) -> str:
    """Authors, year, title and source, as in an ACM journal."""
    fields = entry.fields
    people = entry.persons["author"]
    names = (" ".join([*one.bibtex_first_names, *one.prelast_names, *one.last_names]) for one in people)
    source = fields.get("journal") or fields.get("publisher") or fields.get("howpublished")
    source = source or f"In {fields['booktitle']}"
    for name, form in _PLACE_IN_SOURCE.items():
        source += form.format(fields[name].replace("--", "–")) if name in fields else ""
    parts = [listing(names, None), fields["year"], fields["title"], source]
    parts += [f"doi:{fields['doi']}"] if "doi" in fields else []
    text = " ".join(part if part.endswith("?") else f"{part}." for part in parts)
    # In BibTeX, braces only protect capitals.
    return text.replace("{", "").replace("}", "")
