"""What a model is asked, and how its own settings say to read the answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recreport.data import Floats
from recreport.errors import UserError
from recreport.explanations.language.locating import DEFAULTS, ModelFiles
from recreport.explanations.language.remembering import Texts, remembered
from recreport.inputs.roles import listed
from recreport.support.cache import Cache, code_digest, digest, versions

# The layers that bert-score's authors tuned: by a model's name, or else by its family and depth.
_LAYER_BY_NAME = {"roberta-large-mnli": 19, "bert-base-chinese": 8}
_LAYER_BY_FAMILY = {
    ("roberta", 6): 5,
    ("roberta", 12): 10,
    ("roberta", 24): 17,
    ("xlm-roberta", 12): 9,
    ("xlm-roberta", 24): 17,
    ("bert", 12): 9,
    ("bert", 24): 18,
    ("distilbert", 6): 5,
}
_LABELS: dict[str, dict[str, tuple[str, ...]]] = {
    "entailment": {"entailment": ("entail",), "contradiction": ("contradict",)},
    "sentiment": {
        "positive": ("pos", "very pos", "4 star", "5 star"),
        "negative": ("neg", "very neg", "1 star", "2 star"),
    },
}
_POOLINGS = {"mean_tokens": "mean", "cls_token": "cls"}


@dataclass(frozen=True)
class Task:
    """One model at one of the tasks in `DEFAULTS`."""

    name: str
    files: ModelFiles
    cache: Cache
    chosen_layer: int | None = None

    def ask(self, inputs: Sequence[Texts]) -> dict[Texts, list[float]]:
        """Return each input's numbers, as `running` describes them, from the cache where it has them."""
        key = digest(
            self.name,
            self.files.revision,
            self.layer,
            code_digest("explanations/language"),
            versions("transformers", "tokenizers"),
        )
        return remembered(self.cache.root / "model-scores" / key, inputs, self._run, self.name)

    def _run(self, inputs: list[Texts]) -> Iterator[tuple[Texts, list[float]]]:
        from recreport.explanations.language import running

        if self.layer:
            return running.bertscore(self.files, self.layer, inputs)
        if self.name == "similarity":
            return running.similarity(self.files, self._pooling(), inputs)
        return running.classify(self.files, inputs)

    @cached_property
    def layer(self) -> int | None:
        """The layer whose vectors BERTScore matches, which is the last where none was tuned."""
        if self.name != "bertscore":
            return None
        config = self.files.settings("config.json")
        if not (depth := config.get("num_hidden_layers") or config.get("n_layers")):
            raise self._unfit("is no text encoder")
        if self.chosen_layer and self.chosen_layer > depth:
            raise UserError(
                f"The model '{self.files.name}' has {depth} layers, so none is {self.chosen_layer}."
            )
        tuned = _LAYER_BY_NAME.get(self.files.name.rpartition("/")[2])
        return self.chosen_layer or tuned or _LAYER_BY_FAMILY.get((config.get("model_type"), depth), depth)

    def _pooling(self) -> str:
        """How sentence-transformers would make one vector of a text's tokens."""
        steps = [module["type"].rpartition(".")[2] for module in self.files.settings("modules.json")]
        config = self.files.settings("1_Pooling/config.json")
        flags = [key.removeprefix("pooling_mode_") for key, value in config.items() if value is True]
        modes = [_POOLINGS.get(flag, flag) for flag in flags if flag != "include_prompt"]
        mode = "+".join(modes) or config.get("pooling_mode", "mean")
        if set(steps) - {"Transformer", "Pooling", "Normalize"} or mode not in _POOLINGS.values():
            raise self._unfit("does more than take the mean or the first of its tokens' vectors")
        return mode

    def label_weights(self) -> dict[str, Floats]:
        """Return for each of the task's two classes a 1 at each of the model's labels that belongs to it."""
        by_number = self.files.settings("config.json").get("id2label", {})
        labels = [str(by_number[number]).lower() for number in sorted(by_number, key=int)]
        weights = {
            name: np.array([label.startswith(starts) for label in labels], float)
            for name, starts in _LABELS[self.name].items()
        }
        if lacking := [name for name, own in weights.items() if not own.any()]:
            raise self._unfit(f"has no label for '{lacking[0]}'" + f", only {listed(labels)}" * bool(labels))
        return weights

    def _unfit(self, problem: str) -> UserError:
        return UserError(
            f"The model '{self.files.name}' {problem}. "
            f"For '{self.name}', name one like {DEFAULTS[self.name]}."
        )
