"""The folder beside a report: every number, table and figure, and what it takes to make them again."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from recreport.build.manifest import FORMAT_VERSION, MANIFEST
from recreport.build.pipeline import Build
from recreport.build.publishing import Supplement
from recreport.build.quarto import quarto_version
from recreport.study import Source
from recreport.study.base import walk
from recreport.study.datasets import PLACEHOLDER
from recreport.study.loading import front_matter_with, split_study
from recreport.study.provenance import input_names, training_device
from recreport.support.cache import content_digest, digest, files_under

_FROM_CONDA = {"torch": "pytorch-cpu", "pyarrow": "pyarrow"}


def supplement_of(build: Build, pages: Path) -> Supplement:
    """Describe the supplement of a computed study, whose pages are in the cache folder `pages`."""
    generated = pages / "supplement"
    copies = {file.relative_to(generated).as_posix(): file for file in files_under(generated)}
    copies |= {f"notebooks/{notebook.name}": notebook for notebook in build.results.glob("*.ipynb")}
    if build.study.export_per_user:
        copies["per-user.csv"] = build.results / "per-user.csv"
    manifest = {"format": FORMAT_VERSION, "study": build.file.name} | json.loads(
        (pages / MANIFEST).read_text("utf-8")
    )
    if any(one.trained_systems for one in (build.study, *build.study.dataset_studies.values())):
        manifest["device"] = training_device()
    if version := quarto_version():
        manifest["versions"]["quarto"] = version
    study_text = _publishable_study(build)
    return Supplement(
        study=str(build.file),
        inputs=[str(path) for path in build.study.paths()],
        copies={place: str(source) for place, source in copies.items()},
        texts={
            "environment.yml": _environment(manifest["versions"], manifest["libraries"]),
            build.file.name: study_text,
        },
        manifest=manifest,
        edition=digest(pages.name, study_text, list(map(content_digest, _mentioned_files(build)))),
    )


def _mentioned_files(build: Build) -> list[Path]:
    """The bibliographies, pictures and included text that the study's document names."""
    text = "".join(split_study(build.file))
    words = re.findall(r"[\w./-]+\.\w+", text) + re.findall(r"[\w./-][\w./ -]*\.\w+", text)
    named = {Path(os.path.normpath(build.file.parent / word)) for word in words}
    # os.path answers False to a name that is too long, where pathlib raises.
    return sorted(filter(os.path.isfile, named - set(build.study.paths())))


def _environment(versions: dict[str, str], libraries: dict[str, str]) -> str:
    """The text of a conda environment file that pins these versions."""
    libraries = dict(libraries)
    conda = [f"{name}={versions[name]}" for name in ("python", "quarto") if versions.get(name)]
    conda += [
        f"{package}={libraries.pop(name)}" for name, package in _FROM_CONDA.items() if name in libraries
    ]
    own_version = libraries.pop("recreport", "")
    pip = [f"{name}=={version}" for name, version in libraries.items()]
    listing = {"channels": ["conda-forge", "nodefaults"], "dependencies": [*conda, "pip", {"pip": pip}]}
    return (
        f"# Create this environment, then install recreport {own_version} into it.\n{yaml.safe_dump(listing)}"
    )


def _publishable_study(build: Build) -> str:
    """The study as written, except that an input or bibliography outside its folder moves to `inputs/`."""
    # The copy must give the same results without the command line.
    text = front_matter_with(build.file, build.assignments) if build.assignments else build.front_matter
    folder = build.file.parent
    patterns = [
        part.path for part in walk(build.study) if isinstance(part, Source) and part.path and part.matches
    ]
    names = input_names(build.study) | {path: path.name for path in patterns}
    root = yaml.compose(text)
    assert root
    parts = {key.value: value for key, value in root.value}
    cited = [
        scalar for key in ("bibliography", "csl") if key in parts for scalar in _scalars(parts[key], key)
    ]
    for _, node in cited:
        names.setdefault(Path(os.path.normpath(folder / node.value)), Path(node.value).name)
    edits = {}
    for key, node in [*_scalars(parts["recreport"], ""), *cited]:
        typed = (
            Path(node.value).expanduser()
            if node.value.startswith(("~/", "/", ".")) or "/" in node.value
            else None
        )
        path = typed and Path(os.path.normpath(folder / typed))
        if key.lower() == "scheduler":
            edits[node.start_mark.index, node.end_mark.index] = "null"
        elif typed and path and PLACEHOLDER in node.value:
            if typed.is_absolute() or not path.is_relative_to(folder):
                # The folders from the data set's on tell its files from those of the others.
                start = next(at for at, part in enumerate(typed.parts) if PLACEHOLDER in part)
                moved = "/".join(["inputs", *typed.parts[start:]])
                edits[node.start_mark.index, node.end_mark.index] = json.dumps(moved)
        elif typed and path in names and (typed.is_absolute() or not path.is_relative_to(folder)):
            edits[node.start_mark.index, node.end_mark.index] = json.dumps(f"inputs/{names[path]}")
    for (start, end), replacement in sorted(edits.items(), reverse=True):
        text = text[:start] + replacement + text[end:]
    return f"---\n{text}\n---{split_study(build.file)[1]}"


def _scalars(node: yaml.Node, key: str) -> Iterator[tuple[str, yaml.ScalarNode]]:
    if isinstance(node, yaml.ScalarNode):
        yield key, node
    elif isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            yield from _scalars(value, str(name.value))
    else:
        for value in node.value:
            yield from _scalars(value, key)
