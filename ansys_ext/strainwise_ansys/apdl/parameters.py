"""APDL parameters: scalars, arithmetic, and tables over time."""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

_TOO_DEEP = (RecursionError, MemoryError)  # what Python's parser raises for deep nesting
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "ABS": abs,
    "NINT": round,
    **{name.upper(): getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan")},
    **{name.upper(): getattr(math, name) for name in ("asin", "acos", "atan")},
}


@dataclass
class Table:
    """A load that varies with time: entries by row, then column 0 (time) or 1 (value)."""

    entries: dict[tuple[int, int], float] = field(default_factory=dict)

    def at(self, time: float) -> float:
        rows = sorted({row for row, _ in self.entries if row > 0})
        times, values = ([self.entries.get((row, i), 0.0) for row in rows] for i in (0, 1))
        return float(np.interp(time, times, values)) if rows else 0.0


@dataclass
class Parameters:
    """A scalar is NaN where only MAPDL could know its value, as after most ``*GET``."""

    scalars: dict[str, float] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)

    def evaluate(self, text: str, undefined: float = math.nan) -> float:
        """The value of an expression; NaN if it cannot be known here."""
        try:
            return float(text)
        except ValueError:
            if "'" in text:  # a string
                return math.nan
        try:
            return float(
                self._value(ast.parse(text.upper().strip("%"), mode="eval").body, undefined)
            )
        except (SyntaxError, LookupError, ValueError, ArithmeticError, TypeError, *_TOO_DEEP):
            return math.nan

    def _value(self, node: ast.expr, undefined: float) -> float:
        match node:
            case ast.Constant(value=int() | float() as value):
                return float(value)
            case ast.Name(id=name):
                return self.scalars.get(name, undefined)
            case ast.UnaryOp(op=sign, operand=operand):
                return _OPERATORS[type(sign)](self._value(operand, undefined))
            case ast.BinOp(left=left, op=sign, right=right):
                return _OPERATORS[type(sign)](*(self._value(n, undefined) for n in (left, right)))
            case ast.Call(func=ast.Name(id=name), args=[argument]):
                return _FUNCTIONS[name](self._value(argument, undefined))
        return math.nan

    def assign(self, target: str, text: str) -> None:
        name, _, indices = target.upper().replace(" ", "").partition("(")
        value = self.evaluate(text)
        if not text:
            self.scalars.pop(name, None)
        elif not indices:
            self.scalars[name] = value
        elif name in self.tables:
            row, column, *_ = [self.evaluate(i or "1") for i in f"{indices[:-1]},".split(",")]
            if math.isfinite(row + column + value):
                self.tables[name].entries[int(row), int(column)] = value
            else:
                del self.tables[name]
