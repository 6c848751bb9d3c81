"""The outcomes by which an experiment's log may have been sorted before it was cut."""

from recreport.inputs.row_limits import refuse_cut_rows
from recreport.inputs.table import Table
from recreport.online.columns import USUAL_OUTCOMES, heading_of
from recreport.online.settings import Online
from recreport.study import Source


def refuse_top_rows(table: Table, source: Source, settings: Online) -> None:
    """Ask if the log may hold only the highest outcomes. The arms' sizes show that only if much is lost."""
    usual = [table.roles[role.name] for role in USUAL_OUTCOMES if role.name in table]
    named = [name for typed in settings.outcomes if (name := heading_of(table, typed))]
    refuse_cut_rows(table, source, [*named, *usual] or table.others, "arm", rising=False)
