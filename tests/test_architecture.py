"""The rules of the design that import-linter cannot state."""

import graphlib
import re
import shutil
from pathlib import Path

import grimp
import jinja2
import pytest
from jinja2 import nodes

from recreport.features import FEATURES
from recreport.render.page import page_classes
from recreport.render.sections import SUFFIX, SYNTAX, template_folders
from recreport.render.vocabulary import Vocabulary
from recreport.results import Results

ROOT = Path(__file__).parents[1]
# The one template that serves authors, and the one that prints an author's notebook.
FOR_AUTHORS = {"common", "notebook"}
TEMPLATES = {
    file.name.removesuffix(SUFFIX): file
    for folder in template_folders()
    for file in folder.rglob(f"*{SUFFIX}")
}
SHIPPED = sorted(TEMPLATES.keys() - FOR_AUTHORS)
CHOOSING = {"select", "reject", "selectattr", "rejectattr", "sort", "dictsort", "min", "max", "clear", "best"}


def parsed(name):
    return jinja2.Environment(**SYNTAX).parse(TEMPLATES[name].read_text("utf-8"))


def test_no_module_imports_itself_by_any_path():
    graph = grimp.build_graph("recreport", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_template_neither_chooses_nor_mutates(name):
    tree = parsed(name)
    own = {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
    own |= {macro.name for macro in tree.find_all(nodes.Macro)}
    used = {node.name for node in tree.find_all(nodes.Name)} - own
    assert not used & {*Vocabulary(Results()).look_ups(), "facts", "namespace"}
    assert not {node.name for node in tree.find_all(nodes.Filter)} & CHOOSING
    assert not {node.attr for node in tree.find_all(nodes.Getattr)} & {"append", "extend", "update", "insert"}


@pytest.mark.parametrize("name", sorted(page_classes()))
def test_a_template_asks_only_for_what_its_page_has(name):
    asked = {
        node.attr
        for node in parsed(name).find_all(nodes.Getattr)
        if isinstance(node.node, nodes.Name) and node.node.name == "page"
    }
    assert {one for one in asked - {"facts", "study"} if not hasattr(page_classes()[name], one)} == set()


def test_a_misspelt_statistic_is_an_error_and_an_absent_one_is_not(written, long):
    page = written(["estimates"], scores=long({"A": range(20)})).pages["estimates"]
    assert page.rows("gap-change") == []
    with pytest.raises(LookupError, match="Did you mean 'gap-change'"):
        page.rows("gap-chnage")


@pytest.mark.parametrize("feature", FEATURES)
def test_the_rest_works_without_a_feature(feature, command, example, tmp_path):
    for folder in "recreport", "templates":
        shutil.copytree(ROOT / folder, tmp_path / folder)
        shutil.rmtree(tmp_path / folder / feature)
    register = tmp_path / "recreport" / "features.py"
    register.write_text(re.sub(rf'    "{feature}",\n', "", register.read_text()))
    settings = {
        "truth": str(example["truth"]),
        "systems": {name: str(file) for name, file in example["systems"].items()},
        "metrics": ["rbp"],
    }
    code = f"import recreport; print(recreport.__file__, recreport.evaluate(**{settings}))"
    printed = command("python", "-c", code, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)}).stdout
    assert printed.startswith(str(tmp_path)) and "mean RBP" in printed
