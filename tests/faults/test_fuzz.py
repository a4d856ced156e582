"""However a file is damaged, its parser reads it or raises an InputError that names it.

$STRAINWISE_FUZZ multiplies the number of trials. Abaqus decks have a fuzz test of their own.
"""

import os
import random
import re

import numpy as np
import pytest

import strainwise
import strip
from ansys_decks import CUBE, PULL
from bracket import BRACKET
from strainwise import InputError
from strainwise_abaqus.mtx import read_mtx
from strainwise_ansys.cdb import write_cdb

TRIALS = 50 * int(os.environ.get("STRAINWISE_FUZZ", 1))
NUMBERS = ["0", "-1", "7", "0.5", "1e-320", "1e39", "1e308", "1e999", "nan", "inf", "9" * 30]
NUMBERS += ["2000000000", "2147483648"]
ODD = [*NUMBERS, *"\"'*=,.²é()[]{}%$!#\0\n\t", "", "ALL", "true", "[]", "9**9**9"]
APDL = f"""{CUBE}LOCAL,11,1,0,0,0,10
NROTAT,5,8,1 $ CSYS,0
ET,2,181 $ SECTYPE,2,SHELL $ SECDATA,1,1,30 $ SECOFFSET,TOP $ R,3,2
TYPE,2 $ SECNUM,2 $ EN,9,5,6,7,8
CE,1,0,5,UZ,1,6,UZ,-1 $ CP,2,UZ,7,8
*DIM,ramp,TABLE,2,1,1,TIME
ramp(1,0)=0 $ ramp(2,0)=1 $ ramp(2,1)=5
*IF,side,GT,5,THEN
{PULL}*ELSE
F,5,FX,1,,8,1
*ENDIF
/SOLU
ESEL,S,TYPE,,1,1,1 $ SFE,ALL,6,PRES,,2 $ ALLSEL
D,1,UX,0,,4,1 $ F,5,FZ,%ramp% $ ACEL,0,0,9 $ BFUNIF,TEMP,5 $ TIME,1
SOLVE
"""
MATRICES = [
    "1,1, 1,1, 2.0e+00\n2,1, 1,1, -1.0e+00\n2,1, 2,1, 2.0e+00\n-1,1, -1,1, 4.0e+00\n",
    "1 1  2.0e+00\n1 2 -1.0e+00\n2 1 -1.0e+00\n2 2  2.0e+00\n",
    "*USER ELEMENT, NODES=2, LINEAR\n** ELEMENT NODES\n**  4, 9\n1\n2, 1, 2\n"
    "*MATRIX,TYPE=STIFFNESS\n2.,\n-1., 2.\n0., 0., 1.\n",
]
GAUGES = [
    "name,x,y,z,dx,dy,dz,length,width,side,angle,rosette\n"
    "A,1,2,3,1,0,0,6,2,top,10,0/45/90\nB,4,5,6,0,1,0,,,,,\n",
    "Wing;;\nGauge;X [m];Y [m];Z [m];DX;DY;DZ\nA;0,1;0,2;0,3;1;0;0\nB;1;2;3;0;1;0\n",
]
READINGS = [
    "Time [s],A [um/m],B [ue]\n0.0,1234.5,-2.25\n0.5,3.0,4.0\n1.0,,5\n",
    "Rig 4\nDate;Time;A;B\n;;um/m;um/m\n01.02.2024;10:00:00,5;1,5;2\n01.02.2024;10:00:01;3;4\n",
    "time\tA [ue]\tB [ue]\n2024-02-01T10:00:00Z\t1\t2\n2024-02-01T10:00:01Z\t3\t4\n",
]
STUDY = strip.STUDY.replace(
    "[damage]",
    """[[gauges.grid]]
name = "R"
position = [100, 0, 1]
direction = [1, 0, 0]
counts = [2, 1]
pitches = [[9, 0, 0], [0, 1, 0]]
angles = [0, 45]
length = 2
[region]
box = [[0, -5, -1], [150, 5, 1]]
[objective]
step = "Weight"
[cluster]
workers = 2
[damage]""",
)


def damaged(text, rng):
    if rng.random() < 0.3:  # most other damage is refused before any value is used
        number = rng.choice(list(re.finditer(r"\d[\d.]*", text)))
        return text[: number.start()] + rng.choice(NUMBERS) + text[number.end() :]
    for _ in range(rng.randint(1, 2)):
        lines = text.split("\n")
        place, action = rng.randrange(len(lines)), rng.randrange(9)
        words = re.split(r"([,=;\t\[\]]| +)", lines[place])
        if action == 0:
            del lines[place]
        elif action == 1:
            lines.insert(place, rng.choice(lines))
        elif action == 2:
            lines[place:] = [lines[place][: rng.randrange(len(lines[place]) + 1)]]
        elif action == 3:
            at = rng.randrange(len(lines[place]) + 1)
            lines[place] = lines[place][:at] + rng.choice(ODD) + lines[place][at + 1 :]
        else:
            filled = [n for n in range(0, len(words), 2) if words[n]] or [0]
            words[rng.choice(filled)] = rng.choice(ODD if action < 8 else re.findall(r"\w*", text))
            lines[place] = "".join(words)
        text = "\n".join(lines)
    return text


