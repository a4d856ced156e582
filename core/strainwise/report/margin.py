"""The strength margin's sections of the report."""

from ..workflow.folder import RunFolder
from .page import Section


def margin_sections(folder: RunFolder) -> list[Section]:
    return []
