"""Small APDL decks, as a user would type them."""

# A steel cube of side 10, clamped on z = 0. Poisson's ratio is zero, so that answers are exact.
CUBE = """/PREP7
ET,1,SOLID185
MP,EX,1,2e5 $ MP,PRXY,1,0 $ MP,DENS,1,8e-9 $ MP,ALPX,1,1e-5
side=2*5
N,1 $ N,2,side $ N,3,side,side $ N,4,0,side
N,5,0,0,side $ N,6,side,0,side $ N,7,side,side,side $ N,8,0,side,side
E,1,2,3,4,5,6,7,8
NSEL,S,LOC,Z,0 $ D,ALL,ALL
NSEL,S,LOC,Z,side $ CM,TOP,NODE
ALLSEL
"""
PULL = "F,TOP,FZ,250\n"
STRETCH = 1000 * 10 / (2e5 * 100)


def row_of_cubes(count):
    """Unit cubes along x. The nodes of section i are 4 i + 1 to 4 i + 4."""
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    nodes = [
        f"N,{4 * i + k},{i},{y},{z}"
        for i in range(count + 1)
        for k, (y, z) in enumerate(corners, 1)
    ]
    elements = ["E," + ",".join(str(4 * i + k) for k in range(1, 9)) for i in range(count)]
    head = ["/PREP7", "ET,1,185,,3", "MP,EX,1,1000", "MP,PRXY,1,0.3", "MP,DENS,1,1"]
    return "\n".join([*head, *nodes, *elements, "D,1,ALL,,,4", f"F,{4 * count + 1},FZ,1", ""])
