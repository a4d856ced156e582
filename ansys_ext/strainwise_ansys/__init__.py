"""ANSYS models and the MAPDL solver for strainwise."""
