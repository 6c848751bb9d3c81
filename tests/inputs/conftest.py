from collections import Counter
from dataclasses import dataclass
from itertools import count, pairwise

import pytest

from recreport.data import PLAIN, REPEAT, Corpus
from recreport.inputs import RunFile, open_run, read_corpus
from recreport.metrics import parse_metric, reduce_run
from recreport.study import Source


@dataclass
class Read:
    corpus: Corpus
    file: RunFile | None

    @property
    def truth(self):
        return next(iter(self.corpus.truths.values()))

    def key(self, request):
        user = self.corpus.user_ids[self.truth.user[request]].as_py()
        return user if self.truth.request_ids is None else (user, self.truth.request_ids[request].as_py())

    def grades(self):
        items, grades = self.corpus.item_ids.take(self.truth.item).to_pylist(), self.truth.grade.tolist()
        return {
            self.key(request): dict(zip(items[start:stop], grades[start:stop], strict=True))
            for request, (start, stop) in enumerate(pairwise(self.truth.offsets))
        }

    def lists(self, **which):
        """Each request's items as text: `?` is unknown, `-` a repeat, and `/` parts two samples."""
        names, found = dict(enumerate(self.corpus.item_ids.to_pylist())) | {REPEAT: "-"}, {}
        for batch in self.file.lists(self.corpus, self.truth, **which):
            for request, (start, stop) in zip(batch.request, pairwise(batch.offsets), strict=True):
                items = " ".join(names.get(code, "?") for code in batch.item[start:stop].tolist())
                found.setdefault(self.key(request), []).append(items)
        return {key: " / ".join(lists) for key, lists in found.items()}

    def run(self, **options):
        train = next(iter(self.corpus.trains.values()), None)
        batches = self.file.lists(self.corpus, self.truth)
        return reduce_run(batches, self.corpus, self.truth, train=train, patience=0.8, **options)

    def scores(self, metric, **options):
        values = parse_metric(metric, patience=0.8).score(self.run(**options), self.truth)
        return {self.key(request): value for request, value in enumerate(values)}

    def mean(self, metric, **options):
        values = self.scores(metric, **options).values()
        return sum(values) / len(values)

    def audit(self):
        return sum([self.corpus.audit, self.truth.audit, self.run().audit], Counter())


@pytest.fixture
def source(tmp_path):
    """Makes a source of a file's text or bytes, a path or a frame."""
    numbers = count(1)

    def make(content, name=None, **settings):
        if content is None or isinstance(content, Source):
            return content
        if isinstance(content, str | bytes):
            path = tmp_path / (name or f"file{next(numbers)}.csv")
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            content = path
        return Source.model_validate({"path" if hasattr(content, "is_dir") else "frame": content, **settings})

    return make


@pytest.fixture
def read(source):
    def read(truth, run=None, *, train=None, threshold=None, **tables):
        corpus = read_corpus(
            {PLAIN: source(truth, "truth.csv")},
            {} if train is None else {PLAIN: source(train, "train.csv")},
            threshold=threshold,
            **{name: source(table, f"{name}.csv") for name, table in tables.items()},
        )
        return Read(corpus, None if run is None else open_run(source(run, "run.csv")))

    return read
