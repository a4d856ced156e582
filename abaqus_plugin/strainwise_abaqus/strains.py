"""Ask Abaqus for the strains that make up each gauge's reading.

A shell gives them at its outer section points. A solid has no integration point on its surface,
so the gauged faces get membranes of negligible stiffness, which strain as the surface does.
"""

from dataclasses import dataclass, field

import numpy as np

from strainwise.arrays import Ints, groups
from strainwise.gauges import MountedGauges
from strainwise.gauges.mounting import Samples
from strainwise.model import Facets

from .deck.body import Body
from .deck.mesh import element_lines
from .deck.text import real, wrapped

OUTPUT = ("*OUTPUT, FIELD", "*ELEMENT OUTPUT, ELSET=SW-GAUGED, DIRECTIONS=YES", "E")
MEMBRANES = {"triangle": "M3D3", "quad": "M3D4R", "triangle6": "M3D6", "quad8": "M3D8R"}
# Abaqus's number for each point of a facet's rule; 0 stands for the mean of its points.
_POINTS = {"triangle": [0], "quad": [0], "triangle6": [1, 2, 3], "quad8": [1, 3, 2, 4]}
_SOFT = 1e-6  # the membranes' modulus and thickness, relative to the solid's and the model's size


@dataclass(eq=False)
class Probes:
    """The `lines` to add to a flat body, and the `terms` for the ODB reader."""

    body: Body
    lines: list[str] = field(default_factory=list)
    terms: list[list[float]] = field(default_factory=list)
    _membranes: int = 0

    @classmethod
    def of(cls, body: Body, gauges: MountedGauges) -> "Probes":
        probes = cls(body)
        for samples in gauges.samples:
            probes._add(gauges, samples)
        labels = sorted({int(term[1]) for term in probes.terms})
        probes.lines += ["*ELSET, ELSET=SW-GAUGED", *wrapped(labels)]
        return probes

    def _add(self, gauges: MountedGauges, samples: Samples) -> None:
        alike = groups(samples.faces.keys)
        labels, points = np.zeros((2, len(samples.faces)), dtype=np.int64)
        for facets in self.body.model.facets(samples.faces[np.array([own[0] for own in alike])]):
            places = np.array([alike[place] for place in facets.places])
            labels[places], points[places] = (
                self._labels(facets)[:, None],
                _POINTS[facets.shape.name],
            )
        for row, gauge in enumerate(samples.gauges.tolist()):
            weights = samples.weights[[row]].toarray().reshape(-1, 3)
            for sample in np.flatnonzero(weights.any(axis=1)):
                (along, across, shear), axes = weights[sample], samples.axes[sample]
                tensor = axes[:2].T @ np.array([[along, shear], [shear, across]]) @ axes[:2]
                face = 1 if axes[2] @ gauges.axes[gauge, 2] > 0 else -1
                place = [gauge, int(labels[sample]), int(points[sample]), face]
                self.terms.append([*place, *tensor.round(12).ravel().tolist()])

    def _labels(self, facets: Facets) -> Ints:
        """The elements that report the facets' strain."""
        body, section = self.body, facets.block.section
        if facets.block.is_shell:
            return body.elements.labels[facets.elements]
        assert section is not None
        labels = body.elements.labels.max() + 1 + self._membranes + np.arange(len(facets.elements))
        self._membranes += len(labels)
        name = f"SW-SURFACE-{self._membranes}"
        softest = min(1 / np.diag(material.compliance).max() for material in section.materials)
        self.lines += [
            *element_lines(
                MEMBRANES[facets.shape.name], name, labels, body.nodes.labels[facets.nodes]
            ),
            f"*MEMBRANE SECTION, ELSET={name}, MATERIAL={name}",
            real(_SOFT * body.model.extent),
            f"*MATERIAL, NAME={name}",
            "*ELASTIC",
            f"{real(_SOFT * softest)}, 0.",
        ]
        return labels
