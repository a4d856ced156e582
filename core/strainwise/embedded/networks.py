"""The papers' networks in C and as ONNX."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .. import __version__, learning, tracking
from ..arrays import Floats
from ..errors import InputError
from .source import Bundle, Header

_OPERATORS = {"tanh": "Tanh", "relu": "Relu", "logistic": "Sigmoid"}
_OPSET, _IR_VERSION = 13, 7  # old enough for any runtime of the last years


@dataclass(frozen=True, eq=False)
class Layers:
    """Each layer is ``activation(values @ weights + biases)``; `predict` is the original."""

    name: str
    weights: Sequence[Floats]
    biases: Sequence[Floats]
    hidden: str
    last: str
    predict: Callable[[Floats], Floats]

    @classmethod
    def of_isf(cls, network: tracking.Network) -> Layers:
        weights = network.weights.T, network.output[:, None]
        biases = network.biases, np.array([network.offset])
        return cls(
            "isf", weights, biases, "tanh", "relu", lambda r: np.maximum(network.predict(r), 0)
        )

    @classmethod
    def of_classifier(cls, network: learning.Network) -> Layers:
        """The scaling of the readings goes into the first layer."""
        first = network.weights[0] / network.scale[:, None]
        weights = first, *network.weights[1:]
        biases = network.biases[0] - network.mean @ first, *network.biases[1:]
        return cls("damage", weights, biases, network.activation, "logistic", network.probability)


def add_networks(bundle: Bundle, networks: Sequence[Layers], readings: Floats) -> None:
    """Add the networks in C, with `readings` as their test vectors."""
    tables, widest = Header(), max(len(biases) for each in networks for biases in each.biases)
    tables.define(WIDEST=widest)
    bundle.vectors.define(NETWORK_ROWS=len(readings))
    bundle.vectors.tables("double", network_readings=readings)
    for each in networks:
        units = [np.vstack(pair).T.ravel() for pair in zip(each.weights, each.biases, strict=True)]
        name, macro = each.name, each.name.upper()
        tables.define(
            **{f"{macro}_HIDDEN": each.hidden.upper(), f"{macro}_LAST": each.last.upper()}
        )
        tables.tables("int", **{f"{name}_widths": [*map(len, each.biases), 0]})
        tables.tables("double", **{f"{name}_weights": np.concatenate(units)})
        bundle.public.define(**{f"SW_HAS_{macro}_NETWORK": 1})
        bundle.vectors.tables("double", **{f"{name}_expected": each.predict(readings)})
    bundle.add("networks", tables, 16 * widest)


def as_onnx(network: Layers, gauges: Sequence[str]) -> bytes:
    """A model from "readings" (n, gauges) in microstrain to one column, in single precision."""
    try:
        from onnx import TensorProto, helper, numpy_helper
    except ImportError:
        raise InputError(
            "ONNX export needs the onnx package: pip install 'strainwise[onnx]'."
        ) from None
    nodes, tensors, values = [], [], "readings"
    for layer, pair in enumerate(zip(network.weights, network.biases, strict=True), 1):
        names, last = [f"weights_{layer}", f"biases_{layer}"], layer == len(network.weights)
        tensors += [
            numpy_helper.from_array(a.astype(np.float32), n)
            for a, n in zip(pair, names, strict=True)
        ]
        nodes.append(helper.make_node("Gemm", [values, *names], [f"sums_{layer}"]))
        values, operator = (
            (network.name, network.last) if last else (f"values_{layer}", network.hidden)
        )
        nodes.append(helper.make_node(_OPERATORS[operator], [f"sums_{layer}"], [values]))
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", width])]
        for name, width in (("readings", len(gauges)), (network.name, 1))
    )
    model = helper.make_model(
        helper.make_graph(nodes, network.name, inputs, outputs, tensors),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="strainwise",
        producer_version=__version__,
    )
    helper.set_model_props(model, {"gauges": json.dumps(list(gauges)), "unit": "microstrain"})
    return model.SerializeToString()
