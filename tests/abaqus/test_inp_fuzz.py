"""However a deck is damaged, it is solved or refused with an InputError."""

import random
import re

import numpy as np
import pytest

from bracket import BRACKET
from strainwise.errors import InputError
from strainwise.solver import Outputs, get_solver

DECKS = [
    BRACKET,
    BRACKET.replace("C3D8I", "SC8R")
    .replace("Solid Section", "Shell Section")
    .replace("Steel\n,", "Steel\n4."),
]
ODD = ["", "0", "-1", "7", "0.5", "1e-320", "1e39", "1e999", "nan", "2147483648", "9" * 30]
ODD += ['"', '""', "*", "**", "=", ",", ".", "²", "é", "All", "Block-1.All", "Handle", "SPOS"]


def damaged(rng):
    text = rng.choice(DECKS)
    for _ in range(rng.randint(1, 2)):
        lines = text.split("\n")
        special = [i for i, line in enumerate(lines) if "e+0" not in line]
        place = rng.choice(special if rng.random() < 0.9 else range(len(lines)))
        words = re.split(r"([,=])", lines[place])
        action = rng.randrange(8)
        if action == 0:
            del lines[place]
        elif action == 1:
            lines.insert(place, rng.choice(lines))
        elif action == 2:
            lines[place] = lines[place][: rng.randrange(len(lines[place]) + 1)]
        else:
            words[rng.randrange(0, len(words), 2)] = rng.choice(
                ODD if action < 7 else re.split(r"[,=\n]", text)
            )
            lines[place] = "".join(words)
        text = "\n".join(lines)
    return text


def outcome(read, text):
    try:
        model = read(text)
        results = get_solver().solve(
            model, model.steps, Outputs(True, np.arange(model.element_count))
        )
    except InputError:
        return "refused"
    assert np.isfinite(results.displacements).all()
    return "solved"


@pytest.mark.filterwarnings("error")
def test_only_input_errors_escape(read):
    outcomes = [outcome(read, damaged(random.Random(seed))) for seed in range(300)]
    assert 30 < outcomes.count("solved") < 270
