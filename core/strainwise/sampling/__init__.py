"""Healthy readings, and the paper's synthetic damage."""

from .envelope import Envelope, RovingForce, ScaledCase
from .noise import Noise, disturbed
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
    "Noise",
    "Response",
    "RovingForce",
    "Sampler",
    "Samples",
    "ScaledCase",
    "SyntheticDamage",
    "Tolerances",
    "VariationSource",
    "disturbed",
    "healthy_response",
    "load_modes",
]
