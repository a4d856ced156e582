"""Write ``.inp`` decks: a model flat or as its user wrote it, then strainwise's steps."""

from .flat import write_inp

__all__ = ["write_inp"]
