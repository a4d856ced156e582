"""The core's side of the Abaqus/CAE plug-in, which starts it as ``python -m`` for each action."""
