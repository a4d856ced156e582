from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import strainwise
from decks import SHELLS, SOLIDS, STEEL, box, solve, step
from parts import sandwich, sandwich_study, tube, write_study
from strainwise.linalg import pardiso
from strainwise.meshing import refine
from strainwise.model import Supports, node_dofs
from strainwise.reduction import Chain, attach, cut, elements_in_box, fit_eigenvectors, spectrum
from strainwise.sampling import Sampler, SyntheticDamage
from strainwise.solver import get_solver
from strainwise.workflow.reduction import Reduction


@pytest.mark.parametrize("fast", [True, False])
@given(st.integers(0, 1000), st.integers(0, 30))
def test_condense_is_the_schur_complement_in_the_given_order(fast, seed, count):
    rng = np.random.default_rng(seed)
    root = sparse.random_array((30, 30), density=0.1, rng=rng)
    matrix, masters = root @ root.T + sparse.eye_array(30), rng.permutation(30)[:count]
    with pytest.MonkeyPatch.context() as patch:
        if not fast:
            patch.setattr(pardiso, "library", lambda: None)
        condensed = strainwise.condense(matrix, masters)
        stiffness = condensed.stiffness
    assert stiffness @ np.linalg.inv(matrix.toarray())[np.ix_(masters, masters)] == pytest.approx(
        np.eye(count), abs=1e-10
    )


@pytest.mark.parametrize("masters", [[0, 0], [3], [-1], [0.5]])
def test_condense_refuses_bad_masters(masters):
    with pytest.raises(strainwise.InputError, match="masters"):
        strainwise.condense(sparse.eye_array(3), masters)


def test_eigenfit_does_not_depend_on_the_basis_of_repeated_eigenvalues():
    rng = np.random.default_rng(0)
    objective, fits = rng.standard_normal(8), []
    basis = np.linalg.qr(rng.standard_normal((8, 8)))[0]
    for _ in range(2):
        noise = 1e-14 * rng.standard_normal((8, 8))
        stiffness = basis * [0, 0, 1, 1, 1, 2, 3, 3] @ basis.T + noise + noise.T
        fits.append(fit_eigenvectors(spectrum(stiffness, np.zeros(8, dtype=bool)), objective))
    assert fits[0].vectors == pytest.approx(fits[1].vectors, abs=1e-9)
    assert fits[0].fitted(3) == pytest.approx(objective)
    assert np.all(np.diff(fits[0].r_squared) <= 0)


@pytest.mark.parametrize("skins", [(16, 12), (21, 17), (11, 9)])
@pytest.mark.parametrize("route", ["reciprocity", "decks"])
def test_all_eigenvectors_give_the_global_strains(tmp_path, skins, route):
    """The cut meets the support and the ties, and there are a force and pressure inside it."""
    study = sandwich_study(extra=f'[eigenvectors]\ncount = 100000\nroute = "{route}"')
    setup = strainwise.prepare(write_study(tmp_path, sandwich(skins=skins), study))
    whole = strainwise.mount(setup.model, setup.gauges).read(solve(setup.model)[None])[0]
    local = Reduction(setup, setup.objective).source.unit_readings.sum(axis=0)
    assert local == pytest.approx(whole, abs=1e-8 * np.abs(whole).max())


