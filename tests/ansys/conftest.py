import warnings
from importlib.util import find_spec

import pytest


@pytest.fixture(scope="session")
def clients(request):
    """The real PyMAPDL and DPF packages."""
    if not find_spec("ansys"):
        root = request.config.pluginmanager.get_plugin(
            str(request.config.rootpath / "tests/conftest.py")
        )
        root.unavailable("the extra 'ansys' is not installed")


@pytest.fixture(scope="session")
def real(shared):
    return shared / "real-files" / "ansys"


@pytest.fixture(scope="session")
def start_session(clients, tmp_path_factory):
    """Serve the mock in this process, and connect the real client to it."""
    from strainwise_ansys.sessions.launched import connect
    from strainwise_mock.ansys.program import Program
    from strainwise_mock.ansys.server import Server

    servers = []

    def start(local=True):
        program = Program(tmp_path_factory.mktemp("mapdl"))
        if local:  # PyMAPDL uses the disk directly where it finds this file
            program.file("file.err").touch()
        servers.append(Server(program))
        with warnings.catch_warnings(action="ignore"):
            return connect("127.0.0.1", servers[-1].port, "insecure"), program, servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def mapdl(start_session):
    return start_session()[0]


@pytest.fixture
def solver(mapdl, tmp_path):
    from strainwise.solver import get_solver

    return get_solver("mock-ansys", mapdl=mapdl, folder=tmp_path / "jobs")
