"""Work that is shared out among the cores."""

import numpy as np
import pytest

from decks import STEEL, box
from strainwise.errors import InputError
from strainwise.solver.builtin.assembly import assemble
from strainwise.threads import mapped, meanwhile


def test_the_stiffness_does_not_depend_on_the_threads(read, monkeypatch):
    bar = box("C3D20R", (12, 6, 3), (50, 20, 5), jitter=0.2)
    model, matrices = read(bar.text() + bar.section() + STEEL), []
    for count in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", count)
        matrices.append(assemble(model).toarray())
    assert np.array_equal(*matrices)


@pytest.mark.parametrize("count", ["1", "3"])
def test_results_keep_their_order_and_errors_reach_the_caller(monkeypatch, count):
    def refuse(*_):
        raise InputError("refused")

    monkeypatch.setenv("OMP_NUM_THREADS", count)
    with meanwhile(lambda: mapped(str, range(12))) as result:
        assert result() == list(map(str, range(12)))
    with pytest.raises(InputError), meanwhile(lambda: mapped(refuse, range(4))) as result:
        result()
