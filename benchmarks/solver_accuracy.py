"""Print the built-in solver's result over the reference value, for each shell benchmark."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from strainwise.model import read_model

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from decks import SHELLS
from shell_problems import PROBLEMS, ratio


def read(text):
    with TemporaryDirectory() as folder:
        Path(folder, "deck.inp").write_text(text)
        return read_model(Path(folder, "deck.inp"))


if __name__ == "__main__":
    print(f"{'':32}" + "".join(f"{kind:>8}" for kind in SHELLS))
    for problem in PROBLEMS:
        ratios = "".join(f"{ratio(problem, read, kind):8.3f}" for kind in SHELLS)
        print(f"{problem.__name__:32}{ratios}")
