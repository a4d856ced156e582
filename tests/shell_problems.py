"""Shell benchmarks. Each gives the computed value over its published or closed-form reference."""

import numpy as np

from decks import Grid, box, isotropic, solve, step


def cylinder(kind, count, radius, length, degrees):
    def shape(u, v):
        angle = np.radians(degrees) * v
        return length * u, radius * np.sin(angle), radius * np.cos(angle)

    return Grid(kind, (count, count), shape)


def scordelis_lo(read, kind, count):
    """MacNeal and Harder's roof under its own weight: 0.3024 at the middle of the free edge."""
    grid = cylinder(kind, count, 25, 25, 40)
    deck = grid.text(Middle=grid.at(u=0), End=grid.at(u=1), Crown=grid.at(v=0))
    deck += grid.section(0.25) + isotropic(4.32e8, 0)
    deck += "*Boundary\nMiddle, XSYMM\nCrown, YSYMM\nEnd, 2, 3\n" + step("*Dload\nAll, BZ, -360\n")
    return -solve(read(deck))[grid.at(0, 1)[0], 2] / 0.3024


def pinched_cylinder(read, kind, count):
    """With end diaphragms: 1.8248e-5 under the load."""
    grid = cylinder(kind, count, 300, 300, 90)
    sets = {"Middle": grid.at(u=0), "End": grid.at(u=1), "Top": grid.at(v=0), "Side": grid.at(v=1)}
    deck = grid.text(Load=grid.at(0, 0), **sets) + grid.section(3) + isotropic(3e6, 0.3)
    deck += "*Boundary\nMiddle, XSYMM\nTop, YSYMM\nSide, ZSYMM\nEnd, 2, 4\n"
    return -solve(read(deck + step("*Cload\nLoad, 3, -0.25\n")))[grid.at(0, 0)[0], 2] / 1.8248e-5


def raasch_hook(read, kind, count):
    """The curved strip under a tip shear: 5.02 (Knight, 1997, with transverse shear)."""

    def shape(u, v):
        small = np.radians(60) * np.minimum(u * 6, 1)
        large = np.radians(150) * np.maximum(u * 6 - 1, 0) / 5 - np.radians(60)
        x = 14 * np.sin(small) + 46 * (np.sin(large) + np.sin(np.radians(60)))
        return x, 14 * (1 - np.cos(small)) + 46 * (np.cos(large) - 0.5), 20 * v

    grid = Grid(kind, (6 * count, count), shape)
    deck = grid.text(Wall=grid.at(u=0), Tip=grid.at(u=1)) + grid.section(2) + isotropic(3300, 0.35)
    loads = f"*Cload\nTip, 3, {1 / len(grid.at(u=1))}\n"
    motion = solve(read(deck + "*Boundary\nWall, ENCASTRE\n" + step(loads)))
    return motion[grid.at(u=1), 2].mean() / 5.02


def z_section(kind, count):
    """NAFEMS LE5's deck, and the function that takes its displacements to the target stress.

    That is the mid-surface stress at the edge of a flange, 2.5 m from the wall.
    """

    def shape(u, v):
        s = 4 * v - 2
        return 10 * u, np.clip(s, -1, 1), s - np.clip(s, -1, 1)

    def stress(motion):
        before, after = (grid.at(0.25 + side / (4 * count), 1)[0] for side in (-1, 1))
        return 210e9 * (motion[after, 0] - motion[before, 0]) / (20 / (4 * count))

    grid = Grid(kind, (4 * count, 4 * count), shape)
    tip = grid.at(u=1)
    flanges = {"Up": tip[grid.unit[tip, 1] >= 0.75], "Down": tip[grid.unit[tip, 1] <= 0.25]}
    force = 0.6e6 / len(flanges["Up"])
    deck = grid.text(Wall=grid.at(u=0), **flanges) + grid.section(0.1) + isotropic(210e9, 0.3)
    loads = f"*Cload\nUp, 3, {force}\nDown, 3, {-force}\n*Node Print, nset=All\nU\n"
    return deck + "*Boundary\nWall, 1, 3\n" + step(loads), stress


def nafems_le5(read, kind, count):
    """The Z-section under torque. NAFEMS gives -108 MPa."""
    deck, stress = z_section(kind, count)
    return stress(solve(read(deck))) / -108e6


