"""Store nested dataclasses of arrays and plain values in one .npz file, without pickles."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

T = TypeVar("T")
_TREE, _ARRAY = "contents", "array"


def packed(value: object) -> dict[str, Any]:
    """The arrays of `value` by their paths, and the rest of it as JSON text."""
    arrays: dict[str, Any] = {}

    def tree(own: Any, path: str) -> Any:
        if isinstance(own, np.ndarray):
            arrays[path] = own
            return {_ARRAY: path}
        if is_dataclass(own):
            return {f.name: tree(getattr(own, f.name), f"{path}/{f.name}") for f in fields(own)}
        if isinstance(own, tuple):
            return [tree(entry, f"{path}/{number}") for number, entry in enumerate(own)]
        return own.item() if isinstance(own, np.generic) else own

    return {_TREE: json.dumps(tree(value, _TREE)), **arrays}


def unpacked(kind: type[T], arrays: Mapping[str, Any]) -> T:
    """The inverse of `packed`. Only the classes that the fields of `kind` declare are made."""

    def value(hint: Any, tree: Any) -> Any:
        if tree is None:
            return None
        if get_origin(hint) in (Union, UnionType):
            return value(get_args(hint)[0], tree)
        if get_origin(hint) is np.ndarray:
            return arrays[tree[_ARRAY]]
        if get_origin(hint) is tuple:
            return tuple(value(get_args(hint)[0], entry) for entry in tree)
        if isinstance(hint, type) and is_dataclass(hint):
            hints = get_type_hints(hint)
            return hint(**{name: value(hints[name], entry) for name, entry in tree.items()})
        return tree

    return value(kind, json.loads(str(arrays[_TREE])))
