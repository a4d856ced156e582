"""A stand-in for Abaqus's symbolic constants, as far as strainwise uses them."""


class SymbolicConstant(object):
    """Equal only to itself, as in Abaqus: never to its name."""

    def __init__(self, name):
        self.name = name

    def __repr__(self):
        return self.name


ON, OFF = True, False

NODAL = SymbolicConstant("NODAL")
INTEGRATION_POINT = SymbolicConstant("INTEGRATION_POINT")
SINGLE_PRECISION = SymbolicConstant("SINGLE_PRECISION")
DOUBLE_PRECISION = SymbolicConstant("DOUBLE_PRECISION")
