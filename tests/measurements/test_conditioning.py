"""Tare, temperature and Bragg gratings, on readings made from known strains."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError

from strainwise.errors import InputError
from strainwise.measurements import Channels, streams

TIME = np.arange(40.0)
STRAIN = np.outer(np.maximum(TIME - 10, 0), [20, -7])
HEAT = 22 + 0.3 * np.maximum(TIME - 5, 0)


def table(header, *columns):
    rows = np.column_stack([100 + TIME, *columns])
    return f"t [s],{header}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("block", [50, 1 << 20])
@pytest.mark.parametrize("window", [{"tare": (2, 6)}, {"tare_rows": (2, 6)}])
def test_tare_zeroes_every_row_from_the_first(logged, monkeypatch, block, window):
    monkeypatch.setattr(streams, "_BLOCK", block)
    wobble = np.zeros((40, 1))
    wobble[1:7, 0] = [50, 1, -1, 2, -2, 50]
    strains, _ = logged(table("A [ue],B [ue]", STRAIN + wobble + [300, -80]), **window)
    assert_allclose(strains, STRAIN + wobble, atol=1e-9)


def test_a_dummy_gauge_takes_out_the_heat(logged):
    heated = STRAIN + np.outer(11 * HEAT, [1, 0])
    text = table("A [ue],B [ue],Dummy [mm/m]", heated, 0.011 * HEAT + 0.4)
    strains, _ = logged(text, tare=(0, 4), compensation=[{"dummy": "dummy", "gauges": ["a"]}])
    assert_allclose(strains, STRAIN, atol=1e-9)


@pytest.mark.parametrize("tare", [None, (0, 4)])
def test_a_thermometer_with_the_gauge_makers_curve(logged, tare):
    apparent = 3 * (HEAT - 20) - 0.1 * (HEAT - 20) ** 2
    text = table("A [ue],B [ue],Air [°F]", STRAIN + apparent[:, None], 32 + 1.8 * HEAT)
    curve = {"temperature": "Air", "coefficient": [3, -0.1], "reference": 20}
    assert_allclose(logged(text, tare=tare, compensation=[curve])[0], STRAIN, atol=1e-9)


def test_bragg_gratings(logged):
    rest = np.array([1530.0, 1550.0, 1570.0])
    stretch = 0.78e-6 * np.c_[STRAIN, 0 * TIME]
    header = "A [nm],B [nm],Free [nm]"
    given = {"A": 1530, "B": 1550}
    strains, _ = logged(table(header, rest * (1 + stretch)), bragg_factor=0.78, wavelengths=given)
    assert_allclose(strains, STRAIN, atol=1e-6)
    warm = table(header, rest * (1 + stretch + 6.5e-6 * (HEAT[:, None] - 22)))
    strains, _ = logged(warm, bragg_factor=0.78, tare=(0, 4), compensation=[{"dummy": "Free"}])
    assert_allclose(strains, STRAIN, atol=1e-6)
    with pytest.raises(InputError, match="bragg_factor"):
        logged(warm, tare=(0, 4))


def test_what_cannot_be_conditioned_is_refused(logged):
    with pytest.raises(InputError, match="does not end within the 40 rows"):
        logged(table("A [ue],B [ue]", STRAIN), tare=(0, 60))
    with pytest.raises(InputError, match="no time column"):
        logged("A [ue],B [ue]\n1,2\n", tare=(0, 1))
    with pytest.raises(InputError, match="not in °C"):
        heat = {"temperature": "Air", "coefficient": 3, "reference": 20}
        logged(table("A [ue],B [ue],Air", STRAIN, HEAT), compensation=[heat])
    with pytest.raises(ValidationError, match="needs a reference"):
        Channels(compensation=[{"temperature": "Air", "coefficient": 3}])
