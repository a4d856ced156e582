"""The damage paper's classifier. `Network` runs it; `classifier` trains it with scikit-learn."""

from .network import Network, majority

__all__ = ["Network", "majority"]
