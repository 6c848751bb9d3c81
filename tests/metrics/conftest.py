from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest

from recreport.data import PLAIN, REPEAT, Corpus, Interactions, Lists, Truth
from recreport.metrics import parse_metric, reduce_run


@dataclass
class Case:
    """A small study written with letters or numbers for items. Users are 0, 1, …"""

    corpus: Corpus
    codes: dict

    @property
    def truth(self):
        return self.corpus.truths[PLAIN]

    def lists(self, pairs):
        """A batch from (request, items) pairs."""
        codes = dict(self.codes)
        items = [
            REPEAT if item in items[:at] else codes.setdefault(item, len(codes))
            for _, items in pairs
            for at, item in enumerate(items)
        ]
        offsets = np.cumsum([0, *(len(items) for _, items in pairs)])
        return Lists(
            np.array([request for request, _ in pairs], np.int32), offsets, np.array(items, np.int32)
        )

    def reduce(self, pairs, **options):
        options = {"patience": 0.8, "train": self.corpus.trains.get(PLAIN)} | options
        return reduce_run([self.lists(list(pairs))], self.corpus, self.truth, **options)

    def score(self, metric, *lists):
        return parse_metric(metric, patience=0.8).score(self.reduce(enumerate(lists)), self.truth)


def _case(*truths, catalogue=None, train=None):
    truths = [grades if isinstance(grades, dict) else dict.fromkeys(grades, 1) for grades in truths]
    known = sorted({item for items in [*truths, *(train or [])] for item in items})
    listed = known if catalogue is None else sorted(catalogue)
    codes = {item: code for code, item in enumerate(dict.fromkeys([*listed, *known]))}
    rows = [row for grades in truths for row in sorted((codes[item], g) for item, g in grades.items())]
    truth = Truth(
        np.arange(len(truths)),
        np.cumsum([0, *map(len, truths)]),
        np.array([item for item, _ in rows]),
        np.array([grade for _, grade in rows], float),
    )
    seen = sorted((user, codes[item]) for user, items in enumerate(train or []) for item in items)
    corpus = Corpus(
        pa.array([str(user) for user in range(len(truths))]),
        pa.array([str(item) for item in codes]),
        len(listed),
        catalogue is None,
        {PLAIN: truth},
        {PLAIN: Interactions(*np.array(seen).T)} if seen else {},
    )
    return Case(corpus, codes)


@pytest.fixture(scope="session")
def case():
    return _case
