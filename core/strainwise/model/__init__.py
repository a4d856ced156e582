"""The solver-independent finite-element model."""

from .constraints import Constraint, Coupling, Equations, Surface, Tie
from .directors import with_directors
from .elements import BOTTOM, FIRST_EDGE, TOP, Block, Faces, Facets, Formulation, Section
from .kinematics import Kinematics, kinematics
from .layers import LayeredSection
from .loads import BodyForce, Forces, LoadCase, Pressure, Supports, Unsupported, node_dofs
from .materials import Material
from .model import Model
from .orientation import Orientation
from .readers import read_model
from .sections import Ply, ShellSection, SolidSection
from .strengths import Strengths

__all__ = [
    "BOTTOM",
    "FIRST_EDGE",
    "TOP",
    "Block",
    "BodyForce",
    "Constraint",
    "Coupling",
    "Equations",
    "Faces",
    "Facets",
    "Forces",
    "Formulation",
    "Kinematics",
    "LayeredSection",
    "LoadCase",
    "Material",
    "Model",
    "Orientation",
    "Ply",
    "Pressure",
    "Section",
    "ShellSection",
    "SolidSection",
    "Strengths",
    "Supports",
    "Surface",
    "Tie",
    "Unsupported",
    "kinematics",
    "node_dofs",
    "read_model",
    "with_directors",
]
