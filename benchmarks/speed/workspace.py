"""Where the benchmarks keep their inputs, and the environments of peers that conflict with ours."""

import shutil
import subprocess
import sys
from pathlib import Path

from recreport.support.cache import digest

ROOT = Path(__file__).parents[2]
WORKSPACE = ROOT / ".benchmarks"
# RecTools needs NumPy 1, and ranx's Parquet reader needs pandas 2.
_REQUIREMENTS = {
    "rectools": ["rectools==0.19.0", "pyarrow<21"],
    "ranx": ["ranx==0.3.21", "pandas<3", "pyarrow"],
    "fairlearn": ["fairlearn==0.13.0"],
}


def python_for(tool: str) -> Path:
    """The interpreter that has this tool, in an environment made on first use."""
    if tool not in _REQUIREMENTS:
        return Path(sys.executable)
    folder = WORKSPACE / "environments" / f"{tool}-{digest(_REQUIREMENTS[tool])[:8]}"
    python, finished = folder / "bin" / "python", folder / "finished"
    if not finished.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "--no-compile", *_REQUIREMENTS[tool]], check=True
        )
        finished.touch()
    return python


def empty_folder(name: str) -> Path:
    folder = WORKSPACE / "scratch" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
