"""Find a model's files, in a folder or on the Hugging Face Hub, and say which revision they are."""

import json
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from recreport.errors import UserError
from recreport.explanations.settings import LanguageModel
from recreport.support.cache import content_digest
from recreport.support.progress import say

DEFAULTS = {
    "bertscore": "FacebookAI/roberta-large",
    "similarity": "sentence-transformers/all-mpnet-base-v2",
    "entailment": "cross-encoder/nli-deberta-v3-base",
    "sentiment": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
}
# Neither Python files nor pickled weights are fetched, since either could run code.
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
_FILES = (
    "*config*.json",
    "*tokens*.json",
    "modules.json",
    "merges.txt",
    "model*.safetensors*",
    *_VOCABULARIES,
)


@dataclass(frozen=True)
class ModelFiles:
    """A model on this machine."""

    name: str
    """Its name on the Hub, or its folder's own name."""
    revision: str
    """The commit on the Hub, or a hash of the folder's files."""
    folder: Path

    def settings(self, file: str) -> Any:
        """Return what one of its JSON files holds, or an empty mapping if it has no such file."""
        path = self.folder / file
        try:
            return json.loads(path.read_bytes()) if path.is_file() else {}
        except ValueError as error:
            raise UserError(f"The {file} of the model '{self.name}' is damaged: {error}.") from None


def locate(task: str, model: LanguageModel) -> ModelFiles:
    """Return the files of the model for this task, downloading them if this machine lacks them."""
    if not all(map(find_spec, ("torch", "transformers"))):
        raise UserError(f"'{task}' needs a language model. Run `pip install torch transformers`.")
    if model.folder and (folder := model.folder.path):
        if not folder.is_dir():
            raise UserError(f"The folder '{folder.name}' of the model for '{task}' does not exist.")
        files = ModelFiles(folder.name, content_digest(folder), folder)
    else:
        name = model.name or DEFAULTS[task]
        folder = _snapshot(task, name, model.revision)
        files = ModelFiles(name, folder.name, folder)
    if missing := _missing(files.folder):
        raise UserError(
            f"The model '{files.name}' has no {missing}. Name another for '{task}', or save this one to a "
            "folder with its model's and tokenizer's `save_pretrained`, and name that."
        )
    return files


def _missing(folder: Path) -> str:
    """The first part of a model that the folder lacks, in words, or "" if it is complete."""
    needed = {
        "config.json": ["config.json"],
        "weights in the safetensors format": ["model*.safetensors"],
        "tokenizer": _VOCABULARIES,
    }
    return next((part for part, names in needed.items() if not any(any(folder.glob(n)) for n in names)), "")


def _snapshot(task: str, name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    def fetch(offline: bool) -> Path:
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=list(_FILES), local_files_only=offline)
        )

    # A copy that is here already is used as it is, so that a build neither needs the network nor drifts.
    with suppress(OSError, ValueError):
        folder = fetch(offline=True)
        # Another program may have fetched the weights without the file that says how to pool them.
        lacks_pooling = task == "similarity" and not (folder / "modules.json").exists()
        if not _missing(folder) and not lacks_pooling:
            return folder
    say(f"downloading the model {name}")
    try:
        return fetch(offline=False)
    except Exception as error:
        cause = error.__cause__ if isinstance(error, LocalEntryNotFoundError) else error
        was_answered = getattr(getattr(cause, "response", None), "status_code", 0) in (401, 403, 404)
        if was_answered or isinstance(error, ValueError):
            raise UserError(
                f"The model '{name}'{f' at the revision {revision}' if revision else ''} is neither a folder "
                "beside the study nor available on the Hugging Face Hub. Check its spelling, as in "
                f"`{task}: {DEFAULTS[task]}`. For a private or gated model, run `hf auth login` first."
            ) from error
        raise UserError(
            f"The model '{name}' is not on this machine, and could not be downloaded "
            f"({type(error).__name__}). Build once while online, or elsewhere run "
            f"`hf download {name} --local-dir model`, put that folder beside the study, "
            f"and set `{task}: model`."
        ) from error
