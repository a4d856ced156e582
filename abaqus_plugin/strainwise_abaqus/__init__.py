"""Abaqus input decks for strainwise."""

from .inp import read_inp

__all__ = ["read_inp"]
