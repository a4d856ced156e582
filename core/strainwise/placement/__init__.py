"""Choose where gauges go, and along which direction."""

from .aims import Aim, DamageAim, LoadAim, load_targets, window_loads
from .candidates import Places, Rules, free_places
from .choosing import Choice, choose
from .fibres import sample_fibre
from .responses import DamageResponses, along, damage_responses
from .surfaces import Patch, gauged_patches, named_patches

__all__ = [
    "Aim",
    "Choice",
    "DamageAim",
    "DamageResponses",
    "LoadAim",
    "Patch",
    "Places",
    "Rules",
    "along",
    "choose",
    "damage_responses",
    "free_places",
    "gauged_patches",
    "load_targets",
    "named_patches",
    "sample_fibre",
    "window_loads",
]
