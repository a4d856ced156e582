"""What runs inside Abaqus. Valid in Python 2.7 and 3.10, on the standard library and NumPy."""
