import gc
import os
import re
import shutil
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def pytest_collection_finish():
    # Otherwise every full collection of garbage walks through thousands of tests and their libraries.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["RECREPORT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_data():
    """Finds a real data set by folder name. These may not be redistributed, so a test skips without it."""

    def find(name):
        folder = Path(os.environ.get("RECREPORT_TEST_DATA", ROOT.parent / "shared" / "data")) / name
        if not folder.exists():
            pytest.skip(f"the {name} data set is absent; set RECREPORT_TEST_DATA to the folder that holds it")
        return folder

    return find


@dataclass
class Written:
    """A study's results and each section's text, with no kernel, Quarto or drawing."""

    results: object
    sections: dict
    displays: dict
    pages: dict

    def row(self, measure, statistic, system="", **keys):
        return self.results.rows.get(measure=measure, statistic=statistic, system=system, **keys)

    def text(self, section, part="body"):
        from recreport.render.sections import as_plain_text

        found = self.sections[section]
        return as_plain_text(found.body if part == "body" else found.parts[part])


@pytest.fixture(scope="session")
def written(own_cache):
    """Runs a study from its settings. `only` names the analyses to run, which saves time."""
    from recreport.analyses import analyse
    from recreport.evidence.gathering import gather
    from recreport.render.page import pages_of
    from recreport.render.sections import fill_sections
    from recreport.render.vocabulary import Vocabulary
    from recreport.study import make_study
    from recreport.support.cache import Cache

    def run(only=None, **settings):
        results = analyse(gather(make_study(settings), Cache.locate()), only)
        vocabulary = Vocabulary(results)
        sections = {section.name: section for section in fill_sections(vocabulary)}
        displays = {display.id: display for display in vocabulary.displays}
        pages = pages_of(vocabulary.report)
        # Every study that a test runs also checks the contract between analysis, page and template.
        records = [*results.rows.all(), *results.curves.all()]
        assert not {
            one.statistic
            for one in records
            if one.section in pages and not results.is_declared(one.statistic)
        }
        if "templates" not in settings:
            assert {one.id for page in pages.values() for one in page.displays()} <= displays.keys()
        return Written(results, sections, displays, pages)

    return run


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The settings of a small simulated study: three systems' lists, attributes and training rows."""
    from recreport.training.example import write_example

    folder = tmp_path_factory.mktemp("example")
    settings = write_example(folder)
    files = {key: folder / settings[key] for key in ("truth", "train", "users", "items")}
    return settings | files | {"systems": {name: folder / file for name, file in settings["systems"].items()}}


@pytest.fixture(scope="session")
def needs():
    """Finds a program, or skips the test. CI installs every program, so there a missing one is a failure."""

    def find(program):
        if not shutil.which(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
        return shutil.which(program)

    return find


@pytest.fixture(scope="session")
def command(own_cache, needs):
    """Runs a program as a user would. A failure shows its output, unless `check` is false."""

    def run(*arguments, cwd=None, check=True, env=None):
        needs(arguments[0])
        done = subprocess.run(
            list(map(str, arguments)),
            cwd=cwd,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def readable_text(command):
    """Text and metadata, without compressed or encoded bytes, in which any short name turns up by chance."""

    def read(file):
        if file.suffix == ".pdf":
            readers = [("pdftotext", file, "-"), ("pdfinfo", "-custom", file), ("pdfinfo", "-meta", file)]
            return "".join(command(*reader).stdout for reader in readers)
        if file.suffix == ".docx":
            archive = zipfile.ZipFile(file)
            return "".join(
                archive.read(name).decode() for name in archive.namelist() if name.endswith((".xml", ".rels"))
            )
        return re.sub(r"base64,[\w+/=]+", "", file.read_text("utf-8"))

    return read


@pytest.fixture(scope="session")
def long():
    """Lays out one array of scores for each system, with any further columns; NaN rows are left out."""

    def lay_out(systems, **columns):
        frames = [
            pd.DataFrame({"system": name, "user": np.arange(len(values)), "gain": values} | columns)
            for name, values in systems.items()
        ]
        return pd.concat(frames).dropna()

    return lay_out


@pytest.fixture(scope="module")
def trained(written):
    """Runs a small LensKit study in this process."""
    pytest.importorskip("lenskit")
    usual = {
        "data": {"simulated": {"users": 100, "items": 150, "activity": 15}},
        "systems": {"Pop": {"lenskit": "pop"}, "Random": {"lenskit": "random"}},
        "metrics": ["rbp"],
        "list-length": 10,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("loky.cpu_count", lambda: 1)
        yield lambda only, **settings: written(only, **usual | settings)
