import numpy as np
import pytest

from strainwise.model import Block, Model, with_directors
from strainwise.model.shapes import QUAD4


def directors(points, cells):
    block = Block("S4R", QUAD4, np.array(cells), np.arange(len(cells)) + 1, None)
    return with_directors(Model.from_mesh(np.array(points, float), [block])).blocks[0].directors


@pytest.mark.parametrize("dent", [0, 1e-12, -1e-12])
def test_a_straight_corner_takes_the_normal_of_its_element(dent):
    found = directors([[0, 0, 0], [1, dent, dent], [2, 0, 0], [1, 1, 0]], [[0, 1, 2, 3]])
    assert found[0] == pytest.approx(np.tile([0, 0, 1], (4, 1)), abs=1e-9)


@pytest.mark.parametrize(("degrees", "shared"), [(10, 5), (90, 0)])
def test_normals_are_shared_over_a_gentle_bend_but_not_over_a_fold(degrees, shared):
    x, z = 1 + np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    points = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [x, 0, z], [x, 1, z]]
    normal = directors(points, [[0, 1, 2, 3], [1, 4, 5, 2]])[0, 1]
    assert np.degrees(np.arctan2(-normal[0], normal[2])) == pytest.approx(shared)
