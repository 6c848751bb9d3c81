"""Write new studies and projects."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from recreport.build.extension import install_extension
from recreport.build.replacing import name_for_edited
from recreport.errors import UserError
from recreport.support.cache import TEMPLATES, digest, write_atomically
from recreport.support.progress import say

_PLACEHOLDER = "\n::: {.recreport}\n:::\n"
_UNEDITED = re.compile(r"---\n# Written by recreport; checksum (\w+)\n(.*)", re.DOTALL)


def _study_text(title: str, settings: Mapping[str, Any], prose: str = "") -> str:
    front_matter = {"title": title, "recreport": dict(settings)}
    dumped = yaml.safe_dump(
        front_matter, sort_keys=False, allow_unicode=True, default_flow_style=False, width=999
    )
    return f"{dumped}---\n{prose}{_PLACEHOLDER}"


def start_project(folder: Path, trained: bool, paper: bool = False) -> Path:
    """Write a Quarto project with one study, which trains LensKit models if `trained`. Returns the study.

    With `paper`, it compares one method with its baselines on three data sets.
    """
    study = folder / "reports" / "example.qmd"
    for path in (folder / "_quarto.yml", study, study.parent / "data"):
        if os.path.lexists(path):
            raise UserError(f"{path} exists already. Start the project in another folder.")
    study.parent.mkdir(parents=True, exist_ok=True)
    if trained:
        text = (TEMPLATES / "project" / "trained.qmd").read_text("utf-8")
    elif paper:
        from recreport.training.example import write_paper_example

        write_paper_example(study.parent / "data")
        text = (TEMPLATES / "project" / "paper.qmd").read_text("utf-8")
    else:
        from recreport.training.example import write_example

        def in_data(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: in_data(part) for key, part in value.items()}
            return f"data/{value}" if str(value).endswith(".csv") else value

        settings = in_data(write_example(study.parent / "data")) | {"simulated": True}
        prose = "\nPoint the settings at your files, remove `simulated`, and put your introduction here.\n"
        text = "---\n" + _study_text("An example study", settings, prose)
    study.write_text(text, encoding="utf-8")
    parts = (TEMPLATES / "project" / "project.yml", TEMPLATES / "quarto" / "format.yml")
    (folder / "_quarto.yml").write_text(
        "\n".join(part.read_text("utf-8") for part in parts), encoding="utf-8"
    )
    install_extension(folder)
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n/_output/\n/.recreport/\n")
    return study


@contextmanager
def written_study(output: Path, settings: Mapping[str, Any]) -> Iterator[Path]:
    """Write these settings as `report.qmd` in `output`, for the caller to build.

    One that someone has edited is kept under another name. If the build fails, the earlier one comes back.
    """

    def relative(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: relative(part) for key, part in value.items()}
        return os.path.relpath(value.absolute(), output.resolve()) if isinstance(value, Path) else value

    file, text = output / "report.qmd", _study_text("Recommender evaluation", relative(dict(settings)))
    content = f"---\n# Written by recreport; checksum {digest(text)[:8]}\n{text}".encode()
    if not os.path.lexists(file) or (file.is_file() and file.read_bytes() == content):
        write_atomically(file, content)
        yield file
        return
    is_ours, earlier = _is_unedited(file), file.rename(name_for_edited(file))
    try:
        write_atomically(file, content)
        yield file
    except BaseException:
        earlier.replace(file)
        raise
    if is_ours:
        earlier.unlink()
    else:
        say(f"kept your edited report.qmd as {earlier.name}")


def _is_unedited(file: Path) -> bool:
    if file.is_symlink():
        return False
    parts = _UNEDITED.fullmatch(file.read_text("utf-8", errors="replace"))
    return parts is not None and parts[1] == digest(parts[2])[:8]
