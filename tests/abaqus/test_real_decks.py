"""Decks that others wrote, most of them with Abaqus/CAE."""

import re

import numpy as np
import pytest

from decks import in_calculix, solve
from strainwise.errors import InputError
from strainwise.model import read_model
from strainwise.solver import get_solver

# Nodes, elements, and what the built-in solver names when it refuses the deck.
DECKS = {
    "cylinder-tie-transform": (4085, 1830, "TYPE=C3D20E"),
    "fil-discontinuous-numbering-2d": (6, 2, "TYPE=CPS4"),
    "fil-hex-c3d8": (8, 1, None),
    "fil-quad-cps4r": (4, 1, "TYPE=CPS4R"),
    "generate-sets": (25, 16, "TYPE=CPS4R"),
    "independent-mesh": (176, 90, "without a section"),
    "input-error": (2100, 1800, "TYPE=WARPF2D4"),
    "load-cases": (9881, 5256, "under-constrained"),  # Abaqus drops one unused node
    "mtx-beam-internal-nodes": (2, 1, "TYPE=B33"),
    "mtx-block-c3d10": (257, 122, "MATRIX GENERATE"),
    "mtx-block-c3d20r": (171, 20, "MATRIX GENERATE"),
    "mtx-block-c3d4": (214, 767, "MATRIX GENERATE"),
    "mtx-block-c3d8": (176, 90, "MATRIX GENERATE"),
    "mtx-rotor-c3d8": (115, 48, "MATRIX GENERATE"),
    "orientation-cube": (1331, 1000, None),
    "orientation-discrete": (3003, 400, "under-constrained"),
    "part-composite-layup": (1510, 706, "'larc_cfrp' is not defined"),
    "part-s4r-rib": (1155, 1088, "'aluminum' is not defined"),
    "sandwich-completed": (9100, 6440, "CONTACT PAIR"),
    "sandwich-failed": (9280, 6568, "CONTACT PAIR"),
    "sandwich-killed": (9160, 6488, "CONTACT PAIR"),
    "shell-coupling": (369, 54, None),
    "shell-mpc": (561, 256, None),
    "shell-s4r-le5": (119, 24, None),
    "two-instances": (352, 180, "without a section"),
    "utf8-bom": (200, 559, None),
}


@pytest.fixture
def deck(shared):
    return lambda name: next((shared / "real-files/abaqus" / name).glob("*.inp"))


@pytest.mark.parametrize("name", DECKS)
def test_read_in_full_and_solved_or_refused_by_name(deck, name):
    nodes, elements, refusal = DECKS[name]
    model = read_model(deck(name))
    assert (model.node_count, model.element_count + sum(model.foreign.values())) == (
        nodes,
        elements,
    )
    if refusal:
        with pytest.raises(InputError, match=refusal):
            get_solver().solve(model, model.steps)
    else:
        assert np.isfinite(get_solver().solve(model, model.steps).displacements).all()


@pytest.mark.parametrize("name", ["sandwich-completed", "sandwich-failed", "sandwich-killed"])
def test_the_expected_counts_are_those_that_abaqus_printed(deck, name):
    printed = deck(name).with_suffix(".dat").read_text(errors="replace")
    counts = dict(re.findall(r"NUMBER OF (\w+) DEFINED BY THE USER\D*(\d+)", printed))
    assert (int(counts["NODES"]), int(counts["ELEMENTS"])) == DECKS[name][:2]


def test_an_incomplete_deck_names_the_missing_file(deck):
    with pytest.raises(InputError, match=r"line 3 .*inc_part_rib4.inp' is missing"):
        read_model(deck("submodel-includes-partial"))


def test_the_coarse_raasch_hook_is_near_its_reference(deck):
    model = read_model(deck("shell-coupling"))
    assert solve(model)[model.node_set("TIP"), 2].mean() == pytest.approx(5.02, rel=0.05)


def test_the_irregular_barrel_vault_is_near_its_reference(deck):
    """Scordelis and Lo's roof in inches, on 256 triangles."""
    sag = -solve(read_model(deck("shell-mpc")))[:, 0].min()
    assert sag == pytest.approx(12 * 0.3024, rel=0.1)


def test_the_mecway_deck_agrees_with_calculix(deck, ccx, tmp_path):
    model, text = read_model(deck("utf8-bom")), deck("utf8-bom").read_text("utf-8-sig")
    text = text.replace("*NODE\n", "*NODE, NSET=EVERY\n")
    text = text.replace("*END STEP", "*NODE PRINT, NSET=EVERY\nU\n*END STEP")
    (tmp_path / "deck.inp").write_text(text, "utf-8")
    theirs = in_calculix(ccx, tmp_path)
    assert np.abs(solve(model)[:, :3] - theirs).max() < 1e-4 * np.abs(theirs).max()
