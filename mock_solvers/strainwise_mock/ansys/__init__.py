"""A stand-in for MAPDL and DPF. It interprets APDL and solves with the built-in solver."""
