"""The gRPC service that the unmodified PyMAPDL client talks to. It listens on loopback only."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import numpy as np
from ansys.api.mapdl.v0 import ansys_kernel_pb2 as kernel
from ansys.api.mapdl.v0 import mapdl_pb2 as messages
from ansys.api.mapdl.v0 import mapdl_pb2_grpc as services

from .program import Program

LOOPBACK = "127.0.0.1"
_ROUTINES = {"FINISH": 0, "/PREP7": 17, "/SOLU": 21, "/POST1": 31, "/POST26": 36, "/AUX2": 52}
_CHUNK = 256 * 1024
_NUMBER, _TEXT = 1, 2
_INTEGERS = 1


class Service(services.MapdlServiceServicer):
    """`exited` is set when the client asks MAPDL to exit."""

    def __init__(self, program: Program) -> None:
        self.program, self.exited = program, threading.Event()

    def SendCommand(self, request: Any, context: Any) -> Any:
        printed = self.program.submit(request.command)
        return messages.CmdResponse(response="" if request.opt == "MUTE" else printed)

    def InputFileS(self, request: Any, context: Any) -> Iterator[Any]:
        printed = self.program.submit(f"/INPUT,'{request.filename}'")
        yield messages.CmdOutput(cmdout=printed.splitlines())

    def Get(self, request: Any, context: Any) -> Any:
        entity, _, item = (part.strip().upper()[:4] for part in request.getcmd.split(",")[:3])
        if (entity, item) == ("ACTI", "PLAT"):
            return messages.GetResponse(type=_TEXT, sval="LINUX x64")
        if entity in ("NODE", "ELEM") and item == "COUN":
            return messages.GetResponse(type=_NUMBER, dval=len(self.program.db.selection(entity)))
        answers = {"ROUT": _ROUTINES.get(self.program.processor, 0), "REV": 25.2}
        if entity == "ACTI" and item in answers:
            return messages.GetResponse(type=_NUMBER, dval=answers[item])
        return messages.GetResponse(
            type=_TEXT, sval=f"The mock does not know *GET {entity},{item}."
        )

    def VGet2(self, request: Any, context: Any) -> Iterator[Any]:
        """The selected labels, which the client asks for after each selection."""
        entity, _, item = (part.strip().upper() for part in request.getcmd.split(",")[:3])
        if (entity, item) not in (("NODE", "NLIST"), ("ELEM", "ELIST")):
            context.abort(grpc.StatusCode.UNIMPLEMENTED, f"The mock lacks *VGET {entity},{item}.")
        labels = np.array(self.program.db.selection(entity), dtype=np.int32).tobytes()
        yield kernel.Chunk(payload=labels, size=len(labels), value_type=_INTEGERS)

    def Ctrl(self, request: Any, context: Any) -> Any:
        if request.ctrl.upper() == "EXIT":
            self.exited.set()
        return kernel.CtrlResponse(response="0.5.1")

    def UploadFile(self, requests: Iterator[Any], context: Any) -> Any:
        parts = list(requests)
        content = b"".join(part.chunk.payload for part in parts)
        if parts:
            self.program.file(parts[0].file_name).write_bytes(content)
        return messages.UploadFileReply(length=len(content))

    def DownloadFile(self, request: Any, context: Any) -> Iterator[Any]:
        path = self.program.file(request.name)
        content = path.read_bytes() if path.is_file() else b""
        for start in range(0, len(content), _CHUNK):
            piece = content[start : start + _CHUNK]
            yield kernel.Chunk(payload=piece, size=len(piece))


class Server:
    """A running service. Port 0 takes a free one."""

    def __init__(self, program: Program, port: int = 0) -> None:
        self.service = Service(program)
        self._server = grpc.server(ThreadPoolExecutor(max_workers=1))
        services.add_MapdlServiceServicer_to_server(self.service, self._server)
        self.port: int = self._server.add_insecure_port(f"{LOOPBACK}:{port}")
        self._server.start()

    def stop(self) -> None:
        self._server.stop(grace=1).wait()
