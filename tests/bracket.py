"""A small deck that uses most of what the reader knows, written as Abaqus/CAE would write it."""

from decks import box

_PLATE, _BLOCK = box("S4R", (3, 2), (30, 10)), box("C3D8I", (2, 1, 1), (30, 10, 4))

BRACKET = f"""*Heading
** A comment, with a comma
*Part, name="Top skin"
{_PLATE.text(Root=_PLATE.at(u=0))}*Orientation, name=Fibres
1., 0., 0., 0., 1., 0.
3, 15.
*Shell Section, elset=All, composite, orientation=Fibres, offset=SNEG, symmetric
0.25, 3, Carbon, 0., Ply-1
0.25, 3, Carbon, 45., Ply-2
*Surface, name=Under
All, SNEG
*End Part
*Part, name=Block
{_BLOCK.text(Root=_BLOCK.at(u=0))}*Solid Section, elset=All, material=Steel
,
*Surface, name=Over
All, S2
*End Part
*Assembly, name=Assembly
*Instance, name="Top skin-1", part="Top skin"
0., 0., 4.
0., 0., 0., 0., 0., 1., 90.
*End Instance
*Instance, name=Block-1, part=Block
0., 0., 0.
0., 0., 0., 0., 0., 1., 90.
*End Instance
*Node
1, -5., 35., 2.
*Nset, nset=Handle
1,
*Nset, nset=Wall
Block-1.Root, "Top skin-1".Root
*Elset, elset=Last, instance=Block-1, generate
2, 2, 1
*Surface, type=ELEMENT, name=Tip
Last, S4
*Transform, nset=Handle
0., 1., 0., -1., 0., 0.
*Coupling, constraint name=Grip, ref node=Handle, surface=Tip
*Distributing, weighting method=UNIFORM
*Tie, name=Bond, adjust=yes, position tolerance=0.1
"Top skin-1".Under, Block-1.Over
*Equation
2
Block-1.6, 1, 1.
Block-1.7, 1, -1.
*End Assembly
*Amplitude, name=Ramp
0., 0., 2., 1.
*Material, name=Steel
*Density
7.8e-09,
*Elastic
210000., 0.3
*Expansion
1.2e-05,
*Material, name=Carbon
*Elastic, type=LAMINA
140000., 10000., 0.3, 5000., 5000., 3500.
*Fail Stress
1500., -1200., 50., -250., 70., -0.5
*Initial Conditions, type=TEMPERATURE
Block-1.All, 20.
*Boundary
Wall, ENCASTRE
*Step, name="Pull up", nlgeom=NO
*Static
1., 1.
*Cload, amplitude=Ramp
Handle, 3, 100.
*Dsload
Block-1.Over, P, 0.05
*Dload
, GRAV, 9810., 0., 0., -1.
*Temperature
Block-1.All, 30.
*Output, field, variable=PRESELECT
*End Step
*Step, name=Cases, perturbation
*Static
*Load Case, name=Along
*Cload
Handle, 1, 10.
*End Load Case
*End Step
"""
