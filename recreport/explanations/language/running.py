"""Run a pretrained model over texts. Importing this module loads torch and transformers.

Every score is a list of numbers whose last is 1 if a text had to be truncated, and else 0.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from recreport.errors import UserError
from recreport.explanations.language.locating import ModelFiles
from recreport.explanations.language.remembering import Texts
from recreport.support.progress import Ticker

_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384, "mps": 4096}
_USUAL_LIMIT = 512
Scores = Iterator[tuple[Texts, list[float]]]


class Output(NamedTuple):
    """What a model made of one input."""

    values: np.ndarray
    """A vector for each token, or a classifier's logits."""
    is_word: np.ndarray
    """For each token, False if it only marks the start or the end."""
    is_truncated: bool


class Network:
    """A model with its tokenizer, on a GPU if there is one."""

    def __init__(
        self, files: ModelFiles, classifies: bool, most_tokens: int | None = None, **config: int
    ) -> None:
        """Load the model. `config` overrides its settings, such as its number of layers."""
        self._name, self._classifies = files.name, classifies
        self._device = (
            "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        )
        self._tokenizer, model = _load(files, classifies, config)
        self._model = model.eval().to(self._device)
        limit = self._tokenizer.model_max_length
        positions = getattr(model.config, "max_position_embeddings", None) or _USUAL_LIMIT
        # A tokenizer with no limit of its own gives a huge one. RoBERTa keeps two positions for padding.
        self._most_tokens = most_tokens or (limit if limit <= positions else min(positions, _USUAL_LIMIT))

    def run(self, inputs: Sequence[Texts]) -> Iterator[tuple[Texts, Output]]:
        """Give each input's output, the longest first. A batch holds inputs of like length, to pad little."""
        if not inputs:
            return
        columns = [list(column) for column in zip(*inputs, strict=True)]
        lengths = np.array([len(ids) for ids in self._tokenizer(*columns, verbose=False)["input_ids"]])
        order = np.argsort(-lengths, kind="stable").tolist()
        while order:
            size = max(1, _BATCH_TOKENS[self._device] // min(lengths[order[0]], self._most_tokens))
            batch, order = order[:size], order[size:]
            values, ids, mask = self._forward([[column[at] for at in batch] for column in columns])
            is_word = ~np.isin(ids, [self._tokenizer.cls_token_id, self._tokenizer.sep_token_id])
            for row, at in enumerate(batch):
                own = values[row] if self._classifies else values[row, mask[row]]
                yield inputs[at], Output(own, is_word[row, mask[row]], lengths[at] > self._most_tokens)

    def _forward(self, columns: list[list[str]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        encoded = self._tokenizer(
            *columns, padding=True, truncation=True, max_length=self._most_tokens, return_tensors="pt"
        )
        ids, mask = encoded["input_ids"].numpy(), encoded["attention_mask"].numpy().astype(bool)
        with torch.inference_mode():
            output = self._model(**encoded.to(self._device))
        return (output.logits if self._classifies else output.last_hidden_state).cpu().numpy(), ids, mask


def _load(files: ModelFiles, classifies: bool, config: dict[str, int]) -> tuple[Any, Any]:
    kind = transformers.AutoModelForSequenceClassification if classifies else transformers.AutoModel
    safely = {"trust_remote_code": False, "local_files_only": True}
    # Its report lists the layers that were left out on purpose. Missing weights are checked below.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, **safely)
        model, report = kind.from_pretrained(
            files.folder,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            **safely,
            **config,
        )
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise UserError(
                f"The model '{files.name}' needs code from its repository, which is never run. Name another."
            ) from None
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise UserError(f"The model '{files.name}' could not be loaded: {cause}") from error
    if untrained := sorted(key for key in report["missing_keys"] if classifies or "pooler" not in key):
        raise UserError(f"The model '{files.name}' has no weights for '{untrained[0]}'. Name another.")
    if tokenizer.pad_token is None or (not classifies and model.config.is_encoder_decoder):
        raise UserError(f"The model '{files.name}' is no text encoder. Name one such as BERT or RoBERTa.")
    return tokenizer, model


def classify(files: ModelFiles, inputs: list[Texts]) -> Scores:
    """Give each text, or pair of texts, its probability of each of the model's labels."""
    for texts, output in Network(files, classifies=True).run(inputs):
        odds = np.exp(output.values.astype(float) - output.values.max())
        yield texts, [*(odds / odds.sum()).tolist(), float(output.is_truncated)]


def bertscore(files: ModelFiles, layer: int, pairs: list[Texts]) -> Scores:
    """Give each pair of a text and its reference the precision, recall and F1 of Zhang et al. (2020)."""

    def match(text: Output, reference: Output) -> list[float]:
        if not (text.is_word.any() and reference.is_word.any()):
            return [0.0, 0.0, 0.0]
        # As in the authors' package, the start and end marks can be matched but carry no weight.
        cosines = text.values @ reference.values.T
        precision = float(cosines.max(axis=1)[text.is_word].mean())
        recall = float(cosines.max(axis=0)[reference.is_word].mean())
        return [precision, recall, 2 * precision * recall / (precision + recall)]

    network = Network(files, classifies=False, num_hidden_layers=layer)
    return _compare(network, pairs, lambda tokens: tokens, match)


def similarity(files: ModelFiles, pooling: str, pairs: list[Texts]) -> Scores:
    """Give each pair of texts the cosine of their embeddings. `pooling` is "mean" or "cls"."""

    def pool(tokens: np.ndarray) -> np.ndarray:
        return tokens[:1] if pooling == "cls" else tokens.mean(axis=0, keepdims=True)

    def cosine(text: Output, reference: Output) -> list[float]:
        return [float(text.values[0] @ reference.values[0])]

    most_tokens = files.settings("sentence_bert_config.json").get("max_seq_length")
    return _compare(Network(files, classifies=False, most_tokens=most_tokens), pairs, pool, cosine)


def _compare(
    network: Network,
    pairs: list[Texts],
    pool: Callable[[np.ndarray], np.ndarray],
    score: Callable[[Output, Output], list[float]],
) -> Scores:
    """Embed each distinct text once, and score it against every reference that it is paired with."""
    references_of = defaultdict(list)
    for text, reference in pairs:
        references_of[text].append(reference)
    references = list(dict.fromkeys(reference for _, reference in pairs))

    def embed(texts: list[str]) -> Iterator[tuple[str, Output]]:
        for (text,), output in network.run([(text,) for text in texts]):
            vectors = pool(output.values)
            yield text, output._replace(values=vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    # The references' vectors can take gigabytes, so they wait in a file.
    with tempfile.TemporaryFile() as file:
        places, ticker = {}, Ticker()
        for reference, output in embed(references):
            places[reference] = file.tell(), output.values.shape, output.is_word, output.is_truncated
            file.write(output.values.tobytes())
            ticker.say(f"embedded {len(places):,} of {len(references):,} references")

        def recall(reference: str) -> Output:
            start, shape, is_word, is_truncated = places[reference]
            vectors = np.empty(shape, np.float32)
            file.seek(start)
            file.readinto(vectors.data)
            return Output(vectors, is_word, is_truncated)

        def texts() -> Iterator[tuple[str, Output]]:
            yield from ((text, recall(text)) for text in references_of if text in places)
            yield from embed([text for text in references_of if text not in places])

        for text, ours in texts():
            for reference in references_of[text]:
                theirs = recall(reference)
                numbers = np.clip(score(ours, theirs), -1, 1).tolist()
                yield (text, reference), [*numbers, float(ours.is_truncated or theirs.is_truncated)]