def cross_ply_plate(read, kind, count):
    """Pagano's simply supported [0/90/0] square, span/thickness 100, under a sine pressure.

    Three-dimensional elasticity gives 100 E2 w t^3 / (q a^4) = 0.4347.
    """
    grid = box(kind, (count, count), (50, 50))
    sets = {"A": grid.at(u=0), "B": grid.at(v=0), "C": grid.at(u=1), "D": grid.at(v=1)}
    deck = grid.text(**sets) + "*Shell Section, elset=All, composite\n"
    deck += "".join(f"{1 / 3}, 3, M, {angle}\n" for angle in (0, 90, 0))
    deck += "*Material, name=M\n*Elastic, type=LAMINA\n25, 1, 0.25, 0.5, 0.5, 0.2\n"
    deck += "*Boundary\nA, 2, 4\nB, 1\nB, 3\nB, 5\nC, XSYMM\nD, YSYMM\n"
    pressure = np.sin(np.pi * grid.points[grid.cells].mean(axis=1)[:, :2] / 100).prod(axis=1)
    loads = "*Dload\n" + "".join(f"{i}, P, {p}\n" for i, p in enumerate(pressure, 1))
    return solve(read(deck + step(loads)))[grid.at(1, 1)[0], 2] * 100 / 100**4 / 0.4347


SANDWICH_MATERIALS = (
    "*Material, name=Skin\n*Elastic\n20000, 0\n*Material, name=Core\n"
    "*Elastic, type=ENGINEERING CONSTANTS\n1, 1, 500, 0, 0, 0, 1, 60\n60\n"
)


def _sandwich_reference():
    """Allen's cantilever 300 x 20 with 0.5 skins on a 15 core, under a tip force of 10."""
    bending = 20000 * 20 * (0.5 * 15.5**2 / 2 + 0.5**3 / 6) + 20 * 15**3 / 12
    return 10 * 300**3 / (3 * bending) + 10 * 300 / (60 * 20 * 15.5**2 / 15)


def sandwich_beam_as_one_shell(read, kind, count):
    grid = box(kind, (count, 2), (300, 20))
    deck = grid.text(Root=grid.at(u=0), Tip=grid.at(u=1)) + SANDWICH_MATERIALS
    deck += "*Shell Section, elset=All, composite\n0.5,,Skin\n15,,Core\n0.5,,Skin\n"
    loads = f"*Boundary\nRoot, ENCASTRE\n*Cload\nTip, 3, {10 / len(grid.at(u=1))}\n"
    return solve(read(deck + step(loads)))[grid.at(u=1), 2].mean() / _sandwich_reference()


def sandwich_beam_with_tied_skins(read, kind, count):
    """Skins with offsets, on a brick core whose mesh they do not match."""
    core = box("C3D8R", (count, 2, 3), (300, 20, 15))
    deck = core.text("Core", Root=core.at(u=0), Tip=core.at(u=1)) + core.section(1, "Core", "Core")
    deck += "*Surface, name=Outside\nCore\n" + SANDWICH_MATERIALS
    for name, height, offset, first in (("Low", 0, "SPOS", 10000), ("High", 15, "SNEG", 20000)):
        skin = box(kind, (count * 3 // 2, 3), (300, 20), (0, 0, height), first=first)
        deck += skin.text(name, Root=skin.at(u=0))
        deck += f"*Shell Section, elset={name}, material=Skin, offset={offset}\n0.5\n"
        deck += (
            f"*Surface, name={name}\n{name}, {offset}\n*Tie, name={name}, "
            f"adjust=no\n{name}, Outside\n"
        )
    loads = f"*Boundary\nRoot, ENCASTRE\n*Cload\nTip, 3, {10 / len(core.at(u=1))}\n"
    return solve(read(deck + step(loads)))[core.at(u=1), 2].mean() / _sandwich_reference()


# Each problem with the elements a side at which linear and quadratic meshes have converged.
PROBLEMS = {
    scordelis_lo: (48, 16),
    pinched_cylinder: (64, 32),
    nafems_le5: (20, 8),
    raasch_hook: (24, 10),
    cross_ply_plate: (16, 12),
    sandwich_beam_as_one_shell: (30, 10),
    sandwich_beam_with_tied_skins: (60, 60),
}


def ratio(problem, read, kind):
    return problem(read, kind, PROBLEMS[problem][kind in ("STRI65", "S8R")])
