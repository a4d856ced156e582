"""Build and run exported C."""

import shutil
import subprocess

from conftest import unavailable

FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-O2"]


def call(folder, *command, text=None):
    done = subprocess.run(command, cwd=folder, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(folder):
    """Compile an export, and return what its self-test prints."""
    compiler = shutil.which("cc") or unavailable("no C compiler is installed")
    call(folder, compiler, *FLAGS, "-c", *folder.glob("*.c"))
    call(folder, compiler, *folder.glob("*.o"), "-lm", "-o", "selftest")
    return call(folder, folder / "selftest")


def object_size(path):
    """Bytes of code, constants and variables."""
    return int(call(path.parent, "size", path).splitlines()[1].split()[3])
