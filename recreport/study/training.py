"""Settings for training with LensKit."""

import datetime as dt
import os
import re
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from recreport.study.base import Name, Settings, as_list
from recreport.study.source import Source
from recreport.support import limits

SIMULATED = "simulated"
SIMULATED_PAIRS = 200_000_000
MOST_BIAS = 5.0
MOST_VARIANTS = 200
COLD = ("cold-users", "cold-items")
_MOVIELENS_NAME = re.compile(r"ml-(\d+[km]|latest|latest-small)", re.IGNORECASE)
_PIPELINE_SUFFIXES = (".toml", ".yaml", ".yml", ".json")


def _from_percent(value: Any) -> Any:
    if not (isinstance(value, str) and re.fullmatch(r"[\d.]+ ?%", value)):
        return value
    if (share := float(value[:-1]) / 100) >= 1:
        raise ValueError("a share must be under 100%")
    return share


def _count_or_share(value: float) -> float:
    if value <= 0 or (value >= 1 and value % 1):
        raise ValueError(f"expected a whole number, or a share between 0 and 1, not {value:g}")
    return int(value) if value >= 1 else value


def _as_moment(value: Any) -> Any:
    """A date as a date; a number, which is a share or a timestamp, as a number."""
    value = _from_percent(value)
    if isinstance(value, str | dt.date) and not re.fullmatch(r"[\d.]+", str(value)):
        try:
            moment = dt.datetime.fromisoformat(str(value))
        except ValueError:
            raise ValueError(f"write the date as 2024-03-31, not {value!r}") from None
        return moment if moment.tzinfo else moment.replace(tzinfo=dt.UTC)
    return float(value) if isinstance(value, str) else value


Amount = Annotated[float, BeforeValidator(_from_percent), AfterValidator(_count_or_share)]
"""A count from 1 up, or a share below 1."""
Moment = Annotated[float | dt.datetime, BeforeValidator(_as_moment)]


def crossed(options: dict[str, Any], what: str) -> list[dict[str, Any]]:
    """Every combination of one value for each key."""
    choices = [as_list(values) for values in options.values()]
    limits.refuse_over(prod(map(len, choices)), MOST_VARIANTS, what)
    return [dict(zip(options, values, strict=True)) for values in product(*choices)]


def spelled(value: Any) -> str:
    """Return a hyperparameter's value, or a list or mapping of them, in words."""
    if isinstance(value, dict):
        return ", ".join(
            f"{key} = {f'({spelled(part)})' if isinstance(part, dict) else spelled(part)}"
            for key, part in value.items()
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spelled, value))}]"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _with_underscores(options: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in options.items()}


