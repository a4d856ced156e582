"""Time strainwise, alone and beside its alternatives. Run it on an idle machine.

The parts `paper` and `solve` need CalculiX (ccx), and `large` needs 14 GB. All of them together
take about an hour on two cores.
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import commands
import ratios

PARTS = {
    **{part.__name__: part for part in ratios.PARTS},
    **{name: partial(commands.timed, name) for name in commands.MODELS},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
for name in parser.parse_args().parts:
    with TemporaryDirectory() as scratch:
        PARTS[name](Path(scratch))
