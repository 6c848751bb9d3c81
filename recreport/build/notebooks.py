"""Run parameterized notebooks with papermill, on this very interpreter."""

import io
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from recreport.errors import DEBUG_VARIABLE, UserError
from recreport.study.model import SCHEDULER_VARIABLE
from recreport.support.cache import LOCATION_VARIABLE, Cache
from recreport.support.progress import PREFIX

if TYPE_CHECKING:
    from nbformat import NotebookNode

# With heaps of their own for Arrow and each thread, the analyses could not reuse what reading has freed.
_ONE_HEAP = {"MALLOC_ARENA_MAX": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}


class _ProgressOnly(io.StringIO):
    """Passes on recreport's progress lines, and none of the libraries' chatter."""

    def write(self, text: str) -> int:
        lines = [
            line for line in text.splitlines(True) if line.startswith(PREFIX) or DEBUG_VARIABLE in os.environ
        ]
        print(*lines, sep="", end="", file=sys.stderr, flush=True)
        return len(text)


class _Manager(KernelManager):
    """Keeps its clients, which papermill leaves open. Only an asynchronous one notices a dead kernel."""

    def __init__(self, **options: Any) -> None:
        super().__init__(client_class="jupyter_client.AsyncKernelClient", **options)
        self.clients: list[Any] = []

    def client(self, **options: Any) -> Any:
        self.clients.append(super().client(**options))
        return self.clients[-1]


def _folder_for_sockets() -> str:
    """A temporary folder with a short path, since a socket's whole path may have only 103 bytes."""
    for folder in (tempfile.gettempdir(), os.environ.get("XDG_RUNTIME_DIR"), "/tmp", "/var/tmp", "/dev/shm"):
        if folder and len(os.fsencode(folder)) <= 70 and os.access(folder, os.W_OK | os.X_OK):
            return folder
    raise UserError("No temporary folder has a path short enough for a socket. Set TMPDIR to a shorter one.")


@contextmanager
def kernel(folder: Path, cache: Cache, scheduler: str | None) -> Iterator[KernelManager]:
    """A kernel at work in `folder`. It needs no kernelspec, which could be stale, and opens no TCP port.

    Windows has no sockets in the file system, so there it listens on the loopback address.
    """
    is_windows = sys.platform == "win32"
    parent = None if is_windows else _folder_for_sockets()
    # Windows cannot remove a folder that the ending kernel still has open.
    with tempfile.TemporaryDirectory(prefix="recreport-", dir=parent, ignore_cleanup_errors=True) as sockets:
        manager = _Manager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            transport="tcp" if is_windows else "ipc",
            ip="127.0.0.1" if is_windows else f"{sockets}/k",
            connection_file=f"{sockets}/kernel.json",
            log=logging.getLogger("papermill"),
        )
        # These go by the environment, since a notebook's parameters get published.
        private = {LOCATION_VARIABLE: str(cache.root), SCHEDULER_VARIABLE: scheduler or ""}
        # The kernel loads recreport while this process loads papermill.
        start = (
            f"__import__('os').chdir({str(folder)!r}); "
            "__import__('importlib').import_module('recreport.support.importing')"
            ".preload('recreport.api', 'recreport.analyses');"
        )
        # The kernel starts in an empty folder, so that no file of the user's shadows a library.
        manager.start_kernel(
            cwd=sockets,
            env=_ONE_HEAP | os.environ | private | {"IPYTHONDIR": sockets},
            extra_arguments=[
                "--HistoryManager.enabled=False",
                "--InteractiveShellApp.ignore_cwd=True",
                f"--InteractiveShellApp.code_to_run={start}",
            ],
            stdout=subprocess.DEVNULL,
            stderr=None if DEBUG_VARIABLE in os.environ else subprocess.DEVNULL,
        )
        try:
            yield manager
        finally:
            for client in manager.clients:
                client.stop_channels()
            manager.shutdown_kernel(now=True)


def run_notebook(
    source: Path, executed: Path, parameters: Mapping[str, Any], manager: KernelManager, afterwards: str = ""
) -> None:
    """Run the notebook `source` on the manager's kernel, and save a publishable copy as `executed`.

    The code in `afterwards` runs as a last cell, which the copy leaves out.
    """
    import nbformat
    import papermill

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    logging.getLogger("traitlets").setLevel(logging.CRITICAL)
    try:
        notebook = papermill.execute_notebook(
            _with_last_cell(source, afterwards) if afterwards else source,
            None,
            dict(parameters),
            kernel_name="python3",
            language="python",
            km=manager,
            progress_bar=False,
            log_output=True,
            stderr_file=_ProgressOnly(),
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        if DEBUG_VARIABLE in os.environ:
            raise
        if error.ename == UserError.__name__:
            raise UserError(error.evalue) from None
        raise UserError(
            f"The notebook {source.name} failed in cell {error.cell_index}: {error.ename}: {error.evalue}\n"
            f"Set {DEBUG_VARIABLE}=1 to see the traceback."
        ) from None
    except RuntimeError as error:
        raise UserError(
            f"The kernel died while running {source.name}, perhaps for lack of memory."
        ) from error
    except (ValueError, nbformat.ValidationError) as error:
        raise UserError(f"{source.name} is not a valid notebook: {error}") from error
    if afterwards:
        notebook.cells.pop()
    nbformat.write(_publishable(notebook), executed)


def _with_last_cell(source: Path, code: str) -> "NotebookNode":
    import nbformat

    notebook = nbformat.read(source, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(code))
    return notebook


def _publishable(notebook: "NotebookNode") -> "NotebookNode":
    """Without the paths and times that papermill records, and the warnings, which name files."""
    notebook.metadata.pop("papermill", None)
    for number, cell in enumerate(notebook.cells):
        cell.metadata = {"tags": tags} if (tags := cell.metadata.get("tags")) else {}
        if "id" in cell:
            cell.id = f"cell-{number}"
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook
