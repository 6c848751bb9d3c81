"""Settings for the sources of uncertainty that a study's findings are tested against."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from recreport.study.base import Name, Probability, Settings, Share, as_list
from recreport.study.model import Study
from recreport.study.source import Source

MOST_DRAWS = 10_000
Shape = Annotated[float, Field(ge=0.01, le=1e6)]
Cutoffs = Annotated[list[Annotated[int, Field(ge=1)]], BeforeValidator(as_list), Field(max_length=30)]


def _switched(value: Any) -> Any:
    """`true` asks for a source with its defaults, and `false` leaves it out."""
    return {} if value is True else None if value is False else value


Switch = BeforeValidator(_switched)


class Browsing(Settings):
    prior: tuple[Shape, Shape] = Field((5, 2), description="The Beta prior on patience, as `[a, b]`.")
    cutoffs: Cutoffs = Field([1, 3, 5, 10, 20, 50, 100], description="The cutoffs to sweep.")


class Labels(Settings):
    file: Source | None = Field(
        None, description="User, item and either a probability of relevance or each rater's grade."
    )
    wrong: Probability = Field(0, description="The chance that an item labelled relevant is not.")
    missed: Probability = Field(0, description="The chance that a top item not labelled relevant is.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        is_file = not isinstance(value, dict) or value.keys() & Source.model_fields.keys()
        return {"file": value} if is_file else value

    @model_validator(mode="after")
    def _leaves_labels(self) -> Self:
        if self.wrong == 1 and not self.missed:
            raise ValueError("with 'wrong: 1' no item would be relevant")
        return self


class Selection(Settings):
    propensity: Name | None = Field(
        None, description="The column with each pair's chance of being rated; by default `propensity`."
    )
    popularity: float | None = Field(
        None, gt=0, le=2, description="Take that chance to follow this power of the item's popularity."
    )

    @property
    def is_stated(self) -> bool:
        return self.propensity is not None or self.popularity is not None

    @model_validator(mode="after")
    def _one_model(self) -> Self:
        if self.propensity and self.popularity:
            raise ValueError("give 'propensity' or 'popularity', not both")
        return self


class ModelNoise(Settings):
    depth: int = Field(100, ge=2, le=1000, description="How many of each list's top items are reranked.")


class Bayes(Settings):
    equal_within: Share = Field(
        0.02, description="Systems are practically equal within this share of the baseline's mean."
    )
    pooling: Literal["pair", "all"] = Field(
        "pair", description="Fit the Gaussian model to each pair, or to all systems at once."
    )
    judgments: Annotated[list[Literal["binary", "graded"]], BeforeValidator(as_list), Field(max_length=2)] = (
        Field([], description="Judgment-level models to fit as well.")
    )
    depth: int = Field(10, ge=2, le=20, description="How many top ranks the judgment-level models read.")


class Uncertainty(Settings):
    browsing: Annotated[Browsing | None, Switch] = Field(
        default_factory=lambda: Browsing.model_validate({}), description="Vary the patience and the cutoff."
    )
    bayes: Annotated[Bayes | None, Switch] = Field(
        default_factory=lambda: Bayes.model_validate({}), description="Compare systems by Bayesian models."
    )
    labels: Labels | None = Field(None, description="Redraw the relevance labels.")
    selection: Annotated[Selection | None, Switch] = Field(
        default_factory=lambda: Selection.model_validate({}),
        description="Weigh self-selected ratings by their chance of being given.",
    )
    intents: Source | None = Field(None, description="User, intent, item and the intent's probability.")
    item_attributes: dict[Name, Source] = Field(
        {}, max_length=10, description="For each attribute, a file of item, group and probability."
    )
    model: Annotated[ModelNoise | None, Switch] = Field(
        None, description="Redraw each score from its standard deviation, and rerank."
    )
    shards: int | None = Field(None, ge=2, le=20, description="Split the items into this many shards.")
    draws: int = Field(
        100, ge=10, le=MOST_DRAWS, description="How many scenarios to draw for each random source."
    )
    solid: float = Field(
        0.9, gt=0.5, le=1, description="A solid finding holds in this share of every source's scenarios."
    )

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if value is False:
            return {"browsing": False, "bayes": False, "selection": False}
        # A key left blank means its default.
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value

    def check_against(self, has_lists: bool, holdout: float | None) -> None:
        """Refuse what the rest of the study rules out. `holdout` is each user's number of test rows."""
        asked = [
            name
            for name in ("labels", "intents", "item_attributes", "model", "shards")
            if getattr(self, name)
        ]
        if self.bayes and self.bayes.judgments:
            asked.append("bayes.judgments")
        if self.selection and self.selection.is_stated:
            asked.append("selection")
        if asked and not has_lists:
            raise ValueError(f"uncertainty.{asked[0].replace('_', '-')} needs ranked lists and a truth")
        if self.shards and holdout and holdout < self.shards:
            raise ValueError(
                f"uncertainty.shards is {self.shards}, but each user has only {holdout:g} test items, "
                "and every shard needs one"
            )


class UncertaintyStudy(Study):
    """A study with the settings of its sources of uncertainty."""

    uncertainty: Uncertainty = Field(
        default_factory=Uncertainty, description="Sources of uncertainty to test the findings against."
    )

    @model_validator(mode="after")
    def _sources_can_work(self) -> Self:
        per_user = self.split and self.split.method in ("random", "last") and self.split.holdout >= 1
        holdout = int(self.split.holdout) if self.split and per_user else None
        self.uncertainty.check_against(
            has_lists=bool(self.systems) and not self.weighs_a_log, holdout=holdout
        )
        if not self.paired and self.uncertainty.selection and self.uncertainty.selection.is_stated:
            raise ValueError("uncertainty.selection needs systems that are scored on the same users")
        return self


def uncertainty_of(study: Study) -> Uncertainty:
    """Return a study's settings for its sources of uncertainty."""
    return UncertaintyStudy.of(study).uncertainty


STUDY = UncertaintyStudy
