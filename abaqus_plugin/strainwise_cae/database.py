"""What the plug-in does to the model database and the viewport, in the kernel of Abaqus/CAE."""

import os
import shutil

import caeModules  # noqa: F401  (gives `mdb` its Job in scripts without a window)
from abaqusConstants import OFF

import abaqus

from .core import StrainwiseError, deck_of, model_of

MYPY = False
if MYPY:
    from typing import Any, List  # noqa: F401

MAX_DRAWN = 500
_JOB, _ANNOTATION, _COLOUR = "strainwise-deck-export", "Strainwise ", "#FF8000"


def _model(name):
    # type: (str) -> Any
    models = abaqus.mdb.models  # `mdb` is another object once another database is opened
    if name not in models:
        raise StrainwiseError(
            "There is no model '%s'. Choose from: %s." % (name, ", ".join(models.keys()))
        )
    return models[name]


def write_deck(study, model):
    # type: (str, str) -> str
    """Write a model's deck beside the study, and return its path."""
    instances = _model(model).rootAssembly.instances.values()
    if not any(len(instance.elements) for instance in instances):
        raise StrainwiseError("The model '%s' has no meshed instance. Mesh it first." % model)
    path = deck_of(study, model)
    if not os.path.isdir(os.path.dirname(path)):
        raise StrainwiseError("There is no folder %s. Create it." % os.path.dirname(path))
    job = abaqus.mdb.Job(name=_JOB, model=model)
    try:
        job.writeInput(consistencyChecking=OFF)
    finally:
        del abaqus.mdb.jobs[_JOB]
    shutil.move(_JOB + ".inp", path)
    return path


def linked_model(study, deck):
    # type: (str, str) -> str
    """The model from which the plug-in wrote the study's `deck`."""
    name = model_of(study, deck, list(abaqus.mdb.models.keys()))
    if name:
        return name
    raise StrainwiseError(
        "The study's deck %s was not written from a model of this session, so it cannot take a "
        "new set. Name one of its sets, or choose a model under Strainwise > Model." % deck
    )


def new_set(model, stem, **members):
    # type: (str, str, **Any) -> str
    """Make an assembly set of picked nodes or elements, under a name that is free."""
    assembly, number = _model(model).rootAssembly, 1
    while "%s-%d" % (stem, number) in assembly.sets:
        number += 1
    assembly.Set(name="%s-%d" % (stem, number), **members)
    return "%s-%d" % (stem, number)


def delete_set(model, name):
    # type: (str, str) -> None
    del _model(model).rootAssembly.sets[name]


def draw(arrows):
    # type: (List[List[Any]]) -> None
    """Show each gauge as a named arrow in the current viewport, in place of earlier ones."""
    mdb, session = abaqus.mdb, abaqus.session
    for key in list(mdb.annotations.keys()):
        if key.startswith(_ANNOTATION):
            del mdb.annotations[key]
    viewport = session.viewports[session.currentViewportName]
    for number, (name, start, end) in enumerate(arrows[:MAX_DRAWN], 1):
        key = "%sgauge %d" % (_ANNOTATION, number)
        arrow = mdb.Arrow(name=key, startAnchor=tuple(start), endAnchor=tuple(end), color=_COLOUR)
        label = mdb.Text(name=key + " name", text=name, anchor=tuple(end), color=_COLOUR)
        viewport.plotAnnotation(annotation=arrow)
        viewport.plotAnnotation(annotation=label)
