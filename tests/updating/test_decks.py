"""New decks differ from the user's only in the constants."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from strainwise import read_model
from strainwise.errors import InputError
from strainwise.model import Material
from strainwise.updating import constants_of, with_constants, write_updated_deck

ELASTIC = {
    "ISO": "70000., 0.33",
    "ENGINEERING CONSTANTS": "9e4, 2e4, 1e4, .3, .2, .4, 5e3, 4e3\n3e3",
    "ORTHO": "9e4, 5e3, 2e4, 4e3, 3e3, 1e4, 5e3, 4e3\n3e3",
    "ANISO": "9e4, 5e3, 2e4, 4e3, 3e3, 1e4, 900, 800\n0, 5e3, 0, 0, 0, 0, 4e3, 0\n0, 0, 0, 70, 3e3",
}
BRICK = """*Node, input=parts/nodes.txt
*Element, type=C3D8, elset=All
1, 1, 2, 4, 3, 5, 6, 8, 7
** Prüfstand 3
*Solid Section, elset=All, material=M
*Include, input=parts\\material.inp
"""


def changed(material):
    return with_constants(material, {k: 0.9 * v for k, v in [*constants_of(material).items()][::2]})


def brick(folder, elastic):
    (folder / "parts").mkdir()
    nodes = "".join(f"{k + 1}, {k % 2}, {k // 2 % 2}, {k // 4}\n" for k in range(8))
    (folder / "parts" / "nodes.txt").write_text(nodes)
    (folder / "parts" / "material.inp").write_text(f"*Material, name=M\n{elastic}")
    (folder / "brick.inp").write_bytes(BRICK.replace("\n", "\r\n").encode("cp1252"))
    return folder / "brick.inp"


@given(st.sampled_from(["E1", "E2", "E3", "G12", "G23", "nu12", "nu23"]), st.floats(0.7, 1.3))
def test_a_constant_changes_alone(name, factor):
    material = Material.from_constants("M", [9e4, 2e4, 1e4], [0.3, 0.2, 0.4], [5e3, 4e3, 3e3])
    old = constants_of(material)
    assert (old["E2"], old["nu23"], old["G13"]) == pytest.approx((2e4, 0.4, 4e3))
    new = constants_of(with_constants(material, {name: factor * old[name]}))
    assert new == pytest.approx(old | {name: factor * old[name]})


@pytest.mark.parametrize("kind", ELASTIC)
def test_abaqus_with_included_files(tmp_path, kind):
    deck = brick(tmp_path, f"*Elastic, type={kind}\n{ELASTIC[kind]}\n*Density\n2e-9")
    material, target = changed(read_model(deck).materials[0]), tmp_path / "far" / "new.inp"
    write_updated_deck(deck, [material], target)
    (written,) = read_model(target).materials
    assert_allclose(written.stiffness, material.stiffness, atol=0.01)
    assert written.density == 2e-9
    assert "** Prüfstand 3\r\n".encode("cp1252") in target.read_bytes()


def test_a_table_over_temperature_is_refused(tmp_path):
    deck = brick(tmp_path, "*Elastic\n70000., 0.33, 20.\n60000., 0.33, 200.\n")
    with pytest.raises(InputError, match="are a table"):
        write_updated_deck(deck, [changed(read_model(deck).materials[0])], tmp_path / "new.inp")
    assert not (tmp_path / "new.inp").exists()


def test_real_ansys_decks(shared, tmp_path):
    decks = [p for p in (shared / "real-files").rglob("*") if p.suffix in (".cdb", ".dat")]
    decks = [p for p in decks if p.stat().st_size < 300_000 and b",EX" in p.read_bytes()]
    assert len(decks) >= 4
    for deck in decks:
        model, target = read_model(deck), tmp_path / deck.name
        materials = [changed(material) for material in model.materials]
        write_updated_deck(deck, materials, target)
        for meant, written in zip(materials, read_model(target).materials, strict=True):
            assert_allclose(written.compliance, meant.compliance, rtol=1e-9, atol=1e-25)
        lost = set(deck.read_bytes().splitlines()) - set(target.read_bytes().splitlines())
        assert all(line.upper().lstrip().startswith(b"MP") for line in lost)
