"""Healthy readings, and the paper's synthetic damage."""

from .envelope import Envelope, RovingForce, ScaledCase
from .response import LoadModes, Response, Tolerances, healthy_response, load_modes
from .sources import EnvelopeSource, Fields, HealthySource, Instrumented, VariationSource

__all__ = [
    "Envelope",
    "EnvelopeSource",
    "Fields",
    "HealthySource",
    "Instrumented",
    "LoadModes",
    "Response",
    "RovingForce",
    "ScaledCase",
    "Tolerances",
    "VariationSource",
    "healthy_response",
    "load_modes",
]
