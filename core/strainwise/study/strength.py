"""The study's keys for strengths, load tracking and fatigue."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from .base import Direction, File, Lower, NonNegative, Positive, Table

Criterion = Annotated[
    Literal["max-stress", "max-strain", "tsai-wu", "hashin", "core-shear", "von-mises"], Lower
]
Criteria = Annotated[tuple[Criterion, ...], Field(min_length=1)]
Limits = Annotated[tuple[float, ...], Field(max_length=3)]
Coupling = Annotated[float, Field(ge=-1, le=1)]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value


class MaterialStrength(Table):
    """Limits along 11, 22, 33, or in shear 12, 13, 23. They replace those of the deck."""

    name: str
    tension: Limits = ()
    compression: Limits = ()
    shear: Limits = ()
    strain_tension: Limits = ()
    strain_compression: Limits = ()
    strain_shear: Limits = ()
    coupling: Coupling | None = None
    yield_stress: Positive | None = None
    criteria: Criteria | None = None

    @field_validator("strain_tension", "strain_compression", "strain_shear")
    @classmethod
    def _in_microstrain(cls, limits: tuple[float, ...]) -> tuple[float, ...]:
        if any(0 < abs(limit) < 10 for limit in limits):
            raise ValueError("give strain limits in microstrain, such as 3150 for 0.315%")
        return limits

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.yield_stress and (self.tension or self.compression or self.shear):
            raise ValueError("give yield_stress, or tension, compression and shear, but not both")
        return self


class DisplacementProbe(Table):
    name: Annotated[str, Field(min_length=1)]
    nodes: str
    direction: Direction


class StrengthTable(Table):
    materials: Annotated[tuple[MaterialStrength, ...], BeforeValidator(_listed)] = ()
    criteria: Criteria = ("max-stress", "max-strain", "tsai-wu")
    elements: str | None = None
    exclude: str | None = None
    footprint: NonNegative | None = None
    preload: str | None = None
    displacements: Annotated[tuple[DisplacementProbe, ...], BeforeValidator(_listed)] = ()
    virtual_gauges: File | None = None
    hidden_units: Annotated[int, Field(ge=1, le=50)] | Annotated[Literal["search"], Lower] = 9


class FatigueTable(Table):
    material: str
    curve: Annotated[tuple[tuple[Positive, Positive], ...], Field(min_length=2)]
    component: Annotated[
        Literal["11", "22", "33", "12", "13", "23", "principal"] | None,
        BeforeValidator(lambda value: value and str(value).lower()),
    ] = None
    elements: str | None = None
    spots: Annotated[int, Field(ge=1, le=50)] = 4
    mean_stress: Annotated[Literal["goodman", "gerber", "swt", "none"], Lower] = "goodman"
    ultimate: Positive | None = None
    endurance: bool = False

    @field_validator("curve")
    @classmethod
    def _falls(cls, curve: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        if any(a[0] >= b[0] or a[1] <= b[1] for a, b in pairwise(sorted(curve))):
            raise ValueError(
                "give [cycles, amplitude] pairs whose amplitude falls as the cycles rise; for a "
                "level end, leave it out and set endurance = true"
            )
        return tuple(sorted(curve))


class StrengthKeys(Table):
    """Top-level tables that `Study` inherits."""

    strength: StrengthTable | None = None
    fatigue: Annotated[tuple[FatigueTable, ...], BeforeValidator(_listed)] = ()
