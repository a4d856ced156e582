"""What all tables of a study file share."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from ..errors import suggest


class Table(BaseModel):
    """Keys may have any letter case. An unknown one is an error that suggests the nearest."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        known = {name.lower(): name for name in cls.model_fields}
        if cls.model_config.get("extra") == "forbid":
            for key in values:
                if key.lower() not in known:
                    raise ValueError(f"unknown key '{key}'. {suggest(key, cls.model_fields)}")
        result = {known.get(key.lower(), key): value for key, value in values.items()}
        if len(result) < len(values):
            raise ValueError("a key is given twice, in different letter case. Remove one.")
        return result


def _beside_study(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path()) / str(path).replace("\\", "/")


def _ascending(limits: tuple[float, float]) -> tuple[float, float]:
    return min(limits), max(limits)


def _not_zero(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    if not any(vector):
        raise ValueError("a direction cannot be zero")
    return vector


Lower = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
File = Annotated[Path, AfterValidator(_beside_study)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Point = tuple[float, float, float]
Direction = Annotated[Point, AfterValidator(_not_zero)]
Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
