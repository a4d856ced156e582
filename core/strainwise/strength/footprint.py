"""Spread point forces over discs, so that the stress there converges as a mesh is refined."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Sparse, joined, length, mask_of
from ..mechanics.recovery import Sheet
from ..model import Forces, LoadCase, Model

_RINGS, _SPOKES = 4, 12
_OFF_THE_PART = 0.1  # of the diameter


def _disc() -> Floats:
    """Points (n, 2) that stand for equal areas of a disc of diameter one."""
    radii = np.sqrt((np.arange(_RINGS) + 0.5) / _RINGS) / 2
    turns = (np.arange(_SPOKES) + np.arange(_RINGS)[:, None] / 2) / _SPOKES
    points = (radii[:, None] * np.exp(2j * np.pi * turns)).ravel()
    return np.column_stack([points.real, points.imag])


def footprints(model: Model, nodes: Ints, diameter: float) -> Sparse:
    """The share (nodes, all nodes) that each node of the model takes of a force on one of `nodes`.

    The resultant keeps its line of action where the disc reaches over an edge. A force on a node
    off the part's surface, such as a reference point, stays on that node.
    """
    shares = sparse.eye_array(model.node_count, format="csr")[nodes]
    faces = model.skin(np.arange(model.element_count))
    outer = np.flatnonzero(np.isin(nodes, model.nodes_of(faces)))
    if not diameter or not len(outer):
        return shares
    spread = _on_discs(Sheet(model, faces), model.coordinates[nodes[outer]], diameter)
    select = sparse.eye_array(len(nodes), format="csr")[outer]
    return (shares + select.T @ (spread - shares[outer])).tocsr()


def _on_discs(sheet: Sheet, centres: Floats, diameter: float) -> Sparse:
    plane = sheet.axes(sheet.locate(centres))[:, :2]
    points = centres[:, None] + diameter * np.vstack([[0, 0], _disc()]) @ plane
    found = sheet.locate(points.reshape(-1, 3))
    landed = found.position.reshape(points.shape)
    area = (length(landed - points) <= _OFF_THE_PART * diameter).astype(float)
    area[:, 0] = 1e-6  # the centre alone carries a disc that misses the part
    offsets = (landed - centres[:, None]) @ plane.swapaxes(1, 2) / diameter
    basis = np.pad(offsets, ((0, 0), (0, 0), (1, 0)), constant_values=1)
    moments = (basis * area[..., None]).swapaxes(1, 2) @ basis
    weights = (area * (basis @ np.linalg.pinv(moments)[:, 0, :, None])[..., 0]).ravel()
    rows, columns, values = [], [], []
    for index, which, facets, natural in found.by_group(sheet.groups):
        group = sheet.groups[index]
        rows.append(np.repeat(which // points.shape[1], group.nodes.shape[1]))
        columns.append(group.nodes[facets])
        values.append(weights[which, None] * group.shape.functions(natural))
    shape = (len(centres), sheet.model.node_count)
    return sparse.csr_array((joined(values, float), (joined(rows), joined(columns))), shape)


def with_footprints(model: Model, case: LoadCase, diameter: float) -> LoadCase:
    """The case with its point forces spread: those that share no element with another force."""
    forces = case.forces.vector(model.node_count).reshape(-1, 6)
    loaded = mask_of(np.flatnonzero(forces[:, :3].any(axis=1)), model.node_count)
    for block in model.blocks:
        on_element = forces[block.nodes, :3].any(axis=2)
        loaded[block.nodes[on_element.sum(axis=1) > 1]] = False
    nodes = np.flatnonzero(loaded)
    if not len(nodes):
        return case
    points = forces[nodes, :3]
    forces[nodes, :3] = 0
    forces[:, :3] += footprints(model, nodes, diameter).T @ points
    return replace(case, forces=Forces.from_vector(forces.ravel()))
