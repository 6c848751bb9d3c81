"""Put a supplement and its documents in place.

This runs after every render, so it loads no study and imports little.
"""

import glob
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from recreport.build.manifest import (
    MANIFEST,
    Checksums,
    Inventory,
    checksum,
    read_inventory,
)
from recreport.build.project import is_searched_for_inputs
from recreport.build.replacing import move_all, name_for_edited
from recreport.build.succession import Succession, in_the_way
from recreport.support.cache import Cache, digest, write_atomically
from recreport.support.progress import say

_DRAFT_PREFIX = ".recreport-draft-"


@dataclass(frozen=True)
class Supplement:
    """What goes into the folder `NAME-supplement`, in values that JSON can hold."""

    study: str
    inputs: list[str]
    """The files and folders that the study reads."""
    copies: dict[str, str]
    """For each place in the folder, the cache's file to copy there."""
    texts: dict[str, str]
    manifest: dict[str, Any]
    edition: str
    """A key for the results and prose. Documents of another edition are stale."""

    def folder_in(self, output: Path) -> Path:
        return _folder_of(Path(self.study), output)

    def check_room(self, output: Path) -> None:
        """Raise `UserError` if someone's file stands where the supplement would go, and change nothing."""
        with self._draft(output, {}, {}) as draft:
            draft.moves()

    def publish(
        self,
        output: Path,
        cache: Cache,
        documents: Mapping[str, bytes] = {},
        rendered: Mapping[str, str | None] = {},
    ) -> Path:
        """Bring the supplement and its documents in `output` up to date together. Returns the supplement.

        `documents` are written beside the supplement, by name. `rendered` are those that Quarto puts there.
        """
        folder = self.folder_in(output)
        write_atomically(last_build_record(Path(self.study), cache), str(folder.absolute()).encode())
        with self._draft(output, documents, rendered) as draft:
            move_all(draft.moves())
            for note in draft.notes:
                say(note)
        return folder

    @contextmanager
    def _draft(
        self, output: Path, documents: Mapping[str, bytes], rendered: Checksums
    ) -> Iterator[Succession]:
        """Write everything into a hidden folder first, so that a full disk changes nothing."""
        folder = self.folder_in(output)
        with _exclusive_scratch(output) as scratch:
            new = scratch / "new"
            files = self._write_files(new / folder.name, is_searched_for_inputs(folder))
            for name, content in documents.items():
                (new / name).write_bytes(content)
            previous = read_inventory(folder)
            # Documents that show the same results and prose in another format are still good.
            kept = {
                name: sha256
                for name, sha256 in previous.documents.items()
                if previous.edition == self.edition and name not in documents and (output / name).exists()
            }
            current = {**kept, **rendered, **{name: checksum(new / name) for name in documents}}
            inventory = Inventory(files, dict(sorted(current.items())), self.edition)
            manifest = json.dumps(self.manifest | {"wrote": asdict(inventory)}, indent=2, ensure_ascii=False)
            (new / folder.name / MANIFEST).write_text(manifest + "\n", encoding="utf-8")

            recorded = {f"{folder.name}/{place}": sha256 for place, sha256 in previous.files.items()}
            for name, sha256 in previous.documents.items():
                if name not in kept and not rendered.get(name):
                    recorded[name] = sha256
            # An input folder that holds the whole output does not make the outputs inputs.
            inputs = [
                path
                for path in map(Path, [self.study, *self.inputs])
                if not output.resolve().is_relative_to(path.resolve())
            ]
            yield Succession(folder, scratch, recorded, inputs, [])

    def _write_files(self, folder: Path, hides_documents: bool) -> Checksums:
        """With `hides_documents`, the study and notebooks get names that Quarto passes over."""

        def file_at(place: str) -> Path:
            is_hidden = hides_documents and place.endswith((".qmd", ".md", ".ipynb"))
            (file := folder / ("_" * is_hidden + place)).parent.mkdir(parents=True, exist_ok=True)
            return file

        for place, source in self.copies.items():
            shutil.copyfile(source, file_at(place))
        for place, text in self.texts.items():
            file_at(place).write_text(text, encoding="utf-8")
        files = map(file_at, sorted([*self.copies, *self.texts]))
        return {file.relative_to(folder).as_posix(): checksum(file) for file in files}


def check_documents(study: Path, output: Path, names: Iterable[str], cache: Cache) -> None:
    """Raise `UserError` if someone's file has a document's name, before any work is spent on the study."""
    folder, record = _folder_of(study, output), last_build_record(study, cache)
    # Where the supplement was deleted, a document may still prove to be the same as the new one.
    if not folder.exists() and record.exists() and record.read_bytes() == str(folder.absolute()).encode():
        return
    ours = read_inventory(folder).documents
    for name in names:
        if name not in ours and os.path.lexists(output / name):
            raise in_the_way(output / name)


def copy_edited_documents(study: Path, output: Path) -> None:
    """Keep a copy of each document that was edited since its build, since Quarto replaces it unasked."""
    for name, built in read_inventory(_folder_of(study, output)).documents.items():
        if built is None or not (file := output / name).is_file():
            continue
        copies = output.glob(f"{glob.escape(file.stem)}-edited-*{file.suffix}")
        if checksum(file) not in {built, *map(checksum, filter(Path.is_file, copies))}:
            shutil.copy2(file, kept := name_for_edited(file))
            say(f"kept your edited {name} as {kept.name}")


def _folder_of(study: Path, output: Path) -> Path:
    return output / f"{study.stem}-supplement"


@contextmanager
def _exclusive_scratch(output: Path) -> Iterator[Path]:
    """An empty hidden folder in `output`, while no other build publishes there."""
    output.mkdir(parents=True, exist_ok=True)
    with _locked(output):
        for abandoned in output.glob(f"{_DRAFT_PREFIX}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=output) as scratch:
            yield Path(scratch)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Lock the folder itself, since builds with different caches may share it."""
    if sys.platform == "win32":
        # Windows cannot lock a folder. There the lock's file is removed on release.
        with FileLock(folder / ".recreport.lock"):
            yield
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            # Some network file systems cannot lock a folder.
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def last_build_record(file: Path, cache: Cache) -> Path:
    """The file in the cache that names the supplement that this study last wrote."""
    return cache.root / "last-builds" / digest(file.resolve())


def stamp_file(project: Path, document: Path) -> Path:
    """Where the pre-render step leaves word for the filter and the post-render step."""
    return project / ".recreport" / "staged" / f"{document}.json"


def publish_staged(project: Path, document: Path, output: Path, rendered: Checksums) -> None:
    """Publish a document's supplement, if it is a study, into the project's output folder.

    `rendered` names the documents that Quarto has put beside it, or with no checksum, is about to.
    """
    if (stamp := stamp_file(project, document)).exists():
        supplement = Supplement(**json.loads(stamp.read_text("utf-8"))["supplement"])
        supplement.publish(output / document.parent, Cache.locate(project), rendered=rendered)
