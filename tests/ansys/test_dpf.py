"""Every call that the adapter makes, against the installed ansys-dpf-core. No server is needed."""

import inspect
from dataclasses import replace
from functools import reduce
from types import SimpleNamespace

import numpy as np
import pytest

from strainwise.solver import Outputs
from strainwise.solver.known_answers import bent
from strainwise.solver.specimens import laminate, strip
from strainwise_mock.ansys import dpf as fake
from strainwise_mock.ansys.results import write_results

PINS = {
    "time_scoping": (0, "scoping"),
    "mesh_scoping": (1, "scoping"),
    "data_sources": (4, "data_sources"),
    "bool_rotate_to_global": (5, "bool"),
    "requested_location": (9, "string"),
}


@pytest.fixture(scope="module")
def dpf(clients):
    from ansys.dpf import core

    return core


def spy(stand_in, calls, path=()):
    """The fake, noting each call under its place in the package."""
    if callable(stand_in):
        return lambda *args, **kwargs: (
            calls.append((path, args, kwargs)) or stand_in(*args, **kwargs)
        )
    names = (
        vars(stand_in) if path else ["start_local_server", "DataSources", "Scoping", "operators"]
    )
    parts = {name: spy(getattr(stand_in, name), calls, (*path, name)) for name in names}
    return SimpleNamespace(**parts, locations=fake.locations)


def test_operators_pins_and_signatures(dpf, solver, monkeypatch):
    calls, model = [], strip(laminate())
    monkeypatch.setattr(solver, "dpf", lambda: spy(fake, calls))
    solver.solve(model, [bent(model)], Outputs(reactions=True, plies=np.array([0])))
    solver.displacements(
        replace(model, steps=(bent(model),)), next(solver.jobs[0].glob("*.rst")), "bent"
    )
    assert len({path for path, *_ in calls}) == 10  # all that the fake offers
    for path, args, kwargs in calls:
        real = reduce(getattr, path, dpf)
        inspect.signature(real).bind(*args, **kwargs)
        if path[0] == "operators":
            spec = real._spec()
            for name in kwargs.keys() - {"server"}:
                number, kind = PINS[name]
                assert spec.inputs[number].name == name and kind in spec.inputs[number].type_names
            returned = "fields_container" if path[1] == "result" else "time_freq_support"
            assert spec.outputs[0].type_names == [returned]
            assert callable(real.eval)


def test_what_the_operators_return(dpf):
    for name in ("get_fields", "get_label_scoping"):
        parameters = inspect.signature(getattr(fake.FieldsContainer, name)).parameters
        inspect.signature(getattr(dpf.FieldsContainer, name)).bind(*parameters)
    inspect.signature(dpf.Field.get_entity_data).bind("self", 0)
    properties = dpf.Field.scoping, dpf.Field.data, dpf.Scoping.ids, dpf.TimeFreqSupport.n_sets
    assert all(isinstance(each, property) for each in properties)
    assert callable(dpf.FieldsContainer.__len__)
    assert vars(fake.locations).items() <= vars(dpf.locations).items()


def test_tensor_shear_is_recognised(solver, monkeypatch):
    model, outputs = strip(laminate()), Outputs(plies=np.array([0]))
    right = solver.solve(model, [bent(model)], outputs).plies[0].strain
    path = next(solver.jobs[0].glob("*.rst"))
    with np.load(path) as archive:
        records = {name: archive[name] for name in archive if name != "format"}
    records["elastic_strain"][..., 3:] /= 2
    write_results(path, records)
    np.testing.assert_array_equal(
        solver.solve(model, [bent(model)], outputs).plies[0].strain, right
    )
