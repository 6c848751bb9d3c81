import re

from recreport.render.formats import Writer
from recreport.render.placing import FilledTabs
from recreport.render.sections import Section
from recreport.render.tables.model import Cell, Table


def section(name, appendix=False, body="Text.", details=""):
    return Section(name, name, appendix, body, {"details": details})


def test_only_several_sections_share_an_appendix_and_each_keeps_its_details(tmp_path):
    sections = [section("a", "Both", details="More."), section("b", "Both"), section("c", "Alone")]
    written = Writer("html", [], tmp_path).sections(sections)
    assert [one["part_of"] for one in written] == ["Both", "Both", ""]
    assert written[0]["markdown"].endswith("Text.\n\nMore.\n")


def test_print_moves_later_tabs_back_and_leaves_out_the_unprinted(tmp_path):
    tabs = FilledTabs("tabs", [("1", "First."), ("2", "Second."), ("3", "Third.")], printed=2)
    sections = [section("main", body="\x020\x03"), section("details", True, body="")]
    main, details = (one["markdown"] for one in Writer("typst", [tabs], tmp_path).sections(sections))
    assert "First." in main and "Second." in details and "Third." not in main + details
    assert "Third." in Writer("html", [tabs], tmp_path).sections(sections)[0]["markdown"]


def long_table(lines):
    cells = [[Cell(f"g{number}"), Cell("0.5", "0.4 to 0.6", marked=True)] for number in range(lines)]
    return Table("means", "Means.", ["Group", "Mean"], cells, 1)


def test_a_long_table_continues_in_further_latex_floats_and_loses_no_line(tmp_path):
    written = Writer("latex", [long_table(100)], tmp_path).displays_by_id()["tbl-means"]["markdown"]
    floats = [re.findall(r"g(\d+) &", part) for part in written.split('{continues="tbl-means"}')]
    assert max(map(len, floats)) <= 20
    assert [int(number) for part in floats for number in part] == list(range(100))


def test_markdown_sets_an_interval_apart_and_a_cut_table_says_so(tmp_path):
    written = Writer("markdown", [long_table(601)], tmp_path).displays_by_id()["tbl-means"]
    assert "| g0 | 0.5* (0.4 to 0.6) |" in written["markdown"].replace("\\", "")
    assert "first 600 of 601" in written["cut"]
