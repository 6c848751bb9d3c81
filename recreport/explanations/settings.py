"""Settings for measuring explanations."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_serializer, model_validator

from recreport.study.base import Name, Names, Settings, as_list
from recreport.study.model import Study
from recreport.study.source import Source

HISTORY = "history"
UNNAMED = "*"
"""The key of a file that was given without a name, and may name its own systems."""
Writer = Literal["generic", "item", "personal"]


class Explainer(Settings):
    """One system's explanations, and the means of testing them."""

    table: Source | None = Field(None, description="A table of explanations, or a `generated.txt`.")
    history: bool = Field(False, description="Explain the LensKit system of this name by history items.")
    simulated: Writer | None = Field(None, description="Which template writer explains simulated data.")
    model: Any = Field(None, description="A model to ask again: `module.name`, or from Python the object.")
    module: Source | None = Field(None, description="The file that holds `model`, if not beside the study.")
    reads: Annotated[list[Source], BeforeValidator(as_list)] | None = Field(
        None, description="Every file that `model` loads. Without this, each build asks the model again."
    )
    counterfactuals: Source | None = Field(None, description="Lists logged under altered inputs.")
    aspects: Source | None = Field(None, description="Each aspect's words and their weights.")
    attention: Source | None = Field(None, description="Row, column and weight, to draw as a matrix.")
    regions: Source | None = Field(None, description="Image, x, y, width, height and weight, to draw.")
    images: Source | None = Field(None, description="The folder of the images that `regions` names.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if isinstance(value, str) and value.lower() == HISTORY:
            return {HISTORY: True}
        if not isinstance(value, dict):
            return {"table": value}
        value = dict(value)
        # Beside `path`, `table` is the table of a database; by itself it is the file.
        of_file = Source.model_fields.keys() - (set() if "path" in value else {"table"})
        if located := {key: value.pop(key) for key in of_file if key in value}:
            value["table"] = located
        if isinstance(model := value.get("model"), str):
            if not (named := re.fullmatch(r"([\w.]+?)(?:\.py)?[.:]\w+", model)):
                raise ValueError(f"write the model as module.name, not '{model}'")
            if (folder / f"{named[1]}.py").is_file():
                value.setdefault("module", f"{named[1]}.py")
        return value

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        origins = [key for key in ("table", HISTORY, "simulated") if getattr(self, key)]
        tests = [
            key for key in (HISTORY, "model", "counterfactuals") if getattr(self, key) not in (None, False)
        ]
        for given in origins, tests:
            if len(given) > 1:
                raise ValueError(f"give one of '{given[0]}' and '{given[1]}', not both")
        if bool(self.regions) != bool(self.images):
            raise ValueError("give both 'regions' and the folder of their 'images'")
        if not (origins or tests or self.aspects or self.attention or self.regions):
            raise ValueError("give a file's path, 'history', a 'model' or 'counterfactuals'")
        return self

    @property
    def may_change_unseen(self) -> bool:
        """Whether results could depend on files that the study does not name, and so cannot be reused."""
        return self.model is not None and self.reads is None

    @field_serializer("model")
    def _by_name(self, model: Any) -> str | None:
        return model if model is None or isinstance(model, str) else type(model).__qualname__


def _named(value: Any) -> Any:
    if isinstance(value, str) and value.lower() == "simulated":
        return {writer.title(): {"simulated": writer} for writer in ("generic", "item", "personal")}
    if isinstance(value, list | tuple) and all(isinstance(path, str | os.PathLike) for path in value):
        raise ValueError("name each system: `NAME: FILE`, one to a line")
    one_file = not isinstance(value, dict) or ("path" in value and value.keys() <= Source.model_fields.keys())
    return {UNNAMED: value} if one_file else value


Explainers = Annotated[dict[Name, Explainer], BeforeValidator(_named)]


class LanguageModel(Settings):
    """A pretrained model. With neither a name nor a folder, it is its task's default."""

    name: str | None = Field(None, description="Its name on the Hugging Face Hub.")
    folder: Source | None = Field(None, description="The folder that holds it, in place of a name.")
    revision: Name | None = Field(None, description="A commit, tag or branch on the Hub.")
    layer: int | None = Field(None, ge=1, description="For BERTScore, the layer whose vectors are matched.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if value is None or value is True or value == "default":
            return {}
        if not isinstance(value, str | os.PathLike):
            return value
        is_path = not isinstance(value, str) or value.startswith((".", "/", "~")) or (folder / value).is_dir()
        return {"folder" if is_path else "name": value}

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.folder and (self.name or self.revision):
            raise ValueError("a 'folder' takes no 'name' or 'revision'")
        return self


def _as_keys(value: Any) -> Any:
    """A name or a list of names, as a mapping with nothing said of each."""
    if isinstance(value, dict) or not all(isinstance(name, str) for name in as_list(value)):
        return value
    return dict.fromkeys(as_list(value))


def _tasks(value: Any) -> Any:
    if not isinstance(value := _as_keys(value), dict):
        return value
    return {str(task).lower(): model for task, model in value.items() if model is not False}


Task = Literal["bertscore", "similarity", "entailment", "sentiment"]


class ExplanationOptions(Settings):
    """How explanations are measured and shown."""

    primary: Name | None = Field(
        None,
        description="The main automatic measure; by default the first available.",
    )
    baseline: Name | None = Field(None, description="The explainer to compare with; by default the study's.")
    reviews: Source | None = Field(None, description="User, item, and the reference or the true features.")
    vocabulary: Source | None = Field(None, description="The features to find in text, one to a line.")
    tokenizer: Literal["unicode", "whitespace"] | None = Field(
        None, description="By default `whitespace` if every file is a `generated.txt`, else `unicode`."
    )
    rouge: Literal["standard", "peter"] = Field("standard", description="`peter` adds PETER's variant.")
    models: Annotated[dict[Task, LanguageModel], BeforeValidator(_tasks)] = Field(
        {},
        description="The [model](explanations.md#meaning) for `bertscore`, `similarity`, "
        "`entailment` or `sentiment`.",
    )
    model_sample: int = Field(5000, ge=10, description="The most pairs that those models score.")
    facts: Source | None = Field(None, description="Item and facts, to check explanations against.")
    neutral_rating: float | None = Field(None, description="The rating between liking and disliking.")
    measures: Names = Field([], description="Columns of scores, or plugins' measures, to report.")
    judges: Annotated[dict[Name, Name | None], BeforeValidator(_as_keys)] = Field(
        {}, description="Columns of scores that a model gave, each with the model's name."
    )
    top: int = Field(10, ge=1, le=1000, description="How many items of a list count as recommended.")
    explainable: Source | None = Field(None, description="The user-item pairs that can be explained.")
    neighbours: int = Field(20, ge=1, le=1000, description="How many similar users a neighbourhood holds.")
    explainable_above: float | None = Field(
        None,
        ge=0,
        description="An item is explainable above this share of neighbours (0.25), or this score (0).",
    )
    sample: int = Field(500, ge=1, le=100_000, description="How many pairs a model is asked again about.")
    size: int = Field(3, ge=1, le=100, description="How many history items make an explanation.")
    cases: int = Field(2, ge=0, le=10, description="How many best, typical and worst cases are shown.")
    quote_users: bool = Field(False, description="Show real users' reviews and histories in the cases.")

    @property
    def supplied(self) -> list[str]:
        """The names of the columns and plugins' measures that are to be reported."""
        return list({name.lower(): name for name in (*self.measures, *self.judges)}.values())

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.facts and "entailment" not in self.models:
            raise ValueError("'facts' are checked by a model, so add `models: [entailment]`")
        if any(model.layer for task, model in self.models.items() if task != "bertscore"):
            raise ValueError("only the model for 'bertscore' takes a 'layer'")
        return self


class ExplanationStudy(Study):
    """A study with the settings of its explanations."""

    explanations: Explainers = Field(
        {}, description="Each system's explanations by name, or one file with a system column."
    )
    explanation_options: ExplanationOptions = Field(
        default_factory=ExplanationOptions, description="How explanations are measured and shown."
    )

    @property
    def evidence_settings(self) -> list[str]:
        return super().evidence_settings + ["explanations"] * bool(self.explanations)

    @property
    def grouped_evidence(self) -> list[str]:
        return super().grouped_evidence + ["explanations"] * bool(self.explanations)

    @property
    def may_change_unseen(self) -> bool:
        # A plugged-in model may load weights that no key can see.
        return super().may_change_unseen or any(one.may_change_unseen for one in self.explanations.values())

    @property
    def code_modules(self) -> list[str]:
        imported = (one.model for one in self.explanations.values() if one.module is None)
        return [*super().code_modules, *(model for model in imported if isinstance(model, str))]


STUDY = ExplanationStudy
