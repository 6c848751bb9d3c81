"""Settings that settle a question: in a split, in a gate and in what is published."""

import pytest
from click.testing import CliRunner

from recreport.cli import commands
from recreport.errors import UserError
from recreport.inputs.rival_times import refuse_rival_times
from recreport.study import load_study, make_study, provenance


def test_two_times_are_asked_about_only_if_their_orders_differ(source):
    rows = "user,item,timestamp,updated_at\n1,a,1700000001,2026-01-02\n1,b,1700000002,2026-01-0{}\n"
    refuse_rival_times(source(rows.format(2)))
    refuse_rival_times(source(rows.format(1), columns={"timestamp": "updated_at"}))
    with pytest.raises(UserError, match="timestamp: updated_at"):
        refuse_rival_times(source(rows.format(1)))


def test_a_filters_values_are_not_among_the_published_settings(source):
    file = {"path": source("user,item\nu77,a\n").path, "where": {"user": ["u77"]}}
    shown = provenance.settings(make_study({"truth": file, "systems": {"A": file}}))
    assert "where" in shown["truth"]
    assert "u77" not in str(shown)


def write_study(folder, settings):
    (study := folder / "study.qmd").write_text(f"---\nrecreport:\n{settings}---\n")
    return study


def test_flags_reach_into_a_short_form(tmp_path):
    (tmp_path / "log.csv").touch()
    flags = ["online.impression-rows.event=[seen]", "log.csv:encoding=cp1251"]
    online = load_study(write_study(tmp_path, "  online: log.csv\n"), assignments=flags).online
    assert (online.impression_rows, online.log.encoding) == ({"event": ["seen"]}, "cp1251")


def test_a_gate_does_not_pass_on_the_named_score_whatever_the_logged_position(tmp_path):
    rows = [f"{u},i{at},{at},{int(at == 1)},{-at},{at}\n" for u in range(40) for at in (1, 2, 3)]
    (tmp_path / "log.csv").write_text("user,item,position,click,old,new\n" + "".join(rows))
    study = write_study(
        tmp_path,
        "  truth: {path: log.csv, columns: {weight: click}}\n"
        "  systems: {Old: {path: log.csv, columns: {score: old}}, New: log.csv}\n"
        "  metrics: rr\n  resamples: 200\n  gates: [{no-worse-than: Old, margin: 0.01}]\n",
    )
    outcome = CliRunner().invoke(commands, ["check", str(study), "--set", "New:columns.score=new"])
    # A log of shown positions favours the old ranker, so the gate cannot tell.
    assert outcome.exit_code == 3
    assert "0.667" in outcome.stdout
