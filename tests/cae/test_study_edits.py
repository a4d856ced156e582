"""The core's side of the plug-in: what it writes into a study, and what it refuses."""

import random
import tomllib

import numpy as np
import pytest

from cae_project import DECK
from strainwise.errors import InputError
from strainwise.model import read_model
from strainwise_abaqus.bridge.__main__ import answer
from strainwise_abaqus.bridge.document import Document
from strainwise_cae.core import FORMAT

OWN_STUDY = """# My wing
[Model]
FILE = "plate.inp"  # from the stress office
units = "mm-N"

[[gauges.single]]
name = "G2"  # the old one
position = [100, 40, 11]
direction = [1, 0, 0]

# Loads from the test plan
[[loads]]
step = "Bend"
range = [0, 1]

# Where to look
[region]
elements = "Middle"
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "plate.inp").write_text(DECK)
    (tmp_path / "study.toml").write_text("\ufeff" + OWN_STUDY, encoding="utf-8", newline="\r\n")
    return tmp_path / "study.toml"


def ask(study, action, **arguments):
    return answer({"format": FORMAT, "study": str(study), "action": action, "arguments": arguments})


def values(study):
    return tomllib.loads(study.read_text(encoding="utf-8-sig"))


def test_a_study_of_the_user_keeps_its_comments_in_place(study):
    ask(study, "set_model", deck=str(study.with_name("plate.inp")), solver="abaqus", cpus="4")
    ask(study, "place_gauges", name="G1", positions=[[60, 40, 11], [80, 40, 9]], direction="0,1,0")
    ask(study, "add_load", kind="temperature", limits="-20, 60", expansion="1.2e-5")
    reply = ask(study, "choose_region", box="(40, 0, 0, 120, 80, 20)")
    assert reply["message"] == "The region has 16 elements."
    for kept in [
        '# My wing\n[Model]\nFILE = "plate.inp"  # from the stress office\n',
        'name = "G2"  # the old one\n',
        '# Loads from the test plan\n[[loads]]\nstep = "Bend"',
        "# Where to look\n[region]\n",
    ]:
        assert kept in study.read_text()
    written = values(study)
    assert [gauge["name"] for gauge in written["gauges"]["single"]] == ["G2", "G1", "G3"]
    assert written["gauges"]["expansion"] == 1.2e-5
    assert written["loads"][1] == {"temperature": [-20, 60]}
    assert written["region"] == {"box": [[40, 0, 0], [120, 80, 20]]}
    assert written["solver"] == {"name": "abaqus", "cpus": 4}


GAUGE = {"name": "A", "positions": "60, 40, 11", "direction": "1, 0, 0"}


@pytest.mark.parametrize(
    ("action", "arguments", "message"),
    [
        ("choose_region", {"elements": "Plate-1.Midle"}, "Did you mean 'Plate-1.Middle'"),
        ("choose_region", {"box": "1, 2, 3"}, "must be 6 numbers"),
        ("place_gauges", GAUGE | {"length": "1,5"}, "Write decimals with a point"),
        ("place_gauges", GAUGE | {"direction": "__import__('os')"}, "must be 3 numbers"),
        ("place_gauges", GAUGE | {"name": "g2"}, "2 gauges are named 'G2'"),
        ("place_gauges", GAUGE | {"positions": "60, 40, 10"}, "give it a side"),
        ("place_gauges", GAUGE | {"positions": ""}, "Pick a node"),
        ("add_load", {"kind": "force", "name": "Tip", "limits": "0, 1"}, "direction go together"),
        ("add_load", {"kind": "temperature", "limits": "0, 1"}, "needs [gauges] expansion"),
        ("set_objective", {"step": "Bent"}, "Did you mean 'Bend'"),
        ("set_objective", {"step": "Bend", "results": "job.odb"}, "no such file"),
        ("set_model", {"deck": "plate.inp", "units": "furlong"}, "name the units"),
        ("set_model", {"deck": "plate.inp", "cpus": "0.5", "solver": "abaqus"}, "CPU count"),
        ("remove", {"entry": "load 7"}, "Its entries are: gauge G2, load 1."),
        ("write_decks", {}, "need an objective step"),
        ("open_report", {}, "Run everything first"),
    ],
)
def test_a_refused_change_leaves_the_study_as_it_was(study, action, arguments, message):
    before = study.read_bytes()
    error = ask(study, action, **arguments)["error"]
    assert message in error
    assert "partial" not in error
    assert study.read_bytes() == before
    assert {path.name for path in study.parent.iterdir()} == {"plate.inp", "study.toml"}


def test_a_name_stays_text(study):
    name = 'a"\n[model]\\'
    assert ask(study, "place_gauges", **GAUGE | {"name": name})["overview"]["arrows"][1][0] == name


def test_a_plugin_of_another_version_is_told_to_reinstall():
    assert "install-plugin" in answer({"format": FORMAT + 1})["error"]


def test_the_built_in_solver_writes_and_reads_the_eigenvector_decks_too(study):
    ask(study, "set_model", deck="plate.inp", solver="builtin")
    ask(study, "set_objective", step="Bend")
    assert "error" not in ask(study, "write_decks") | ask(study, "extract_strains")
    run = study.with_name("study-run")
    strains = np.loadtxt(run / "eigenvector-strains.csv", delimiter=",", skiprows=1, usecols=1)
    assert len(read_model(run / "eigenvectors.inp").steps) == len(strains)
    assert strains.sum() == pytest.approx(1e6 * 2000 / (210000 * 80 * 4 / 6), rel=0.03)


LAYOUTS = {
    "empty": "# nothing yet\n",
    "commented": "[gauges]\nnoise = 1  # one\n\n# next\n[region]\n# none\n",
    "others dotted": "region.n = 1\nmodel.n = 2",
    "inline": "loads = [{n = -1}]\ngauges = {noise = 1, single = [{n = -2}]}\n",
    "scattered": "[[gauges.single]]\nn = -1\n[[loads]]\nn = -2\n[gauges]\nnoise = 1\n"
    "[[loads]]\nn = -3\n[region]\n[[gauges.single]]\nn = -4\n",
}


def test_dotted_keys_are_refused_since_an_edit_could_garble_them(tmp_path):
    with pytest.raises(InputError, match=r"Write its keys under \[gauges\]"):
        Document(tmp_path / "study.toml", "gauges.noise = 1\n").append("gauges", "single", {})


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(8))
def test_any_edits_of_any_layout_give_the_values_that_a_dictionary_would(tmp_path, layout, seed):
    rng, path = random.Random(seed), tmp_path / "study.toml"
    path.write_text(LAYOUTS[layout])
    expected = values(path)
    for number in range(12):
        document = Document(path)
        table, key = rng.choice([(None, "loads"), ("gauges", "single"), ("gauges", "grid")])
        own, action = expected.setdefault(table, {}) if table else expected, rng.randrange(4)
        if action == 0 and own.get(key):
            document.remove(table, key, index := rng.randrange(len(own[key])))
            own[key].pop(index)
            own[key] or own.pop(key)
        elif action == 1 and table:
            document.update(table, drift=number)
            own["drift"] = number
        else:
            document.append(table, key, {"n": number})
            own.setdefault(key, []).append({"n": number})
        document.save(lambda _: None)
        assert {k: v for k, v in values(path).items() if v} == {
            k: v for k, v in expected.items() if v
        }
