"""What a study says about its logger: the ``[readings]`` table."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from .dates import DateOrder
from .units import STRAIN_UNITS, celsius_from, microstrain_per, nanometres_per


def _known_unit(unit: str) -> str:
    if microstrain_per(unit) is None and nanometres_per(unit) is None:
        raise ValueError(f"'{unit}' is not a unit of strain. Use {STRAIN_UNITS}, or nm")
    return unit


def _known_or_temperature(unit: str) -> str:
    return unit if celsius_from(unit) else _known_unit(unit)


_Unit = Annotated[str, AfterValidator(_known_unit)]
_ChannelUnit = Annotated[str, AfterValidator(_known_or_temperature)]


class Compensation(BaseModel):
    """Removes the apparent strain that temperature causes.

    Attributes
    ----------
    gauges
        Those that it applies to; all, if empty.
    dummy
        The channel of an unloaded gauge on the same material. Its reading is subtracted.
    temperature
        The channel of a thermometer. `coefficient` is then the apparent strain in µε per kelvin,
        or a list for the first, second and further powers of the rise above `reference` (°C).
        The reference defaults to the temperature in the tare window.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    gauges: list[str] = []
    dummy: str | None = None
    temperature: str | None = None
    coefficient: float | Annotated[list[float], Field(min_length=1)] | None = None
    reference: float | None = None

    @model_validator(mode="after")
    def _one_method(self) -> Self:
        if (self.dummy is None) == (self.temperature is None):
            raise ValueError("give either dummy or temperature, each the name of a channel")
        if (self.temperature is None) != (self.coefficient is None):
            raise ValueError("temperature and coefficient (µε per kelvin) go together")
        return self

    @property
    def channel(self) -> str:
        return self.dummy or self.temperature or ""


class Channels(BaseModel):
    """How the channels of a readings file become gauge strains.

    Attributes
    ----------
    unit
        Of the channels for which the file gives none.
    units
        By gauge or channel, in place of what the file says. A thermometer's goes by its channel.
    channels
        The channel of each gauge whose name is not its channel's. "@9.2" is the point 9.2 m along
        a fibre, "#3" the third column, and "" a gauge that is not wired.
    time, time_unit
        The time column where it is not recognised, and its unit where the file gives none.
    rate
        Readings per second, in place of any time column.
    dates
        Whether 01/02/2024 has the day or the month first.
    decimal
        The decimal mark, where the numbers leave it open.
    sheet
        Of a workbook, where several hold the gauges.
    dead_codes
        Values that the logger writes for no reading, besides the usual ones.
    tare
        Start and end, in seconds from the first row, of a time without load. It reads zero.
    tare_rows
        The same as rows from 0, without the last.
    bragg_factor, wavelengths
        For channels in nm: the relative change of wavelength per strain, for all or by gauge, and
        each unstrained wavelength in nm, which defaults to that in the tare window.
    temperatures
        The columns of thermometers that the baseline may depend on.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    unit: _Unit | None = None
    units: dict[str, _ChannelUnit] = {}
    channels: dict[str, str] = {}
    time: str | None = None
    time_unit: Literal["us", "ms", "s", "min", "h"] | None = None
    rate: PositiveFloat | None = None
    dates: DateOrder | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    dead_codes: list[float] = []
    tare: tuple[float, float] | None = None
    tare_rows: tuple[int, int] | None = None
    bragg_factor: PositiveFloat | dict[str, PositiveFloat] | None = None
    wavelengths: dict[str, PositiveFloat] = {}
    compensation: list[Compensation] = []
    temperatures: list[str] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        window = self.tare or self.tare_rows
        if self.tare and self.tare_rows:
            raise ValueError("give either tare or tare_rows")
        if window and not 0 <= window[0] < window[1]:
            raise ValueError("the tare window is [start, end], with 0 <= start < end")
        if not window and any(c.temperature and c.reference is None for c in self.compensation):
            raise ValueError("compensation by temperature needs a reference (°C) or a tare window")
        return self
