import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip, except in CI, where everything must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("STRAINWISE_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        unavailable("STRAINWISE_TEST_DATA does not name the folder of outside test files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def ccx():
    return shutil.which("ccx") or unavailable("CalculiX (ccx) is not installed")


@pytest.fixture
def read(tmp_path):
    """Write a deck and read it as a model."""
    from strainwise.model import read_model

    def write_and_read(text, name="deck.inp"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_model(tmp_path / name)

    return write_and_read


@pytest.fixture(scope="session")
def cli():
    """Run the command line as a user does, and check its exit status."""

    def call(*arguments, status=0, **options):
        command = [sys.executable, "-m", "strainwise", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return call


@pytest.fixture(scope="session")
def tab(shared):
    return shared / "specimens/tab"


@pytest.fixture(scope="session")
def tab_run(tab, tmp_path_factory):
    """The folder of the sandwich specimen's run, uncalibrated. Copy it before changing it."""
    import strainwise

    # Test processes share one folder: the first builds it, and the others find it finished.
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "tab-run"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            strainwise.run(tab / "study.toml", folder)
    return folder
