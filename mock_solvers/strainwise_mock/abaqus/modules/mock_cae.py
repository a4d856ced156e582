"""Play the user of Abaqus/CAE's menus, under ``python -m strainwise_mock.abaqus python SCRIPT``.

As in Abaqus/CAE, the kernel is another process that gets only strings of commands, and the GUI
cannot import `abaqus`.
"""

import ast
import os
import runpy
import subprocess
import sys
import time

import abaqusGui as gui

_SERVE = "import mock_cae; mock_cae.serve()"


class ErrorDialog(Exception):
    """What Abaqus/CAE would show in an error dialog."""


def serve():
    """The kernel's loop: each line is answered by one with the value, the output and an error."""
    import abaqus

    names, answers = {"mdb": abaqus.mdb, "session": abaqus.session}, sys.stdout
    for line in iter(sys.stdin.readline, ""):
        mode, source = ast.literal_eval(line)
        sys.stdout, value, error = _Printed(), None, None
        try:
            value = eval(compile(source, "<kernel>", mode), names)
        except Exception as failure:
            error = "%s: %s" % (type(failure).__name__, failure)
        answers.write(_ascii((value, "".join(sys.stdout), error)) + "\n")
        answers.flush()


def _ascii(value):
    return repr(value) if sys.version_info[0] == 2 else ascii(value)


class _Printed(list):
    write = list.append

    def flush(self):
        pass


class _Kernel(object):
    def __init__(self, messages):
        self._messages = messages
        self.process = subprocess.Popen(
            [sys.executable, "-c", _SERVE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            universal_newlines=True,
        )

    def evaluate(self, source, mode="eval"):
        self.process.stdin.write(_ascii((mode, source)) + "\n")
        self.process.stdin.flush()
        value, printed, error = ast.literal_eval(self.process.stdout.readline())
        self._messages.extend(printed.splitlines())
        if error:
            raise ErrorDialog(error)
        return value


class Cae(object):
    """A session with the plug-ins below `folder`. `messages` holds the message area's lines."""

    def __init__(self, folder):
        self._app = gui.getAFXApp()
        self._window = self._app.getAFXMainWindow()
        self.messages = self._window._messages
        self._app._kernel = _Kernel(self.messages)
        sys.modules["abaqus"] = None
        for place, _, names in os.walk(folder):
            for name in names:
                if name.endswith("_plugin.py"):
                    sys.path.insert(0, place)
                    runpy.run_path(os.path.join(place, name))
                    sys.path.remove(place)

    @property
    def menu(self):
        return sorted(self._window.getPluginToolset()._buttons)

    def execute(self, source):
        """Run statements in the kernel."""
        self._app._kernel.evaluate(source, "exec")

    def evaluate(self, expression):
        """A literal value from the kernel."""
        return self._app._kernel.evaluate(expression)

    def open(self, words):
        """Choose the one menu entry whose text holds `words`, and return its dialog."""
        (text,) = [text for text in self.menu if words in text]
        mode, start = self._window.getPluginToolset()._buttons[text]
        self.execute(start)
        step = mode.getFirstStep()
        self._show_errors()
        return Posted(self, mode, step)

    def idle(self, limit=300):
        """Let the timers run until none is left."""
        end = time.time() + limit
        while self._app._timers:
            if time.time() > end:
                raise RuntimeError("The timers still run after %g s." % limit)
            time.sleep(0.05)
            target, selector = self._app._timers.pop(0)
            target._handlers[gui.SEL_TIMEOUT, selector](target, None, selector, None)
        self._show_errors()

    def close(self):
        self._app._kernel.process.communicate()

    def _show_errors(self):
        if self._window._errors:
            raise ErrorDialog(self._window._errors.pop(0))


class Posted(object):
    """An open dialog. Its fields are found by the start of their label."""

    def __init__(self, cae, mode, step):
        self._cae, self._mode, self._step = cae, mode, step
        self.notes = step._dialog._notes

    def _field(self, label):
        (field,) = [each for each in self._step._dialog._fields if each._label.startswith(label)]
        return field

    def __getitem__(self, label):
        return self._field(label)._keyword.getValue()

    def __setitem__(self, label, value):
        field = self._field(label)
        if field._options is not None and value not in field._options:
            raise ValueError("%s offers only %s." % (label, field._options))
        field._keyword.setValue(value)

    def ok(self, model=None, picks=None):
        """Press OK. If a pick follows, `picks` gives labels in `model` by instance name."""
        step = self._mode.getNextStep(self._step)
        if (step is None) != (picks is None):
            raise ValueError("A pick is %s." % ("not asked for" if picks else "asked for"))
        if step is not None:
            step._keyword._value = _picked(step, model, picks)
            self._mode.getNextStep(step)
        for command in self._mode._commands:
            self._cae.execute(command._string())
        self._mode.doCustomTasks()


def _picked(step, model, picks):
    """The kernel's expression for a pick."""
    kind = "nodes" if step._entities == gui.NODES else "elements"
    form = "mdb.models[%r].rootAssembly.instances[%r].%s.sequenceFromLabels(%r)"
    array = " + ".join(form % (model, name, kind, tuple(labels)) for name, labels in picks.items())
    if step._number == gui.ONE:
        return "(%s)[0]" % array
    return "tuple(%s)" % array if step._style == gui.TUPLE else array
