"""Failure criteria against closed forms and against DPF Composites."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strainwise.examples.panel_deck import BASE
from strainwise.model import Material, Ply, ShellSection, Strengths
from strainwise.model.strengths import limits
from strainwise.strength import Criteria, laminate_constants

UD = Material.from_constants("UD", [121e3, 8600, 8600], [0.27, 0.27, 0.4], [4700, 4700, 3100])
XT, XC, YT, YC, S, ST = 2231, 1082, 29, 100, 60, 32
LIMITS = Strengths(
    limits([XT, YT, YT], [XC, YC, YC], [S, S, ST]),
    limits([0.0167, 0.0032, 0.0032], [0.0108, 0.0192, 0.0192], [0.012, 0.012, 0.011]),
)
NAMES = ["max-stress", "max-strain", "tsai-wu", "hashin", "core-shear", "von-mises"]
stresses = st.lists(st.floats(-1, 1), min_size=6, max_size=6).map(
    lambda values: np.array(values) * [1500, 60, 60, 60, 60, 30]
)


def isf(name, stress, **options):
    return float(Criteria.of(UD, LIMITS, [name], **options).isf(np.array(stress, dtype=float)))


@pytest.mark.parametrize(
    ("angle", "table"), [(0, (50600, 0.249, 14800)), (45, (41200, 0.388, 20300))]
)
def test_the_papers_laminate_constants(angle, table):
    woven = Material.from_constants(
        "", [64700, 64700, 7171], [0.04, 0.34, 0.34], [4000, 2662, 2662]
    )
    found = laminate_constants(ShellSection(tuple(Ply(0.23, woven, a) for a in BASE), 0.3), angle)
    assert (found.ex, found.nu_xy, found.g_xy) == pytest.approx(table, rel=0.005)
    assert found.ey == pytest.approx(found.ex)


@pytest.mark.parametrize("name", ["max-stress", "tsai-wu", "hashin"])
@pytest.mark.parametrize(
    ("axis", "limit"), [(0, XT), (0, -XC), (1, YT), (1, -YC), (3, S), (5, -ST)]
)
def test_half_of_a_single_limit(name, axis, limit):
    assert isf(name, np.eye(6)[axis] * limit / 2) == pytest.approx(0.5)


@given(stresses)
def test_tsai_wu_is_the_inverse_strength_ratio(stress):
    s1, s2, s12 = stress[[0, 1, 3]]
    factor = isf("tsai-wu", [s1, s2, 0, s12, 0, 0])
    if factor > 1e-6:
        s1, s2, s12 = s1 / factor, s2 / factor, s12 / factor
        index = (
            s1 * (1 / XT - 1 / XC) + s2 * (1 / YT - 1 / YC) + s1**2 / (XT * XC) + s2**2 / (YT * YC)
        )
        index += (s12 / S) ** 2 - s1 * s2 / np.sqrt(XT * XC * YT * YC)
        assert index == pytest.approx(1)


def test_hashin_in_plane_stress():
    assert isf("hashin", [2000, -1, 0, 20, 0, 0]) == pytest.approx(np.hypot(2000 / XT, 20 / S))
    assert isf("hashin", [-100, 20, 0, 30, 0, 0]) == pytest.approx(np.hypot(20 / YT, 30 / S))
    s2, s12 = np.array([-70, 30]) / isf("hashin", [-100, -70, 0, 30, 0, 0])
    assert (s2 / 2 / ST) ** 2 + ((YC / 2 / ST) ** 2 - 1) * s2 / YC + (
        s12 / S
    ) ** 2 == pytest.approx(1)


def test_von_mises_and_max_strain():
    assert isf("von-mises", [100, 0, 0, 50, 0, 0]) == pytest.approx(
        np.sqrt(100**2 + 3 * 50**2) / XT
    )
    squeezed = [0, -100, 0, 0, 0, 0]
    assert isf("max-strain", squeezed, shell=True) == pytest.approx(100 / 8600 / 0.0192)
    assert isf("max-strain", squeezed) == pytest.approx(0.4 * 100 / 8600 / 0.0032)


@given(st.sampled_from(NAMES), stresses, stresses, st.floats(0, 10))
def test_proportional_and_bounded(name, first, second, factor):
    criteria = Criteria.of(UD, LIMITS, [name])
    assert criteria.isf(factor * first) == pytest.approx(factor * criteria.isf(first), abs=1e-6)
    assert criteria.isf(first + second) <= criteria.bound(first) + criteria.bound(second) + 1e-6


def corner_values(path, columns):
    """Every plain single-precision record of a result file as (faces, 4 corners, 6 components)."""
    words = np.fromfile(path, dtype="<i4")
    for flag in np.flatnonzero(words == 0x40000000):
        size = words[flag - 1]
        if 0 < size < 1000 and size % (4 * columns) == 0 and words[flag + size + 1] == size:
            values = words[flag + 1 : flag + 1 + size].view("<f4").astype(float)
            yield values.reshape(-1, 4, columns)[..., [0, 1, 2, 3, 5, 4]]


@pytest.mark.parametrize("material", ["Epoxy Carbon Woven (230 GPa) Wet", "Honeycomb"])
def test_against_dpf_composites(shared, material):
    """The reference lists mean strains, but the failure value of the worst corner, so the corners
    are read from the result file. The limits are those of the same library materials in the
    composite-assembly and flat-plate decks. Its unidirectional ply is judged by Puck's criterion,
    which strainwise lacks."""
    folder = shared / "real-files/ansys/layered-solid"
    reference = json.loads((folder / "ref_110.txt").read_text())
    results, core = reference["results"], material == "Honeycomb"
    kind, letter, columns = ("stresses", "s", 6) if core else ("strains", "e", 7)
    means = np.transpose([results[kind][letter + c] for c in ("1", "2", "3", "12", "13", "23")])
    corners = np.concatenate(list(corner_values(folder / "file.rst", columns)))
    woven = Material.from_constants("", [59160, 59160, 7500], [0.04, 0.3, 0.3], [3300, 2700, 2700])
    strengths = Strengths(
        limits(shear=[None, 2.24e6, 1.21e6]),
        limits([0.0092, 0.0092, 0.0078], [0.0084, 0.0084, 0.011], [0.02, 0.015, 0.015]),
    )
    criteria = Criteria.of(woven, strengths, ["core-shear" if core else "max-strain"])
    plies = [ply["material"] for ply in reference["layup"]["analysis_plies"]]
    for face in np.flatnonzero(np.repeat(plies, 2) == material):
        own = corners[np.abs(corners.mean(axis=1) - means[face]).sum(axis=1).argmin()]
        values = criteria.by_mode(own if core else own @ woven.stiffness).max(axis=1)
        expected = results["failures"]
        assert values.max() == pytest.approx(expected["inverse_reserve_factor"][face], rel=1e-6)
        assert (
            core or criteria.modes[values.argmax()].name[-2:] == expected["failure_modes"][face][1:]
        )
