"""Stand-ins for Abaqus, MAPDL and DPF that solve with the built-in solver."""
