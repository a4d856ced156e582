"""A stand-in for the ``abaqus`` command and its Python modules, solved by the built-in solver."""
