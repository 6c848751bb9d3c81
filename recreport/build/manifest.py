"""A supplement's manifest.json, as the record of which files recreport wrote and so may replace."""

import hashlib
import json
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
DOCUMENT_SUFFIXES = (".html", ".pdf", ".docx")
_COPYING_SECONDS = 10
_MARKS = {
    ".html": re.compile(rb"// Makes the results tables sortable"),
    ".pdf": re.compile(rb"(?s)/T \((Summary|Means and tests|Distributions|Methods)\).*/Creator \(Typst"),
}

Checksums = Mapping[str, str | None]
"""Each file's SHA-256 by its relative path, or None where only the name is on record."""


@dataclass(frozen=True)
class Inventory:
    """What one build wrote."""

    files: Checksums = field(default_factory=dict)
    """The files inside the supplement."""
    documents: Checksums = field(default_factory=dict)
    """The documents beside the supplement."""
    edition: str | None = None
    """A key for the results and prose that the documents show."""


def checksum(file: Path) -> str:
    """The SHA-256 of a file's bytes, in hexadecimal."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_inventory(supplement: Path) -> Inventory:
    """What the manifest in this folder lists. With no manifest of ours, that is nothing."""
    try:
        manifest = json.loads((supplement / MANIFEST).read_text("utf-8"))
        if "recreport" not in manifest["versions"]:
            return Inventory()
        listed = Inventory(**manifest["wrote"]) if "wrote" in manifest else _recognise(supplement, manifest)
        # A supplement may come from anyone, so its manifest has no say over other files.
        files = {place: sha256 for place, sha256 in listed.files.items() if _stays_inside(place)}
        documents = {
            name: sha256
            for name, sha256 in listed.documents.items()
            if _may_be_document(name, sha256, supplement)
        }
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        return Inventory()
    return Inventory(files | {MANIFEST: None}, documents, listed.edition)


def _stays_inside(place: str) -> bool:
    return not Path(place).is_absolute() and ".." not in Path(place).parts


def _may_be_document(name: str, sha256: str | None, supplement: Path) -> bool:
    """One with another name than the study's, as `output-file` gives, counts only with its checksum."""
    is_beside = Path(name).name == name and name.endswith((*DOCUMENT_SUFFIXES, ".tex", ".md"))
    return name in _document_names(supplement) or (is_beside and sha256 is not None)


def _document_names(supplement: Path) -> list[str]:
    return [supplement.name.removesuffix("-supplement") + suffix for suffix in DOCUMENT_SUFFIXES]


def _recognise(supplement: Path, manifest: dict[str, Any]) -> Inventory:
    """The manifests of 0.1 and 0.2 list no files, so their files are known by name and by content."""
    places = ["results.csv", "numbers.tex", "recreport.sty", "environment.yml", manifest["study"]]
    if manifest["settings"].get("export-per-user"):
        places.append("per-user.csv")
    for pattern in ("evaluate", "train", "notebook-*"):
        places += [f"notebooks/{file.name}" for file in supplement.glob(f"notebooks/{pattern}.ipynb")]
    for table in supplement.glob("tables/*.tex"):
        if table.with_suffix(".csv").is_file() and b"\\recfit{%" in table.read_bytes():
            places += [f"tables/{table.name}", f"tables/{table.stem}.csv"]
    for figure in supplement.glob("figures/*.pdf"):
        content = figure.read_bytes() if figure.is_file() else b""
        # Ours are one column wide, and unlike Matplotlib's usual output they have no date.
        if b"/MediaBox [ 0 0 239.76 " in content and b"/CreationDate" not in content:
            places.append(f"figures/{figure.name}")
    # The manifest was written last, so a file that is clearly newer has been edited, and matches no checksum.
    built = (supplement / MANIFEST).stat().st_mtime + _COPYING_SECONDS

    def on_record(folder: Path, names: list[str]) -> Checksums:
        present = (name for name in names if (folder / name).exists())
        return {name: "edited" if (folder / name).stat().st_mtime > built else None for name in present}

    documents = [name for name in _document_names(supplement) if _is_report(supplement.parent / name)]
    return Inventory(on_record(supplement, places), on_record(supplement.parent, documents))


def _is_report(document: Path) -> bool:
    """Whether a document bears the marks of one of our reports."""
    if not document.is_file():
        return False
    if document.suffix != ".docx":
        return _MARKS[document.suffix].search(document.read_bytes()) is not None
    try:
        with zipfile.ZipFile(document) as archive:
            return b'name="recreport' in archive.read("docProps/custom.xml")
    except (zipfile.BadZipFile, KeyError):
        return False
