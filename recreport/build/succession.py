"""Decide how one build's files succeed the last one's, touching only what the manifest lists."""

import os
from dataclasses import dataclass
from pathlib import Path

from recreport.build.manifest import MANIFEST, Checksums, checksum
from recreport.build.replacing import is_input, name_for_edited
from recreport.errors import UserError


@dataclass(frozen=True)
class Succession:
    """The files under `scratch/new`, and those they replace. Places are relative to the output folder."""

    supplement: Path
    scratch: Path
    recorded: Checksums
    """The last build's files that are now out of date, or may be."""
    inputs: list[Path]
    notes: list[str]
    """What to tell the user once the moves are made."""

    def moves(self) -> list[tuple[Path, Path]]:
        """Each source and target, in an order in which no old file ever stands beside a new one."""
        output, new = self.supplement.parent, self.scratch / "new"
        drafts = {file.relative_to(new).as_posix(): file for file in new.rglob("*") if file.is_file()}
        leaving, arriving = [], []
        for place in sorted({*drafts, *self.recorded}, key=self._arrival_order):
            file, draft = output / place, drafts.get(place)
            if obstacle := self._obstacle(file):
                if draft:
                    raise in_the_way(obstacle)
                continue
            if file.exists():
                if draft and checksum(file) == checksum(draft):
                    continue
                if destination := self._way_out(place, is_needed=draft is not None):
                    leaving.append((file, destination))
            if draft:
                arriving.append((draft, file))
        if not self.supplement.exists():
            documents = [(draft, file) for draft, file in arriving if file.parent == output]
            return [(new / self.supplement.name, self.supplement), *documents]
        return [*reversed(leaving), *arriving]

    def _arrival_order(self, place: str) -> tuple[bool, bool, bool, str]:
        """The manifest is first to come and last to go, so that it accounts for whatever a kill leaves."""
        name = place.removeprefix(f"{self.supplement.name}/")
        return name != MANIFEST, name == place, name == "results.csv", place

    def _obstacle(self, file: Path) -> Path | None:
        """A link, or a file or folder where the other is expected. Recreport writes neither."""
        if file.is_symlink() or (file.exists() and not file.is_file()):
            return file
        for folder in file.parents:
            if folder == self.supplement.parent:
                break
            is_linked = folder.is_symlink() and folder != self.supplement
            if is_linked or (os.path.lexists(folder) and not folder.is_dir()):
                return folder
        return None

    def _way_out(self, place: str, is_needed: bool) -> Path | None:
        """Where an existing file goes, or None if it stays. `is_needed` says that a new file has its name."""
        file = self.supplement.parent / place
        if is_input(file, self.inputs):
            if is_needed:
                raise UserError(
                    f"This build would overwrite {file}, which the study reads. "
                    "Copy it elsewhere and name the copy in the study, or write to another folder."
                )
            return None
        if place not in self.recorded:
            if is_needed:
                raise in_the_way(file)
            return None
        if self.recorded[place] in (None, checksum(file)):
            return self.scratch / "old" / place
        if not is_needed:
            self.notes.append(f"left your edited {place} as it is, though it is from an earlier build")
            return None
        kept = name_for_edited(file)
        self.notes.append(f"kept your edited {place} as {kept.name}")
        return kept


def in_the_way(path: Path) -> UserError:
    return UserError(
        f"This build would replace {path}, and no {MANIFEST} says that recreport wrote it. "
        "Move or remove it, or write to another folder."
    )
