"""Put a supplement in place. This runs after every render, so it loads no study and imports little."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from recreport.support.cache import Cache, digest, write_atomically

_OWN = {"results.csv", "per-user.csv", "numbers.tex", "recreport.sty", "tables", "figures", "notebooks"}


@dataclass(frozen=True)
class Supplement:
    """What goes into the folder, in values that JSON can hold."""

    study: str
    copies: dict[str, str]
    """For each place in the folder, the cache's file or folder to copy there."""
    texts: dict[str, str]

    def publish(self, output: Path, cache: Cache) -> Path:
        """Replace `NAME-supplement` in one step, keeping any file that someone else put at its top."""
        folder = output / f"{Path(self.study).stem}-supplement"
        output.mkdir(parents=True, exist_ok=True)
        (cache.root / "locks").mkdir(parents=True, exist_ok=True)
        with FileLock(cache.root / "locks" / digest(folder.resolve())):
            for abandoned in output.glob(".recreport-supplement-*"):
                if (abandoned / f"new-{folder.name}").exists() and folder.exists():
                    shutil.rmtree(abandoned, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix=".recreport-supplement-", dir=output) as scratch:
                draft = Path(scratch, f"new-{folder.name}")
                if folder.is_dir():
                    top = str(folder)
                    shutil.copytree(top, draft, symlinks=True, ignore=lambda at, _: _OWN if at == top else ())
                self._fill(draft)
                if folder.exists():
                    folder.rename(Path(scratch, "old"))
                draft.rename(folder)
        write_atomically(last_build_record(Path(self.study), cache), str(folder.absolute()).encode())
        return folder

    def _fill(self, folder: Path) -> None:
        for place, source in self.copies.items():
            if Path(source).is_dir():
                shutil.copytree(source, folder / place, dirs_exist_ok=True)
            else:
                (folder / place).parent.mkdir(exist_ok=True)
                shutil.copyfile(source, folder / place)
        for name, text in self.texts.items():
            (folder / name).write_text(text, encoding="utf-8")


def last_build_record(file: Path, cache: Cache) -> Path:
    return cache.root / "last-builds" / digest(file.resolve())


def stamp_file(project: Path, document: Path) -> Path:
    """Where the pre-render step leaves word for the filter and the post-render step."""
    return project / ".recreport" / "staged" / f"{document}.json"


def publish_staged(project: Path, document: Path, output: Path) -> None:
    """Publish a document's supplement, if it is a study, into the project's output folder."""
    if (stamp := stamp_file(project, document)).exists():
        supplement = Supplement(**json.loads(stamp.read_text("utf-8"))["supplement"])
        supplement.publish(output / document.parent, Cache.locate(project))
