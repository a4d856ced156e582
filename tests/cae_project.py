"""A small cantilever plate for the tests of the Abaqus/CAE plug-in."""

from decks import STEEL, box

PLATE = box("S4R", (10, 4), (200, 80))
REGION = list(range(9, 33))  # the elements from x = 40 to 160
_MESH = PLATE.text(Root=PLATE.at(u=0), Tip=PLATE.at(u=1)) + PLATE.section(2.0)
DECK = f"""*Part, name=Plate
{_MESH}*Elset, elset=Middle, generate
{REGION[0]}, {REGION[-1]}
*End Part
*Assembly, name=Assembly
*Instance, name=Plate-1, part=Plate
0., 0., 10.
*End Instance
*End Assembly
{STEEL}*Boundary
Plate-1.Root, ENCASTRE
*Step, name=Bend
*Static
*Cload
Plate-1.Tip, 3, -4.
*End Step
"""


def label_at(x, y):
    return int(PLATE.at(x / 200, y / 80)[0]) + 1
