"""Healthy readings, and the paper's synthetic damage."""

from .envelope import Envelope, RovingForce, ScaledCase
from .response import LoadModes, Response, Tolerances, healthy_response, load_modes
from .sources import EnvelopeSource, Fields, HealthySource, Instrumented, VariationSource
from .synthetic import SPLITS, Sampler, Samples, SyntheticDamage

__all__ = [
    "SPLITS",
    "Envelope",
    "EnvelopeSource",
    "Fields",
    "HealthySource",
    "Instrumented",
    "LoadModes",
    "Response",
    "RovingForce",
    "Sampler",
    "Samples",
    "ScaledCase",
    "SyntheticDamage",
    "Tolerances",
    "VariationSource",
    "healthy_response",
    "load_modes",
]
