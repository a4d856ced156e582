"""Options of a command that stand in for keys of the study."""

from dataclasses import replace

from pydantic import ValidationError

from ..errors import InputError
from .setup import Setup


def with_options(setup: Setup, table: str, options: dict[str, object]) -> Setup:
    """The setup with other values, where not None, for keys of one of the study's tables."""
    old = getattr(setup.study, table)
    given = {key: value for key, value in options.items() if value is not None}
    try:
        new = type(old).model_validate(old.model_dump(exclude_unset=True) | given)
    except ValidationError as error:
        fault = error.errors()[0]
        place = " ".join(map(str, fault["loc"]))
        raise InputError(f"Option {place}: {fault['msg'].removeprefix('Value error, ')}") from None
    return replace(setup, study=setup.study.model_copy(update={table: new}))
