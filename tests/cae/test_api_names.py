"""The plug-in's use of Abaqus's API against the abqpy stubs.

The plug-in runs on stand-ins that have only what it uses, so each of their public classes,
members and arguments is looked up in the stubs. The manual must list those that the stubs lack.
"""

import ast
import re
from functools import cache
from pathlib import Path

import strainwise_cae
from abaqus_tools import abqpy_stubs
from strainwise_mock.abaqus.command import MODULES

STAND_INS = ["abaqus.py", "abaqusGui.py", "kernelAccess.py"]
PLUGIN = Path(strainwise_cae.__file__).parent


def members(body):
    """Classes, functions and variables that a body defines, with the attributes of `self`."""
    found = {}
    for node in body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            found.setdefault(node.name, []).append(node)
        for part in ast.walk(node) if not isinstance(node, ast.ClassDef) else ():
            stored = isinstance(getattr(part, "ctx", None), ast.Store)
            if stored and isinstance(part, ast.Name) and not isinstance(node, ast.FunctionDef):
                found.setdefault(part.id, [])
            elif stored and isinstance(part, ast.Attribute) and ast.unparse(part.value) == "self":
                found.setdefault(part.attr, [])
    return found


def module(path):
    return members(ast.parse(path.read_text(encoding="utf-8")).body)


@cache
def stubs():
    folders = "Annotation Assembly Canvas Job Mdb Mesh Model PlugInRegistration Region Session"
    root, found = abqpy_stubs() / "abaqus", {}
    paths = [path for name in folders.split() for path in (root / name).glob("*.py")]
    for path in [*paths, root / "__init__.py", root / "UtilityAndView/AbaqusException.py"]:
        for name, nodes in module(path).items():
            found.setdefault(name, []).extend(nodes)
    return found


def inherited(name, seen=()):
    found = {}
    for node in stubs().get(name, []):
        if isinstance(node, ast.ClassDef) and name not in seen:
            for base in node.bases:
                found |= inherited(ast.unparse(base), (*seen, name))
            found |= members(node.body)
    return found


def arguments(function):
    return [each.arg for each in function.args.args if each.arg != "self"]


def lacking(ours, theirs, prefix=""):
    """Our arguments must be among theirs, in the same order."""
    for name, nodes in ours.items():
        node = nodes[0] if nodes else None
        if isinstance(node, ast.FunctionDef):
            own = [each for each in arguments(node) if not each.startswith("_")]
            if name == "__init__" and not own:
                continue
        if name.startswith("_") and name != "__init__":
            continue
        if name not in theirs:
            yield prefix + name
        elif isinstance(node, ast.ClassDef):
            yield from lacking(members(node.body), inherited(name), f"{name}.")
        elif node and theirs[name]:
            forms = [arguments(each) for each in theirs[name] if isinstance(each, ast.FunctionDef)]
            if not any([each for each in form if each in own] == own for form in forms):
                yield f"{prefix}{name}({', '.join(own)})"


def test_what_the_stubs_lack_is_listed_in_the_manual():
    missing = {name for file in STAND_INS for name in lacking(module(MODULES / file), stubs())}
    manual = (Path(__file__).parents[2] / "docs/abaqus-cae.md").read_text(encoding="utf-8")
    rows = re.findall(
        r"^\| (`.*?) \|", manual.partition("## What has been checked")[2], re.MULTILINE
    )
    assert missing == set(re.findall(r"`(.*?)`", " ".join(rows)))


def test_the_check_notices_a_wrong_name_or_argument():
    source = "class Mdb:\n def Job(self, name, modell): ...\n def Jobs(self): ...\n"
    wrong = members(ast.parse(source).body)
    assert list(lacking(wrong, stubs())) == ["Mdb.Job(name, modell)", "Mdb.Jobs"]


def test_the_plugin_takes_nothing_from_the_toolkit_that_the_stand_in_lacks():
    used = set(re.findall(r"\bgui\.(\w+)", (PLUGIN / "menu.py").read_text(encoding="utf-8")))
    assert len(used) > 15
    assert used <= module(MODULES / "abaqusGui.py").keys()
