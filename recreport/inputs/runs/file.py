"""A file of recommendation lists, from one system or several."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from recreport.data import PLAIN, Corpus, Lists, Scenario, Truth
from recreport.errors import UserError, nearest
from recreport.inputs.asking import ask
from recreport.inputs.bots import refuse_deleted
from recreport.inputs.describing import describe
from recreport.inputs.formats.mind import MIND
from recreport.inputs.formats.nested import POSITION
from recreport.inputs.formats.opening import reading
from recreport.inputs.formats.trec import is_trec_run
from recreport.inputs.matching import refuse_near_twins
from recreport.inputs.pairs import names_topics
from recreport.inputs.roles import listed
from recreport.inputs.runs.batches import Rules
from recreport.inputs.runs.candidates import by_impression, with_candidates
from recreport.inputs.runs.deciding import (
    distance_or_score,
    ordering_roles,
    rank_or_score,
    ranked_or_not,
    time_column,
)
from recreport.inputs.runs.dividing import divide
from recreport.inputs.runs.merged import refuse_merged_lists
from recreport.inputs.runs.parts import Part
from recreport.inputs.runs.seeds import without_idle_seed, without_run_tags
from recreport.inputs.runs.sides import Sides, sides_in
from recreport.inputs.runs.stretches import Stretch, by_role, share_out
from recreport.inputs.runs.ties import Ties
from recreport.inputs.scenarios import in_natural_order, rows_by_code, scenario_codes, serving
from recreport.inputs.schemas import RUN
from recreport.inputs.swapping import refuse_swapped
from recreport.inputs.table import join, open_with_roles
from recreport.study import Source
from recreport.support import limits
from recreport.support.threads import in_threads

_LABELS = ("system", "repetition", "seed", "period")
_TIE_WORDS = {
    "best": "at their best",
    "random": "at random",
    "written": "as written",
    "id": "by item id descending",
}


class RunFile:
    """Keep it while scoring its systems and scenarios, so that the file is read once for all of them."""

    def __init__(self, source: Source) -> None:
        sheet, roles = open_with_roles(source, RUN)
        self._source, self._sheet, self.label = source, sheet, sheet.label
        refuse_deleted(sheet, roles, source)
        try:
            self._roles = without_idle_seed(sheet, ordering_roles(sheet, roles, source), source)
        except UserError:
            # A number that tells lists apart also looks like a rival to their order.
            refuse_merged_lists(sheet, roles, source)
            raise
        refuse_merged_lists(sheet, self._roles, source)
        self._roles = without_run_tags(sheet, self._roles, source)
        self._scratch: list[TemporaryDirectory[str]] = []
        self._rules = Rules(
            trec=is_trec_run(sheet.guessed),
            score_may_be_rank=bool(sheet.guessed) and self._roles.get("score") not in source.columns.values(),
            rival_orders=rank_or_score(self._roles, source),
            rising_scores=distance_or_score(self._roles, source),
            sorted_ids=ranked_or_not(self._roles, source),
            time_column=time_column(sheet, self._roles),
        )

    def describe(self, counts: Counter[str], ties: Ties) -> str:
        """How the file was read, in a line. `counts` are the audit of the lists that it gave."""
        rule = next(key.removeprefix("ordered_by_") for key in counts if key.startswith("ordered_by_"))
        roles = self._roles
        if rule == "rank" and "rank" not in roles:
            # In a file with no header, only the values showed that the third column is a rank.
            roles = {"rank" if role == "score" else role: name for role, name in roles.items()}
        if rule == "rows" or roles.get("rank") == POSITION:
            order = "ordered as written"
        else:
            order = "ordered by rank" if rule == "rank" else "ordered by score, highest first"
        if counts["tied_positions"]:
            falls = ties.rule or ("written" if rule == "rows_and_score" else "id")
            order += f", with ties {_TIE_WORDS[falls]}"
        return describe(self._source, self._sheet, roles, order)

    @property
    def systems(self) -> list[str]:
        """The names in its system column, as they first appear; empty without one."""
        return list(dict.fromkeys(system for system, _ in self._groups)) if "system" in self._roles else []

    @property
    def scenarios(self) -> list[Scenario]:
        if not self._roles.keys() & {"repetition", "seed", "period"}:
            return []
        return in_natural_order(scenario for _, scenario in self._groups)

    def seeds(self, system: str, scenario: Scenario) -> list[str]:
        """Return the seeds for which a system has lists in a scenario that names none, in order."""
        if "seed" not in self._roles:
            return []
        own = (one for owner, one in self._groups if owner == system or len(self.systems) < 2)
        fitting = [one for one in own if scenario == PLAIN or replace(one, seed="").includes(scenario)]
        return list(dict.fromkeys(one.seed for one in in_natural_order(fitting)))

    @property
    def suggests_people(self) -> bool:
        """Whether its header gives the users' column a name that is not one for search topics."""
        sheet, column = self._sheet, self._roles.get("user")
        has_header = not (sheet.guessed or sheet.is_keyed or sheet.layout in ("lists", "top-k", "matrix"))
        return column is not None and has_header and not names_topics(column)

    @property
    def has_requests(self) -> bool:
        return "request" in self._roles

    @property
    def spare_columns(self) -> list[str]:
        return [name for name in self._sheet.names if name not in self._roles.values()]

    @cached_property
    def sides(self) -> Sides:
        return sides_in(self._sheet, self._roles)

    @property
    def has_scores(self) -> bool:
        return "score" in self._roles

    def audience(self, system: str) -> dict[Scenario, pa.Table]:
        """Return, by scenario, the user and request ids for which a system has a list, with some repeats."""
        roles = [role for role in ("user", "request") if role in self._roles]

        def ids_in(stretch: Stretch) -> pa.Table:
            keys = by_role(self.label, stretch.block(roles).keys)
            ids = {role: keys.ids(role) for role in roles}
            return pa.table({role: own.distinct.take(own.recode()) for role, own in ids.items()})

        own = [scenario for owner, scenario in self._groups if owner == system or len(self.systems) < 2]
        return {
            scenario: pa.concat_tables(in_threads(ids_in, self._stretches_of(system, scenario)))
            for scenario in own
        }

    def refuse_if_swapped_with(self, truth: Source) -> None:
        refuse_swapped(truth, self._source, self._sheet, self._roles)

    def lists(
        self,
        corpus: Corpus,
        truth: Truth,
        *,
        system: str | None = None,
        scenario: Scenario = PLAIN,
        scores: bool = False,
        ties: Ties | None = None,
    ) -> Iterator[Lists]:
        """Batches of whole lists in final order. A file with no scenario column serves every scenario."""
        for part in self.parts(corpus, truth, system=system, scenario=scenario, scores=scores, ties=ties):
            yield from part.lists(corpus, truth)

    def parts(
        self,
        corpus: Corpus,
        truth: Truth,
        *,
        system: str | None = None,
        scenario: Scenario = PLAIN,
        scores: bool = False,
        ties: Ties | None = None,
    ) -> list[Part]:
        """Shares of the run with no request in common.

        `part.lists(corpus, truth)` works in any process, for as long as this object is kept.
        """
        stretches = self._for_impressions(self._stretches_of(system, scenario), corpus)
        unused = [*_LABELS, *([] if scores else ["score-sd"])]
        if "rank" in self._roles and not scores and not self._rules.rival_orders:
            unused.append("score")
            if self.has_scores:
                # The rank makes scores needless, but a blank one still shows that the model failed.
                deque(in_threads(lambda stretch: stretch.read(["score"]), stretches), maxlen=0)
        rules = replace(self._rules, ties=ties or Ties())
        whole = Part(
            self.label, stretches, [role for role in stretches[0].roles if role not in unused], rules
        )
        return divide(whole, corpus, truth, self._scratch_folder)

    def _for_impressions(self, stretches: list[Stretch], corpus: Corpus) -> list[Stretch]:
        """The rows in the terms of a truth in MIND's format. For other truths they stay as they are."""
        is_prediction = self._sheet.layout == MIND
        if corpus.candidates is None and is_prediction:
            cause = f"{self.label} seems to rank MIND's candidates, but the truth is no behaviors.tsv."
            raise ask(cause, {"Its numbers are items": {"format": "lists"}}, self._source)
        if corpus.candidates is None or ("request" in self._roles and not is_prediction):
            return stretches
        roles = [role for role in self._roles if role not in _LABELS]
        data = join([stretch.read(roles) for stretch in stretches])
        if is_prediction:
            return [with_candidates(data, corpus.candidates, self.label)]
        return [renamed] if (renamed := by_impression(data, corpus.candidates)) else stretches

    def _scratch_folder(self) -> Path:
        self._scratch.append(TemporaryDirectory(prefix="recreport-"))
        return Path(self._scratch[-1].name)

    def _stretches_of(self, system: str | None, scenario: Scenario) -> list[Stretch]:
        systems = self.systems or [""]
        if len(systems) > 1 and system is None:
            raise UserError(
                f"{self.label} holds several systems ({listed(systems, 4)}). "
                f"Give it as `systems: {self.label}`."
            )
        if len(systems) > 1 and system not in systems:
            raise UserError(f"{self.label} has no system '{system}'. {nearest(str(system), systems)}")
        name = str(system) if len(systems) > 1 else systems[0]
        offered = [own for owner, own in self._groups if owner == name]
        # `Ours` for two seeds and `ours` for a third would be compared with each other.
        alongside = {owner for owner, own in self._groups if own in offered}
        for other in (one for one in systems if one not in alongside):
            refuse_near_twins([name, other], f"The systems of {self.label}")
        asked = scenario
        if replace(scenario, seed="") == PLAIN and len({replace(own, seed="") for own in offered}) == 1:
            # A repetition or period that never varies tells no lists apart, so only the seed has to match.
            asked = replace(offered[0], seed=scenario.seed or (offered[0].seed if len(offered) == 1 else ""))
        chosen = serving(asked, offered)
        if chosen is None:
            refuse_near_twins(systems, f"The systems of {self.label}")
            wanted = "the truth has no such column" if scenario == PLAIN else f"none for {scenario}"
            if scenario.period and scenario.period not in {own.period for own in offered}:
                wanted += (
                    ". Export lists for every period of the truth. If the truth is dated more finely, "
                    "as by day, give it a 'period' column with the lists' values"
                )
            raise UserError(
                f"{self.label} has {name and name + ' '}lists for {listed(offered, 4)}, but {wanted}."
            )
        return self._groups[name, chosen]

    @cached_property
    def _groups(self) -> dict[tuple[str, Scenario], list[Stretch]]:
        """Where the rows of each system and scenario are."""
        with reading(self.label):
            found: Iterator[Stretch] = (
                Stretch(piece, self._roles) for piece in self._sheet.pieces() if piece.rows
            )
            if not self._sheet.on_disk:
                found = in_threads(lambda stretch: Stretch.holding(stretch.read(list(self._roles))), found)
            stretches = [stretch for stretch in found if stretch.piece.rows]
        if not stretches:
            raise UserError(f"{self.label} has no rows.")
        if not (labels := [role for role in _LABELS if role in self._roles]):
            return {("", PLAIN): stretches}
        groups = defaultdict(list)
        seen: dict[str, set[str]] = {role: set() for role in _LABELS}
        for shares in in_threads(lambda stretch: self._split(stretch, labels), stretches):
            for (system, scenario), stretch in shares:
                groups[system, scenario].append(stretch)
                for role, values in seen.items():
                    values.add(system if role == "system" else getattr(scenario, role))
            # No one stretch of a large file need exceed a limit.
            for role, values in seen.items():
                limit = limits.SYSTEMS if role == "system" else limits.REPETITIONS
                limits.refuse_over(len(values), limit, f"{role}s in {self.label}")
        return dict(groups)

    def _split(self, stretch: Stretch, labels: Sequence[str]) -> list[tuple[tuple[str, Scenario], Stretch]]:
        table = by_role(self.label, stretch.read(labels))
        scenarios, codes = scenario_codes(table)
        systems = [""]
        if "system" in table:
            ids = table.ids("system")
            limits.refuse_over(len(ids.distinct), limits.SYSTEMS, f"systems in {self.label}")
            systems, codes = ids.distinct.to_pylist(), ids.recode() * len(scenarios) + codes
        keys = [(system, scenario) for system in systems for scenario in scenarios]
        if len(keys) == 1:
            return [(keys[0], stretch)]
        # A piece that mixes systems is read now and shared out, so that it is not read again for each.
        data = stretch.read([role for role in self._roles if role not in labels])
        shares = [
            (np.asarray(rows), key) for key, rows in zip(keys, rows_by_code(codes, len(keys)), strict=True)
        ]
        shares = sorted((share for share in shares if len(share[0])), key=lambda share: share[0][0])
        tables = share_out(data, [rows for rows, _ in shares])
        return [(key, Stretch.holding(table)) for (_, key), table in zip(shares, tables, strict=True)]


def open_run(source: Source) -> RunFile:
    return RunFile(source)
