"""Strains and stresses ply by ply."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Floats, Ints
from ...mechanics import shell_strains, solid_strains
from ...model import LoadCase, Model, ShellSection
from ...model.materials import IN_PLANE, TRANSVERSE
from ...model.sections import strain_rotation
from ..protocol import PlyResults

_ELEMENTS_AT_ONCE = 20_000


def ply_results(
    model: Model, cases: Sequence[LoadCase], displacements: Floats, elements: Ints
) -> Iterator[PlyResults]:
    """Results at element centres, as the mean over the points where strains are most accurate."""
    rises = [np.zeros(model.node_count) if c.temperature is None else c.temperature for c in cases]
    temperature = np.array(rises)
    for start in range(0, len(elements), _ELEMENTS_AT_ONCE):
        chosen = elements[start : start + _ELEMENTS_AT_ONCE]
        for block, places in model.pieces(chosen):
            points = block.shape.rule(block.shape.order).points
            operator = shell_strains if block.is_shell else solid_strains
            rows = operator(block, model.coordinates[block.nodes], points).mean(axis=1)
            motion = displacements[:, block.nodes, : block.dofs_per_node]
            strain = np.einsum("msn,cmn->cms", rows, motion.reshape(len(cases), len(block), -1))
            rise = temperature[:, block.nodes].mean(axis=2)[..., None]
            if isinstance(block.section, ShellSection):
                yield PlyResults(chosen[places], *_through_plies(block.section, strain, rise))
            else:
                assert block.section is not None
                strain = strain - rise * block.section.material.expansion
                strain = np.repeat(strain[:, :, None, None], 2, axis=3)
                yield PlyResults(chosen[places], strain, strain @ block.section.stiffness)


def _through_plies(section: ShellSection, strain: Floats, rise: Floats) -> tuple[Floats, Floats]:
    stress = np.zeros((*strain.shape[:2], len(section.plies), 2, 6))
    shear_force = strain[..., 6:] @ section.stiffness[6:, 6:]
    shear_stress = section.shear_profile(np.array([-1.0, 1.0]))
    for index, ply in enumerate(section.plies):
        for side, height in enumerate(section.heights[index : index + 2]):
            own = (strain[..., :3] + height * strain[..., 3:6]) @ strain_rotation(ply.angle).T
            own = own - rise * ply.material.expansion[IN_PLANE]
            stress[:, :, index, side, IN_PLANE] = own @ ply.own_stiffness
            stress[:, :, index, side, TRANSVERSE] = (
                shear_force @ (ply.turn @ shear_stress[index, side]).T
            )
    compliance = np.array([material.compliance for material in section.materials])
    return stress @ compliance, stress
