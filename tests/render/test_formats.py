from recreport.render.formats import Writer
from recreport.render.placing import FilledTabs
from recreport.render.sections import Section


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
