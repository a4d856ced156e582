"""Print a deck as JSON for the stand-in of ``mdb.ModelFromInputFile``."""

import json
import re
import sys
from typing import Any

import numpy as np

from strainwise.errors import InputError
from strainwise.model import read_model
from strainwise_abaqus.inp import Deck, Keyword

FLAT_INSTANCE = "PART-1-1"


def imported(path: str) -> dict[str, Any]:
    """The instances with their nodes and elements, the assembly's sets, and the deck's text.

    The text is in two parts, between which further sets of the assembly can stand.
    """
    model = read_model(path)
    assert isinstance(model.source, Deck)
    flat, instances = len(model.instances) == 1, {}
    for number, name in enumerate(model.instances):
        nodes = np.flatnonzero(model.node_instances == number)
        if name or flat:
            instances[name.upper() or FLAT_INSTANCE] = {
                "labels": model.node_labels[nodes].tolist(),
                "coordinates": model.coordinates[nodes].astype(np.float32).tolist(),
                "elements": [
                    n for b in model.blocks if b.instance == name for n in b.labels.tolist()
                ],
            }
    keywords = model.source.keywords
    ends = (i for i, keyword in enumerate(keywords) if keyword.name in ("ENDASSEMBLY", "STEP"))
    end = next(ends, len(keywords))
    texts = [f"{_head(keyword)}\n{keyword.content.strip()}".strip() + "\n" for keyword in keywords]
    return {
        "flat": flat,
        "instances": instances,
        "sets": [
            name.upper() for name in (*model.node_sets, *model.element_sets) if "." not in name
        ],
        "text": ["".join(texts[:end]), "".join(texts[end:])],
    }


def _head(keyword: Keyword) -> str:
    """Its line, without a data file, whose lines now follow it."""
    return re.sub(r"(?i),\s*input\s*=[^,]*", "", keyword.written)


if __name__ == "__main__":
    try:
        print(json.dumps(imported(sys.argv[1])))
    except InputError as error:
        sys.exit(str(error))
