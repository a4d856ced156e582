"""Start strainwise in its own interpreter. Both the kernel and the GUI of Abaqus/CAE use this."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional  # noqa: F401

FORMAT = 1
SETTINGS = "installed.json"
LOG, REPLY = "cae.log", "cae.json"

_ENCODING = "mbcs" if os.name == "nt" else "utf-8"  # of Python 2.7's str in Abaqus
_NO_CONSOLE = 0x08000000
_LIBRARY_SETTINGS = ("LD_LIBRARY_PATH", "LD_PRELOAD")


class StrainwiseError(Exception):
    """What the user has to correct. Abaqus/CAE shows it in a dialog."""


def native(value):
    # type: (Any) -> Any
    """JSON's values with all text as `str`, which Abaqus demands under Python 2.7."""
    if isinstance(value, dict):
        return {native(key): native(item) for key, item in value.items()}
    if isinstance(value, list):
        return [native(item) for item in value]
    is_text = hasattr(value, "encode") and not isinstance(value, str)
    return value.encode(_ENCODING, "replace") if is_text else value


def _portable(value):
    # type: (Any) -> Any
    """The inverse of `native`. Any sequence, such as a NumPy array, becomes a list."""
    if isinstance(value, bytes):
        return value.decode(_ENCODING, "replace")
    if isinstance(value, dict):
        return {key: _portable(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_portable(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def read_json(path):
    # type: (str) -> Any
    """The file's values, or None if it is missing or damaged."""
    try:
        with io.open(path, encoding="utf-8") as file:
            return native(json.load(file))
    except (IOError, ValueError):
        return None


def read_log(folder):
    # type: (str) -> List[str]
    """The complete lines that the task in `folder` has printed."""
    try:
        with io.open(os.path.join(folder, LOG), encoding="utf-8", errors="replace") as file:
            return native(file.read().split("\n")[:-1])
    except IOError:
        return []


def run_folder(study):
    # type: (str) -> str
    """Where the results of a study go."""
    return os.path.splitext(os.path.abspath(study))[0] + "-run"


def deck_of(study, model):
    # type: (str, str) -> str
    """The plug-in's own deck of a model. It never writes to any other."""
    stem = os.path.splitext(os.path.abspath(study))[0]
    return "%s-%s.cae.inp" % (stem, re.sub(r"[^A-Za-z0-9_-]", "_", model))


def model_of(study, deck, models):
    # type: (str, str, List[str]) -> str
    """The one of `models` that the study's `deck` was written from, or empty text."""
    wanted = os.path.normcase(os.path.abspath(deck))
    return next((name for name in models if os.path.normcase(deck_of(study, name)) == wanted), "")


def overview_file(study):
    # type: (str) -> str
    return os.path.join(run_folder(study), "cae-overview.json")


def stamps(paths):
    # type: (List[str]) -> List[List[Any]]
    """Each file with its size and time of change."""
    found = [(path, os.stat(path)) for path in paths if os.path.isfile(path)]
    return [[path, facts.st_size, int(facts.st_mtime * 1000)] for path, facts in found]


def overview(study):
    # type: (str) -> Dict[str, Any]
    """The study's tables, the model's names and the gauges' arrows."""
    stored = read_json(overview_file(study))
    if stored and stored.get("format") == FORMAT:
        paths = [os.path.abspath(study)] + [stamp[0] for stamp in stored["stamps"][1:]]
        if stamps(paths) == stored["stamps"]:
            return stored
    return call("overview", study)["overview"]


def clean_environment(library_path):
    # type: (Optional[str]) -> Dict[str, str]
    """The environment without what Abaqus set for its own Python and libraries."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("PYTHON") and name not in _LIBRARY_SETTINGS
    }
    if library_path:
        environment["LD_LIBRARY_PATH"] = library_path
    return environment


class Task(object):
    """One action of the core. It prints to a log in `folder`, and leaves its reply there."""

    def __init__(self, action, study, arguments, folder):
        # type: (str, str, Dict[str, Any], str) -> None
        self.folder, self._reply = folder, os.path.join(folder, REPLY)
        if not os.path.isdir(folder):
            os.makedirs(folder)
        if os.path.exists(self._reply):
            os.remove(self._reply)
        request = {"format": FORMAT, "action": action, "arguments": arguments}
        request.update(study=os.path.abspath(study), reply=self._reply)
        with tempfile.TemporaryFile() as given, open(os.path.join(folder, LOG), "wb") as log:
            given.write(json.dumps(_portable(request)).encode("ascii"))
            given.seek(0)
            self._process = _start(given, log)

    @property
    def running(self):
        # type: () -> bool
        return self._process.poll() is None

    def wait(self):
        # type: () -> Dict[str, Any]
        """The reply, once it is there."""
        status = self._process.wait()
        reply = read_json(self._reply)
        if reply is None:
            said = "\n".join(read_log(self.folder)[-3:])
            raise StrainwiseError(
                "strainwise ended with status %d:\n%s\nIf it was moved or removed, run "
                "`strainwise install-plugin` again." % (status, said)
            )
        if "error" in reply:
            raise StrainwiseError(reply["error"])
        return reply

    def stop(self):
        # type: () -> None
        """End the task, and the solver's job with it."""
        if self.running and sys.platform == "win32":
            subprocess.call(["taskkill", "/T", "/F", "/PID", str(self._process.pid)])
        elif self.running:
            self._process.send_signal(signal.SIGTERM)
        self._process.wait()
        if not os.path.exists(self._reply):
            with open(self._reply, "w") as file:
                json.dump({"error": "Stopped. Start it again to resume."}, file)


def _start(request, log):
    # type: (Any, Any) -> Any
    settings = read_json(os.path.join(os.path.dirname(__file__), SETTINGS)) or {}
    python = os.environ.get("STRAINWISE_PYTHON") or settings.get("python")
    if not python:
        raise StrainwiseError("Run `strainwise install-plugin`, or set STRAINWISE_PYTHON.")
    try:
        return subprocess.Popen(
            [python, "-P", "-u", "-X", "utf8", "-m", "strainwise_abaqus.bridge"],
            stdin=request,
            stdout=log,
            stderr=subprocess.STDOUT,
            env=clean_environment(settings.get("library_path")),
            close_fds=os.name != "nt",
            creationflags=_NO_CONSOLE if os.name == "nt" else 0,
        )
    except OSError as error:
        raise StrainwiseError(
            "%s cannot be started: %s. Run `strainwise install-plugin` again."
            % (python, error.strerror)
        )


def call(action, study, **arguments):
    # type: (str, str, **Any) -> Dict[str, Any]
    """Do a short action, and return its reply."""
    folder = tempfile.mkdtemp(prefix="strainwise-")
    try:
        return Task(action, study, arguments, folder).wait()
    finally:
        shutil.rmtree(folder, ignore_errors=True)