def _as_numbers(value: Any) -> Any:
    """YAML takes 1e-3 for text."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d*)?e[-+]?\d+", value, re.IGNORECASE):
        return float(value)
    return value


Option = Annotated[Any, BeforeValidator(_as_numbers)]
Options = Annotated[list[Option], BeforeValidator(as_list), Field(min_length=1)]


class LensKitSystem(Settings):
    lenskit: str | dict[str, Any] = Field(
        description="A short name, a scorer class, a pipeline file, or a pipeline's configuration."
    )
    config: Annotated[dict[str, Option], AfterValidator(_with_underscores)] = Field(
        {}, description="The scorer's configuration."
    )
    grid: Annotated[dict[str, Options], AfterValidator(_with_underscores)] = Field(
        {}, description="Values of `config` keys. The best combination on validation data is tested."
    )
    aim: Literal["mean", "worse-half"] = Field(
        "mean", description="Whether to tune for all users' `mean`, or for the `worse-half`."
    )
    file: Source | None = Field(None, description="The pipeline file, or the module that holds the scorer.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if not isinstance(value, dict):
            return value
        value = {key: setting for key, setting in value.items() if setting is not None}
        named = value.get("lenskit")
        if hasattr(named, "dump_config"):
            kind = type(named)
            config = named.dump_config() | value.get("config", {})
            return {**value, "lenskit": f"{kind.__module__}.{kind.__name__}", "config": config}
        if hasattr(named, "component_names"):
            return {**value, "lenskit": named.config.model_dump(mode="json", exclude={"meta"})}
        if isinstance(named, str | os.PathLike) and "file" not in value:
            path = Path(named)
            if path.suffix.lower() in _PIPELINE_SUFFIXES:
                return {**value, "lenskit": path.name, "file": path}
            module = re.match(r"(\w+)[.:]\w+$", str(named))
            if module and (folder / f"{module[1]}.py").is_file():
                return {**value, "file": f"{module[1]}.py"}
        return value

    @model_validator(mode="after")
    def _feasible(self) -> Self:
        crossed(self.grid, "grid points")
        if self.aim != "mean" and not self.grid:
            raise ValueError("'aim' chooses among the settings of a 'grid', and there is none")
        return self


class Simulator(Settings):
    """The simulated world."""

    users: int = Field(2000, ge=20, description="How many users.")
    items: int = Field(1000, ge=50, description="How many items.")
    activity: float = Field(40, ge=2, description="The median user's number of interactions.")
    activity_spread: float = Field(0.7, ge=0, le=3, description="The standard deviation of log activity.")
    popularity_bias: float = Field(
        1.0, ge=0, le=MOST_BIAS, description="How far an item's fame decides who meets it; 0 for not at all."
    )
    selection_bias: float = Field(
        1.0, ge=0, le=MOST_BIAS, description="How far users keep to what they would like; 0 for not at all."
    )

    @model_validator(mode="after")
    def _feasible(self) -> Self:
        limits.refuse_over(self.users * self.items, SIMULATED_PAIRS, "simulated user-item pairs")
        if self.activity > self.items / 2:
            raise ValueError(f"an activity of {self.activity:g} needs at least twice as many items")
        return self


class Data(Settings):
    """Interactions to split and train on."""

    source: Source | None = Field(None, description="A file, or a MovieLens folder or zip.")
    name: str | None = Field(None, description="A MovieLens data set to download, such as ml-1m.")
    simulated: Simulator | None = Field(None, description="The simulator's settings.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if isinstance(value, str) and value.lower() == SIMULATED:
            return {SIMULATED: {}}
        if isinstance(value, str) and _MOVIELENS_NAME.fullmatch(value) and not (folder / value).exists():
            return {"name": value.lower()}
        if not isinstance(value, dict) or value.keys() & Source.model_fields.keys():
            return {"source": value}
        return {SIMULATED: {}} if value in ({SIMULATED: True}, {SIMULATED: None}) else value

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.source, self.name, self.simulated)) != 1:
            raise ValueError("give one of a path, a MovieLens name and 'simulated'")
        return self

    @property
    def label(self) -> str:
        return self.source.label if self.source else self.name or "simulated data"


class Split(Settings):
    """How to hold out test rows."""

    method: Literal["random", "last", "time", "file", "cold-users", "cold-items"] = Field(
        "random",
        description="Which [kind of split](training.md#splits) to make.",
    )
    holdout: Amount = Field(
        0.2,
        description="How much to hold out, as a count or a share.",
    )
    validation: Amount | None = Field(
        None, description="How much more to hold out in the same way, for tuning. No system trains on it."
    )
    negatives: int | None = Field(
        None, ge=1, description="Rank each user's test items among this many sampled items, in place of all."
    )
    time: Moment | None = Field(None, description="The date or timestamp at which the test period starts.")
    test: Source | None = Field(None, description="Your own test rows, with an optional repetition column.")
    users: Amount | None = Field(None, description="Test users, as a count or a share; by default all.")
    stratify: Name | None = Field(None, description="A user attribute whose shares the test users keep.")
    min_train: int = Field(1, ge=0, description="The fewest training rows that a test user must have.")
    repetitions: int | None = Field(
        None, ge=1, description="How many splits, each trained with a new seed; by default 1, or the file's."
    )
    seeds: int = Field(1, ge=1, description="How many times each split is trained, with a new seed each.")

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        if isinstance(value, str) and value in ("random", "last", "time", *COLD):
            return {"method": value}
        if not isinstance(value, dict):
            value = {"test": value}
        value = {key: setting for key, setting in value.items() if setting is not None}
        if located := {key: value.pop(key) for key in Source.model_fields if key in value}:
            value["test"] = located
        if len(amounts := [key for key in ("last", *COLD, "holdout") if key in value]) > 1:
            raise ValueError(f"give one of '{amounts[0]}' and '{amounts[1]}', not both")
        for method in set(amounts) - {"holdout"}:
            value["holdout"] = value.pop(method)
            value.setdefault("method", method)
        if "time" in value:
            value.setdefault("method", "time")
            if isinstance(share := _as_moment(value["time"]), float) and 0 < share < 1:
                value["holdout"] = share
                del value["time"]
        return {"method": "file", **value} if "test" in value else value

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if (self.method == "file") != (self.test is not None):
            raise ValueError("a file of test rows goes with the method 'file', and only with it")
        if self.time is not None and self.method != "time":
            raise ValueError(f"'time' does not go with the method '{self.method}'")
        if self.method == "time" and self.time is None and self.holdout >= 1:
            raise ValueError("a time split holds out a share of all rows, such as 0.2, or starts at 'time'")
        if self.method == "file" or self.time is not None:
            for name in ("holdout", "users", "min_train") if self.test else ("holdout",):
                if getattr(self, name) != Split.model_fields[name].default:
                    decider = "the file" if self.test else "'time'"
                    raise ValueError(f"{decider} decides the test rows, so leave '{name}' out")
        if self.method == "time" and (self.validation or 0) >= 1:
            raise ValueError("a time split's 'validation' is a share of all rows, such as 10%")
        if self.validation and max(self.validation, self.holdout) < 1 <= self.validation + self.holdout:
            raise ValueError("the test and validation shares leave nothing to train on")
        if self.method == "cold-users" and (self.users is not None or self.min_train > 1):
            raise ValueError("'users' and 'min-train' do not go with cold users")
        if self.stratify is not None and self.users is None:
            raise ValueError("'stratify' needs 'users', the size of the sample")
        limits.refuse_over((self.repetitions or 1) * self.seeds, limits.REPETITIONS, "repetitions")
        return self

    @property
    def is_cold(self) -> bool:
        return self.method in COLD

    @property
    def is_sampled(self) -> bool:
        """Whether another draw gives other test rows."""
        return self.method == "random" or self.is_cold or self.users is not None
