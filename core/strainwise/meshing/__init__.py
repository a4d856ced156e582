"""Edit a mesh: keep a part of it, or refine it locally."""

from .extraction import Extraction, extract, untied
from .refinement import Refinement, refine
from .subdivision import SizeField

__all__ = ["Extraction", "Refinement", "SizeField", "extract", "refine", "untied"]
