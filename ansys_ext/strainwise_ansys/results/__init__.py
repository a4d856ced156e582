"""Read what MAPDL has written."""
