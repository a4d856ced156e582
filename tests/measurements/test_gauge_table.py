import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from strainwise.errors import InputError
from strainwise.gauges import Gauge
from strainwise.measurements import read_gauge_table, write_gauge_table

HEADER = "name,x,y,z,dx,dy,dz"


@pytest.fixture
def table(tmp_path):
    def read(text, *unit):
        (tmp_path / "gauges.csv").write_text(text, encoding="utf-8")
        return read_gauge_table(tmp_path / "gauges.csv", *unit)

    return read


def test_a_table_as_a_technician_keeps_it(table):
    plain, *legs = table(
        "Left wing;;;\n\nNote;Gauge;X [m];Y [m];Z [m];DX;DY;DZ;Length (mm);Side;Angle;Rosette\n"
        'new;"Rib\n7";0,1;0,2;0;1;0;0;6;Top;;\n;R;0;0;0;0;1;0;;;15;delta\n;;;\n',
        "mm",
    )
    assert (plain.name, plain.length, plain.width, plain.side) == ("Rib 7", 6, 0, "top")
    assert_allclose(plain.position, [100, 200, 0])
    assert [(leg.name, leg.angle) for leg in legs] == [("R_0", 15), ("R_60", 75), ("R_120", 135)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("\nA,1,2,3,1,0,0\na,1,2,3,1,0,0", "line 3: the name 'a' is used twice"),
        ("\nA,1,,3,1,0,0", "line 2: gauge 'A' has no number for y"),
        ("\nA,1,2,3,0,0,0", "no direction"),
        ("\nA,1,2,3,1,0,0\nTotal,1,2,3,1,0,0", "totals"),
        (",side\nA,1,2,3,1,0,0,outer", "top, bottom"),
        (",rosette\nA,1,2,3,1,0,0,yes", "0/45/90"),
        (",lenght\nA,1,2,3,1,0,0,6", "'lenght'.*'length'"),
        ("\n", "no gauge"),
    ],
)
def test_refusals(table, rows, message):
    with pytest.raises(InputError, match=message):
        table(HEADER + rows)


@given(
    st.from_regex(r"[-=+@'#\"a-zé,;][a-z0-9,;\"]{0,6}", fullmatch=True),
    st.lists(st.floats(0.001, 1e4), min_size=9, max_size=9),
    st.sampled_from([None, "top", "bottom"]),
)
def test_a_written_table_reads_back(tmp_path_factory, name, numbers, side):
    path = tmp_path_factory.mktemp("table") / "gauges.csv"
    position, direction, (length, width, angle) = np.reshape(numbers, (3, 3))
    write_gauge_table(path, [Gauge(name, position, direction, length, width, side, angle)])
    (read,) = read_gauge_table(path)
    assert (read.name, read.side) == (name, side)
    assert_allclose([*read.position, *read.direction, read.length, read.width, read.angle], numbers)
    assert path.read_text(encoding="utf-8").splitlines()[1].lstrip('"')[0] not in "=+-@"
