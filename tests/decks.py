"""Structured meshes as deck text, written without any of the product's code."""

import subprocess
from itertools import permutations, product

import numpy as np

SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
HALVES = [[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]]
STEEL = "*Material, name=M\n*Elastic\n210000., 0.3\n*Density\n7.8e-9\n*Expansion\n1.2e-5\n"
SHELLS = ["S3", "S4R", "STRI65", "S8R"]
SOLIDS = ["C3D4", "C3D10", "C3D6", "C3D15", "C3D8", "C3D8R", "C3D8I", "C3D20", "C3D20R"]


def _tetrahedra():
    for order in permutations(range(3)):
        corners = np.cumsum([np.zeros(3, int), *np.eye(3, dtype=int)[list(order)]], axis=0)
        yield corners if np.linalg.det(corners[1:]) > 0 else corners[[0, 2, 1, 3]]


def _cells(kind):
    """The cells that fill a unit square or cube, on a lattice of half steps, and their edges."""
    wedges = [[(*c, z) for z in (0, 1) for c in half] for half in HALVES]
    bricks = [[(*c, z) for z in (0, 1) for c in SQUARE]]
    cells, edges = {
        "S3": (HALVES, ""),
        "STRI65": (HALVES, "01 12 20"),
        "S4": ([SQUARE], ""),
        "S8": ([SQUARE], "01 12 23 30"),
        "C3D4": (list(_tetrahedra()), ""),
        "C3D10": (list(_tetrahedra()), "01 12 20 03 13 23"),
        "C3D6": (wedges, ""),
        "C3D15": (wedges, "01 12 20 34 45 53 03 14 25"),
        "C3D8": (bricks, ""),
        "C3D20": (bricks, "01 12 23 30 45 56 67 74 04 15 26 37"),
    }[kind.rstrip("RI")]
    pairs = [(int(a), int(b)) for a, b in edges.split()]
    return [[*2 * c, *(c[a] + c[b] for a, b in pairs)] for c in map(np.array, cells)], pairs


class Grid:
    """The unit square or cube in `counts` cells, placed by `shape(u, v[, w]) -> (x, y, z)`."""

    def __init__(self, kind, counts, shape, jitter=0.0, first=1):
        self.kind, self.first = kind, first
        counts, index, self.cells = np.array(counts), {}, []
        cells, pairs = _cells(kind)
        for origin in product(*map(range, counts)):
            for cell in cells:
                keys = [tuple(2 * np.array(origin) + point) for point in cell]
                self.cells.append([index.setdefault(key, len(index)) for key in keys])
        self.cells = np.array(self.cells)
        self.unit = np.array(list(index)) / (2 * counts)
        moved = self.unit.copy()
        if jitter:
            inner = (self.unit > 0) & (self.unit < 1)
            moved += inner * np.random.default_rng(1).uniform(-jitter, jitter, moved.shape) / counts
            for place, (a, b) in enumerate(pairs, self.cells.shape[1] - len(pairs)):
                moved[self.cells[:, place]] = (
                    moved[self.cells[:, a]] + moved[self.cells[:, b]]
                ) / 2
        self.points = np.column_stack(np.broadcast_arrays(*shape(*moved.T))).astype(float)

    def at(self, u=None, v=None, w=None):
        """Indices of the nodes with the given unit coordinates."""
        wanted = [(axis, value) for axis, value in enumerate((u, v, w)) if value is not None]
        return np.flatnonzero(np.all([np.isclose(self.unit[:, a], x) for a, x in wanted], axis=0))

    @property
    def boundary(self):
        return np.flatnonzero(np.any((self.unit == 0) | (self.unit == 1), axis=1))

    def text(self, elset="All", **node_sets):
        lines = [f"*Node, nset={elset}"]
        lines += [
            f"{i + self.first}, {x:.13e}, {y:.13e}, {z:.13e}"
            for i, (x, y, z) in enumerate(self.points)
        ]
        lines.append(f"*Element, type={self.kind}, elset={elset}")
        for label, cell in enumerate(self.cells + self.first, self.first):
            entries = [str(entry) for entry in (label, *cell)]
            lines.append(
                ",\n".join(", ".join(entries[i : i + 16]) for i in range(0, len(entries), 16))
            )
        for name, nodes in node_sets.items():
            lines += [f"*Nset, nset={name}", *(str(node + self.first) for node in nodes)]
        return "\n".join(lines) + "\n"

    def section(self, thickness=1.0, elset="All", material="M"):
        if self.kind in SOLIDS:
            return f"*Solid Section, elset={elset}, material={material}\n"
        return f"*Shell Section, elset={elset}, material={material}\n{thickness}\n"

    def prescribe(self, nodes, values):
        """*BOUNDARY lines that give `nodes` the rows of `values`."""
        return "*Boundary\n" + "".join(
            f"{node + self.first}, {dof}, {dof}, {value:.13e}\n"
            for node, row in zip(nodes, values, strict=True)
            for dof, value in enumerate(row, 1)
        )


def box(kind, counts, size, origin=(0, 0, 0), **options):
    """A rectangular plate or block."""

    def shape(u, v, w=0):
        return [o + s * c for o, s, c in zip(origin, (*size, 0), (u, v, w), strict=False)]

    return Grid(kind, counts[: 3 if kind in SOLIDS else 2], shape, **options)


def step(loads, name="Load"):
    return f"*Step, name={name}\n*Static\n{loads}*End Step\n"


def isotropic(modulus, poisson):
    return f"*Material, name=M\n*Elastic\n{modulus}, {poisson}\n"


def solve(model):
    """The displacements (nodes, 6) of the model's last step."""
    from strainwise.solver import get_solver

    return get_solver().solve(model, model.steps[-1:]).displacements[0]


def in_calculix(ccx, folder):
    subprocess.run([ccx, "deck"], cwd=folder, check=True, capture_output=True)
    return np.loadtxt(folder / "deck.dat", skiprows=3)[:, 1:]
