"""What the study says about the monitor."""

from dataclasses import dataclass

from ..sampling import Noise, Tolerances


@dataclass(frozen=True)
class Settings:
    """`window` load states make a verdict, or those that `duration` seconds bring."""

    noise: Noise
    tolerances: Tolerances
    window: int = 20
    duration: float = 60.0
    false_alarm_rate: float = 0.01
