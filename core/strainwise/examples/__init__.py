"""Examples that are written as real decks, with a study file each."""

from importlib import import_module
from pathlib import Path

from ..errors import InputError, suggest
from ..files import write_text

NAMES = ("spoiler", "panel", "plate")


def write_example(name: str, folder: str | Path) -> Path:
    """Write an example's files into `folder`, and return the path of its study file.

    Each example is a module with a function ``files() -> dict[name, text]``.
    """
    if name.lower() not in NAMES:
        raise InputError(f"There is no example '{name}'. {suggest(name, NAMES)}")
    folder, files = Path(folder), import_module(f"{__name__}.{name.lower()}").files()
    for file, text in files.items():
        path = folder / file
        if path.exists() and path.read_text(encoding="utf-8", errors="replace") != text:
            raise InputError(
                f"{path} differs from the example's and would be lost. Choose another folder, or "
                f"run your version with `strainwise run {folder / 'study.toml'} -o {folder}`."
            )
    for file, text in files.items():
        write_text(folder / file, text)
    return folder / "study.toml"
