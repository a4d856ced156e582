"""The monitor for a device: C99 without heap use, and the networks as ONNX."""
