"""The study's keys for readings, gauge placement and model updating."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..measurements import Channels, Compensation
from .base import Lower, NonNegative, Point, Positive, Table

_Share = Annotated[float, Field(gt=0, lt=1)]


class CompensationTable(Table, Compensation):
    pass


class ReadingsTable(Table, Channels):
    compensation: list[CompensationTable] = []  # type: ignore[assignment]  # noqa: RUF012


class FibreTable(Table):
    """`start` is the length of fibre, in metres, ahead of the path's first point."""

    name: Annotated[str, Field(min_length=1)]
    path: Annotated[tuple[Point, ...], Field(min_length=2)]
    pitch: Positive
    start: NonNegative = 0.0
    length: NonNegative | None = None
    side: Annotated[Literal["top", "bottom"], Lower] | None = None


class PlacementTable(Table):
    """Lengths that are left out have defaults in millimetres."""

    aim: Annotated[Literal["damage", "load"], Lower] = "damage"
    surfaces: tuple[str, ...] = ()
    side: Annotated[Literal["top", "bottom", "both"], Lower] | None = None
    keep_out: tuple[str, ...] = ()
    keep_out_boxes: tuple[tuple[Point, Point], ...] = ()
    keep_out_distance: NonNegative | None = None
    spacing: NonNegative | None = None
    edge_distance: NonNegative | None = None
    length: NonNegative | None = None
    width: NonNegative | None = None
    angles: Annotated[tuple[float, ...], Field(min_length=1, max_length=36)] = tuple(
        range(0, 180, 15)
    )
    fitted: tuple[str, ...] | Literal["all"] = ()
    tolerate_loss: bool = False
    candidates: Annotated[int, Field(ge=2, le=3000)] = 250
    fibres: tuple[FibreTable, ...] = ()


class UpdatingTable(Table):
    step: str | None = None
    method: Annotated[Literal["least-squares", "nelder-mead"], Lower] = "least-squares"
    parameters: tuple[str, ...] = ()
    bound: _Share = 0.3
    bounds: dict[str, _Share] = {}  # noqa: RUF012
    load_known: bool = False
    ratio: tuple[str, str] | None = None
    load_channel: str | None = None
    load: float | None = None
    max_evaluations: Annotated[int, Field(ge=2, le=100_000)] | None = None

    @model_validator(mode="after")
    def _load_with_channel(self) -> Self:
        if (self.load_channel is None) != (not self.load):
            raise ValueError("load_channel goes with load: what that channel reads in the step")
        return self


class RigKeys(Table):
    """Top-level tables that `Study` inherits."""

    readings: ReadingsTable = ReadingsTable()
    placement: PlacementTable = PlacementTable()
    updating: UpdatingTable = UpdatingTable()
