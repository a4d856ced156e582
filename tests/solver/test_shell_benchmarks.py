import pytest

from decks import SHELLS, in_calculix
from shell_problems import PROBLEMS, nafems_le5, ratio, z_section


@pytest.mark.parametrize("kind", SHELLS)
@pytest.mark.parametrize("problem", [problem for problem in PROBLEMS if problem is not nafems_le5])
def test_within_two_percent_of_the_reference(read, problem, kind):
    assert ratio(problem, read, kind) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("kind", SHELLS)
def test_z_section_converges_to_what_calculix_gives(read, ccx, tmp_path, kind):
    """NAFEMS's -108 MPa is Vlasov's beam theory. Shell and solid meshes converge 2.7% above it."""
    deck, stress = z_section("S8R", 4)
    (tmp_path / "deck.inp").write_text(deck)
    theirs = stress(in_calculix(ccx, tmp_path)) / -108e6
    assert ratio(nafems_le5, read, kind) == pytest.approx(theirs, rel=0.01)
