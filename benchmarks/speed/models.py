"""Decks and studies for timing, at any size. Neither is like the examples."""

import numpy as np

from strainwise.examples.deck_text import Lattice, lines

STEEL = "*Material, name=M\n*Elastic\n210000., 0.3\n*Solid Section, elset=All, material=M\n"
STUDY = """[model]
file = "model.inp"
units = "mm-N"
[region]
box = {box}
[gauges]
file = "gauges.csv"
[[loads]]
nodes = "Tip"
direction = [0, 0, -1]
range = {forces}
"""
# Elements along each direction for about so many degrees of freedom.
BRICKS = {"10k": (36, 18, 4), "100k": (104, 52, 5), "300k": (170, 84, 6), "1M": (300, 138, 7)}
SHELLS = {"10k": (56, 30), "100k": (180, 92), "1M": (570, 292)}


def mesh_text(points, cells, kind, name="All", first=1):
    """*NODE if there are `points`, and *ELEMENT."""
    nodes = (f"{i}, {x:.10g}, {y:.10g}, {z:.10g}" for i, (x, y, z) in enumerate(points, 1))
    rows = (", ".join(map(str, [i, *cell])) for i, cell in enumerate((cells + 1).tolist(), first))
    heading = ["*Node, nset=Nodes"] if len(points) else []
    return lines(*heading, *nodes, f"*Element, type={kind}, elset={name}", *rows)


def node_set(name, chosen):
    return lines(f"*Nset, nset={name}", *map(str, np.flatnonzero(chosen) + 1))


def lattice(counts, size):
    return Lattice(*(np.linspace(0, s, n + 1) for s, n in zip(size, counts, strict=True)))


def _clamped(along):
    """Held at the start of `along` and pushed down at its end. CalculiX runs it as it is."""
    return (
        node_set("Root", along == 0)
        + node_set("Tip", along == along.max())
        + "*Boundary\nRoot, 1, 3\n*Step\n*Static\n*Cload\nTip, 3, -10.\n"
        + "*Node Print, nset=Nodes\nU\n*End Step\n"
    )


def _write(folder, deck, places, **study):
    rows = (f"G{i},{x},{y},{z},1,0,0,6,2" for i, (x, y, z) in enumerate(places, 1))
    (folder / "model.inp").write_text(deck)
    (folder / "gauges.csv").write_text(lines("name,x,y,z,dx,dy,dz,length,width", *rows))
    (folder / "study.toml").write_text(STUDY.format(**study))


def write_beam(folder, size):
    """A tapered steel cantilever of incompatible-mode bricks, no two of them alike."""
    mesh = lattice(BRICKS[size], (400, 200, 20))
    x, y, z = mesh.points.T
    points = np.column_stack([x, 100 + (y - 100) * (1 - x / 1600), 20 - (20 - z) * (1 - x / 1200)])
    places = [(u, v, 20) for u in (100, 120, 140) for v in (80, 100, 120)]
    deck = mesh_text(points.tolist(), mesh.cells, "C3D8I") + STEEL + _clamped(x)
    _write(folder, deck, places, box=[[70, 50, 0], [170, 150, 20]], forces=[1000, 9000])


def write_boom(folder, size):
    """A carbon tube of layered shells, 1,200 mm long and 200 mm across."""
    rings, around = SHELLS[size]
    mesh = lattice((rings, around, 0), (1200, 2 * np.pi, 0))
    x, angle, _ = mesh.points[: -(rings + 1)].T
    points = np.column_stack([x, 100 * np.sin(angle), 100 * np.cos(angle)])
    layup = (f"0.25, 3, Carbon, {a}" for a in (0, 45, -45, 90, 90, -45, 45, 0))
    deck = mesh_text(points.tolist(), mesh.cells % len(points), "S4R") + lines(
        "*Material, name=Carbon\n*Elastic, type=LAMINA\n125000, 8500, 0.32, 4400, 4400, 3000",
        "*Shell Section, elset=All, composite",
        *layup,
    )
    places = [
        (u, 101 * np.sin(a), 101 * np.cos(a)) for u in (250, 300, 350) for a in (-0.5, 0, 0.5)
    ]
    box = [[190, -90, 40], [410, 90, 110]]
    _write(folder, deck + _clamped(x), places, box=box, forces=[500, 4000])


def write_paper_block(folder):
    """A plate whose region has the paper's 28 x 24 x 4 bricks, cut on three sides."""
    mesh = lattice((34, 27, 4), (272, 216, 16))
    deck = mesh_text(mesh.points.tolist(), mesh.cells, "C3D8I") + STEEL
    places = [(u, v, 16) for u in (81, 136, 191) for v in (65, 120, 175)]
    box = [[24, 24, 0], [248, 216, 16]]
    _write(folder, deck + _clamped(mesh.points[:, 0]), places, box=box, forces=[1000, 9000])
    with (folder / "study.toml").open("a") as study:
        study.write('[objective]\nstep = "Step-1"\n[eigenvectors]\ncount = 650\n')


def eigenvector_job(skins):
    """One CalculiX job of the paper's route: the spoiler's submodel with its boundary moved.

    The skins share the core's nodes and are one layer each, which is the cheapest way to mesh
    them. Without them the job is that of the bare core.
    """
    mesh = lattice((28, 24, 4), (220, 192.5, 15))
    deck = mesh_text(mesh.points.tolist(), mesh.cells, "C3D8R") + STEEL.replace("210000.", "500.")
    if skins:
        quads = lattice((28, 24, 0), (220, 192.5, 0)).cells
        both = np.vstack([quads, quads + len(mesh.points) - 29 * 25])
        deck += mesh_text([], both, "S4R", "Skins", len(mesh.cells) + 1) + lines(
            "*Material, name=Fabric\n*Elastic\n18000., 0.3",
            "*Shell Section, elset=Skins, material=Fabric\n0.5",
        )
    x, y, _ = mesh.points.T
    motions = (
        f"{node + 1}, {dof}, {dof}, {1e-3 * np.sin(node + dof):.6f}"
        for node in np.flatnonzero((x == 0) | (x == x.max()) | (y == 0))
        for dof in (1, 2, 3)
    )
    output = "*El Print, elset=Gauges\nE\n*End Step"
    gauged = "*Elset, elset=Gauges, generate\n2100, 2500, 50"
    return deck + lines(gauged, "*Step", "*Static", "*Boundary", *motions, output)
