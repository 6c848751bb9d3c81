"""A stand-in for a study's project, in which Quarto can render that study alone and write as it likes."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import yaml

from recreport.build.project import project_of, read_configuration
from recreport.study.loading import read_front_matter, split_study
from recreport.support.cache import TEMPLATES

OUTPUT = ".output"
_QUARTO_WRITES = (".html", ".pdf", ".docx", ".typ", "_files", ".html.md", ".typst.md", ".docx.md")
_OUTPUT_FILE = re.compile(r"""output-file"?: *["']?([^"',}\n]*[^"',}\s])""")
_WHOLE_PROJECT = ("project", "website", "book", "manuscript", "profile")


def mirror_project(study: Path, mirror: Path) -> tuple[Path, set[str]]:
    """Fill the empty folder `mirror`. Returns the study's path there, and the stems its output may have."""
    root = project_of(study) or _folder_in_reach(study)
    document, settings = study.relative_to(root), read_configuration(root)
    folder_settings = (root / folder / "_metadata.yml" for folder in document.parents)
    texts = [split_study(study)[0], json.dumps(settings, ensure_ascii=False)]
    texts += [file.read_text("utf-8") for file in folder_settings if file.is_file()]
    stems = {document.stem, *(Path(name).stem for name in _OUTPUT_FILE.findall("\n".join(texts)))}
    _link_around(root, mirror, document, {stem + ending for stem in stems for ending in _QUARTO_WRITES})
    _add_extension_without_hooks(mirror)
    configuration = yaml.safe_dump(_configuration(settings, document), sort_keys=False)
    (mirror / "_quarto.yml").write_text(configuration, encoding="utf-8")
    return document, stems


def _folder_in_reach(file: Path) -> Path:
    """The highest folder that a path outside the study's settings climbs to, as `../references.bib` does."""
    text = json.dumps(read_front_matter(file) | {"recreport": None}, default=str) + split_study(file)[1]
    climbs = [run.count("/") for run in re.findall(r"(?:\.\./)+", text)]
    return file.parents[min(max(climbs, default=0), len(file.parents) - 1)]


def _link_around(folder: Path, mirror: Path, document: Path, written: set[str]) -> None:
    """Link to everything that the author's prose might include, but to no name that Quarto writes."""
    step, *deeper = document.parts
    for entry in folder.iterdir():
        if entry.name == "_extensions":
            shutil.copytree(entry, mirror / entry.name, ignore=shutil.ignore_patterns("recreport"))
        elif not entry.name.startswith((".", "_quarto")) and entry.name not in {
            step,
            "recreport_files",
            *written,
        }:
            _link(entry, mirror / entry.name)
    if deeper:
        (mirror / step).mkdir()
        _link_around(folder / step, mirror / step, Path(*deeper), written)
    else:
        shutil.copyfile(folder / step, mirror / step)


def _link(source: Path, link: Path) -> None:
    try:
        link.symlink_to(source, target_is_directory=source.is_dir())
    except OSError:
        # Windows lets few accounts make symbolic links. The mirror itself may lie within `source`.
        if source.is_file():
            shutil.copyfile(source, link)
        elif source.is_dir() and not link.is_relative_to(source):
            shutil.copytree(source, link, ignore=shutil.ignore_patterns(".*"))


def _add_extension_without_hooks(mirror: Path) -> None:
    """The study is staged already, and its caller publishes it."""
    folder = Path(shutil.copytree(TEMPLATES / "recreport", mirror / "_extensions" / "recreport"))
    extension = yaml.safe_load((folder / "_extension.yml").read_text("utf-8"))
    del extension["contributes"]["metadata"]
    (folder / "_extension.yml").write_text(yaml.safe_dump(extension), encoding="utf-8")


def _configuration(settings: dict[str, Any], document: Path) -> dict[str, Any]:
    """The project's own authors, bibliography and theme, with recreport's look where it sets none."""
    usual = yaml.safe_load((TEMPLATES / "quarto" / "format.yml").read_text("utf-8"))
    own = {key: value for key, value in settings.items() if key not in _WHOLE_PROJECT}
    if "author" in (book := settings.get("book") or {}):
        own.setdefault("author", book["author"])
    formats = own["format"] if isinstance(own.get("format"), dict) else {}
    merged = {
        name: {key: value for key, value in options.items() if key not in own}
        for name, options in (usual["format"] | {"docx": {}}).items()
    }
    for name, options in merged.items():
        options |= formats[name] if isinstance(formats.get(name), dict) else {}
    # Only the page itself leaves the mirror.
    merged["html"]["embed-resources"] = True
    filters = own.get("filters") or []
    others = [one for one in (filters if isinstance(filters, list) else [filters]) if one != "recreport"]
    # The list takes globs, in which a file's name would need escaping.
    pattern = re.sub(r"[][*?(){}!]", "?", document.as_posix())
    return (usual | own) | {
        "project": {"type": "default", "output-dir": OUTPUT, "render": [pattern]},
        # Quarto would take the extension's bare name for any folder of that name in the project.
        "filters": [{"at": "pre-ast", "path": "_extensions/recreport/recreport.lua"}, *others],
        "format": merged,
    }
