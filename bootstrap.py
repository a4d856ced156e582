"""Install strainwise into .venv beside this file, then run it or its tests.

python bootstrap.py demo    any strainwise command, with its arguments
python bootstrap.py test    the tests; further arguments go to pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install once for each state of setup.cfg."""
    stamp, wanted = ENVIRONMENT / f"installed{extras}", (ROOT / "setup.cfg").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr)
    if subprocess.call([PYTHON, "-m", "pip", "install", "-q", "-e", f".{extras}"], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if arguments[:1] != ["test"]:
        install("")
        return subprocess.call([PYTHON, "-m", "strainwise", *arguments])
    install("[test,ansys,cluster,onnx]")
    # One thread for each test process.
    threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    command = [str(PYTHON), "-m", "pytest", "-n", "auto", "--dist", "loadfile", *arguments[1:]]
    return subprocess.call(command, cwd=ROOT, env=os.environ | threads)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
