"""Many gauges, pooled into channels: a fibre on a simulated plate with really meshed holes."""

import shutil

import numpy as np
import pytest

import rig_plate
import strainwise
from strainwise.gauges import Pools, grid, rosette
from strainwise.sampling import Instrumented
from strainwise.workflow.specimens import Specimen

POINTS = 600
TABLES = """
[training]
samples = 200
[[strength.materials]]
name = "Glass"
tension = [600, 40, 40]
compression = [400, 120, 120]
shear = [50, 50, 40]
"""
HOLE = np.array([48.0, 39.0, 1.5]), 8.0


def fibre():
    """Four runs along the plate, to and fro."""
    rows = ["name,x,y,z,dx,dy,dz,length"]
    for number in range(POINTS):
        run, step = divmod(number, POINTS // 4)
        sense = 1 - 2 * (run % 2)
        x = 60 + sense * (0.65 * step - 48)
        rows.append(f"F@{0.00065 * number:.5f},{x},{20 + 20 * run + 8},1.5,{sense},0,0,0.65")
    return "\n".join(rows) + "\n"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = rig_plate.write_study(tmp_path_factory.mktemp("fibre"), TABLES, fibre())
    path.write_text(path.read_text().replace("[4, 20]", "[6, 10]"))
    strainwise.run(path, path.parent / "run")
    return path


@pytest.fixture(scope="module")
def specimen(study):
    return Specimen.as_built(strainwise.prepare(study), np.random.default_rng(0))


def record(specimen, rows, seed, change=0):
    """With noise and drift, and one reading in thirty dropped."""
    rng = np.random.default_rng(seed)
    readings = specimen.record(specimen.healthy + change, rows, rng)
    return np.where(rng.random(readings.shape) < 1 / 30, np.nan, readings)


def written(path, specimen, readings):
    header = ",".join(f"{gauge.name} [um/m]" for gauge in specimen.setup.gauges)
    np.savetxt(path, readings, "%.1f", ",", header=header, comments="")
    return path


@pytest.fixture(scope="module")
def calibrated(study, specimen):
    """The fibre's tenth point is dead in the baseline."""
    folder = shutil.copytree(study.parent / "run", study.parent / "calibrated")
    baseline = record(specimen, 400, 1)
    baseline[:, 9] = np.nan
    check = strainwise.calibrate(folder, written(study.parent / "baseline.csv", specimen, baseline))
    assert check.left_out == ("F@0.00585",)
    return folder


def judged(folder, readings):
    return list(strainwise.load_monitor(folder).watch([(readings, None)]))


def test_rosettes_are_pooled_by_direction_and_face():
    centre = strainwise.Gauge("R", np.zeros(3), np.eye(3)[0])
    legs = [leg for g in grid(centre, (12, 12), 5 * np.eye(3)[:2]) for leg in rosette(g, (0, 90))]
    positions = np.tile([leg.position for leg in legs], (2, 1))
    turned = np.tile([leg.angle == 90 for leg in legs], 2)
    below = np.arange(len(positions)) >= len(legs)
    axes = np.eye(3)[np.where(turned[:, None], [1, 0, 2], [0, 1, 2])]
    axes[below, 2] *= -1
    pools = Pools.of(positions, axes)
    assert all(len(set(zip(turned[own], below[own], strict=True))) == 1 for own in pools.members)
    assert (pools.matrix @ pools.matrix.T).toarray() == pytest.approx(np.eye(len(pools.members)))


def test_solving_for_each_force_reads_as_reciprocity_does(specimen):
    setup = specimen.setup
    forces = specimen.envelope.unit_forces(setup.model.node_count)
    few = Instrumented(setup.chain, strainwise.mount(setup.submodel.model, setup.gauges[::50]))
    assert setup.part.under(forces)[:, ::50] == pytest.approx(few.under(forces), rel=1e-6)


def test_the_training_data_keeps_every_gauge(study):
    assert np.load(study.parent / "run/training.npz")["readings"].shape == (200, POINTS)


def test_a_healthy_part_before_and_after_calibration(study, calibrated, specimen):
    readings = record(specimen, 600, 2)
    for folder, faulty in ((study.parent / "run", ()), (calibrated, ("F@0.00585",))):
        verdicts = judged(folder, readings)
        assert {verdict.state for verdict in verdicts} == {"healthy"}
        assert {verdict.faulty_gauges for verdict in verdicts} == {faulty}
        assert verdicts[-1].record.state == "healthy"


def test_a_meshed_hole_is_found(calibrated, specimen, tmp_path):
    readings = record(specimen, 60, 3, specimen.change(*HOLE))
    verdicts = list(strainwise.monitor(calibrated, written(tmp_path / "a.csv", specimen, readings)))
    assert [verdict.state for verdict in verdicts] == ["damaged"] * 3
    assert max(np.linalg.norm(verdict.location - HOLE[0]) for verdict in verdicts) < 3
    assert [verdict.diameter for verdict in verdicts] == pytest.approx([HOLE[1]] * 3, rel=0.15)


def test_bad_points_and_a_broken_end_are_named_however_the_rows_arrive(calibrated, specimen):
    readings, names = record(specimen, 100, 4), [gauge.name for gauge in specimen.setup.gauges]
    readings[:, 100], readings[:, 200], readings[:, 330] = 9000, 0, 0.7 * readings[:, 330]
    readings[:, 520:] = np.nan
    whole = judged(calibrated, readings)
    pieces = strainwise.load_monitor(calibrated).watch(
        (r, None) for r in np.array_split(readings, 7)
    )
    for verdict, other in zip(whole, pieces, strict=True):
        assert verdict.state == other.state == "healthy"
        assert verdict.faulty_gauges == other.faulty_gauges
        named = [names.index(name) for name in verdict.faulty_gauges]
        assert [index for index in named if index < 500] == [9, 100, 200, 330]
        assert named[-80:] == list(range(520, POINTS))


def test_the_load_is_tracked_through_dropped_points(study, specimen):
    rng = np.random.default_rng(5)
    states = specimen.envelope.states(50, rng)
    exact = states @ strainwise.prepare(study).part.under(
        specimen.envelope.unit_forces(specimen.setup.model.node_count)
    )
    readings = np.where(
        rng.random(exact.shape) < 0.1, np.nan, exact + rng.normal(0, 2, exact.shape)
    )
    estimates = strainwise.load_tracker(study.parent / "run").estimate(readings)
    assert estimates.sizes.sum(axis=1) == pytest.approx(states.sum(axis=1), rel=0.05)


def test_a_device_gets_no_pooled_monitor(study, tmp_path):
    with pytest.raises(strainwise.InputError, match=f"2 to 64 gauges.*{POINTS}"):
        strainwise.export(study.parent / "run", tmp_path)
