import numpy as np
import pytest

from decks import SOLIDS, box
from strainwise.model.locate import locate


@pytest.mark.parametrize("kind", SOLIDS)
def test_points_inside_distorted_solids_are_found_again(read, kind):
    model = read(box(kind, (3, 3, 2), (9, 6, 2), jitter=0.2).text())
    (block,), points = model.blocks, np.random.default_rng(0).uniform(0, [9, 6, 2], (50, 3))
    found = locate(model.coordinates, [block], points, reach=1e-6)
    cells = model.coordinates[block.nodes[found.row]]
    assert np.all(found.group == 0)
    assert (block.shape.functions(found.natural)[:, None] @ cells)[:, 0] == pytest.approx(points)


def test_points_outside_get_the_nearest_one_within_reach(read):
    model = read(box("S4R", (3, 2), (9, 6)).text())
    points = np.array([[4.0, 1, 2], [12, 2, 4], [40, 0, 0]])
    found = locate(model.coordinates, model.blocks, points, reach=6)
    assert found.group.tolist() == [0, 0, -1]
    assert found.position[:2] == pytest.approx(np.array([[4, 1, 0], [9, 2, 0]]))
    assert found.distance[:2] == pytest.approx([2, 5])
