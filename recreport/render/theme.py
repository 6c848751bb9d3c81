"""What things are called and how they look, the same in every table and figure."""

from dataclasses import dataclass, field

from recreport.render.labels import Labels
from recreport.render.text import group_name, grouping_and_level
from recreport.results import Curve, Results, Row

# Okabe and Ito's colour-blind-safe palette, without its yellow, which fades on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333", "#882255")
# For series that are not systems, which would otherwise seem to be: from Paul Tol's muted scheme.
OTHER_COLOURS = ("#332288", "#999933", "#AA4499", "#44AA99", "#661100", "#CC6677", "#117733", "#777777")
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.5, 2.5), (7, 2), (3, 1, 1, 1, 1, 1), (1, 2.5))
_MARKERS = "osD^vPX*"
GREY = "#8a8f98"


@dataclass(frozen=True)
class Look:
    colour: str = GREY
    dashes: tuple[float, ...] = ()
    marker: str = "o"

    @staticmethod
    def nth(index: int, colours: tuple[str, ...] = COLOURS) -> "Look":
        return Look(*(options[index % len(options)] for options in (colours, _DASHES, _MARKERS)))  # type: ignore[arg-type]


def _best_ranked(results: Results) -> list[str]:
    """Across data sets, figures draw the systems with the best mean ranks."""
    ranks = results.rows.select("mean-rank", measure=results.main_measure)
    return [row.system for row in sorted(ranks, key=lambda row: row.value)]


@dataclass(frozen=True)
class Theme:
    looks: dict[str, Look]
    labels: dict[str, str]
    """Each measure's name as printed, and that of any data set with a label."""
    renaming: Labels = field(default_factory=Labels)
    """What was renamed in the results that the theme is for."""

    @staticmethod
    def of(results: Results, renaming: Labels) -> "Theme":
        """Featured systems get the palette first, then any that only one section knows."""
        featured = results.study.featured or _best_ranked(results)
        ranked = set(results.study.systems)
        others = (row.system for row in results.rows.all() if row.system and row.system not in ranked)
        names = dict.fromkeys([*featured, *others])
        return Theme(
            {name: Look.nth(index) for index, name in enumerate(names)},
            renaming.datasets | {name: measure.label for name, measure in results.measures.items()},
            renaming,
        )

    def look(self, system: str) -> Look:
        return self.looks.get(system, Look())

    def name(self, record: Row | Curve, key: str) -> str:
        """A record's key as printed. The key "pair" gives 'system − versus'.

        "grouping" and "level" give the two sides of its group's label.
        """
        if key in ("grouping", "level"):
            return grouping_and_level(record.group)[key == "level"]
        if key == "pair":
            return f"{record.system} − {record.versus}" if record.versus else record.system
        value: str = getattr(record, key)
        if key == "group":
            return group_name(value) or "All"
        return self.labels.get(value, value) if key == "measure" else value
