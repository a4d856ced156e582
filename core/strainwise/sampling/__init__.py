"""Healthy readings, simulated test rigs, and the paper's synthetic damage."""

from .envelope import Envelope, RovingForce, ScaledCase
from .histories import HISTORIES, History, LoadRanges, check_history
from .noise import Noise, disturbed
from .response import LoadModes, Response, Tolerances, healthy_response, load_modes
from .rig import IMPERFECTIONS, Rig, RigRecord, imperfection_set
from .sources import EnvelopeSource, Fields, HealthySource, Instrumented, VariationSource
from .synthetic import SPLITS, Sampler, Samples, SyntheticDamage

__all__ = [
    "HISTORIES",
    "IMPERFECTIONS",
    "SPLITS",
    "Envelope",
    "EnvelopeSource",
    "Fields",
    "HealthySource",
    "History",
    "Instrumented",
    "LoadModes",
    "LoadRanges",
    "Noise",
    "Response",
    "Rig",
    "RigRecord",
    "RovingForce",
    "Sampler",
    "Samples",
    "ScaledCase",
    "SyntheticDamage",
    "Tolerances",
    "VariationSource",
    "check_history",
    "disturbed",
    "healthy_response",
    "imperfection_set",
    "load_modes",
]
