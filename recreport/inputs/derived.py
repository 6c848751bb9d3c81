"""Lines of a table of means that look like methods or data sets, but were worked out from the others."""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations, permutations

import numpy as np

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.inputs.series import Series
from recreport.inputs.words import CENTRE
from recreport.support.arrays import distinct_values

_MAY_COMPARE = re.compile(
    r"\W*((?i:rel|relative|abs|absolute)\W+)?"
    r"([Gg]ains?|[Ll]ift|[Dd]elta|[Dd]iff|[Cc]hange|[Ii]ncrease|[Ii]mprovement|[Ii]mpro?v\.?|RI|Δ)"
    r"(\W*|\W+(?i:rel|relative|abs|absolute)\W*| (over|to|on|from|against) .+)"
)
"""The whole name, since among many close methods some pair would fit `GAIN` or `Diff-Rec` by chance."""
_MAY_REPEAT = re.compile(r"(?i)\b(best|strongest|sota|runner)\b.*\w")
_MAY_SUM_UP = re.compile(rf"(?i)\W*({CENTRE}|sum)\W*")
_MAY_CONTRAST = re.compile(
    r"(?i)(^|[\W_])(best|worst|max|min|wins?|won|better|beats|improved|diff(erence)?|delta|gain)($|[\W_])"
    r"|\s[-−>]\s"
)
_MOST_CONTRASTED, _FEWEST_EACH_WAY = 30, 5
_MOST_DIGITS, _FEWEST_VALUES = 4, 3
_BY_CHANCE, _FEWEST_STEPS = 0.005, 40
"""Methods score alike, so where rounding is coarse they all fit by one and the same chance."""


def derived_systems(series: Series, cell: Codes) -> list[str]:
    """Return the systems that are named as a gain or as the best is, and whose every value bears that out.

    The name does not tell: a method may be called Delta, and `Best baseline` may be the only one.
    """
    systems, measures = (list(dict.fromkeys(part)) for part in zip(*series, strict=True))
    suspects = [name for name in systems if _MAY_COMPARE.fullmatch(name) or _MAY_REPEAT.search(name)]
    if not suspects or len(systems) - len(suspects) < 2:
        return []
    grid = {name: np.full((len(measures), cell.max() + 1), np.nan) for name in systems}
    for (system, measure), (rows, values) in series.items():
        grid[system][measures.index(measure), cell[rows]] = values
    methods = np.array([grid[name] for name in systems if name not in suspects])
    derived = [
        name
        for name in suspects
        if (filled := ~np.isnan(grid[name])).any() and _follows(name, grid[name][filled], methods[:, filled])
    ]
    # So few values fit some pair of methods by chance, and one word could be a method's name.
    for name in derived:
        if name.isascii() and name.isalpha() and np.isfinite(grid[name]).sum() < _FEWEST_VALUES:
            raise UserError(
                f"'{name}' seems to be worked out from the other systems' means. If so, remove it. "
                f"If it is a method, rename it, as in '{name} model'."
            )
    return derived


def margins(series: Series, unit: Codes) -> list[str]:
    """Return the systems that are a pivot table's margin: named as one, and the others' mean or sum.

    The name does not tell, since `All` may use all features and `Mean` may pool them.
    """
    systems, measures = (list(dict.fromkeys(part)) for part in zip(*series, strict=True))
    suspects = [name for name in systems if _MAY_SUM_UP.fullmatch(name)]
    if not suspects or len(systems) < 3:
        return []
    size = int(unit.max()) + 1
    totals, counts = np.zeros((2, len(systems), len(measures), size))
    for (system, measure), (rows, values) in series.items():
        at, filled = (systems.index(system), measures.index(measure)), ~np.isnan(values)
        totals[at] = np.bincount(unit[rows][filled], values[filled], size)
        counts[at] = np.bincount(unit[rows][filled], minlength=size)
    with np.errstate(all="ignore"):
        means = (totals / counts).reshape(len(systems), -1)

    def is_margin(name: str) -> bool:
        own = means[systems.index(name)]
        # One suspect may be a method beside the true margin.
        rests = ([name], suspects)
        return any(
            is_average(own, others) or is_average(own / len(others), others)
            for others in (means[~np.isin(systems, rest)] for rest in rests)
            if len(others)
        )

    return list(filter(is_margin, suspects))


