"""What re-ranking a run's lists at random would do to disparity and relevance."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from recreport.data import Codes, Floats, Lists
from recreport.data.lists import take_lists
from recreport.exposure.measures.expected import least_relevance, rescaled
from recreport.exposure.measures.target import Target, geometric_sum
from recreport.metrics.reduce import find_hits

DEPTH = 100
DRAWS = 16
# In units of the spread of scores within a list, from nearly fixed to nearly uniform.
TEMPERATURES = (0.03, 0.08, 0.17, 0.3, 0.55, 1, 2)
RESTART_CHANCES = (0.3, 0.15, 0.08, 0.05, 0.03, 0.015, 0.007, 0.002)


class TradeOff(NamedTuple):
    """From a uniform shuffle to the lists as given: a row for each policy, a column for each request."""

    request: Codes
    disparity: Floats
    relevance: Floats

    @property
    def area(self) -> Floats:
        """Each request's part in the area under the curve of means."""
        return np.asarray(np.trapezoid(self.relevance, self.disparity.mean(axis=1), axis=0))


@dataclass(frozen=True)
class Segments:
    """The top of some lists, padded to one width. The browsing model is geometric."""

    request: Codes
    filled: NDArray[np.bool_]
    target: Floats
    score: Floats | None
    patience: float
    relevance_range: tuple[Floats, Floats]

    @classmethod
    def of(cls, sample: Lists, target: Target) -> Self:
        """`target` is for geometric browsing over the catalogue."""
        low, high = least_relevance(target), target.squares
        usable = (np.diff(sample.offsets) > 1) & (high - low > 1e-12)[sample.request]
        lists = take_lists(sample, np.flatnonzero(usable), DEPTH)
        sizes = np.diff(lists.offsets)
        filled = np.arange(sizes.max(initial=0)) < sizes[:, None]
        due = np.zeros(filled.shape)
        inside = (lists.item >= 0) & (lists.item < target.catalogue_size)
        due[filled] = np.repeat(target.other[lists.request], sizes) * inside
        hits = find_hits(lists, target.truth)
        due[hits.list, hits.rank - 1] = target.relevant[hits.entry]
        score = None
        if lists.score is not None and np.isfinite(lists.score).all():
            score = np.full(filled.shape, np.nan)
            score[filled] = lists.score
        bounds = (low[lists.request], high[lists.request])
        return cls(lists.request, filled, due, score, target.browsing.patience, bounds)

    @property
    def attention(self) -> Floats:
        return self.patience ** np.arange(self.filled.shape[1]) * self.filled

    @property
    def shuffled(self) -> Floats:
        sizes = self.filled.sum(axis=1, keepdims=True)
        return geometric_sum(self.patience, sizes) / sizes * self.filled

    def transposed(self, restart: float) -> Floats:
        """Exact expected exposure after c swaps of random pairs, where P(c) = θ(1 − θ)^c."""
        # Each swap shrinks the distance from uniform exposure by the same factor.
        factor = 1 - 2 / (self.filled.sum(axis=1, keepdims=True) - 1)
        kept = restart / (1 - (1 - restart) * factor)
        return kept * self.attention + (1 - kept) * self.shuffled

    def drawn(self, logits: Floats, noise: Floats) -> Floats:
        """Mean exposure over Plackett–Luce rankings, one for each slice of Gumbel noise."""
        order = np.argsort(np.where(self.filled, -logits, np.inf) - noise, axis=-1)
        exposure = np.empty(noise.shape)
        np.put_along_axis(exposure, order, self.attention[None], axis=-1)
        return exposure.mean(axis=0)

    def rank_transpositions(self) -> TradeOff:
        exposures = [self.transposed(restart) for restart in sorted(RESTART_CHANCES)]
        return self._trade_off([(exposure, _squares(exposure)) for exposure in exposures])

    def plackett_luce(self, rng: np.random.Generator) -> TradeOff | None:
        """None unless the lists have scores that fall with rank. Positive scores are weights."""
        if self.score is None or (np.diff(self.score) > 0).any():
            return None
        logits = np.log(self.score) if np.nanmin(self.score) > 0 else self.score
        spread = np.nanstd(logits, axis=1).mean()
        if spread < 1e-12:
            return None
        noise = rng.gumbel(size=(DRAWS, *logits.shape))
        points = []
        for temperature in sorted(TEMPERATURES, reverse=True):
            exposure = self.drawn(logits / (temperature * spread), noise)
            unbiased = (DRAWS * _squares(exposure) - _squares(self.attention)) / (DRAWS - 1)
            points.append((exposure, unbiased))
        return self._trade_off(points)

    def _trade_off(self, points: list[tuple[Floats, Floats]]) -> TradeOff:
        least, most = _squares(self.shuffled), _squares(self.attention)
        points = [(self.shuffled, least), *points, (self.attention, most)]
        return TradeOff(
            self.request,
            np.array([rescaled(squares, least, most) for _, squares in points]),
            np.array(
                [rescaled((seen * self.target).sum(axis=1), *self.relevance_range) for seen, _ in points]
            ),
        )


def _squares(exposure: Floats) -> Floats:
    return np.square(exposure).sum(axis=1)
