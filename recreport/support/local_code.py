"""Cache keys for users' own Python code, which changes without any version number changing.

The imports are followed by reading the source, not by running it, so that a key costs no heavy import and
also covers an import inside a function. Where that cannot tell what the code loads, nothing is reused.
"""

import ast
import os
import sys
from collections.abc import Iterable, Iterator
from importlib import machinery
from pathlib import Path

from recreport.support.cache import content_digest, digest, files_under, versions

THIS_RUN = os.urandom(16).hex()
"""Part of a key for results that no later run may reuse."""

_LOADERS = {"import_module", "__import__", "run_path", "run_module", "spec_from_file_location", "exec"}
_INSTALLED = {"site-packages", "dist-packages"}
_NEVER_LOCAL = {"recreport", "__main__", ""}
_last_seen: dict[Path, str] = {}


def local_code_digest(files: Iterable[Path] = (), modules: Iterable[str] = ()) -> str:
    """A key for these Python files and named modules, and for all that they import, directly or not.

    An installed library counts by its version, and any other module by its source.
    """
    survey = _Survey()
    survey.follow(files, modules)
    contents = {file: content_digest(file) for file in survey.sources}
    _unload_if_edited(contents)
    is_opaque = survey.loads_by_expression or (survey.changes_search_path and survey.missing)
    libraries = versions(*sorted(survey.libraries))
    return digest(list(contents.values()), libraries, THIS_RUN if is_opaque else None)


class _Survey:
    """Collects every source file that some code may import. One too many only costs a needless rerun."""

    def __init__(self) -> None:
        self.sources: list[Path] = []
        self.libraries: set[str] = set()
        self.missing: set[str] = set()
        self.changes_search_path = False
        self.loads_by_expression = False
        self._names: set[str] = set()
        self._folders: list[Path] = []

    def follow(self, files: Iterable[Path], modules: Iterable[str]) -> None:
        self._names.update(name.replace(":", ".").partition(".")[0] for name in modules)
        unread = list(files)
        while True:
            for file in unread:
                self._read(file.absolute())
            self.missing = set()
            names = sorted(self._names - sys.stdlib_module_names - _NEVER_LOCAL)
            unread = [file for name in names for file in self._locate(name) if file not in self.sources]
            if not unread:
                return

    def _read(self, file: Path) -> None:
        if file in self.sources:
            return
        self.sources.append(file)
        self._folders.append(file.parent)
        try:
            nodes = list(ast.walk(ast.parse(file.read_bytes())))
        except (SyntaxError, ValueError):
            # A compiled module has no imports to read, and a mistake is reported when the code runs.
            return
        for node in nodes:
            if isinstance(node, ast.Import):
                self._names.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                self._names.add(node.module.partition(".")[0])
            elif isinstance(node, ast.Call):
                self.loads_by_expression |= ast.unparse(node.func).rpartition(".")[2] in _LOADERS
        if any(ast.unparse(node) in ("sys.path", "site.addsitedir") for node in nodes if _is_attribute(node)):
            self.changes_search_path = True
            self._folders += _folders_named(nodes, file)

    def _locate(self, name: str) -> list[Path]:
        """The sources of each top-level module of this name that is not an installed library."""
        specs = [machinery.PathFinder.find_spec(name, [str(folder)]) for folder in set(self._folders)]
        # The finders are asked directly, so that the answer does not depend on what is loaded already.
        specs += [finder.find_spec(name, None) for finder in sys.meta_path]
        roots = {
            Path(place).absolute()
            for spec in filter(None, specs)
            for place in spec.submodule_search_locations or ([spec.origin] if spec.origin else [])
        }
        if not roots:
            self.missing.add(name)
        local = sorted(root for root in roots if not _INSTALLED.intersection(root.parts))
        if len(local) < len(roots):
            self.libraries.add(name)
        suffixes = (*machinery.SOURCE_SUFFIXES, *machinery.EXTENSION_SUFFIXES)
        return [file for root in local for file in files_under(root) if file.name.endswith(suffixes)]


def _is_attribute(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)


def _folders_named(nodes: list[ast.AST], file: Path) -> Iterator[Path]:
    """The folders that a file which changes `sys.path` may mean by the texts in it."""
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    for base in file.parents[:2]:
        yield from filter(os.path.isdir, (base / text for text in {"", *texts}))


def _unload_if_edited(contents: dict[Path, str]) -> None:
    """A long-lived process would otherwise run the old code, and store its results under the new key."""
    if any(_last_seen.get(file, content) != content for file, content in contents.items()):
        paths = set(map(str, contents))
        for name, module in list(sys.modules.items()):
            if name != "__main__" and getattr(module, "__dict__", {}).get("__file__") in paths:
                del sys.modules[name]
    _last_seen.update(contents)
