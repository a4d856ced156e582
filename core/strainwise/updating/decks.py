"""Write a copy of a deck with other elastic constants, by the editor for its file type."""

from collections.abc import Sequence
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import replacing
from ..model import Material, read_model

_SHELL_TERMS = np.ix_([0, 1, 3, 4, 5], [0, 1, 3, 4, 5])  # a lamina's deck gives no others


def write_updated_deck(deck: Path, materials: Sequence[Material], target: Path) -> None:
    """Write `deck` to `target` with the constants of these materials, and check it by reading it.

    Editors register in the entry-point group ``strainwise.deck_editors`` under their file suffix.
    """
    editors, suffix = entry_points(group="strainwise.deck_editors"), deck.suffix.lower()[1:]
    if suffix not in editors.names:
        raise InputError(f"{deck}: no editor is installed for this type of file.")
    content = editors[suffix].load()(deck, materials)
    with replacing(target) as temporary:
        temporary.write_bytes(content)
        written = {material.name: material for material in read_model(temporary).materials}
        for material in materials:
            meant, found = (m.compliance[_SHELL_TERMS] for m in (material, written[material.name]))
            if not np.allclose(found, meant, rtol=1e-5, atol=1e-7 * meant.diagonal().min()):
                raise InputError(
                    f"{deck}: the new constants of '{material.name}' do not take effect. "
                    "Define the material once."
                )
