"""What every group of settings shares."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeFloat,
    Tag,
    ValidationInfo,
    model_validator,
)

from recreport.errors import nearest
from recreport.support import limits


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _without_percent_signs(shares: Any) -> Any:
    """Shares are in any one unit, so percentages need only lose their signs."""
    if not isinstance(shares, dict):
        raise ValueError("give each arm its share, as in {control: 95%, treatment: 5%}")
    if len({str(share).endswith("%") for share in shares.values() if share}) > 1:
        raise ValueError("write every arm's share as a percentage, or none")
    return {
        arm: share.removesuffix("%") if isinstance(share, str) else share for arm, share in shares.items()
    }


def _plans_two_arms(shares: dict[str, float]) -> dict[str, float]:
    if shares and sum(share > 0 for share in shares.values()) < 2:
        raise ValueError("give at least two arms a share above 0")
    return shares


Name = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]
"""Text that YAML may have taken for a number, such as a system called 2024."""
Names = Annotated[list[Name], BeforeValidator(as_list)]
Groupings = Annotated[list[Names], BeforeValidator(as_list), Field(max_length=limits.GROUPINGS)]
Allocation = Annotated[
    dict[Name, NonNegativeFloat], BeforeValidator(_without_percent_signs), AfterValidator(_plans_two_arms)
]
BlankReading = Literal["zero", "missing"]
BlankOutcomes = Annotated[
    Annotated[dict[Name, BlankReading], Tag("<each>")] | Annotated[BlankReading, Tag("<all>")],
    Discriminator(lambda value: "<each>" if isinstance(value, dict) else "<all>"),
]
Share = Annotated[float, Field(gt=0, lt=1)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """Frozen settings whose keys take `-` or `_` in any letter case. An unknown key is an error."""

    model_config = ConfigDict(
        frozen=True,
        alias_generator=lambda name: name.replace("_", "-"),
        serialize_by_alias=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @classmethod
    def expand(cls, value: Any, folder: Path) -> Any:
        """Turn a short form into the full mapping. `folder` is what paths are relative to."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, cls):
            return value
        value = cls.expand(respelled(value), (info.context or {}).get("folder", Path.cwd()))
        if isinstance(value, dict):
            known = [name.replace("_", "-") for name in cls.model_fields]
            for key in value:
                if key.isdecimal() and value[key] is None:
                    raise ValueError(
                        f"a comma stands before '{key}'. Write decimals with a point, as in 0.02"
                    )
                if key not in known:
                    raise ValueError(f"unknown setting '{key}'. {nearest(key, known)}")
        return value


def refuse_both_directions(higher: list[str], lower: list[str]) -> None:
    """Raise a ValueError if a name is in both `higher-is-better` and `lower-is-better`."""
    for name in higher:
        if name.casefold() in map(str.casefold, lower):
            raise ValueError(f"'{name}' is in both 'higher-is-better' and 'lower-is-better'")


def respelled(value: Any) -> Any:
    """Return a mapping with its keys in lower case and with hyphens, and anything else as it is."""
    if not isinstance(value, dict):
        return value
    return {str(key).lower().replace("_", "-"): setting for key, setting in value.items()}


def walk(value: Any) -> Iterator[Settings]:
    """Every group of settings inside a value, outermost first."""
    if isinstance(value, Settings):
        yield value
        value = [getattr(value, name) for name in type(value).model_fields]
    elif isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for part in value:
            yield from walk(part)
