"""The code that runs inside Abaqus, under both of its Pythons and against its documented API."""

import ast
import json
from importlib.resources import files

import numpy as np
import pytest

from abaqus_tools import VERSIONS, abaqus_python, abqpy_stubs
from bracket import BRACKET
from strainwise.errors import InputError, SolverError
from strainwise.gauges import Gauge, mount, rosette
from strainwise.model import read_model
from strainwise.solver import get_solver
from strainwise_abaqus.batches import batches
from strainwise_mock.abaqus.command import run

READER = files("strainwise_cae") / "odb_reader.py"
NONLINEAR = BRACKET.replace("nlgeom=NO", "nlgeom=YES")


@pytest.fixture(params=VERSIONS)
def python(request, monkeypatch):
    monkeypatch.setenv("STRAINWISE_MOCK_PYTHON", str(abaqus_python(request.param)))


@pytest.fixture(scope="module")
def users_job(tmp_path_factory):
    """A nonlinear job of the user's, in single precision."""
    folder = tmp_path_factory.mktemp("my results")
    (folder / "mine.inp").write_text(NONLINEAR)
    (folder / "linear.inp").write_text(BRACKET)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run(["job=mine"])
    linear = read_model(folder / "linear.inp")
    right = get_solver().solve(linear, linear.steps).displacements
    return read_model(folder / "mine.inp"), folder / "mine.odb", right


def test_displacements_come_from_a_step_or_a_load_case(python, users_job):
    model, odb, right = users_job
    for step, expected in zip(["pull UP", "Cases.Along"], right, strict=True):
        found = get_solver("mock-abaqus").displacements(model, odb, step)
        assert np.abs(found - expected).max() < 1e-6 * np.abs(expected).max()


def as_release(odb, path, release):
    arrays = dict(np.load(odb))
    index = json.loads(arrays["index"].tobytes()) | {"release": release}
    with path.open("wb") as file:
        np.savez(file, **arrays | {"index": np.frombuffer(json.dumps(index).encode(), np.uint8)})
    return path


def test_an_older_database_is_upgraded_in_a_copy(python, users_job, tmp_path):
    model, odb, right = users_job
    before = as_release(odb, tmp_path / "old.odb", 2019).read_bytes()
    found = get_solver("mock-abaqus").displacements(model, tmp_path / "old.odb", "Pull up")
    assert found == pytest.approx(right[0], abs=1e-6)
    assert (tmp_path / "old.odb").read_bytes() == before


def test_what_cannot_be_read_is_named(python, users_job, tmp_path, read):
    (model, odb, _), solver = users_job, get_solver("mock-abaqus", folder=tmp_path)
    with pytest.raises(SolverError, match="no step 'PUSH', only: Cases, Pull up"):
        solver.displacements(model, odb, "Push")
    with pytest.raises(SolverError, match="more recent release"):
        solver.displacements(model, as_release(odb, tmp_path / "new.odb", 2099), "Pull up")
    with pytest.raises(SolverError, match="lacks U at node Brick-1"):
        solver.displacements(read(NONLINEAR.replace("Block-1", "Brick-1")), odb, "Pull up")
    with pytest.raises(InputError, match="no such output database"):
        solver.displacements(model, tmp_path / "none.odb", "Pull up")


@pytest.mark.parametrize("precision", ["single", "full"])
def test_gauges_on_a_laminate_and_a_solid(python, read, tmp_path, monkeypatch, precision):
    model = read(BRACKET)
    on_skin = Gauge("S", np.array([-4, 14, 5.0]), np.array([0, 1.0, 0]), 5, 2)
    under_block = Gauge("B", np.array([-6, 12, 0.0]), np.array([0, 1.0, 0]), 3, 1)
    gauges = mount(model, [*rosette(on_skin), *rosette(under_block)])
    (batch,) = batches(model, model.steps, None)
    solver = get_solver("mock-abaqus", folder=tmp_path)
    monkeypatch.chdir(solver.runner.write(batch.strain_job(model.steps, gauges)))
    run(["job=job", f"output_precision={precision}"])
    assert run(["python", "odb_reader.py", "request.json", "out.npz"]) == 0
    right = gauges.read(get_solver().solve(model, model.steps).displacements)[batch.cases]
    miss = np.abs(1e6 * np.load("out.npz")["strains"] - right).max() / np.abs(right).max()
    assert miss < {"single": 1e-5, "full": 1e-8}[precision]


# The variable that holds each kind of Abaqus object in the reader.
HOLDERS = {
    "odb": "Odb",
    "step": "OdbStep",
    "frame": "OdbFrame",
    "field": "FieldOutput",
    "block": "FieldBulkData",
    "value": "FieldValue",
    "holder": "FieldValue",
    "loadCase": "OdbLoadCase",
    "instance": "OdbInstance",
    "sectionPoint": "SectionPoint",
}


def stub_members(name):
    paths = abqpy_stubs().glob(f"abaqus/Odb/{name}*.py")
    trees = [ast.parse(p.read_text()) for p in paths if p.stem in (name, f"{name}Base")]
    bodies = [c.body for tree in trees for c in tree.body if isinstance(c, ast.ClassDef)]
    members = [node for body in bodies for node in body]
    declared = {node.target.id for node in members if isinstance(node, ast.AnnAssign)}
    return declared | {node.name for node in members if isinstance(node, ast.FunctionDef)}


def test_every_name_and_keyword_argument_is_in_the_stubs():
    tree = ast.parse(READER.read_text(encoding="ascii"))
    commands = ast.parse((abqpy_stubs() / "abaqus/Odb/OdbCommands.py").read_text())
    functions = {f.name: f.args.args for f in commands.body if isinstance(f, ast.FunctionDef)}
    used = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("odbAccess."):
            known = {argument.arg for argument in functions[node.func.attr]}
            assert node.keywords
            assert {keyword.arg for keyword in node.keywords} <= known
        elif isinstance(node, ast.Attribute):
            used.add((HOLDERS.get(ast.unparse(node.value).rpartition(".")[2]), node.attr))
    used = {(kind, name) for kind, name in used if kind}
    used |= {("FieldValue", f"localCoordSystem{end}") for end in ("", "Double")}
    used |= {("FieldBulkData", "data"), ("FieldBulkData", "dataDouble")}
    assert len(used) > 20
    uncovered = {(kind, name) for kind, name in used if name not in stub_members(kind)}
    assert uncovered == {("FieldBulkData", "dataDouble")}  # as docs/abaqus.md lists
