"""A stand-in for the kernel of Abaqus/CAE, as far as the plug-in uses it. Python 2.7 and 3.

Models come from decks. As in Abaqus/CAE, importing puts names in upper case, a flat deck becomes
the instance PART-1-1, coordinates have single precision, and all text must be `str`.
"""

import io
import json
import os
import re
import subprocess
import sys

from abaqusConstants import ON
from odbAccess import Repository


class AbaqusException(Exception):
    pass


def _text(value):
    if not isinstance(value, str):
        raise TypeError("found %s, expecting string" % type(value).__name__)
    return value


def _name(value):
    if not re.match(
        r'[^_ .$&*~!()\[\]{}|;\'`",?/\\][^.$&*~!()\[\]{}|;\'`",?/\\]{0,79}$', _text(value)
    ):
        raise AbaqusException("Invalid name: %s" % value)
    return value


def _point(value):
    if not isinstance(value, tuple) or len(value) not in (2, 3):
        raise TypeError("found %r, expecting a tuple of two or three floats" % (value,))
    return value


class _Repository(Repository):
    def __init__(self):
        Repository.__init__(self, [])

    def _add(self, name, item):
        self._items[name] = item
        return item

    def __delitem__(self, name):
        del self._items[_text(name)]


class MeshNode(object):
    def __init__(self, _label, _instance, _coordinates):
        self.label, self.instanceName, self.coordinates = _label, _instance, tuple(_coordinates)


class MeshElement(object):
    def __init__(self, _label, _instance):
        self.label, self.instanceName = _label, _instance


class _MeshArray(list):
    def __add__(self, other):
        return type(self)(list(self) + list(other))

    def _labelled(self, labels):
        by_label = {member.label: member for member in self}
        return type(self)(by_label[label] for label in labels)


class MeshNodeArray(_MeshArray):
    def sequenceFromLabels(self, labels):
        return self._labelled(labels)


class MeshElementArray(_MeshArray):
    def sequenceFromLabels(self, labels):
        return self._labelled(labels)


class PartInstance(object):
    def __init__(self, _name, _mesh):
        nodes = zip(_mesh["labels"], _mesh["coordinates"])
        self.nodes = MeshNodeArray(MeshNode(label, _name, point) for label, point in nodes)
        self.elements = MeshElementArray(MeshElement(label, _name) for label in _mesh["elements"])


class Assembly(object):
    def __init__(self):
        self.instances, self.sets = _Repository(), _Repository()

    def Set(self, name, nodes=None, elements=None):
        given = [("Nset", nodes, MeshNodeArray), ("Elset", elements, MeshElementArray)]
        if any(found is not None and not isinstance(found, kind) for _, found, kind in given):
            raise AbaqusException("Feature creation failed.")
        return self.sets._add(_name(name), [(word, found) for word, found, _ in given if found])


class Model(object):
    def __init__(self, _imported=None):
        self.rootAssembly = assembly = Assembly()
        self._deck = _imported or {"flat": False, "instances": {}, "sets": [], "text": ["", ""]}
        for name, mesh in self._deck["instances"].items():
            assembly.instances._add(str(name), PartInstance(str(name), mesh))
        for name in self._deck["sets"]:
            assembly.sets._add(str(name), [])  # its lines are in the deck's text

    def _set_lines(self):
        for name in self.rootAssembly.sets.keys():  # noqa: SIM118
            for word, members in self.rootAssembly.sets[name]:
                for instance in sorted({member.instanceName for member in members}):
                    owner = "" if self._deck["flat"] else ', instance="%s"' % instance
                    yield '*%s, %s="%s"%s\n' % (word, word.lower(), name, owner)
                    labels = [str(m.label) for m in members if m.instanceName == instance]
                    for start in range(0, len(labels), 16):
                        yield ", ".join(labels[start : start + 16]) + "\n"


class ModelJob(object):
    def __init__(self, _name, _model):
        self._name, self._model = _name, _model

    def writeInput(self, consistencyChecking=ON):
        before, after = self._model._deck["text"]
        with io.open(self._name + ".inp", "w", encoding="utf-8") as file:
            file.write(before + "".join(self._model._set_lines()) + after)


class Arrow(object):
    def __init__(self, _start, _end):
        self.startAnchor, self.endAnchor = _point(_start), _point(_end)


class Text(object):
    def __init__(self, _words, _anchor):
        self.text, self.anchor = _text(_words), _point(_anchor)


class Mdb(object):
    def __init__(self):
        self.models, self.jobs, self.annotations = _Repository(), _Repository(), _Repository()
        self.models._add("Model-1", Model())

    def ModelFromInputFile(self, name, inputFileName):
        python = os.environ.get("STRAINWISE_PYTHON", sys.executable)
        command = [python, "-E", "-m", "strainwise_mock.abaqus.cae_import", _text(inputFileName)]
        try:
            imported = json.loads(subprocess.check_output(command).decode("ascii"))
        except subprocess.CalledProcessError:
            raise AbaqusException("The model could not be imported from %s." % inputFileName)
        return self.models._add(_name(name), Model(imported))

    def Job(self, name, model):
        return self.jobs._add(_name(name), ModelJob(name, self.models[model]))

    def Arrow(self, name, startAnchor, endAnchor, color="White"):
        return self.annotations._add(_name(name), Arrow(startAnchor, endAnchor))

    def Text(self, name, text, anchor, color="White"):
        return self.annotations._add(_name(name), Text(text, anchor))


class Viewport(object):
    def __init__(self):
        self._plotted = []

    @property
    def annotationsToPlot(self):
        return [each for each in self._plotted if each in mdb.annotations.values()]

    def plotAnnotation(self, annotation):
        self._plotted.append(annotation)


class Session(object):
    def __init__(self):
        self.viewports, self.currentViewportName = _Repository(), "Viewport: 1"
        self.viewports._add(self.currentViewportName, Viewport())


mdb, session = Mdb(), Session()
