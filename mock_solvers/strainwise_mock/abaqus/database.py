"""Write the mock's output database: an .npz file, which the stand-in ``odbAccess`` opens."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from strainwise.arrays import Floats, Ints, groups
from strainwise.model import LoadCase, Model, kinematics
from strainwise.solver import Results

RELEASE = 2024


class FieldBlock(NamedTuple):
    """One instance's and section point's `values` (frames, rows, components) of a field."""

    instance: str
    components: tuple[str, ...]
    labels: Ints
    values: Floats
    points: Ints | None = None
    axes: Floats | None = None
    section_point: int = 0


class Database:
    """Names are upper-cased, rows are reversed, and precision is single unless `double`."""

    def __init__(self, model: Model, double: bool) -> None:
        self._model, self._type = model, np.float64 if double else np.float32
        self._steps: list[dict[str, object]] = []
        self._arrays: dict[str, np.ndarray] = {}

    def nodal_fields(
        self, variables: set[str], cases: Sequence[LoadCase], results: Results
    ) -> dict[str, list[FieldBlock]]:
        """U brings UR with it, and RF brings RM, for the nodes that have rotations."""
        model = self._model
        forces = [
            case.supports.rows(model.node_count).T @ reactions
            for case, reactions in zip(cases, results.reactions, strict=True)
        ]
        active = kinematics(model).active.reshape(-1, 6)
        fields = {}
        for names, values in ((("U", "UR"), results.displacements), (("RF", "RM"), forces)):
            parts = np.reshape(values, (len(cases), -1, 2, 3))
            for part, name in enumerate(names if names[0] in variables else ()):
                if len(nodes := np.flatnonzero(active[:, 3 * part :].any(axis=1))):
                    fields[name] = [
                        self._nodal(nodes[own], parts[:, :, part])
                        for own in groups(model.node_instances[nodes])
                    ]
        return fields

    def _nodal(self, nodes: Ints, values: Floats) -> FieldBlock:
        model = self._model
        instance = model.instances[model.node_instances[nodes[0]]]
        return FieldBlock(instance, ("1", "2", "3"), model.node_labels[nodes], values[:, nodes])

    def add_step(self, name: str, cases: list[str], fields: dict[str, list[FieldBlock]]) -> None:
        stored = {key: [self._store(key, block) for block in fields[key]] for key in fields}
        self._steps.append({"name": name, "cases": [c.upper() for c in cases], "fields": stored})

    def _store(self, field: str, block: FieldBlock) -> dict[str, object]:
        arrays = {"labels": block.labels[::-1].astype(np.int32)}
        arrays["data"] = block.values[:, ::-1].astype(self._type)
        if block.points is not None:
            arrays["points"] = block.points[::-1].astype(np.int32)
        if block.axes is not None:
            arrays["axes"] = block.axes[::-1].astype(self._type)
            arrays["quaternions"] = Rotation.from_matrix(arrays["axes"]).inv().as_quat()
        key = f"block{len(self._arrays)}_"
        self._arrays |= {key + name: values for name, values in arrays.items()}
        flat = "" if any(self._model.instances) else "PART-1-1"  # else the assembly's own nodes
        return {
            "key": key,
            "instance": block.instance.upper() or flat,
            "components": [field + component for component in block.components],
            "section_point": block.section_point,
        }

    def save(self, path: Path) -> None:
        index = json.dumps({"release": RELEASE, "steps": self._steps}).encode("ascii")
        with path.open("wb") as file:
            np.savez(file, allow_pickle=False, index=np.frombuffer(index, np.uint8), **self._arrays)