def test_free_edges_and_supports_are_not_driven(tmp_path):
    setup = strainwise.prepare(write_study(tmp_path, sandwich(), sandwich_study()))
    x, y, _ = setup.submodel.model.coordinates[setup.chain.masters // 6].T
    assert np.all(((x == 120) | (y == 20)) & (x > 0))


def test_metres_give_the_same_samples_as_millimetres(tmp_path):
    samples = []
    for metres in (False, True):
        setup = strainwise.prepare(
            write_study(tmp_path / str(metres), sandwich(metres), sandwich_study(metres))
        )
        samples.append(
            Sampler(Reduction(setup, setup.objective).source, SyntheticDamage())
            .samples(200)
            .readings
        )
    assert samples[1] == pytest.approx(samples[0], abs=1e-5 * np.abs(samples[0]).max())


@pytest.mark.parametrize("kind", SHELLS + SOLIDS)
def test_locally_refined_mesh_passes_the_patch_test(read, kind):
    grid = box(kind, (2, 2, 2), (4, 4, 4), jitter=0.1)
    model = read(grid.text() + grid.section(0.1) + STEEL + step(""))
    fine = refine(model, lambda points, _: 0.7 + 0.9 * np.linalg.norm(points, axis=-1))
    points = fine.model.coordinates
    assert fine.hanging.any()
    exact = 1e-3 * points @ np.array([[1, 0.3, 0], [0.3, -0.5, 0], [0, 0, 0.7]])
    outer = np.setdiff1d(
        fine.model.nodes_of(fine.model.rim(np.arange(fine.model.element_count))), []
    )
    outer = outer[
        np.any((points[outer] % 4 == 0)[:, : 2 if kind in SHELLS else 3], axis=1)
        & ~fine.hanging[outer]
    ]
    case = replace(
        model.steps[0], supports=Supports.on(node_dofs(outer, 3).ravel(), exact[outer].ravel())
    )
    motion = get_solver().solve(fine.model, [case]).displacements[0, :, :3]
    assert np.abs(motion - exact).max() < 2e-3 * np.abs(exact).max()


def test_refinement_follows_a_curved_surface(read):
    shell = tube("S4R", (2, 6))
    fine = refine(
        read(shell.text() + shell.section(1) + STEEL),
        lambda points, _: np.full(points.shape[:-1], 8.0),
    ).model
    middle = np.abs(np.arctan2(*fine.coordinates[:, 1:].T) - np.pi / 4) < 0.5
    assert np.linalg.norm(fine.coordinates[middle, 1:], axis=1) == pytest.approx(
        100, abs=0.02
    )  # the facets sag by 0.86


def test_a_refined_submodel_keeps_its_loads_and_ties(read):
    model = read(sandwich())
    coarse = cut(model, elements_in_box(model, [0, 20, -1], [120, 120, 9]))
    gauges = [strainwise.Gauge("G", np.array([45, 70, 8.5]), np.array([1.0, 0, 0]), 6, 2)]
    readings = []
    for submodel in (
        coarse,
        coarse.refined(lambda points, _: 3 + np.linalg.norm(points - gauges[0].position, axis=-1)),
    ):
        local = Chain(get_solver(), model, submodel, model.supports).solve(model.steps)[1]
        readings.append(strainwise.mount(submodel.model, gauges).read(local))
    assert readings[1] == pytest.approx(readings[0], rel=0.02)


@pytest.mark.parametrize("kind", ["S8R", "S3", "C3D20R"])
def test_own_submodel_is_driven_at_its_cut_but_not_at_its_free_edge_or_hole(read, kind):
    whole = box("S4R", (20, 10), (200, 100))
    loads = "*Boundary\nRoot, ENCASTRE\n*Dload\nAll, P, 0.01\n"
    model = read(whole.text(Root=whole.at(u=0)) + whole.section(4) + STEEL + step(loads))
    piece = box(kind, (9, 9, 1), (72, 63, 4), (43, 37, -2 * (kind in SOLIDS)))
    local = read(piece.text() + piece.section(4) + STEEL, "local.inp")
    submodel = attach(model, local)
    gauges = [strainwise.Gauge("G", np.array([80, 70, 2.0]), np.array([1.0, 0, 0]))]
    reading = strainwise.mount(local, gauges).read(
        Chain(get_solver(), model, submodel, model.steps[0].supports).solve(model.steps)[1]
    )
    assert reading == pytest.approx(
        strainwise.mount(model, gauges).read(solve(model)[None]), rel=0.03
    )
    holed = cut(
        local, np.flatnonzero(np.linalg.norm(local.centres[:, :2] - [79, 68.5], axis=1) > 9)
    ).model
    x, y, _ = holed.coordinates[attach(model, holed).boundary].T
    assert np.all(np.isclose(x, 43) | np.isclose(x, 115) | np.isclose(y, 37))
    assert len(x) == len(submodel.boundary)


def test_the_expanded_motion_is_in_balance_with_the_condensed_forces():
    rng = np.random.default_rng(0)
    root = sparse.random_array((40, 40), density=0.1, rng=rng)
    matrix, masters = root @ root.T + sparse.eye_array(40), [31, 2, 17]
    condensed, motion = strainwise.condense(matrix, masters), rng.normal(size=(3, 2))
    forces = np.zeros((40, 2))
    forces[masters] = condensed.stiffness @ motion
    assert matrix @ condensed.expand(motion) == pytest.approx(forces, abs=1e-12)
