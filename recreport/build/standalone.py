"""Render one study, in or out of a project, without writing beside it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import platformdirs
import yaml

from recreport.build.pipeline import Build, compute, write_up
from recreport.build.staging import stage, stage_filters
from recreport.build.supplement import supplement_of
from recreport.errors import UserError
from recreport.study.loading import read_front_matter, split_study
from recreport.support.cache import TEMPLATES, Cache
from recreport.support.progress import PREFIX, say

QUARTO_FORMATS = {"html": "html", "pdf": "typst", "docx": "docx"}
_QUARTO_WRITES = (".html", ".pdf", ".docx", ".typ", "_files", ".html.md", ".typst.md", ".docx.md")
_OUTPUT_FILE = re.compile(r"""output-file: *["']?([^"',}\n]*[^"',}\s])""")


def project_of(file: Path) -> Path | None:
    """The folder of the Quarto project that holds this study, if there is one."""
    return next((folder for folder in file.absolute().parents if (folder / "_quarto.yml").is_file()), None)


def cache_for(file: Path) -> Cache:
    """The cache that builds of this study use."""
    return Cache.locate(project_of(file))


def find_quarto() -> str:
    """The path of the `quarto` program. Raises `UserError` if it is not installed."""
    # pip's quarto-cli sits beside the interpreter, also when its environment is not activated.
    search = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    if program := shutil.which("quarto", path=search):
        return program
    raise UserError(
        "Quarto is not installed. Run `pip install quarto-cli` or `conda install -c conda-forge quarto`."
    )


def render_study(
    file: Path, output: Path, formats: Sequence[str], scheduler: str | None = None
) -> list[Path]:
    """Build the study in `file` into `output`, and return the paths of its documents and supplement.

    Nothing in `output` changes unless every format renders.
    """
    find_quarto()  # Its absence should cost no evaluation.
    file = Path(os.path.abspath(file))  # noqa: PTH100 - resolving would follow links
    cache = cache_for(file)
    build = compute(file, cache, scheduler)
    return render_build(build, output, formats, cache)


def render_build(build: Build, output: Path, formats: Sequence[str], cache: Cache) -> list[Path]:
    """As `render_study`, for a study whose results are computed."""
    file, quarto = build.file, find_quarto()
    pages = write_up(build, cache)
    supplement = supplement_of(build, pages)
    say(f"rendering {', '.join(formats)}")
    with ThreadPoolExecutor() as threads:
        contents = threads.map(lambda format: _render(quarto, build, pages, format, cache), formats)
        documents = dict(zip((f"{file.stem}.{format}" for format in formats), contents, strict=True))
    return [*(output / name for name in documents), supplement.publish(output, cache, documents)]


def _render(quarto: str, build: Build, pages: Path, format: str, cache: Cache) -> bytes:
    """Each render gets a mirror of the project, since two in one folder overwrite each other's files."""
    root = project_of(build.file) or _folder_in_reach(build.file)
    document = build.file.relative_to(root)
    stems = {document.stem, *(Path(name).stem for name in _OUTPUT_FILE.findall(build.front_matter))}
    with tempfile.TemporaryDirectory(prefix="recreport-") as scratch, ExitStack() as stack:
        mirror = Path(scratch).resolve()
        _mirror(root, mirror, document, {stem + ending for stem in stems for ending in _QUARTO_WRITES})
        (mirror / "_quarto.yml").write_text(yaml.safe_dump(_configuration(root, document)), encoding="utf-8")
        stage_filters(mirror)
        stage(mirror, document, build, pages)
        environment = dict(os.environ)
        if format == "html":
            # Quarto rewrites its stylesheet cache in place, so a render that shared it could embed none.
            environment.setdefault("DENO_DIR", str(platformdirs.user_cache_path("deno")))
            environment["XDG_CACHE_HOME"] = str(stack.enter_context(cache.borrow("quarto")))
        rendered = subprocess.run(
            [quarto, "render", "--to", QUARTO_FORMATS[format]],
            stdin=subprocess.DEVNULL,
            cwd=mirror,
            env=environment,
            capture_output=True,
            text=True,
        )
        log = re.sub(r"\x1b\[\d+m", "", rendered.stderr).replace(f"{mirror}/", "")
        if rendered.returncode:
            raise UserError(_cause(log))
        for warning in re.findall(r"(?m)^WARN.*", log):
            say(warning)
        # Quarto also copies out the files that the prose links to, which may be of the same format.
        outputs = (mirror / ".output" / document.parent).glob(f"*.{format}")
        return next(path for path in outputs if path.stem in stems).read_bytes()


def _folder_in_reach(file: Path) -> Path:
    """The highest folder that a path outside the study's settings climbs to, as `../references.bib` does."""
    text = json.dumps(read_front_matter(file) | {"recreport": None}, default=str) + split_study(file)[1]
    climbs = [run.count("/") for run in re.findall(r"(?:\.\./)+", text)]
    return file.parents[min(max(climbs, default=0), len(file.parents) - 1)]


def _mirror(folder: Path, mirror: Path, document: Path, written: set[str]) -> None:
    """Link to everything that the author's prose might include, but to no name that Quarto writes."""
    step, *deeper = document.parts
    for entry in folder.iterdir():
        if not entry.name.startswith((".", "_quarto")) and entry.name not in {step, *written}:
            (mirror / entry.name).symlink_to(entry)
    if deeper:
        (mirror / step).mkdir()
        _mirror(folder / step, mirror / step, Path(*deeper), written)
    else:
        shutil.copyfile(folder / step, mirror / step)


def _configuration(root: Path, document: Path) -> dict[str, object]:
    """A recreport project's own look, else the usual one."""
    file = root / "_quarto.yml"
    text = file.read_text("utf-8") if file.is_file() else ""
    if "recreport pre-render" not in text:
        text = (TEMPLATES / "quarto" / "format.yml").read_text("utf-8")
    # The list takes globs, in which a file's name would need escaping.
    pattern = re.sub(r"[][*?(){}!]", "?", document.as_posix())
    return yaml.safe_load(text) | {
        "project": {"type": "default", "output-dir": ".output", "render": [pattern]}
    }


def _cause(log: str) -> str:
    """Our filter's message in Quarto's log, or else Quarto's own without its stack trace."""
    if own := re.search(f"(?m)^{PREFIX}(.*)", log):
        return own[1]
    start = re.search(r"(?mi)^(error|pandoc:)", log)
    return "Quarto failed. " + log[start.start() if start else -600 :].split("Stack trace")[0].strip()[:1200]
