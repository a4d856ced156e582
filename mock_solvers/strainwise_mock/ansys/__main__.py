"""The mock's executable. It takes MAPDL's arguments for a batch run or a gRPC server."""

import argparse
import sys
from pathlib import Path

from .failures import LICENCE_MESSAGE, Failure
from .program import Program

_NO_LICENCE, _ERROR, _LOCKED = 7, 8, 100


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("-b", nargs="?", const="list")
    parser.add_argument("-j", default="file")
    parser.add_argument("-port", type=int, default=0)
    parser.add_argument("-transport", choices=["insecure"])
    for name in ("-i", "-o", "-np"):
        parser.add_argument(name)
    for name in ("-grpc", "-smp"):
        parser.add_argument(name, action="store_true")
    arguments = parser.parse_args()
    if not (arguments.grpc or (arguments.b and arguments.i and arguments.o)):
        parser.error("give -grpc, or -b with -i and -o")
    return arguments


def _serve(program: Program, port: int) -> int:
    from .server import LOOPBACK, Server

    server = Server(program, port)
    print(f" GRPC SERVER\n Server listening on : {LOOPBACK}:{server.port}", flush=True)
    server.service.exited.wait()
    server.stop()
    return 0


def _batch(program: Program, source: str, listing: str) -> int:
    printed = program.submit(f"/INPUT,'{source}'\nFINISH")
    Path(listing).write_text(f"{printed}\n RUN COMPLETED\n", encoding="utf-8")
    return _ERROR if program.errors else 0


def main() -> int:
    arguments, failure = _arguments(), Failure.from_environment()
    lock = Path(f"{arguments.j}.lock")
    Path(f"{arguments.j}.err").touch()
    if failure.kind == "licence":
        print(LICENCE_MESSAGE)
        return _NO_LICENCE
    if lock.exists():
        print(f" *** ERROR ***\n Another ANSYS job with the same job name is running: {lock}")
        return _LOCKED
    lock.touch()
    program = Program(Path.cwd(), arguments.j, failure)
    status = (
        _serve(program, arguments.port)
        if arguments.grpc
        else _batch(program, arguments.i, arguments.o)
    )
    lock.unlink(missing_ok=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
