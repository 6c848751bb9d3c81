"""Test explanations by asking a model again, with its inputs altered."""

import pkgutil
import runpy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from recreport.errors import UserError, nearest
from recreport.explanations.data import Probe, Probes
from recreport.explanations.settings import Explainer, ExplanationOptions
from recreport.inputs.roles import listed
from recreport.support.seeds import generator

Parts = dict[str, float | None]
TRIES_PER_PAIR = 10
"""How many supplied explanations are looked at for each one wanted, since not all are for top items."""


def load_model(name: str, explainer: Explainer) -> Any:
    """The object that `model` names. A class or function is called, with no arguments, to make it.

    It has `inputs`, `recommend` and optionally `explain`, as docs/explanations.md describes.
    """
    model = explainer.model
    with _blamed_on(name):
        if isinstance(model, str) and explainer.module:
            namespace, attribute = (
                runpy.run_path(str(explainer.module.path)),
                model.replace(":", ".").split(".")[-1],
            )
            if attribute not in namespace:
                public = [key for key in namespace if not key.startswith("_")]
                raise UserError(
                    f"{explainer.module.label} has no '{attribute}'. {nearest(attribute, public)}"
                )
            model = namespace[attribute]
        elif isinstance(model, str):
            model = pkgutil.resolve_name(model)
        if isinstance(model, type) or (callable(model) and not hasattr(model, "recommend")):
            model = model()
    for method in ("inputs", "recommend", *(() if explainer.table or explainer.simulated else ("explain",))):
        if not hasattr(model, method):
            raise UserError(f"The model of '{name}' has no method '{method}'.")
    return model


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        hint = " (ids are passed as text)" if isinstance(error, LookupError | TypeError) else ""
        raise UserError(f"The model of '{name}' failed with {cause}{hint}") from error


@dataclass
class Examiner:
    """Puts the questions to one system's model."""

    name: str
    model: Any
    options: ExplanationOptions
    seed: int
    _originals: dict[str, list[str]] = field(default_factory=dict)

    def own_explanations(self, users: Sequence[str]) -> Iterator[tuple[str, str, Parts]]:
        """Its explanations of a sample that is the same for every system: these users, these ranks."""
        rng = generator(self.seed, "counterfactual sample")
        chosen = [users[at] for at in rng.permutation(len(users))[: self.options.sample]]
        ranks = [rng.permutation(self.options.top) for _ in chosen]
        slots = (
            (user, rank[turn])
            for turn in range(self.options.top)
            for user, rank in zip(chosen, ranks, strict=True)
        )
        for user, rank in islice(slots, self.options.sample):
            if rank < len(items := self._original(user)):
                parts = self.model.explain(user, items[rank])
                if isinstance(parts, Mapping):
                    yield user, items[rank], {str(part): float(weight) for part, weight in parts.items()}
                else:
                    parts = [parts] if isinstance(parts, str) else [] if parts is None else parts
                    yield user, items[rank], dict.fromkeys(map(str, parts))

    def examine(
        self, explanations: Iterable[tuple[str, str, Parts]], method: str, by_history: bool
    ) -> Probes:
        """Test the first explanations, up to the sample's size, whose items the model recommends."""
        probes: list[Probe] = []
        unexplained, not_recommended, any_known = [], 0, False
        with _blamed_on(self.name):
            for user, item, parts in islice(explanations, TRIES_PER_PAIR * self.options.sample):
                inputs = list(self.model.inputs(user))
                if len(probes) < 3 and self._ask(user, inputs) != self._original(user):
                    return Probes([], method, repeatable=False)
                if item not in self._original(user):
                    not_recommended += 1
                elif not parts:
                    unexplained.append(Probe(user, item, {}))
                else:
                    named = _named_by(parts, inputs)
                    any_known |= bool(named)
                    probes.append(Probe(user, item, self._lists(user, item, inputs, named), parts))
                if len(probes) + len(unexplained) == self.options.sample:
                    break
            if probes and not any_known:
                raise UserError(
                    f"The explanations of '{self.name}' name nothing that its model takes as input. One has "
                    f"{listed(probes[0].explanation, 3)}, where the inputs are "
                    f"{listed(self.model.inputs(probes[0].user), 3)}."
                )
            # Inputs that are the same for everyone are features, and give nobody's history away.
            users = list({probe.user for probe in probes[:50]})
            by_history &= (
                len(users) < 2 or len({frozenset(map(str, self.model.inputs(user))) for user in users}) > 1
            )
        return Probes(probes, method, by_history, unexplained, not_recommended)

    def _lists(self, user: str, item: str, inputs: list[Any], named: set[int]) -> dict[str, list[str]]:
        by_name = sorted(range(len(inputs)), key=lambda at: str(inputs[at]))
        drawn = generator(self.seed, "random explanation", user, item).permutation(by_name)[: len(named)]
        lists = {"original": self._original(user)}
        for suffix, chosen in ("", named), ("-random", set(drawn.tolist())):
            for condition, keep in ("without", False), ("only", True):
                kept = [part for at, part in enumerate(inputs) if (at in chosen) == keep]
                lists[condition + suffix] = self._ask(user, kept)
        return lists

    def _original(self, user: str) -> list[str]:
        if user not in self._originals:
            self._originals[user] = self._ask(user, list(self.model.inputs(user)))
        return self._originals[user]

    def _ask(self, user: str, inputs: list[Any]) -> list[str]:
        items = self.model.recommend(user, inputs, self.options.top)
        if isinstance(items, Mapping | set):
            raise UserError(f"The model of '{self.name}' must recommend a list of items, the best first.")
        return [str(item) for item in islice(items, self.options.top)]


def _named_by(parts: Parts, inputs: list[Any]) -> set[int]:
    """The inputs that the parts name. A feature found in text has lost its letter case."""
    names = [str(part) for part in inputs]
    loose = {part.casefold() for part in parts.keys() - set(names)}
    return {at for at, name in enumerate(names) if name in parts or name.casefold() in loose}