def contrasts(values: Mapping[tuple[str, str], Floats]) -> list[str]:
    """Return the systems whose users' scores were worked out from others': a best, a win or a difference.

    Both name and values must say so, since a true system may be the sum of another and a difference.
    """
    systems = list(dict.fromkeys(system for system, _ in values))
    suspects = list(filter(_MAY_CONTRAST.search, systems))
    if len(systems) > _MOST_CONTRASTED:
        return []

    def follows(own: Floats, measure: str) -> bool:
        others = [found for key, found in values.items() if key[1] == measure and key[0] not in suspects]
        return any(
            np.allclose(own, one, 0, 1.01 * 10.0**-_MOST_DIGITS, True) for one in _contrasts_of(others)
        )

    return [
        name
        for name in suspects
        if all(follows(own, measure) for (system, measure), own in values.items() if system == name)
    ]


def _contrasts_of(systems: list[Floats]) -> Iterator[Floats]:
    for one, other in combinations(systems, 2):
        # Where one system never loses, their maximum is just that system.
        if min((one > other).sum(), (one < other).sum()) >= _FEWEST_EACH_WAY:
            yield from (np.fmax(one, other), np.fmin(one, other), abs(one - other))
            for new, old in (one, other), (other, one):
                yield from (
                    new - old,
                    np.sign(new - old),
                    (new > old).astype(float),
                    (new >= old).astype(float),
                )
    for rest in (systems, *combinations(systems, len(systems) - 1)) if len(systems) > 2 else ():
        for extreme in np.fmax.reduce(rest), np.fmin.reduce(rest):
            if all((extreme != one).sum() >= _FEWEST_EACH_WAY for one in rest):
                yield extreme


def _follows(name: str, own: Floats, methods: Floats) -> bool:
    if _MAY_REPEAT.search(name) and (methods == own).any(axis=0).all():
        return True
    if not _MAY_COMPARE.fullmatch(name):
        return False
    digits = _digits(own)
    to_best = ((one, np.fmax.reduce(np.delete(methods, at, axis=0))) for at, one in enumerate(methods))
    with np.errstate(all="ignore"):
        return any(
            np.allclose(own, unit * gain, rtol=0.005, atol=0.6 * 10.0**-digits)
            for new, old in (*permutations(methods, 2), *to_best)
            for gain in (new - old, new / old - 1, new / old)
            for unit in (1, 100)
        )


def refuse_average_as_dataset(label: str, last: str, means: Floats) -> None:
    """`means` has a row for each data set. Under any heading, an average would count the others twice."""
    if is_average(means[-1], means[:-1]):
        raise UserError(
            f"{label}: '{last}' seems to be the average of the other data sets. If so, remove it. "
            "If it is a data set, list them all under `datasets`."
        )


def is_average(own: Floats, others: Floats) -> bool:
    """Whether values are the others' mean, to within a rounding that is too fine for chance."""
    filled = np.isfinite(own) & np.isfinite(others).all(axis=0)
    own, others = own[filled], others[:, filled]
    if len(others) < 2 or len(distinct_values(own)) < 2:
        return False
    # Users' hits are too coarse for the rule below, but many exact fits are no chance either.
    if (np.ptp(others, axis=0) > 0).sum() >= _FEWEST_STEPS and np.allclose(own, others.mean(axis=0), 0, 1e-9):
        return True
    unit = 10.0 ** -_digits(np.vstack([own, others]))
    steps = np.ptp(others, axis=0) / unit
    chance = np.prod(1 / steps[steps >= _FEWEST_STEPS])
    return bool(chance < _BY_CHANCE and np.allclose(own, others.mean(axis=0), rtol=0, atol=unit))


def _digits(values: Floats) -> int:
    return next((at for at in range(_MOST_DIGITS) if np.allclose(values.round(at), values)), _MOST_DIGITS)
