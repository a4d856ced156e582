"""A stand-in for the GUI's view of the kernel: it can only ask for the names of the models."""

import abaqusGui


class _Models(object):
    def keys(self):
        return abaqusGui.getAFXApp()._kernel.evaluate("mdb.models.keys()")


class Mdb(object):
    models = _Models()


mdb = Mdb()
