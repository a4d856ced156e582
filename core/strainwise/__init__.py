"""Turn a finite-element model and strain gauges into a damage monitor."""

__version__ = "0.1.0"
