"""A trained LensKit pipeline as a model that is explained by, and asked again with, history items.

Importing this module loads LensKit and torch.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from lenskit import Pipeline
from lenskit.als import ALSBase
from lenskit.data import ItemList, RecQuery
from lenskit.knn import EASEScorer, ItemKNNScorer, SLIMScorer
from scipy import sparse

from recreport.data import Codes, Floats
from recreport.explanations.data import Probes
from recreport.explanations.models.asking import Examiner, Parts
from recreport.explanations.settings import ExplanationOptions
from recreport.training import pipelines
from recreport.training.recipes import Recipe


class HistoryModel:
    def __init__(self, pipeline: Pipeline, train: pa.Table, size: int) -> None:
        """`train` is sorted by user. An explanation holds up to `size` items."""
        self._pipeline, self._size = pipeline, size
        self._scorer: Any = pipeline.node("scorer", missing="none") and pipeline.component("scorer")
        if getattr(getattr(self._scorer, "config", None), "user_embeddings", None) == "prefer":
            self._scorer.config.user_embeddings = True
        users, items = (train[name].combine_chunks().dictionary_encode() for name in ("user", "item"))
        self._user, self._item = users.indices.to_numpy(), items.indices.to_numpy()
        self._user_ids, self._item_ids = users.dictionary.to_pylist(), np.array(items.dictionary.to_pylist())
        self._user_code = {str(user): code for code, user in enumerate(self._user_ids)}
        self._item_names = np.array([str(item) for item in self._item_ids], object)
        self._item_code = {item: code for code, item in enumerate(self._item_names)}
        self._starts = np.searchsorted(self._user, np.arange(len(self._user_ids) + 1))
        columns = {"grade": "rating", "timestamp": "timestamp"}
        self._fields = {
            new: train[old].to_numpy() for old, new in columns.items() if old in train.column_names
        }
        self._candidates = lru_cache(1)(self._original_candidates)

    def _rows(self, user: str) -> Codes:
        code = self._user_code.get(user)
        return np.arange(0) if code is None else np.arange(self._starts[code], self._starts[code + 1])

    def inputs(self, user: str) -> list[str]:
        return self._item_names[self._item[self._rows(user)]].tolist()

    def _query(self, user: str, rows: Codes) -> RecQuery:
        history = ItemList(
            item_ids=self._item_ids[self._item[rows]], **{name: at[rows] for name, at in self._fields.items()}
        )
        # Given a user and no history, a factor model falls back on the stored vector, which knows it all.
        named = len(rows) or (user in self._user_code and self._needs_user)
        return RecQuery(
            user_id=self._user_ids[self._user_code[user]] if named else None, history_items=history
        )

    @cached_property
    def _needs_user(self) -> bool:
        """Whether a history alone gets no answer, so that the model rests on what it stored of the user."""
        query = self._query(str(self._user_ids[0]), np.arange(self._starts[1]))
        return not len(
            self._pipeline.run("recommender", query=RecQuery(history_items=query.history_items), n=1)
        )

    def _original_candidates(self, user: str) -> ItemList | None:
        if self._pipeline.node("candidate-selector", missing="none") is None:
            return ItemList(item_ids=np.delete(self._item_ids, self._item[self._rows(user)]))
        return self._pipeline.run("candidate-selector", query=self._query(user, self._rows(user)))

    def recommend(self, user: str, inputs: Sequence[str], length: int) -> list[Any]:
        rows = self._rows(user)
        rows = rows[np.isin(self._item[rows], [self._item_code[item] for item in inputs])]
        query = self._query(user, rows)
        return (
            self._pipeline.run("recommender", query=query, items=self._candidates(user), n=length)
            .ids()
            .tolist()
        )

    @property
    def method(self) -> str:
        if self._item_weights is not None:
            return "the history items that add most to the item's score, by the model's own item weights"
        if self._embeddings is not None:
            return "the history items nearest to the item in the model's own factors"
        return "the history items most often consumed together with the item"

    def explain(self, user: str, item: str) -> dict[str, float]:
        rows = self._rows(user)
        if item not in self._item_code or not len(rows):
            return {}
        weights = self._weights(rows, self._item_code[item])
        best = [at for at in np.argsort(-weights, kind="stable")[: self._size] if weights[at] > 0]
        return {self._item_names[self._item[rows[at]]]: float(weights[at]) for at in best}

    def _weights(self, rows: Codes, item: int) -> Floats:
        history = self._item[rows]
        if self._item_weights is not None:
            history, item = self._numbers[history], self._numbers[item]
            weights = sparse.coo_array(self._item_weights[:, [item]]).toarray()[history, 0]
            if getattr(self._scorer.config, "explicit", False):
                weights = weights * (self._fields["rating"][rows] - self._scorer.item_means[history])
            return weights
        if self._embeddings is not None:
            return self._embeddings[self._numbers[history]] @ self._embeddings[self._numbers[item]]
        return (self._audiences[history] @ self._audiences[[item]].T).toarray()[:, 0]

    @cached_property
    def _numbers(self) -> Codes:
        """The scorer's number for each of our item codes."""
        return self._scorer.items.numbers(self._item_ids)

    @cached_property
    def _item_weights(self) -> sparse.csc_array | np.ndarray | None:
        """What a row's item, when in the history, adds to the score of a column's item."""
        if isinstance(self._scorer, ItemKNNScorer):
            return sparse.csc_array(self._scorer.sim_matrix.to_scipy())
        if isinstance(self._scorer, SLIMScorer):
            return sparse.csc_array(self._scorer.weights)
        return self._scorer.weights if isinstance(self._scorer, EASEScorer) else None

    @cached_property
    def _embeddings(self) -> Floats | None:
        if not isinstance(self._scorer, ALSBase):
            return None
        factors = self._scorer.item_embeddings
        return factors / np.maximum(np.linalg.norm(factors, axis=1, keepdims=True), 1e-12)

    @cached_property
    def _audiences(self) -> sparse.csr_array:
        """Each item's users, as a vector of length 1."""
        return sparse.csr_array((np.bincount(self._item)[self._item] ** -0.5, (self._item, self._user)))


def try_histories(
    recipe: Recipe,
    train: pa.Table,
    training_seed: int,
    users: Sequence[str],
    supplied: Iterable[tuple[str, str, Parts]] | None,
    options: ExplanationOptions,
    seed: int,
) -> Probes:
    """Train the system as for its lists, and test the `supplied` explanations or else ones made here."""
    pipeline = pipelines.train(recipe, train, training_seed)
    with pipelines.blamed_on(recipe), pipelines.reproducible():
        model = HistoryModel(pipeline, train, options.size)
        examiner = Examiner(recipe.name, model, options, seed)
        if supplied is not None:
            return examiner.examine(supplied, "the evidence items in its table", by_history=True)
        return examiner.examine(examiner.own_explanations(users), model.method, by_history=True)