def solve(path):
    model = strainwise.read_model(path)
    assert np.isfinite(strainwise.get_solver().solve(model, model.steps).displacements).all()


def matrix(path):
    assert np.isfinite(read_mtx(path).matrix.data).all()


def gauges(path):
    for gauge in strainwise.read_gauge_table(path):
        assert np.isfinite([*gauge.position, *gauge.direction, gauge.length, gauge.angle]).all()


def readings(path):
    for chunk in strainwise.read_readings(path, ["A", "B"]):
        assert chunk.strains.shape[1] == 2 and not np.isinf(chunk.strains).any()


def study(path):
    setup = strainwise.prepare(path)
    assert np.isfinite(setup.part.gauges.rows.data).all()
    assert (setup.envelope or setup.objective) is None or len(setup.search)


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    strip.write_study(folder)
    (folder / "bracket.inp").write_text(BRACKET)
    (folder / "typed.dat").write_text(APDL)
    write_cdb(strainwise.read_model(folder / "typed.dat"), folder / "blocks.cdb")
    return folder, {
        "part.dat": (solve, [APDL]),
        "part.cdb": (solve, [(folder / "blocks.cdb").read_text()]),
        "job.mtx": (matrix, MATRICES),
        "gauges.csv": (gauges, GAUGES),
        "log.csv": (readings, READINGS),
        "study.toml": (study, [STUDY]),
    }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.cdb", "/INPUT,a,cdb\n" * 2, "include each other"),
        ("a.cdb", "*IF,1,EQ,1,THEN\n" * 5000, "nested more than 20"),
        ("a.cdb", "NBLOCK\n(2000000000i9)\n1\n-1\n", "columns wide"),
        ("a.cdb", CUBE + "*DO,i,1,1e12\nN,i\n*ENDDO\n", r"\*DO"),
        ("a.cdb", CUBE + "NGEN,2000000000,8,ALL\n", "NGEN"),
        ("a.cdb", CUBE + "F,5,FX," + "-" * 9000 + "1\n", "neither a number"),
        ("a.cdb", CUBE + "EN,1e150,5,6,7,8\n", "too large for a label"),
        ("a.inp", "*Include, input=a.inp\n", "includes itself"),
        ("a.inp", BRACKET + "*Ngen\n1, 2000000000\n", "does not generate"),
        ("a.mtx", "2000000000 1  2.0e+00\n", "1 entries for 2,000,000,000 rows"),
        ("a.mtx", MATRICES[2].replace("\n2, 1", "\n-2000000000, 1"), "no node at position"),
        ("a.toml", STUDY.replace("[2, 1]", "[1000, 1000]"), "2,000,000 gauges"),
        ("a.toml", STUDY.replace("[2, 1]", "[2000000000, 1]"), "counts"),
        ("a.toml", STUDY + "[classifier]\nlayers = [" + "4096, " * 500 + "]", "layers"),
    ],
    ids=lambda value: value[:12],
)
def test_cycles_and_absurd_sizes_are_refused(seeds, name, text, message):
    path = seeds[0] / name
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        {".mtx": matrix, ".toml": study}.get(path.suffix, solve)(path)


def test_a_range_of_nodes_far_beyond_the_mesh_takes_those_that_exist(read):
    model = read(CUBE + "NROTAT,1,2e9\nF,5,FZ,250,,2e9,2\n", "a.cdb")
    assert model.node_labels[model.steps[0].forces.dofs // 6].tolist() == [5, 7]


def test_includes_that_multiply_are_refused(read, tmp_path, monkeypatch):
    monkeypatch.setattr("strainwise_ansys.apdl.interpreter._MOST_FILES", 100)
    for level in range(15):
        (tmp_path / f"{level}.inp").write_text(f"/INPUT,{level + 1},inp\n" * 9 * (level < 14))
    with pytest.raises(InputError, match="files are included"):
        read("/INPUT,0,inp\n", "a.cdb")


@pytest.mark.parametrize(
    "name", ["part.dat", "part.cdb", "job.mtx", "gauges.csv", "log.csv", "study.toml"]
)
def test_only_input_errors_escape(seeds, name):
    path, (use, texts), refused = seeds[0] / name, seeds[1][name], 0
    for text in texts:
        path.write_text(text, encoding="utf-8")
        use(path)
    for rng in map(random.Random, range(TRIALS)):
        path.write_text(damaged(rng.choice(texts), rng), encoding="utf-8")
        try:
            use(path)
        except InputError as error:
            assert name in str(error) or use is study
            refused += 1
    assert 0 < refused < TRIALS
